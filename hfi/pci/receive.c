// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The receive side's registers, turned into the chip's steering, contexts and receive array. */
#include "hfi/pci/function.h"

/* RCV_CTRL */
#define PORT_ENABLE BIT(0)
#define PKEY_ENABLE BIT(2)
#define RSM_ENABLE BIT(5)

/* RCV_CTXT_CTRL */
#define CONTEXT_ENABLE BIT(0)
#define ONE_PACKET_PER_BUFFER BIT(1)
#define WAIT_FOR_EAGER BIT(2)
#define WAIT_FOR_QUEUE BIT(3)
#define FLOWS_ENABLE BIT(4)
#define INTERRUPT_ENABLE BIT(5)
#define STORE_TAIL BIT(6)

#define JOB_KEY_ENABLE BIT(33)
#define ARRAY_WRITE_ENABLE BIT(63)
#define ARRAY_LARGEST 10 /* the code of 2 MiB */
#define EAGER_ENTRIES_MAX 2048
#define ALIGNED(address) ((address) & ~UINT64_C(7))

/*
 * How long a context that nobody reads may hold packets back. A send context or an SDMA engine
 * serves many destinations, so a guest that hangs would otherwise stop its peers for good. On
 * hardware a switch's head-of-queue lifetime sees to that. A slow guest needs this much more.
 */
#define PATIENCE (4 * NS_PER_S)

static struct rsm_rule read_rule(struct pci *pci, unsigned int n)
{
	uint64_t config = REG_AT(pci, RCV_RSM_CFG, n), select = REG_AT(pci, RCV_RSM_SELECT, n);
	uint64_t match = REG_AT(pci, RCV_RSM_MATCH, n);
	struct rsm_rule rule = { REG(pci, RCV_CTRL) & RSM_ENABLE && config & BIT(n),
				 field(config, 60, 3), field(config, 32, 8) };

	for (unsigned int i = 0; i < 2; i++) {
		rule.match[i].offset = field(select, 16 * i, 9);
		rule.match[i].mask = field(match, 16 * i, 8);
		rule.match[i].value = field(match, 16 * i + 8, 8);
		rule.index[i].offset = field(select, 16 * i + 32, 9);
		rule.index[i].width = field(select, 16 * i + 44, 4);
	}
	return rule;
}

/* The driver checks the P_Keys of 16B packets itself. */
void rxe_steer(struct pci *pci, unsigned int n, uint64_t value)
{
	struct steering *steering = &pci->steering;
	uint64_t control = REG(pci, RCV_CTRL);

	steering->enabled = control & PORT_ENABLE && !is_frozen(pci);
	steering->pkey_types =
		control & PKEY_ENABLE ? BIT(RHF_EXPECTED) | BIT(RHF_EAGER) | BIT(RHF_IB) : 0;
	steering->vl15_context = REG(pci, RCV_VL15);
	steering->multicast_context = REG(pci, RCV_MULTICAST);
	steering->bypass_context = REG(pci, RCV_BYPASS);
	for (unsigned int i = 0; i < RSM_RULES; i++)
		steering->rules[i] = read_rule(pci, i);
	for (unsigned int i = 0; i < STEERING_MAP_SIZE; i++) {
		steering->qp_map[i] = REG_BYTE(pci, RCV_QP_MAP_TABLE, i);
		steering->rsm_map[i] = REG_BYTE(pci, RCV_RSM_MAP_TABLE, i);
	}
}

void rxe_set_pkeys(struct pci *pci, unsigned int n, uint64_t value)
{
	for (unsigned int i = 0; i < PKEYS_ADAPTER; i++)
		port_own_tables(pci->port)->pkeys[i] =
			field(REG_AT(pci, RCV_PARTITION_KEY, i / 4), i % 4 * 16, 16);
}

/* The driver fills its write-combining buffer with zeros, over entries that are in use. */
void rxe_set_entry(struct pci *pci, unsigned int n, uint64_t value)
{
	unsigned int size = field(value, 36, 4);

	if (!(value & ARRAY_WRITE_ENABLE))
		return;
	pci_finish_dma(pci);
	pci->array[n] = (struct tid_entry){ 0 };
	if (size && size <= ARRAY_LARGEST)
		pci->array[n] = (struct tid_entry){ &pci->memory, field(value, 0, 36) * TID_PAGE,
						    1 << (size - 1) };
}

/* `range` is RCV_EGR_CTRL or RCV_TID_CTRL, which count in eights. */
static const struct tid_entry *array_part(struct pci *pci, uint64_t range, uint32_t *count)
{
	uint32_t first = MIN(field(range, 0, 13) * 8, ARRAY_ENTRIES);

	*count = MIN(field(range, 32, 9) * 8, ARRAY_ENTRIES - first);
	return pci->array + first;
}

static void interrupt(struct rcv_context *rcv, const struct packet *packet, uint64_t rhf)
{
	struct pci *pci = container_of(rcv->memory, struct pci, memory);

	if (REG_AT(pci, RCV_CTXT_CTRL, rcv->number) & INTERRUPT_ENABLE)
		interrupt_raise(pci, SOURCE_RCV_AVAILABLE + rcv->number);
	if (packet_is_kdeth(packet) && kdeth_interrupt(packet_kdeth(packet)))
		interrupt_raise(pci, SOURCE_RCV_URGENT + rcv->number);
}

