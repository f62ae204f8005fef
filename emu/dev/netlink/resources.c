// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What `rdma resource` asks: the objects that programs hold on an adapter. */
#include "emu/dev/netlink/netlink.h"
#include "emu/dev/uverbs/uverbs.h"
#include "hfi/driver/verbs/qp.h"

struct listing {
	struct nldev_query *query;
	const struct resource *resource;
	bool counts_only;
	uint64_t count;
	struct nlattr *table, *entry; /* NULL in the answer about one object */
};

struct resource {
	const char *name;
	uint16_t command, table, entry, number;
	void (*list)(struct listing *listing, struct nldev_query *query);
	enum object_kind kind; /* these two are for list_objects() */
	void (*describe)(struct nldev_query *query, const struct object *object);
};

static void end_table(struct listing *listing)
{
	if (!listing->table)
		return;
	mnl_attr_nest_end(listing->query->answer, listing->table);
	answer_send(listing->query);
	listing->table = NULL;
}

bool entry_begin(struct listing *listing, uint32_t number, uint8_t port)
{
	const struct resource *resource = listing->resource;
	struct nldev_query *query = listing->query;
	bool has_ports = resource->table == NLDEV(RES_QP) || resource->table == NLDEV(RES_CM_ID);

	if (listing->counts_only) {
		listing->count++;
		return false;
	}
	if ((has_ports && query->port && query->port->number != port) ||
	    (!query->dump &&
	     (listing->count || number != mnl_attr_get_u32(query->attributes[resource->number]))))
		return false;
	listing->count++;
	if (!listing->table) {
		answer_begin(query, query->node);
		if (query->dump)
			listing->table = mnl_attr_nest_start(query->answer, resource->table);
	}
	if (query->dump)
		listing->entry = mnl_attr_nest_start(query->answer, resource->entry);
	if (port)
		PUT(u32, PORT_INDEX, port);
	mnl_attr_put_u32(query->answer, resource->number, number);
	return true;
}

void entry_end(struct listing *listing, pid_t pid)
{
	struct nldev_query *query = listing->query;

	if (pid)
		PUT(u32, RES_PID, pid);
	else
		PUT(strz, RES_KERN_NAME, "ib_core");
	if (!query->dump) {
		answer_send(query);
		return;
	}
	mnl_attr_nest_end(query->answer, listing->entry);
	if (query->answer->nlmsg_len > ANSWER_FULL)
		end_table(listing);
}

#define for_each_context(query, context)                                                   \
	for (struct device_file *file_ = NULL;                                             \
	     (file_ = device_next_file((query)->daemon, file_));)                          \
		for (const struct context *context = uverbs_context(file_, (query)->node); \
		     context; context = NULL)

static void list_contexts(struct listing *listing, struct nldev_query *query)
{
	for_each_context(query, context)
		if (entry_begin(listing, context->number, 0))
			entry_end(listing, context->pid);
}

static void list_objects(struct listing *listing, struct nldev_query *query)
{
	for_each_context(query, context) {
		for (uint32_t handle = 0; handle < context->handle_count; handle++) {
			const struct object *object =
				context_find(context, handle, listing->resource->kind);

			if (!object || !entry_begin(listing, object->number, 0))
				continue;
			listing->resource->describe(query, object);
			entry_end(listing, context->pid);
		}
	}
}

static void describe_pd(struct nldev_query *query, const struct object *object)
{
	PUT(u64, RES_USECNT, object->users);
	PUT(u32, RES_CTXN, object->context->number);
}

static void describe_cq(struct nldev_query *query, const struct object *object)
{
	PUT(u32, RES_CQE, ((const struct cq *)object)->capacity);
	PUT(u8, DEV_DIM, false);
	describe_pd(query, object);
}

static void describe_mr(struct nldev_query *query, const struct object *object)
{
	const struct mr *mr = (const struct mr *)object;

	PUT(u64, RES_MRLEN, mr->end - mr->start);
	PUT(u32, RES_PDN, mr->pd->object.number);
}

/* Linux too leaves out what does not fit. */
static void put_qpn_range(struct nldev_query *query, uint32_t first, uint32_t last)
{
	if (!first || query->answer->nlmsg_len > ANSWER_FULL + 512)
		return;

	struct nlattr *entry = mnl_attr_nest_start(query->answer, NLDEV(RES_QP_ENTRY));

	if (first == last) {
		PUT(u32, RES_LQPN, first);
	} else {
		PUT(u32, MIN_RANGE, first);
		PUT(u32, MAX_RANGE, last);
	}
	mnl_attr_nest_end(query->answer, entry);
}

