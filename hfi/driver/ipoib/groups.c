// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An interface's multicast groups. The broadcast group comes first, and the others copy it. */
#include <errno.h>

#include "hfi/driver/ipoib/state.h"
#include "mad/sa/multicast.h"

#define FIRST_RETRY (125 * NS_PER_MS)
#define LAST_RETRY (16 * NS_PER_S)
#define SENDER_IDLE (60 * NS_PER_S) /* after which a group that is only sent to is left */
#define SENT_GROUPS_MAX 4096

static struct ipoib_group *find(const struct ipoib *ipoib, const uint8_t *mgid)
{
	struct ipoib_group *group;

	HASH_FIND(hh, ipoib->groups, mgid, GID_SIZE, group);
	return group;
}

static void answered(void *owner, int error, const struct path *path)
{
	struct ipoib_group *group = owner;
	struct ipoib *ipoib = group->ipoib;

	if (error == -ENETRESET) {
		group->destination.known = false;
		interface_restart(ipoib);
		return;
	}
	group->failed = error || !lid_is_multicast(path->dlid) || !mtu_bytes(path->mtu);
	group->destination.known = !group->failed;
	if (group->failed) {
		timer_start(ipoib_model(ipoib), &group->timer, group->retry_delay);
		group->retry_delay = MIN(2 * group->retry_delay, LAST_RETRY);
	} else {
		group->destination.path = *path;
		group->retry_delay = FIRST_RETRY;
		if (!group->receives)
			timer_start(ipoib_model(ipoib), &group->timer, SENDER_IDLE);
	}
	destination_flush(ipoib, &group->destination);
	if (group == ipoib->broadcast)
		interface_broadcast_changed(ipoib);
}

/* opafm 10.10 refuses a send-only member, and logs an error. */
static enum join_state join_state_of(const struct ipoib_group *group)
{
	return group->receives || group->ipoib->port->manager_dialect == DIALECT_OPA ?
		       JOIN_FULL :
		       JOIN_SEND_ONLY;
}

/* The old membership goes last, so that the SA is not told to end one that is still wanted. */
static void join(struct ipoib_group *group)
{
	struct ipoib *ipoib = group->ipoib;
	struct path made_up = { .qkey = QKEY_IPOIB,
				.mtu = mtu_code(ipoib->static_mtu + IPOIB_HEADER_SIZE) };
	bool is_broadcast = group == ipoib->broadcast;
	const struct path *like = is_broadcast ? &made_up : &ipoib->broadcast->destination.path;
	struct member *old = group->member;
	struct join_request request = {
		.qkey = like->qkey,
		.pkey = ipoib->pkey,
		.state = join_state_of(group),
		.like = like,
		.must_exist = is_broadcast,
		.notify = answered,
		.owner = group,
	};

	memcpy(request.mgid, group->mgid, GID_SIZE);
	timer_stop(ipoib_model(ipoib), &group->timer);
	group->failed = false;
	group->member = sa_join(ipoib->port, &request);
	if (old)
		sa_leave(old);
}

static void leave(struct ipoib_group *group)
{
	struct ipoib *ipoib = group->ipoib;

	group->destination.known = false;
	destination_flush(ipoib, &group->destination);
	sa_leave(group->member);
	timer_stop(ipoib_model(ipoib), &group->timer);
	HASH_DEL(ipoib->groups, group);
	free(group);
}

/* A sender whose join has failed tries again with its next packet. */
static void expire(struct timer *timer)
{
	struct ipoib_group *group = container_of(timer, struct ipoib_group, timer);

	if (group->receives) {
		join(group);
	} else if (group->failed || !group->wanted) {
		leave(group);
	} else {
		group->wanted = false;
		timer_start(ipoib_model(group->ipoib), timer, SENDER_IDLE);
	}
}

static struct ipoib_group *add(struct ipoib *ipoib, const struct ip_address *address)
{
	struct ipoib_group *group = xmalloc(sizeof(*group));

	*group = (struct ipoib_group){ .address = *address,
				       .ipoib = ipoib,
				       .timer.fire = expire,
				       .retry_delay = FIRST_RETRY };
	ip_to_mgid(address, ipoib->pkey, group->mgid);
	destination_init(&group->destination);
	group->destination.qpn = IPOIB_MULTICAST_QPN;
	HASH_ADD(hh, ipoib->groups, mgid, GID_SIZE, group);
	return group;
}

static struct ipoib_group *find_address(const struct ipoib *ipoib, const struct ip_address *address)
{
	uint8_t mgid[GID_SIZE];

	ip_to_mgid(address, ipoib->pkey, mgid);
	return find(ipoib, mgid);
}

static void want(struct ipoib *ipoib, struct ip_address address)
{
	struct ipoib_group *group = find_address(ipoib, &address) ?: add(ipoib, &address);

	group->wanted = true;
	if (!group->receives) {
		group->receives = true;
		join(group);
	}
}

void groups_start(struct ipoib *ipoib)
{
	struct ip_address everyone = ip_from_v4(INADDR_BROADCAST);

	ipoib->broadcast = add(ipoib, &everyone);
	want(ipoib, everyone);
}

void groups_review(struct ipoib *ipoib)
{
	const struct ipoib_config *config = &ipoib->config;
	struct ipoib_group *group, *next;

	HASH_ITER(hh, ipoib->groups, group, next)
		if (group->receives)
			group->wanted = group == ipoib->broadcast;
	for (size_t i = 0; i < config->address_count; i++) {
		const struct ip_address *own = &config->addresses[i].address;

		want(ipoib, all_hosts_group(ip_is_v4(own)));
		if (!ip_is_v4(own))
			want(ipoib, solicited_group(own));
	}
	for (size_t i = 0; i < config->group_count; i++)
		want(ipoib, config->groups[i]);
	HASH_ITER(hh, ipoib->groups, group, next)
		if (group->receives && !group->wanted)
			leave(group);
}

void groups_stop(struct ipoib *ipoib)
{
	struct ipoib_group *group, *next;

	ipoib->broadcast = NULL;
	HASH_ITER(hh, ipoib->groups, group, next)
		leave(group);
}

struct destination *group_destination(struct ipoib *ipoib, const struct ip_address *address)
{
	struct ipoib_group *group = find_address(ipoib, address);

	if (!group) {
		if (!ipoib_broadcast_lid(ipoib) ||
		    HASH_COUNT(ipoib->groups) >= SENT_GROUPS_MAX + ipoib->config.group_count)
			return NULL;
		group = add(ipoib, address);
		join(group);
	}
	group->wanted = true;
	return group->failed ? NULL : &group->destination;
}

uint32_t ipoib_broadcast_lid(const struct ipoib *ipoib)
{
	const struct ipoib_group *group = ipoib->broadcast;

	return group && group->destination.known ? group->destination.path.dlid : 0;
}

bool groups_receive(const struct ipoib *ipoib, const uint8_t *mgid, uint32_t mlid)
{
	const struct ipoib_group *group = find(ipoib, mgid);

	return group && group->receives && group->destination.known &&
	       group->destination.path.dlid == mlid;
}

void ipoib_visit_groups(const struct ipoib *ipoib, ipoib_visitor *visit, void *context)
{
	for (const struct ipoib_group *group = ipoib->groups; group; group = group->hh.next) {
		const struct destination *to = &group->destination;
		const char *joined = group->receives ? "member" : "sender";
		const char *not_joined = group->failed ? "refused" : "joining";

		visit(ipoib,
		      &(struct ipoib_peer){ group->address, to->known ? joined : not_joined,
					    group->mgid, to->qpn, to->known ? to->path.dlid : 0 },
		      context);
	}
}
