// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The link as the 8051 runs it: Offline, Polling, VerifyCap and LinkUp, each when the driver asks.
 * The fabric trains at once, so this end holds it down except from Polling on.
 */
#include "hfi/pci/function.h"
#include "mad/node/rate.h"

#define FIRMWARE_READY 0xa0
#define LINK_STATE_SHIFT 48
#define DCC_LINK_ERROR BIT(19) /* from which the driver counts LinkDowned */
#define TRAINING_DELAY NS_PER_MS
#define PROBE_LIMIT (30 * NS_PER_S) /* for a driver that starts no SDMA engine */
#define DEVICE_SWITCH 0x2718
#define DEVICE_ADAPTER 0x24f0
#define CONTINUOUS_UPDATES BIT(4)

enum {
	STATE_POLLING = 0x20,
	STATE_DISABLED = 0x30,
	STATE_VERIFY_CAP = 0x46,
	STATE_LINK_UP = 0x50,
	STATE_OFFLINE = 0x90,
};

enum {
	IDLE_ARMED = 1,
	IDLE_ACTIVE = 2
};

enum {
	REASON_SIGNAL_LOST = 0x0a,
	REASON_NEIGHBOR = 0x0b,
};

static void ask_fabric(struct pci *pci, enum link_request request)
{
	pci->port->node->ops->link_request(pci->port, request);
}

static void go_quiet(struct pci *pci, uint8_t state)
{
	bool was_up = pci->link.physical == STATE_LINK_UP;

	pci->link.physical = state;
	pci->link.idle_messages = 0;
	timer_stop(pci->model, &pci->link.training);
	ask_fabric(pci, state == STATE_DISABLED ? LINK_DISABLE : LINK_OFFLINE);
	if (was_up)
		error_raise(pci, &REG(pci, DCC_ERR_FLG), REG(pci, DCC_ERR_FLG_EN), DCC_LINK_ERROR,
			    SOURCE_DCC_ERROR);
}

static void lose_link(struct pci *pci)
{
	pci->firmware.ram[RAM_DOWN_REASON] =
		pci->port->neighbor_down_reason ? REASON_NEIGHBOR : REASON_SIGNAL_LOST;
	go_quiet(pci, STATE_OFFLINE);
	firmware_tell(pci, MESSAGE_LINK_DOWN);
}

/* The driver keeps its own record of why links went down, so the port's is cleared for the next. */
static void start_polling(struct timer *timer)
{
	struct pci *pci = container_of(timer, struct pci, link.training);
	struct port *port = pci->port;
	unsigned int widths = field(pci->firmware.ram[RAM_LOCAL_LINK_MODE], 0, 4);

	pci->link.probed = true;
	port->down_reason = port->neighbor_down_reason = 0;
	if (widths)
		rate_enable(port, OPA_WIDTH, widths);
	ask_fabric(pci, LINK_POLL);
}

/*
 * Linux asks for the link before it registers the device, and crashes if the link comes first.
 * Starting the SDMA engines is the last step of its probe.
 */
void dc_note_probed(struct pci *pci)
{
	if (!pci->link.probed && timer_running(&pci->link.training))
		timer_start(pci->model, &pci->link.training, TRAINING_DELAY);
	pci->link.probed = true;
}

bool pci_is_probed(const struct pci *pci)
{
	return pci->link.probed;
}

/* The driver expects to see Polling once, however slowly its machine runs. */
uint64_t dc_physical_state(struct pci *pci, unsigned int n)
{
	struct dc_link *link = &pci->link;

	if (link->physical == STATE_POLLING && pci->port->phys_state != PHYS_POLLING &&
	    !timer_running(&link->training))
		timer_start(pci->model, &link->training,
			    link->probed ? TRAINING_DELAY : PROBE_LIMIT);
	return FIRMWARE_READY << 16 | link->physical;
}

static void show_lanes(struct pci *pci)
{
	uint32_t *ram = pci->firmware.ram, working = wire_mask(MIN(pci->port->active.lanes, 4));

	pci->link.lanes = pci->port->active.lanes;
	ram[RAM_TX_SETTINGS] = (ram[RAM_TX_SETTINGS] & ~0xff) | working;
	ram[RAM_LOCAL_LNI] = working << 16;
}

static void verify_capabilities(struct pci *pci)
{
	const struct port *port = pci->port;
	bool is_switch = port->neighbor.type == NODE_SWITCH;
	uint32_t *ram = pci->firmware.ram, lanes = MIN(port->trained_lanes, 4);

	ram[RAM_REMOTE_PHY] = CONTINUOUS_UPDATES;
	ram[RAM_REMOTE_FABRIC] = ram[RAM_LOCAL_FABRIC];
	ram[RAM_REMOTE_WIDTH] = rate_active(port, OPA_SPEED) << 16 | rate_trained_width(port);
	ram[RAM_REMOTE_LNI] = !port->management_denied << 23;
	ram[RAM_REMOTE_DEVICE] = (is_switch ? DEVICE_SWITCH : DEVICE_ADAPTER) << 8;
	ram[RAM_LOCAL_LINK_MODE] = (ram[RAM_LOCAL_LINK_MODE] & ~0xff00) | lanes << 12 | lanes << 8;
	show_lanes(pci);
	REG(pci, DC8051_STS_REMOTE_GUID) = port->neighbor.node_guid;
	REG(pci, DC8051_STS_REMOTE_NODE_TYPE) = is_switch;
	REG(pci, DC8051_STS_REMOTE_PORT_NO) = port->neighbor.port;
	pci->link.physical = STATE_VERIFY_CAP;
	firmware_tell(pci, MESSAGE_VERIFY_CAP);
}