static void describe_srq(struct nldev_query *query, const struct object *object)
{
	const struct srq *srq = (const struct srq *)object;
	uint32_t first = 0, last = 0;

	PUT(u8, RES_TYPE, IBV_SRQT_BASIC);
	PUT(u32, RES_PDN, srq->pd->object.number);

	struct nlattr *table = mnl_attr_nest_start(query->answer, NLDEV(RES_QP));

	for (const struct qp *qp = NULL; (qp = hfi_next_qp(hfi_of(query->node), qp));) {
		if (qp->srq != srq)
			continue;
		if (!first || qp->qpn != last + 1) {
			put_qpn_range(query, first, last);
			first = qp->qpn;
		}
		last = qp->qpn;
	}
	put_qpn_range(query, first, last);
	mnl_attr_nest_end(query->answer, table);
}

static void describe_qp(struct nldev_query *query, const struct qp *qp)
{
	struct ib_uverbs_query_qp_resp attributes = {};

	qp_query(qp, &attributes);
	PUT(u32, RES_PDN, qp->pd->object.number);
	if (qp->type != IBV_QPT_UD) {
		PUT(u32, RES_RQPN, attributes.dest_qp_num);
		PUT(u32, RES_RQ_PSN, attributes.rq_psn);
		PUT(u8, RES_PATH_MIG_STATE, attributes.path_mig_state);
	}
	PUT(u32, RES_SQ_PSN, attributes.sq_psn);
	PUT(u8, RES_TYPE, qp->type);
	PUT(u8, RES_STATE, attributes.qp_state);
}

static void list_qps(struct listing *listing, struct nldev_query *query)
{
	/* The types SMI and GSI have the numbers of their QPs. */
	for_each_port(query->node, port) {
		for (uint32_t qpn = 0; qpn <= 1; qpn++) {
			if (!entry_begin(listing, qpn, port->number))
				continue;
			PUT(u32, RES_SQ_PSN, 0);
			PUT(u8, RES_TYPE, qpn);
			PUT(u8, RES_STATE, IBV_QPS_RTS);
			entry_end(listing, 0);
		}
	}
	for (const struct qp *qp = NULL; (qp = hfi_next_qp(hfi_of(query->node), qp));) {
		if (!entry_begin(listing, qp->qpn, qp->attr.port_num))
			continue;
		describe_qp(query, qp);
		entry_end(listing, qp->object.context->pid);
	}
}

#define RESOURCE(NAME, NUMBER) \
	RDMA_NLDEV_CMD_RES_##NAME##_GET, NLDEV(RES_##NAME), NLDEV(RES_##NAME##_ENTRY), NLDEV(NUMBER)

static const struct resource resources[] = {
	{ "pd", RESOURCE(PD, RES_PDN), list_objects, OBJECT_PD, describe_pd },
	{ "cq", RESOURCE(CQ, RES_CQN), list_objects, OBJECT_CQ, describe_cq },
	{ "qp", RESOURCE(QP, RES_LQPN), list_qps },
	{ "cm_id", RESOURCE(CM_ID, RES_CM_IDN), list_cm_ids },
	{ "mr", RESOURCE(MR, RES_MRN), list_objects, OBJECT_MR, describe_mr },
	{ "ctx", RESOURCE(CTX, RES_CTXN), list_contexts },
	{ "srq", RESOURCE(SRQ, RES_SRQN), list_objects, OBJECT_SRQ, describe_srq },
};

int nldev_resource_summary(struct nldev_query *query)
{
	answer_begin(query, query->node);

	struct nlattr *table = mnl_attr_nest_start(query->answer, NLDEV(RES_SUMMARY));

	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		struct listing listing = { query, &resources[i], .counts_only = true };
		struct nlattr *entry = mnl_attr_nest_start(query->answer, NLDEV(RES_SUMMARY_ENTRY));

		resources[i].list(&listing, query);
		PUT(strz, RES_SUMMARY_ENTRY_NAME, resources[i].name);
		PUT(u64, RES_SUMMARY_ENTRY_CURR, listing.count);
		mnl_attr_nest_end(query->answer, entry);
	}
	mnl_attr_nest_end(query->answer, table);
	answer_send(query);
	return 0;
}

int nldev_resources(struct nldev_query *query)
{
	struct listing listing = { query, resources };

	while (listing.resource->command != RDMA_NL_GET_OP(query->request->nlmsg_type))
		listing.resource++;
	if (!query->dump && !query->attributes[listing.resource->number])
		return -EINVAL;
	listing.resource->list(&listing, query);
	end_table(&listing);
	return query->dump || listing.count ? 0 : -ENOENT;
}
