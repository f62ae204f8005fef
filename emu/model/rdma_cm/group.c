// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The multicast groups that an id has joined. */
#include "emu/model/rdma_cm/id.h"
#include "mad/sa/multicast.h"

#define MULTICAST_QPN 0xffffff

static void report(void *owner, int error, const struct path *path)
{
	struct ucma_group *group = owner;
	struct ucma_id *id = group->id;
	struct ucma_event *event =
		event_post(id, error ? EVENT_MULTICAST_ERROR : EVENT_MULTICAST_JOIN, error);

	event->group = group;
	event->response.uid = group->uid;
	event->response.id = group->number;
	if (!error) {
		event->response.param.ud.qp_num = MULTICAST_QPN;
		event->response.param.ud.qkey = id->qkey;
		event->response.param.ud.ah_attr = path_user_address(path, id->port);
	}
}

int group_join(struct ucma_id *id, const union address *address, uint16_t flags, uint64_t uid,
	       uint32_t *number)
{
	struct ucma *ucma = id->file->ucma;

	if (flags >= RDMA_MC_JOIN_FLAG_RESERVED || !id_is_datagram(id) ||
	    (id->state != ID_BOUND && id->state != ID_ADDRESS_RESOLVED))
		return -EINVAL;

	struct ucma_group *group = xcalloc(1, sizeof(*group));
	struct join_request request = {
		.qkey = id_qkey(id),
		.pkey = id->path.pkey,
		.state = flags == RDMA_MC_JOIN_FLAG_FULLMEMBER ? JOIN_FULL : JOIN_SEND_ONLY,
		.notify = report,
		.owner = group,
	};

	address_to_mgid(address, request.pkey, id->space == RDMA_PS_UDP, request.mgid);
	group->id = id;
	group->uid = uid;
	group->number = *number = ucma_next_number(ucma);
	group->member = sa_join(id->port, &request);
	HASH_ADD(hh, ucma->groups, number, sizeof(group->number), group);
	TAILQ_INSERT_TAIL(&id->groups, group, link);
	id->group_count++;
	id->file->load++;
	return 0;
}

struct ucma_group *group_find(struct ucma *ucma, uint32_t number)
{
	struct ucma_group *group;

	HASH_FIND(hh, ucma->groups, &number, sizeof(number), group);
	return group;
}

void group_leave(struct ucma_group *group)
{
	struct ucma_id *id = group->id;

	if (group->member)
		sa_leave(group->member);
	events_withdraw_group(group);
	HASH_DEL(id->file->ucma->groups, group);
	TAILQ_REMOVE(&id->groups, group, link);
	id->group_count--;
	id->file->load--;
	free(group);
}
