// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sma/port_info.h"

struct end_port_info end_port_info_get(const struct smp *smp)
{
	const struct port *port = smp->port;
	struct end_port_info info = {
		.mkey = mkey_shown(smp),
		.gid_prefix = port->gid_prefix,
		.lid = port->lid,
		.sm_lid = port->sm_lid,
		.mkey_lease_period = port->tables->mkey_lease_period,
		.mkey_protection = port->tables->mkey_protection,
		.lmc = port->lmc,
		.sm_sl = port->sm_sl,
		.subnet_timeout = port->tables->subnet_timeout,
		.reregister = smp->reregister,
	};

	for (enum violation kind = 0; kind < VIOLATION_KINDS; kind++)
		info.violations[kind] = port_violations(port, kind);
	return info;
}

/* A port beyond Init cannot lose a LID that it has. */
static bool may_become(const struct port *port, uint32_t old, uint32_t lid)
{
	if (!lid)
		return !old || port->state <= PORT_INIT;
	return lid < lid_to_24(LID_MULTICAST_BASE);
}

static bool set_lid(struct port *port, uint32_t lid, uint8_t lmc)
{
	if (!may_become(port, port->lid, lid))
		return false;
	if (lid == port->lid && lmc == port->lmc)
		return true;
	port->lid = lid;
	port->lmc = lmc;
	port_announce(port, PORT_EVENT_LID);
	port_announce(port, PORT_EVENT_GID); /* one GID is made from the LID */
	return true;
}

static bool set_manager(struct port *port, uint32_t lid, uint8_t sl)
{
	if (!may_become(port, port->sm_lid, lid))
		return false;
	if (lid == port->sm_lid && sl == port->sm_sl)
		return true;
	port->sm_lid = lid;
	port->sm_sl = sl;
	port_announce(port, PORT_EVENT_SM);
	return true;
}

uint16_t end_port_info_set(struct smp *smp, const struct end_port_info *info)
{
	struct port *port = smp->port;
	struct port_tables *tables = port_own_tables(port);

	port->manager_dialect = smp_is_opa(smp) ? DIALECT_OPA : DIALECT_IB;
	tables->mkey = info->mkey;
	tables->mkey_lease_period = info->mkey_lease_period;
	tables->mkey_protection = info->mkey_protection;
	tables->subnet_timeout = info->subnet_timeout;
	for (enum violation kind = 0; kind < VIOLATION_KINDS; kind++)
		if (!info->violations[kind] && port->extras)
			port->extras->violations[kind] = 0;
	if (port->gid_prefix != info->gid_prefix) {
		port->gid_prefix = info->gid_prefix;
		port_announce(port, PORT_EVENT_GID);
	}

	uint16_t status = status_of(set_lid(port, info->lid, info->lmc));

	status |= status_of(set_manager(port, info->sm_lid, info->sm_sl));
	smp->reregister = info->reregister;
	if (info->reregister)
		port_announce(port, PORT_EVENT_REREGISTER);
	return status;
}
