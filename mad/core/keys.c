// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * P_Keys of MADs. Omni-Path's follow Linux's hfi1. InfiniBand's follow that architecture instead,
 * unless the fabric is strict, because libibmad always sends with index 0, which holds no
 * management key here.
 */
#include "mad/core/internal.h"
#include "mad/core/pkey.h"

DROP_REASON(mad_pkey, rcv_constraint_errors, "A MAD's P_Key does not allow it at this port.");

bool follows_ib_rules(const struct port *port, const uint8_t *mad)
{
	return !mad_is_opa(mad) && !port->node->model->options.strict;
}

static bool is_management(uint16_t pkey)
{
	return (pkey & PKEY_BASE) == PKEY_BASE;
}

static int find_either(const struct port *port, uint16_t preferred)
{
	int index = pkey_find(port, preferred);

	return index >= 0 ? index : pkey_find(port, preferred ^ PKEY_FULL_MEMBER);
}

uint16_t key_for_sending(const struct port *port, const uint8_t *mad, uint16_t index)
{
	uint8_t class = mad_class(mad);

	if (!follows_ib_rules(port, mad))
		return pkey_at(port, index);
	if (class_is_smp(class))
		return PKEY_MANAGEMENT_FULL;
	if (!index && !mad_is_response(mad) &&
	    (class == UMAD_CLASS_SUBN_ADM || class == UMAD_CLASS_PERF_MGMT))
		return pkey_at(port, MAX(find_either(port, PKEY_MANAGEMENT_FULL), 0));
	return pkey_at(port, index);
}

bool key_admits_local_smp(struct port *port, const uint8_t *mad, uint16_t index)
{
	uint16_t pkey = pkey_at(port, index);

	if (!mad_is_opa(mad) || is_management(pkey))
		return true;
	port_drop_keyed(port, &drop_mad_pkey, LID_PERMISSIVE, port->lid, pkey);
	return false;
}

/* Only a full member may ask another node's SMA. */
static bool allows_smp(const struct port *port, const uint8_t *smp, uint16_t pkey)
{
	switch (mad_method(smp)) {
	case UMAD_METHOD_GET_RESP:
	case UMAD_METHOD_REPORT_RESP:
		return true;
	case UMAD_METHOD_GET:
	case UMAD_METHOD_SET:
	case UMAD_METHOD_REPORT:
	case UMAD_METHOD_TRAP_REPRESS:
		return pkey == PKEY_MANAGEMENT_FULL;
	default:
		return port->capabilities & PORT_CAP_IS_SM || pkey == PKEY_MANAGEMENT_FULL;
	}
}

/* A limited member may not read the counters of a full one. */
static bool allows_pma_request(const struct port *port, uint16_t pkey)
{
	return pkey == PKEY_MANAGEMENT_FULL ||
	       (pkey == PKEY_MANAGEMENT_LIMITED && pkey_find(port, PKEY_MANAGEMENT_FULL) < 0);
}

bool key_is_refused_by_pma(const struct port *port, const uint8_t *mad, uint16_t pkey)
{
	return mad_is_opa(mad) && mad_class(mad) == UMAD_CLASS_PERF_MGMT && !mad_is_response(mad) &&
	       !allows_pma_request(port, pkey);
}

static bool allows_remote(const struct port *port, const uint8_t *mad, uint16_t pkey)
{
	if (class_is_smp(mad_class(mad)))
		return is_management(pkey) && allows_smp(port, mad, pkey);
	return !key_is_refused_by_pma(port, mad, pkey) && pkey_admits(port, pkey);
}

int key_for_receiving(const struct port *port, const struct mad_datagram *datagram, bool local)
{
	const uint8_t *mad = datagram->data;
	bool is_smp = class_is_smp(mad_class(mad)), ib = follows_ib_rules(port, mad);
	uint16_t pkey = datagram->pkey;

	if (ib && is_smp)
		return MAX(find_either(port, PKEY_MANAGEMENT_FULL), 0);
	if (!(pkey & PKEY_BASE) ||
	    (local ? is_smp && !is_management(pkey) : !allows_remote(port, mad, pkey)))
		return -1;
	/* InfiniBand matches a limited member's packet to the full entry, so that it gets a reply. */
	return find_either(port, ib ? pkey | PKEY_FULL_MEMBER : pkey);
}

uint16_t key_for_reply(const struct port *port, const uint8_t *mad, uint16_t request_index)
{
	int limited = mad_is_opa(mad) ? pkey_find(port, PKEY_MANAGEMENT_LIMITED) : -1;

	return limited >= 0 ? limited : request_index;
}
