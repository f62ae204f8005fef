// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Address vectors and handles: which LID, SC, header format and GRH a destination gets. */
#include "hfi/driver/verbs/device.h"
#include "mad/core/pkey.h"

#define VERBS_MTU_MAX 8192
#define RATE_CODE_MAX 24 /* enum ibv_rate; 1 is none */

uint64_t port_gid_id(const struct port *port, unsigned int index)
{
	if (!index)
		return port->guid;
	return index == 1 && port->lid ? gid_id_for_lid(port->lid) : 0;
}

/* False if the entry is empty. */
static bool port_gid(const struct port *port, uint8_t index, uint8_t *gid)
{
	gid_make(gid, port->gid_prefix, port_gid_id(port, index));
	return gid_interface_id(gid);
}

/* As hfi1 reads it: a GID may carry the LID, and only a GRH makes 0xc000 and up multicast. */
static uint32_t full_lid(const struct ib_uverbs_qp_dest *given)
{
	if (given->is_global && gid_oui(given->dgid) == GID_LID_OUI)
		return gid_lid(given->dgid);
	if (given->is_global || given->dlid == UINT16_MAX)
		return lid_from_16(given->dlid);
	return given->dlid;
}

uint8_t address_sc(const struct address *address, const struct node *node)
{
	return address_port(address, node)->tables->sl_to_sc[address->given.sl];
}

static uint8_t address_vl(const struct address *address, const struct node *node)
{
	return address_port(address, node)->tables->sc_to_vl[address_sc(address, node)];
}

uint32_t address_mtu(const struct address *address, const struct node *node)
{
	return MIN(address_port(address, node)->tables->vl_mtu[address_vl(address, node)],
		   VERBS_MTU_MAX);
}

int address_init(struct address *address, const struct node *node,
		 const struct ib_uverbs_qp_dest *given)
{
	const struct port *port = adapter_port(node, given->port_num);
	uint8_t gid[GID_SIZE], vl;

	if (!port || given->sl >= SC_COUNT || given->static_rate == 1 ||
	    given->static_rate > RATE_CODE_MAX)
		return -EINVAL;
	if (given->is_global && !port_gid(port, given->sgid_index, gid))
		return given->sgid_index < GIDS_PER_PORT ? -ENODATA : -EINVAL;
	*address = (struct address){ *given, full_lid(given) };
	vl = address_vl(address, node);
	return vl < DATA_VLS || vl == VL_MANAGEMENT ? 0 : -EINVAL;
}

void address_route(const struct address *address, const struct node *node, uint16_t pkey_index,
		   struct route *route)
{
	const struct ib_uverbs_qp_dest *given = &address->given;
	struct port *port = address_port(address, node);
	uint32_t slid = port->lid | (given->src_path_bits & (BIT(port->lmc) - 1));

	route->port = port;
	route->holds_middle = false;
	route->link = (struct packet_route){
		.dlid = address->dlid,
		.slid = port->lid ? slid : LID_PERMISSIVE,
		.pkey = pkey_at(port, pkey_index),
		.sl = given->sl,
		.sc = address_sc(address, node),
		.bypass = route_needs_bypass(slid, address->dlid),
	};
	/* In a 16B packet only multicast has a GRH, and that names the port by its GUID. */
	if (!given->is_global || (route->link.bypass && !lid_is_multicast(address->dlid)))
		return;
	route->global = (struct global_route){
		.flow_label = given->flow_label,
		.traffic_class = given->traffic_class,
		.hop_limit = given->hop_limit,
	};
	port_gid(port, route->link.bypass ? 0 : given->sgid_index, route->global.source);
	memcpy(route->global.destination, given->dgid, GID_SIZE);
	route->link.global = &route->global;
}

/* The default prefix is as good as the subnet's own. */
static bool gid_matches(const uint8_t *found, const uint8_t *wanted)
{
	return gid_interface_id(found) == gid_interface_id(wanted) &&
	       (gid_prefix(found) == gid_prefix(wanted) || gid_prefix(found) == GID_DEFAULT_PREFIX);
}

bool address_matches(const struct address *address, const struct port *port,
		     const struct packet *packet)
{
	const struct ib_uverbs_qp_dest *given = &address->given;
	const uint8_t *grh = packet_grh(packet);
	uint8_t own[GID_SIZE];

	if (port->number != given->port_num || packet_slid(packet) != address->dlid)
		return false;
	if (!grh)
		return !given->is_global || packet->bypass;
	return given->is_global && port_gid(port, given->sgid_index, own) &&
	       gid_matches(grh + grh_dgid_at, own) && gid_matches(grh + grh_sgid_at, given->dgid);
}

int ah_create(struct pd *pd, const struct ib_uverbs_qp_dest *given, struct ah **created)
{
	const struct node *node = &pd->object.context->verbs->hfi->node;
	struct address address;
	int error = address_init(&address, node, given);
	struct ah *ah;

	if (error)
		return error;
	ah = object_new(pd->object.context, OBJECT_AH, sizeof(*ah));
	if (!ah)
		return -ENOMEM;
	ah->pd = pd;
	ah->address = address;
	ah->rules.domain = pd->domain;
	ah->rules.max_length =
		address_sc(&address, node) == SC_MANAGEMENT ? -1 : (int)address_mtu(&address, node);
	object_shared(&ah->object)->ah = ah->rules;
	pd->object.users++;
	*created = ah;
	return 0;
}

void ah_release(struct object *object)
{
	container_of(object, struct ah, object)->pd->object.users--;
}
