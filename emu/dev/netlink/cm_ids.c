// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The RDMA CM's ids, as resources of an adapter. */
#include "emu/daemon/device.h"
#include "emu/dev/netlink/netlink.h"
#include "emu/model/rdma_cm/id.h"

static void put_address(struct nldev_query *query, uint16_t type, const union address *address)
{
	struct sockaddr_storage storage = {};

	memcpy(&storage, address, sizeof(*address));
	if (address->family)
		mnl_attr_put(query->answer, type, sizeof(storage), &storage);
}

static void describe_id(struct nldev_query *query, const struct ucma_id *id)
{
	/* Linux's enum rdma_cm_state */
	static const uint8_t states[] = {
		[ID_ADDRESS_RESOLVED] = 2, [ID_ROUTE_QUERY] = 3,  [ID_ROUTE_RESOLVED] = 4,
		[ID_CONNECTED] = 5,	   [ID_DISCONNECTED] = 6, [ID_BOUND] = 7,
		[ID_LISTENING] = 8,	   [ID_REMOVED] = 9,
	};
	uint32_t qpn = id->connection ? cm_own_qpn(id->connection) : 0;

	if (qpn) {
		PUT(u32, RES_LQPN, qpn);
		PUT(u8, RES_TYPE, id->qp_type);
	}
	PUT(u32, RES_PS, id->space);
	PUT(u8, RES_STATE, states[id->state]);
	put_address(query, NLDEV(RES_SRC_ADDR), &id->source);
	put_address(query, NLDEV(RES_DST_ADDR), &id->destination);
}

/* One that listens on any address does so on each adapter. */
void list_cm_ids(struct listing *listing, struct nldev_query *query)
{
	for (const struct ucma_id *id = query->daemon->ucma->ids; id; id = id->hh.next) {
		bool is_here = id->port ?
				       id->port->node == query->node :
				       id->state == ID_LISTENING && id->file->host == query->host;

		if (!is_here || !entry_begin(listing, id->number, id->port ? id->port->number : 0))
			continue;
		describe_id(query, id);
		entry_end(listing, ((const struct device_file *)id->file->owner)->pid);
	}
}
