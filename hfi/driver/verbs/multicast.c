// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which of an adapter's QPs are attached to which multicast groups. */
#include "hfi/driver/verbs/qp.h"

struct group {
	uint8_t mgid[GID_SIZE];
	uint32_t mlid;
	size_t count;
	struct qp *members[MAX_GROUP_MEMBERS];
	UT_hash_handle hh;
};

static struct group *find_group(const struct verbs *verbs, const uint8_t *mgid)
{
	struct group *group;

	HASH_FIND(hh, verbs->groups, mgid, GID_SIZE, group);
	return group;
}

/* The group's count if the QP is no member. */
static size_t find_member(const struct group *group, const struct qp *qp)
{
	size_t index = 0;

	while (index < group->count && group->members[index] != qp)
		index++;
	return index;
}

size_t group_members(const struct verbs *verbs, const uint8_t *mgid, uint32_t mlid,
		     struct qp *const **members)
{
	const struct group *group = find_group(verbs, mgid);

	if (!group || group->mlid != mlid)
		return 0;
	*members = group->members;
	return group->count;
}

static struct group *add_group(struct verbs *verbs, const uint8_t *mgid, uint32_t mlid)
{
	struct group *group;

	if (HASH_COUNT(verbs->groups) == MAX_GROUPS)
		return NULL;
	group = xcalloc(1, sizeof(*group));
	memcpy(group->mgid, mgid, GID_SIZE);
	group->mlid = mlid;
	HASH_ADD(hh, verbs->groups, mgid, GID_SIZE, group);
	return group;
}

int qp_attach(struct qp *qp, const uint8_t *mgid, uint16_t mlid)
{
	struct group *group = find_group(qp->verbs, mgid);
	uint32_t lid = lid_from_16(mlid);

	if (qp->type != IBV_QPT_UD || qp->state == IBV_QPS_RESET || mgid[0] != 0xff ||
	    !lid_is_multicast(lid) || (group && group->mlid != lid))
		return -EINVAL;
	if (!group && !(group = add_group(qp->verbs, mgid, lid)))
		return -ENOMEM;
	if (find_member(group, qp) < group->count)
		return 0;
	if (group->count == MAX_GROUP_MEMBERS)
		return -ENOMEM;
	group->members[group->count++] = qp;
	qp->object.users++;
	return 0;
}

static int leave(struct group *group, struct qp *qp)
{
	size_t index = find_member(group, qp);

	if (index == group->count)
		return -EINVAL;
	qp->object.users--;
	group->members[index] = group->members[--group->count];
	if (!group->count) {
		HASH_DEL(qp->verbs->groups, group);
		free(group);
	}
	return 0;
}

int qp_detach(struct qp *qp, const uint8_t *mgid, uint16_t mlid)
{
	struct group *group = find_group(qp->verbs, mgid);

	return group && group->mlid == lid_from_16(mlid) ? leave(group, qp) : -EINVAL;
}

void qp_detach_all(struct qp *qp)
{
	for (struct group *group = qp->verbs->groups, *next; group && qp->object.users;
	     group = next) {
		next = group->hh.next;
		leave(group, qp);
	}
}