static void report_lanes(struct pci *pci)
{
	show_lanes(pci);
	firmware_tell(pci, MESSAGE_DOWNGRADE);
}

static void hear_port(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct pci *pci = container_of(listener, struct pci, link.listener);
	uint8_t state = pci->link.physical;

	if (event == PORT_EVENT_LINK_UP && state == STATE_POLLING)
		verify_capabilities(pci);
	else if (event == PORT_EVENT_DOWN && (state == STATE_VERIFY_CAP || state == STATE_LINK_UP))
		lose_link(pci);
	else if (state == STATE_LINK_UP && pci->link.lanes != port->active.lanes)
		report_lanes(pci);
	/* The port moves its management key with the link, but here only the driver may. */
	if (event == PORT_EVENT_LINK_UP || event == PORT_EVENT_DOWN)
		rxe_set_pkeys(pci, 0, 0);
}

/* The driver reads the cable before it polls. If that was another, it has to start over. */
static void finish_training(struct pci *pci)
{
	if (qsfp_was_swapped(pci)) {
		lose_link(pci);
		return;
	}
	pci->link.physical = STATE_LINK_UP;
	firmware_tell(pci, MESSAGE_LINK_UP);
	if (pci->port->active.lanes != pci->port->trained_lanes)
		report_lanes(pci);
}

void dc_change_state(struct pci *pci, uint8_t state)
{
	if (state == STATE_POLLING) {
		go_quiet(pci, STATE_OFFLINE);
		pci->link.physical = state;
	} else if (state == STATE_OFFLINE || state == STATE_DISABLED) {
		go_quiet(pci, state);
	} else if (state == STATE_LINK_UP && pci->link.physical == STATE_VERIFY_CAP) {
		finish_training(pci);
	}
}

void dc_send_idle(struct pci *pci)
{
	if (pci->port->state > PORT_INIT)
		ask_fabric(pci, LINK_NORMAL);
}

static void hear_neighbor(struct hfi_driver *driver, bool active)
{
	struct pci *pci = container_of(driver, struct pci, driver);

	pci->link.idle_messages |= active ? IDLE_ACTIVE : IDLE_ARMED;
	firmware_tell(pci, MESSAGE_IDLE_SMA);
}

uint8_t dc_take_idle(struct pci *pci)
{
	uint8_t *waiting = &pci->link.idle_messages;
	uint8_t oldest = *waiting & IDLE_ARMED ?: *waiting;

	*waiting &= ~oldest;
	if (*waiting)
		firmware_tell(pci, MESSAGE_IDLE_SMA);
	/* A neighbour repeats its message, so one that is asked for twice is there twice. */
	return oldest ?: pci->port->neighbor_normal * IDLE_ARMED;
}

uint64_t dc_port_config(struct pci *pci, unsigned int n)
{
	uint64_t state = pci->link.physical == STATE_LINK_UP ? pci->port->state : PORT_DOWN;

	return (REG(pci, DCC_CFG_PORT_CONFIG) & ~(UINT64_C(7) << LINK_STATE_SHIFT)) |
	       state << LINK_STATE_SHIFT;
}

/* The driver takes a port one step up at a time, and tells the neighbour by an idle message. */
void dc_set_state(struct pci *pci, unsigned int n, uint64_t value)
{
	struct port *port = pci->port;
	unsigned int state = field(value, LINK_STATE_SHIFT, 3);

	if (pci->link.physical != STATE_LINK_UP || state != port->state + 1U || state > PORT_ACTIVE)
		return;
	port->state = state;
	port_announce(port, state == PORT_ACTIVE ? PORT_EVENT_ACTIVE : PORT_EVENT_ARMED);
}

/* The register holds 0 for a LID beyond 16 bits, which the driver then checks itself. */
void dc_set_lid(struct pci *pci, unsigned int n, uint64_t value)
{
	pci->port->lid = field(value, 0, 16);
	pci->port->lmc = __builtin_ctz(field(value, 16, 16) | BIT(7));
	pci->driver.checks_extended_lids = !pci->port->lid;
	port_announce(pci->port, PORT_EVENT_LID);
}

void dc_reset(struct pci *pci)
{
	pci->link.physical = STATE_OFFLINE;
	pci->link.probed = false;
	pci->driver.checks_extended_lids = false;
	go_quiet(pci, STATE_OFFLINE);
}

void dc_attach(struct pci *pci)
{
	pci->driver.hear_neighbor = hear_neighbor;
	pci->link.training.fire = start_polling;
	pci->link.listener.notify = hear_port;
	LIST_INSERT_HEAD(&pci->port->node->listeners, &pci->link.listener, link);
}

void dc_detach(struct pci *pci)
{
	LIST_REMOVE(&pci->link.listener, link);
}