/* What is read only as a context is enabled. With a packet in each buffer, any packet fits. */
static void set_geometry(struct pci *pci, unsigned int n)
{
	static const uint8_t entry_sizes[8] = { [1] = 8, [2] = 64, [4] = 128 };
	struct receiver *receiver = &pci->receivers[n];
	uint64_t control = REG_AT(pci, RCV_CTXT_CTRL, n);
	struct rcv_context *rcv = &receiver->rcv;

	*receiver = (struct receiver){ {
		.port = pci->port,
		.number = n,
		.memory = &pci->memory,
		.registers = (struct rcv_registers *)&REG_AT(pci, RCV_HDR_TAIL, n),
		.queue = ALIGNED(REG_AT(pci, RCV_HDR_ADDR, n)),
		.entry_count = field(REG_AT(pci, RCV_HDR_CNT, n), 0, 9) * 32,
		.entry_size = entry_sizes[field(REG_AT(pci, RCV_HDR_ENT_SIZE, n), 0, 3)],
		.eager_size =
			control & ONE_PACKET_PER_BUFFER ? 16384 : 2048 << field(control, 8, 3),
		.interrupt = interrupt,
		.pushes_back = true,
	} };
	rcv->eager = array_part(pci, REG_AT(pci, RCV_EGR_CTRL, n), &rcv->eager_count);
	rcv->eager_count = MIN(rcv->eager_count, EAGER_ENTRIES_MAX);
}

static void set_options(struct pci *pci, unsigned int n)
{
	uint64_t control = REG_AT(pci, RCV_CTXT_CTRL, n), key = REG_AT(pci, RCV_KEY_CTRL, n);
	_Atomic uint64_t *page = (_Atomic uint64_t *)&REG_AT(pci, RCV_HDR_TAIL, n);
	struct receiver *receiver = &pci->receivers[n];
	struct rcv_context *rcv = &receiver->rcv;

	rcv->tail_address = control & STORE_TAIL ? ALIGNED(REG_AT(pci, RCV_HDR_TAIL_ADDR, n)) : 0;
	rcv->expected = array_part(pci, REG_AT(pci, RCV_TID_CTRL, n), &rcv->expected_count);
	rcv->flows = control & FLOWS_ENABLE ? page + FLOW_REGISTERS_AT / 8 : NULL;
	rcv->one_packet_per_buffer = control & ONE_PACKET_PER_BUFFER;
	rcv->waits_for_queue = control & WAIT_FOR_QUEUE && !receiver->abandoned;
	rcv->waits_for_eager = control & WAIT_FOR_EAGER && !receiver->abandoned;
	rcv->checks_job_key = key & JOB_KEY_ENABLE;
	rcv->job_key = key;
}

void rxe_control(struct pci *pci, unsigned int n, uint64_t value)
{
	struct rcv_context *rcv = &pci->receivers[n].rcv;

	if (!(REG_AT(pci, RCV_CTXT_CTRL, n) & CONTEXT_ENABLE)) {
		pci_finish_dma(pci);
		rcv_stop(rcv);
	} else if (rcv->enabled) {
		set_options(pci, n);
		rcv_resume(rcv);
	} else {
		set_geometry(pci, n);
		set_options(pci, n);
		rcv_start(rcv);
	}
}

void rxe_head_moved(struct pci *pci, unsigned int n, uint64_t value)
{
	pci->receivers[n].head_moved = true;
	pci->receivers[n].abandoned = false;
	rxe_control(pci, n, 0);
}

static bool is_flow(unsigned int word)
{
	return word % (REGISTER_PAGE / 8) - FLOW_REGISTERS_AT / 8 < TID_FLOWS;
}

/* A flow register's status is cleared by writing it, and the bits above are the chip's own. */
void rxe_set_user_word(struct pci *pci, unsigned int n, uint64_t value)
{
	if (is_flow(n))
		REG_AT(pci, RCV_USER_PAGES, n) &= TID_FLOW_SEQUENCE_MISMATCH - 1;
}

uint64_t rxe_user_word(struct pci *pci, unsigned int n)
{
	return REG_AT(pci, RCV_USER_PAGES, n) & ~(is_flow(n) ? TID_FLOW_STALLED : 0);
}

static void watch_readers(struct timer *timer)
{
	struct pci *pci = container_of(timer, struct pci, watchdog);

	for (unsigned int n = 0; n < RECEIVE_CONTEXTS; n++) {
		struct receiver *receiver = &pci->receivers[n];

		if (!receiver->head_moved && !queue_is_empty(&receiver->rcv.waiting)) {
			receiver->abandoned = true;
			rxe_control(pci, n, 0);
		}
		receiver->head_moved = false;
		if (!queue_is_empty(&receiver->rcv.waiting))
			timer_start(pci->model, timer, PATIENCE);
	}
}

static struct rcv_context *find_context(struct hfi_driver *driver, struct port *port,
					unsigned int number)
{
	struct pci *pci = container_of(driver, struct pci, driver);
	struct receiver *receiver = &pci->receivers[number];

	if (!queue_is_empty(&receiver->rcv.waiting) && !timer_running(&pci->watchdog)) {
		receiver->head_moved = false;
		timer_start(pci->model, &pci->watchdog, PATIENCE);
	}
	return &receiver->rcv;
}

void rxe_attach(struct pci *pci)
{
	pci->driver.steering = &pci->steering;
	pci->driver.context = find_context;
	pci->watchdog.fire = watch_readers;
}

void rxe_stop(struct pci *pci)
{
	pci_finish_dma(pci);
	timer_stop(pci->model, &pci->watchdog);
	for (unsigned int n = 0; n < RECEIVE_CONTEXTS; n++)
		rcv_stop(&pci->receivers[n].rcv);
}
