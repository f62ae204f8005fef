// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* M_Key protection, as check_mkey() of Linux's hfi1 has it. */
#include "mad/core/drop.h"
#include "mad/sma/attribute.h"
#include "mad/sma/trap.h"

enum {
	PROTECT_SETS,
	PROTECT_HIDE_KEY,
	PROTECT_GETS
};

DROP_REASON(bad_mkey, COUNT, "an SMP lacked the port's M_Key; PortInfo counts the violation");

/* A lease ends when a manager that knows the key has stayed away since a violation. */
static void expire_lease(struct port *port)
{
	uint64_t *end = &port->extras->mkey_lease_end;

	if (*end && port->node->model->now >= *end) {
		*end = 0;
		port_own_tables(port)->mkey_protection = PROTECT_SETS;
	}
}

static void start_lease(struct port *port)
{
	uint64_t *end = &port_extras(port)->mkey_lease_end;

	if (!*end && port->tables->mkey_lease_period)
		*end = port->node->model->now + port->tables->mkey_lease_period * NS_PER_S;
}

bool mkey_admits(struct port *port, const struct mad_query *query)
{
	if (port->extras)
		expire_lease(port);
	if (!port->tables->mkey || port->tables->mkey == smp_mkey(query->mad)) {
		if (port->extras)
			port->extras->mkey_lease_end = 0;
		return true;
	}
	if (mad_method(query->mad) == UMAD_METHOD_GET &&
	    port->tables->mkey_protection < PROTECT_GETS)
		return true;
	start_lease(port);
	trap_bad_mkey(port, query->mad);
	port_drop(port, &drop_bad_mkey, query->from->lid, port->lid);
	return false;
}

uint64_t mkey_shown(const struct smp *smp)
{
	const struct port_tables *tables = smp->port->tables;
	bool hidden = !smp->is_set && tables->mkey_protection == PROTECT_HIDE_KEY &&
		      tables->mkey != smp_mkey(smp->query->mad);

	return hidden ? 0 : tables->mkey;
}
