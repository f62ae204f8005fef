// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The port and physical state changes that a manager may ask for. */
#include "mad/sma/port_info.h"

#define KEEP 0

enum ruling {
	REFUSED,
	IGNORED,
	ALLOWED
};

/* By present state and request, as in hfi1. The fields are 4 bits wide. */
static const uint8_t logical_rulings[16][16] = {
	[PORT_DOWN] = { [KEEP] = ALLOWED, [PORT_DOWN] = IGNORED },
	[PORT_INIT] = { [KEEP] = ALLOWED, [PORT_INIT] = IGNORED, [PORT_ARMED] = ALLOWED },
	[PORT_ARMED] = { [KEEP] = ALLOWED, [PORT_ARMED] = IGNORED, [PORT_ACTIVE] = ALLOWED },
	[PORT_ACTIVE] = { [KEEP] = ALLOWED, [PORT_ARMED] = IGNORED, [PORT_ACTIVE] = IGNORED },
};

static const uint8_t physical_rulings[16][16] = {
	[PHYS_POLLING] = { [KEEP] = ALLOWED, [PHYS_POLLING] = ALLOWED, [PHYS_DISABLED] = ALLOWED },
	[PHYS_DISABLED] = { [KEEP] = ALLOWED, [PHYS_POLLING] = ALLOWED, [PHYS_DISABLED] = IGNORED },
	[PHYS_LINK_UP] = { [KEEP] = ALLOWED,
			   [PHYS_POLLING] = ALLOWED,
			   [PHYS_DISABLED] = ALLOWED,
			   [PHYS_LINK_UP] = IGNORED },
	[PHYS_OFFLINE] = { [KEEP] = ALLOWED,
			   [PHYS_POLLING] = IGNORED,
			   [PHYS_DISABLED] = ALLOWED,
			   [PHYS_OFFLINE] = IGNORED },
};

static uint16_t take_down(struct port *port, unsigned int phys_state)
{
	if (!port->number)
		return MAD_INVALID;
	if (phys_state == PHYS_DISABLED)
		port_take_down(port, LINK_DISABLE, DOWN_SMA_DISABLED);
	else if (phys_state == PHYS_POLLING || phys_state == KEEP)
		port_take_down(port, LINK_POLL, DOWN_FM_BOUNCE);
	else
		return MAD_INVALID;
	return MAD_OK;
}

/* hfi1 arms only if the VLs with credits are just those with an MTU, and there is one. */
static bool data_vls_agree(const struct port *port)
{
	unsigned int with_mtu = 0;

	for (unsigned int vl = 0; vl < DATA_VLS; vl++)
		if (port->tables->vl_mtu[vl])
			with_mtu |= BIT(vl);
	return node_is_switch(port->node) || (with_mtu && with_mtu == opa_credited_vls(port));
}

static uint16_t opa_advance(struct port *port, unsigned int state)
{
	if (state == PORT_INIT || (state == PORT_ACTIVE && port->number && !port->neighbor_normal))
		return MAD_INVALID;
	/* The driver reports no error for a port that will not arm: the reply shows Init. */
	if (state > port->state && (state == PORT_ACTIVE || data_vls_agree(port)))
		port_set_state(port, state);
	return MAD_OK;
}

/* A manager must say that it has begun to configure a port before it may arm it. */
static bool check_config_started(const struct smp *smp, unsigned int state)
{
	struct port *port = smp->port;

	if (port->state != PORT_INIT)
		return true;
	if (modifier_bits(smp, START_CONFIG_BIT, 1) && (state == PORT_INIT || state == PORT_ARMED))
		port->config_started = true;
	return state != PORT_ARMED || port->config_started || !port->number;
}

uint16_t opa_change_state(const struct smp *smp, unsigned int state, unsigned int phys_state)
{
	struct port *port = smp->port;
	enum ruling logical = logical_rulings[port->state][state];
	enum ruling physical = physical_rulings[opa_phys_state(port)][phys_state];

	if (!check_config_started(smp, state) || logical == REFUSED || physical == REFUSED)
		return MAD_INVALID;
	if ((logical == IGNORED && physical == IGNORED) || (state == KEEP && phys_state == KEEP) ||
	    (opa_phys_state(port) == PHYS_OFFLINE && phys_state == PHYS_POLLING))
		return MAD_OK;
	if (state == KEEP || state == PORT_DOWN)
		return take_down(port, phys_state);
	return opa_advance(port, state) | status_of(phys_state == KEEP);
}

uint16_t ib_change_state(struct port *port, unsigned int state, unsigned int phys_state)
{
	if (phys_state != KEEP)
		return state <= PORT_DOWN ? take_down(port, phys_state) : MAD_INVALID;
	if (state == PORT_DOWN)
		return port->state == PORT_DOWN ? MAD_OK : take_down(port, KEEP);
	if (state == KEEP || (state == port->state && state != PORT_INIT))
		return MAD_OK;
	if (logical_rulings[port->state][state] != ALLOWED)
		return MAD_INVALID;
	port_set_state(port, state);
	return MAD_OK;
}
