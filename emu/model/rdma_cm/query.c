// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What a program can ask about an id's addresses and route. */
#include "emu/model/rdma_cm/id.h"

static void describe_path(const struct ucma_id *id, struct ib_user_path_rec *record)
{
	struct path path = path_narrowed(&id->path);

	memcpy(record->dgid, path.dgid, GID_SIZE);
	memcpy(record->sgid, path.sgid, GID_SIZE);
	record->pkey = htobe16(path.pkey);
	if (!id->has_route)
		return;
	record->dlid = htobe16(path.dlid);
	record->slid = htobe16(path.slid);
	record->flow_label = htobe32(path.flow_label);
	record->reversible = true;
	record->hop_limit = path.hop_limit;
	record->traffic_class = path.traffic_class;
	record->sl = path.sl;
	record->mtu = path.mtu;
	record->rate = path.rate;
	record->packet_life_time = path.lifetime;
	record->mtu_selector = record->rate_selector = record->packet_life_time_selector =
		SA_SELECTOR_EXACTLY;
}

void id_describe_route(const struct ucma_id *id, struct rdma_ucm_query_route_resp *route)
{
	memcpy(&route->src_addr, &id->source, sizeof(route->src_addr));
	memcpy(&route->dst_addr, &id->destination, sizeof(route->dst_addr));
	if (!id->port)
		return;
	route->node_guid = htobe64(id->port->node->guid);
	route->ibdev_index = id->port->node->unit;
	route->port_num = id->port->number;
	route->num_paths = id->has_route;
	describe_path(id, &route->ib_route[0]);
}

static uint16_t describe_end(const struct ucma_id *id, union address address, const uint8_t *gid,
			     struct __kernel_sockaddr_storage *result)
{
	if (gid && address.family != AF_IB) {
		address.ib = (struct sockaddr_ib){ AF_IB, htobe16(id->path.pkey),
						   .sib_sid = htobe64(id_service(id, &address)) };
		memcpy(&address.ib.sib_addr, gid, GID_SIZE);
	}
	memcpy(result, &address, address_size(address.family));
	return address_size(address.family);
}

void id_describe_addresses(const struct ucma_id *id, bool as_gids,
			   struct rdma_ucm_query_addr_resp *addresses)
{
	addresses->src_size =
		describe_end(id, id->source, as_gids ? id->path.sgid : NULL, &addresses->src_addr);
	addresses->dst_size = describe_end(id, id->destination, as_gids ? id->path.dgid : NULL,
					   &addresses->dst_addr);
	if (!id->port)
		return;
	addresses->node_guid = htobe64(id->port->node->guid);
	addresses->ibdev_index = id->port->node->unit;
	addresses->port_num = id->port->number;
	addresses->pkey = htobe16(id->path.pkey);
}
