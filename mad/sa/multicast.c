// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sa/multicast.h"

#include <errno.h>
#include <infiniband/umad_sa_mcm.h>

#include "mad/core/service.h"

#define TIMEOUT_MS 3000

#define IDENTITY                                                       \
	(UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID | \
	 UMAD_SA_MCM_COMP_MASK_JOIN_STATE)
#define PROPERTIES                                                                            \
	(UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_PKEY | UMAD_SA_MCM_COMP_MASK_SL | \
	 UMAD_SA_MCM_COMP_MASK_FLOW_LABEL | UMAD_SA_MCM_COMP_MASK_TCLASS)
#define LIKENESS                                                       \
	(UMAD_SA_MCM_COMP_MASK_MTU_SEL | UMAD_SA_MCM_COMP_MASK_MTU |   \
	 UMAD_SA_MCM_COMP_MASK_RATE_SEL | UMAD_SA_MCM_COMP_MASK_RATE | \
	 UMAD_SA_MCM_COMP_MASK_HOP_LIMIT)

struct members {
	struct port *port;
	struct port_listener listener;
	TAILQ_HEAD(, member) list;
};

struct member {
	struct members *all;
	struct join_request request;
	enum {
		JOINING,
		JOINED,
		FAILED,
		LEAVING
	} state;
	bool is_static;
	struct sa_query query;
	TAILQ_ENTRY(member) link;
};

static void forget(struct member *member)
{
	sa_cancel(&member->query);
	TAILQ_REMOVE(&member->all->list, member, link);
	free(member);
}

/* The SA keeps one membership for each join state of a port; a static fabric counts joins. */
static bool same_membership(const struct member *a, const struct member *b)
{
	return a != b && !a->is_static && !b->is_static && a->request.state == b->request.state &&
	       !memcmp(a->request.mgid, b->request.mgid, GID_SIZE);
}

static bool is_last(const struct member *member)
{
	const struct member *other;

	TAILQ_FOREACH(other, &member->all->list, link)
		if (other->state <= JOINED && same_membership(member, other))
			return false;
	return true;
}

static void fail(struct member *member, int error)
{
	member->state = FAILED;
	member->request.notify(member->request.owner, error, NULL);
}

static void leave_static(struct member *member)
{
	struct port *port = member->all->port;

	if (member->is_static && member->state <= JOINED)
		port->node->ops->leave(port, member->request.mgid);
}

static void check_members(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct members *all = container_of(listener, struct members, listener);
	bool reset = event == PORT_EVENT_DOWN || event == PORT_EVENT_LID ||
		     event == PORT_EVENT_REREGISTER;
	struct member *member;

	if (port != all->port)
		return;
	TAILQ_FOREACH(member, &all->list, link) {
		if (member->state == JOINED &&
		    (reset || partition_index(port, member->request.pkey) < 0)) {
			leave_static(member);
			fail(member, -ENETRESET);
		}
	}
}

static void *start_members(struct port *port)
{
	struct members *all = xcalloc(1, sizeof(*all));

	all->port = port;
	all->listener.notify = check_members;
	LIST_INSERT_HEAD(&port->node->listeners, &all->listener, link);
	TAILQ_INIT(&all->list);
	return all;
}

/* What remains are those still leaving, whose queries end with the SA client's agent. */
static void stop_members(void *state)
{
	struct members *all = state;

	TAILQ_FOREACH_SAFE(member, &all->list, link)
		free(member);
	LIST_REMOVE(&all->listener, link);
	free(all);
}

static const struct mad_service service = { .start = start_members, .stop = stop_members };

static struct sa_question question_for(const struct member *member, uint8_t method, uint64_t mask)
{
	const struct port *port = member->all->port;
	struct sa_question question = { method, UMAD_SA_ATTR_MCMEMBER_REC, mask,
					.timeout_ms = TIMEOUT_MS };

	memcpy(question.record + member_record_mgid_at, member->request.mgid, GID_SIZE);
	gid_make(question.record + member_record_port_gid_at, port->gid_prefix, port->guid);
	member_record_set_qkey(question.record, member->request.qkey);
	member_record_set_pkey(question.record, member->request.pkey);
	member_record_set_join_state(question.record, member->request.state);
	return question;
}

