// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <infiniband/umad_sm.h>

#include "mad/core/smi.h"
#include "mad/sma/layouts.h"
#include "mad/sma/notice.h"
#include "mad/sma/port_info.h"

#define NOTICE_PATH_SIZE 30

WIRE_LAYOUT(opa_notice, 96, OPA_NOTICE);
WIRE_LAYOUT(ib_notice, 64, IB_NOTICE);

/* Sets a field that both layouts have, in the dialect that `opa` says. */
#define PUT(field, value) \
	(opa ? opa_notice_set_##field(data, value) : ib_notice_set_##field(data, value))
#define PUT_LID(field, lid) PUT(field, opa ? (lid) : lid_to_16(lid))

static void write_change(const struct port *port, bool opa, uint8_t *data)
{
	PUT_LID(change_lid, port->lid);
	PUT(capabilities, opa ? port->capabilities : ib_capabilities(port));
	if (opa)
		opa_notice_set_capabilities3(data, opa_capabilities3(port));
	else
		ib_notice_set_capabilities2(data, ib_capabilities2(port));
}

/* hfi1 leaves the capabilities out of this one. */
static void write_description_change(const struct port *port, bool opa, uint8_t *data)
{
	PUT_LID(change_lid, port->lid);
	PUT(description_changed, true);
	if (opa)
		return;
	write_change(port, opa, data);
	ib_notice_set_other_changes(data, true);
}

static void write_bad_mkey(const struct port *port, uint8_t *smp, bool opa, uint8_t *data)
{
	struct smi_view route = smi_view(smp, mad_is_opa(smp));
	unsigned int hops = smp_hop_count(smp);

	PUT_LID(mkey_lid, port->lid);
	PUT(method, mad_method(smp));
	PUT(attribute, mad_attribute(smp));
	PUT(modifier, mad_modifier(smp));
	PUT(mkey, smp_mkey(smp));
	if (!mad_is_directed(smp))
		return;
	PUT(directed, true);
	PUT_LID(dr_slid, route.dr_slid);
	PUT(truncated, hops > NOTICE_PATH_SIZE);
	PUT(hop_count, MIN(hops, NOTICE_PATH_SIZE));
	memcpy(data + (opa ? (size_t)opa_notice_return_path_at : ib_notice_return_path_at),
	       route.return_path, MIN(hops + 1, NOTICE_PATH_SIZE));
}

static void write_bad_key(const struct bad_key *packet, bool opa, uint8_t *data)
{
	PUT_LID(slid, packet->slid);
	PUT_LID(dlid, packet->dlid);
	PUT(key, packet->key);
	PUT(sl, packet->sl);
	PUT(source_qpn, packet->source_qpn);
	PUT(destination_qpn, packet->destination_qpn);
}

size_t notice_write(const struct port *port, struct notice *notice, uint8_t *mad)
{
	uint8_t *data = mad + smp_data_offset(mad);
	bool opa = mad_is_opa(mad);

	PUT(generic, true);
	PUT(type, notice->type);
	PUT(producer, port->node->type);
	PUT(number, notice->number);
	PUT_LID(issuer, port->lid);
	switch (notice->number) {
	case UMAD_SM_LINK_STATE_CHANGED_TRAP:
		PUT_LID(link_lid, port->lid);
		break;
	case UMAD_SM_LOCAL_CHANGES_TRAP:
		(notice->description_changed ? write_description_change : write_change)(port, opa,
											data);
		break;
	case UMAD_SM_BAD_MKEY_TRAP:
		write_bad_mkey(port, notice->smp, opa, data);
		break;
	default:
		write_bad_key(&notice->packet, opa, data);
	}
	return opa ? smp_size + opa_notice_size : MAD_SIZE_IB;
}
