// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The P_Key table. Every port's fits one block. */
#include <infiniband/umad_sm.h>

#include "mad/sma/attribute.h"

#define BLOCK_SIZE (PKEYS_SWITCH * sizeof(uint16_t))

static bool select_opa(struct smp *smp)
{
	return select_port_number(smp, modifier_bits(smp, 16, 8)) &&
	       select_range(smp, modifier_bits(smp, 0, 11), modifier_count(smp), 1, false);
}

static bool select_ib(struct smp *smp)
{
	return !modifier_bits(smp, 0, 16) && (!node_is_switch(smp_node(smp)) ||
					      select_port_number(smp, modifier_bits(smp, 16, 16)));
}

static void get_pkeys(const struct smp *smp, uint8_t *data)
{
	for (size_t i = 0; i < port_pkey_count(smp->port); i++)
		wire_set(data + 2 * i, 0, 16, smp->port->tables->pkeys[i]);
}

static uint16_t set_pkeys(struct smp *smp, const uint8_t *data)
{
	struct port *port = smp->port;
	uint16_t pkeys[PKEYS_SWITCH] = { 0 };
	bool has_limited_key = false;

	for (size_t i = 0; i < port_pkey_count(port); i++) {
		pkeys[i] = wire_get(data + 2 * i, 0, 16);
		has_limited_key |= pkeys[i] == PKEY_MANAGEMENT_LIMITED;
	}
	/* hfi1 answers with that key, and so refuses a table without it. */
	if (!has_limited_key && smp_is_opa(smp) && !node_is_switch(port->node))
		return MAD_INVALID;
	if (memcmp(pkeys, port->tables->pkeys, sizeof(pkeys)) != 0) {
		memcpy(port_own_tables(port)->pkeys, pkeys, sizeof(pkeys));
		port_announce(port, PORT_EVENT_PKEYS);
	}
	return MAD_OK;
}

SMA_ATTRIBUTE(pkeys) = {
	.id = UMAD_SM_ATTR_PKEY_TABLE,
	.opa = { BLOCK_SIZE, select_opa, get_pkeys, set_pkeys },
	.ib = { BLOCK_SIZE, select_ib, get_pkeys, set_pkeys },
};