static void joined(struct sa_query *query, int error, const uint8_t *record)
{
	struct member *member = container_of(query, struct member, query);
	struct path group = {
		.slid = member->all->port->lid,
		.dlid = lid_from_16(member_record_mlid(record)),
		.qkey = member_record_qkey(record),
	};

	if (error) {
		fail(member, error);
		return;
	}
	PATH_PROPERTIES(FROM_WIRE, member_record, record, &group)
	memcpy(group.dgid, record + member_record_mgid_at, GID_SIZE);
	memcpy(member->request.mgid, group.dgid, GID_SIZE);
	member->state = JOINED;
	member->request.notify(member->request.owner, 0, &group);
}

/* Completes the record as the SA would. */
static int join_static(struct member *member, uint8_t *record)
{
	struct port *port = member->all->port;
	uint8_t mgid[GID_SIZE];
	struct static_path found;
	struct path group;

	memcpy(mgid, member->request.mgid, GID_SIZE);
	if (!gid_prefix(mgid) && !gid_interface_id(mgid))
		gid_make(mgid, MGID_ASSIGNED, model_random(port->node->model));

	int error = port->node->ops->join(port, mgid, &found);

	if (error)
		return error;
	member->is_static = true;
	memcpy(member->request.mgid, mgid, GID_SIZE);
	path_set_static(&group, port, &found);
	memcpy(record + member_record_mgid_at, mgid, GID_SIZE);
	member_record_set_mlid(record, lid_to_16(group.dlid));
	member_record_set_sl(record, group.sl);
	member_record_set_mtu(record, member_record_mtu(record) ?: group.mtu);
	member_record_set_rate(record, group.rate);
	return 0;
}

static void ask_for_likeness(uint8_t *record, const struct path *like)
{
	member_record_set_mtu_selector(record, SA_SELECTOR_EXACTLY);
	member_record_set_mtu(record, like->mtu);
	member_record_set_rate_selector(record, SA_SELECTOR_EXACTLY);
	member_record_set_rate(record, like->rate);
	member_record_set_sl(record, like->sl);
	member_record_set_traffic_class(record, like->traffic_class);
	member_record_set_flow_label(record, like->flow_label);
	member_record_set_hop_limit(record, like->hop_limit);
}

static uint64_t join_mask(const struct join_request *request)
{
	if (request->must_exist)
		return IDENTITY | UMAD_SA_MCM_COMP_MASK_PKEY;
	return IDENTITY | PROPERTIES | (request->like ? LIKENESS : 0);
}

struct member *sa_join(struct port *port, const struct join_request *request)
{
	struct member *member = xmalloc(sizeof(*member));

	*member = (struct member){ mad_service_state(port, &service), *request, JOINING,
				   .query.done = joined };
	/* A retry of an earlier leave would undo this join. */
	TAILQ_FOREACH_SAFE(other, &member->all->list, link)
		if (other->state == LEAVING && same_membership(member, other))
			forget(other);
	TAILQ_INSERT_TAIL(&member->all->list, member, link);

	struct sa_question question = question_for(member, UMAD_METHOD_SET, join_mask(request));

	if (request->like)
		ask_for_likeness(question.record, request->like);

	int error = join_static(member, question.record);

	if (error == -EOPNOTSUPP && !(error = sa_ask(&member->query, port, &question)))
		return member;
	sa_answer(&member->query, port, error, question.record);
	return member;
}

static void left(struct sa_query *query, int error, const uint8_t *record)
{
	forget(container_of(query, struct member, query));
}

/* A join that is still unanswered may have reached the SA, and so is undone as well. */
void sa_leave(struct member *member)
{
	struct sa_question question = question_for(member, UMAD_SA_METHOD_DELETE, IDENTITY);
	bool tell_sa = !member->is_static && member->state <= JOINED && is_last(member);

	leave_static(member);
	sa_cancel(&member->query);
	member->state = LEAVING;
	member->query.done = left;
	if (!tell_sa || sa_ask(&member->query, member->all->port, &question))
		forget(member);
}
