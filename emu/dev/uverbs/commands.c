// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The commands of the kernel's write() interface, with the headers checked as it checks them. */
#include <linux/capability.h>

#include "emu/abi/uverbs.h"
#include "emu/daemon/process_memory.h"
#include "emu/dev/uverbs/uverbs.h"
#include "hfi/driver/verbs/qp.h"

#define COMPLETION_VECTORS 1

static void *find(const struct uverbs_command *command, uint32_t handle, enum object_kind kind)
{
	return context_find(&command->file->context, handle, kind);
}

static int bad_handle(const struct uverbs_command *command, uint32_t handle)
{
	return context_handle_error(&command->file->context, handle);
}

/* rdmavt adds where to map a queue to the core's response. */
static void append_offset(struct uverbs_command *command, const struct queue_memory *memory)
{
	memcpy((uint8_t *)command->response + command->response_size, &memory->offset,
	       sizeof(memory->offset));
	command->response_size += sizeof(memory->offset);
}

static int get_context(struct uverbs_command *command)
{
	struct ib_uverbs_get_context_resp *response = command->response;

	response->num_comp_vectors = COMPLETION_VECTORS;
	command->new_fd = uverbs_open_async_channel(command->file);
	return MIN(command->new_fd, 0);
}

static int query_device(struct uverbs_command *command)
{
	uverbs_describe_device(command->file->node, command->response);
	return 0;
}

static int query_device_extended(struct uverbs_command *command)
{
	const struct ib_uverbs_ex_query_device *request = command->request;
	struct ib_uverbs_ex_query_device_resp *response = command->response;

	if (request->comp_mask || request->reserved)
		return -EINVAL;
	uverbs_describe_device(command->file->node, &response->base);
	response->device_cap_flags_ex = response->base.device_cap_flags;
	response->response_length = command->response_size = MIN(command->room, sizeof(*response));
	return 0;
}

static int query_port(struct uverbs_command *command)
{
	const struct ib_uverbs_query_port *request = command->request;
	const struct port *port = adapter_port(command->file->node, request->port_num);

	if (!port)
		return -EINVAL;
	uverbs_describe_port(port, command->response);
	return 0;
}

static int alloc_pd(struct uverbs_command *command)
{
	struct ib_uverbs_alloc_pd_resp *response = command->response;
	struct pd *pd;
	int error = uverbs_open_context(command->file);

	if (error || (error = pd_create(&command->file->context, &pd)))
		return error;
	response->pd_handle = pd->object.handle;
	return 0;
}

static int reg_mr(struct uverbs_command *command)
{
	const struct ib_uverbs_reg_mr *request = command->request;
	struct ib_uverbs_reg_mr_resp *response = command->response;
	struct pd *pd = find(command, request->pd_handle, OBJECT_PD);
	struct mr *mr;
	int error;

	if (!command->memory)
		return -EACCES;
	if (!pd)
		return bad_handle(command, request->pd_handle);
	error = mr_create_in(pd, command->memory, request, &mr);
	if (!error)
		*response = (struct ib_uverbs_reg_mr_resp){ mr->object.handle, mr->key, mr->key };
	return error;
}

static int create_ah(struct uverbs_command *command)
{
	const struct ib_uverbs_create_ah *request = command->request;
	const struct ib_uverbs_ah_attr *attr = &request->attr;
	struct ib_uverbs_create_ah_resp *response = command->response;
	struct pd *pd = find(command, request->pd_handle, OBJECT_PD);
	struct ib_uverbs_qp_dest given = {
		.flow_label = attr->grh.flow_label,
		.dlid = attr->dlid,
		.sgid_index = attr->grh.sgid_index,
		.hop_limit = attr->grh.hop_limit,
		.traffic_class = attr->grh.traffic_class,
		.sl = attr->sl,
		.src_path_bits = attr->src_path_bits,
		.static_rate = attr->static_rate,
		.is_global = attr->is_global,
		.port_num = attr->port_num,
	};
	struct ah *ah;
	int error;

	memcpy(given.dgid, attr->grh.dgid, GID_SIZE);
	if (!pd)
		return bad_handle(command, request->pd_handle);
	error = ah_create(pd, &given, &ah);
	if (!error)
		response->ah_handle = ah->object.handle;
	return error;
}

static int create_comp_channel(struct uverbs_command *command)
{
	command->new_fd = uverbs_open_completion_channel(command->file);
	return MIN(command->new_fd, 0);
}

static int create_cq(struct uverbs_command *command)
{
	const struct ib_uverbs_create_cq *request = command->request;
	struct ib_uverbs_create_cq_resp *response = command->response;
	struct uverbs *file = command->file;
	struct channel *channel = NULL;
	struct cq *cq;
	int error;

	if (request->comp_vector >= COMPLETION_VECTORS)
		return -EINVAL;
	if (request->comp_channel >= 0 &&
	    !(channel = uverbs_find_channel(file, command->channel_fd)))
		return -EBADF;
	if ((error = uverbs_open_context(file)) ||
	    (error = cq_create(&file->context, request->cqe, &cq)))
		return error;
	cq->object.user_handle = request->user_handle;
	cq->channel = channel;
	if (channel)
		channel->users++;
	response->cq_handle = cq->object.handle;
	response->cqe = cq->capacity;
	append_offset(command, &cq->memory);
	return 0;
}

static int resize_cq(struct uverbs_command *command)
{
	const struct ib_uverbs_resize_cq *request = command->request;
	struct ib_uverbs_resize_cq_resp *response = command->response;
	struct cq *cq = find(command, request->cq_handle, OBJECT_CQ);
	int error;

	if (!cq)
		return bad_handle(command, request->cq_handle);
	error = cq_resize(cq, request->cqe);
	if (error)
		return error;
	response->cqe = cq->capacity;
	append_offset(command, &cq->memory);
	return 0;
}

static int create_qp(struct uverbs_command *command)
{
	struct ib_uverbs_create_qp_resp *response = command->response;
	struct qp *qp;
	int error = qp_create(&command->file->context, command->request, &qp);

	if (error)
		return error;
	response->qp_handle = qp->object.handle;
	response->qpn = qp->qpn;
	response->max_send_wr = qp->sq.rules.max_requests;
	response->max_send_sge = qp->sq.rules.max_sges;
	response->max_recv_wr = qp->rq.capacity;
	response->max_recv_sge = qp->rq.max_sges;
	append_offset(command, &qp->rq.memory);
	return 0;
}

static int query_qp(struct uverbs_command *command)
{
	const struct ib_uverbs_query_qp *request = command->request;
	struct qp *qp = find(command, request->qp_handle, OBJECT_QP);

	if (!qp)
		return bad_handle(command, request->qp_handle);
	qp_query(qp, command->response);
	return 0;
}

static int modify_qp(struct uverbs_command *command)
{
	const struct ib_uverbs_modify_qp *request = command->request;
	struct qp *qp = find(command, request->qp_handle, OBJECT_QP);

	if (!qp)
		return bad_handle(command, request->qp_handle);
	if (request->attr_mask & IBV_QP_QKEY && request->qkey & QKEY_CONTROLLED &&
	    qp->verbs->model->options.strict && !process_is_capable(command->caller, CAP_NET_RAW))
		return -EPERM;
	return qp_modify(qp, request);
}

static int attach_mcast(struct uverbs_command *command)
{
	const struct ib_uverbs_attach_mcast *request = command->request;
	struct qp *qp = find(command, request->qp_handle, OBJECT_QP);

	return qp ? qp_attach(qp, request->gid, request->mlid) :
		    bad_handle(command, request->qp_handle);
}

static int detach_mcast(struct uverbs_command *command)
{
	const struct ib_uverbs_detach_mcast *request = command->request;
	struct qp *qp = find(command, request->qp_handle, OBJECT_QP);

	return qp ? qp_detach(qp, request->gid, request->mlid) :
		    bad_handle(command, request->qp_handle);
}

static int create_srq(struct uverbs_command *command)
{
	const struct ib_uverbs_create_srq *request = command->request;
	struct ib_uverbs_create_srq_resp *response = command->response;
	struct pd *pd = find(command, request->pd_handle, OBJECT_PD);
	struct srq *srq;
	int error;

	if (!pd)
		return bad_handle(command, request->pd_handle);
	error = srq_create(pd, request, &srq);
	if (error)
		return error;
	response->srq_handle = srq->object.handle;
	response->max_wr = srq->rq.capacity;
	response->max_sge = srq->rq.max_sges;
	append_offset(command, &srq->rq.memory);
	return 0;
}

static int modify_srq(struct uverbs_command *command)
{
	const struct ib_uverbs_modify_srq *request = command->request;
	struct srq *srq = find(command, request->srq_handle, OBJECT_SRQ);
	int error;

	if (!srq)
		return bad_handle(command, request->srq_handle);
	error = srq_modify(srq, request);
	if (!error && request->attr_mask & IBV_SRQ_MAX_WR)
		append_offset(command, &srq->rq.memory);
	return error;
}

static int query_srq(struct uverbs_command *command)
{
	const struct ib_uverbs_query_srq *request = command->request;
	struct ib_uverbs_query_srq_resp *response = command->response;
	struct srq *srq = find(command, request->srq_handle, OBJECT_SRQ);

	if (!srq)
		return bad_handle(command, request->srq_handle);
	*response =
		(struct ib_uverbs_query_srq_resp){ srq->rq.capacity, srq->rq.max_sges, srq->limit };
	return 0;
}

/* libibverbs waits until it has acknowledged as many events as are reported here. */
static uint32_t events_read(struct channel *channel, const struct object *object, uint32_t sent)
{
	return sent ? sent - channel_withdraw(channel, object->user_handle) : 0;
}

/* The counts fill the response: a CQ's completion events, and then any object's other events. */
static int destroy(struct uverbs_command *command, enum object_kind kind)
{
	const uint32_t *request = command->request;
	uint32_t *counts = command->response;
	uint32_t handle = request[command->response_size ? 2 : 0];
	struct object *object = find(command, handle, kind);

	if (!object || object->users)
		return object ? -EBUSY : bad_handle(command, handle);
	if (kind == OBJECT_CQ) {
		struct cq *cq = container_of(object, struct cq, object);
		struct channel *channel = cq->channel;

		*counts++ = events_read(channel, object, cq->notifications);
		if (channel)
			channel->users--;
	}
	*counts = events_read(command->file->async, object, object->events);
	return object_destroy(object);
}

/* The shim does these in shared memory. It comes here only to meet an injected error. */
static int left_to_shim(struct uverbs_command *command)
{
	command->response_size = 0;
	return 0;
}

#define REQUEST(name) #name, sizeof(struct ib_uverbs_##name)
#define BOTH(name) REQUEST(name), sizeof(struct ib_uverbs_##name##_resp)

static const struct method {
	const char *name;
	size_t request_size;
	size_t response_size;
	int (*run)(struct uverbs_command *command);
	enum object_kind destroys; /* instead */
} methods[] = {
	[IB_USER_VERBS_CMD_GET_CONTEXT] = { BOTH(get_context), get_context },
	[IB_USER_VERBS_CMD_QUERY_DEVICE] = { BOTH(query_device), query_device },
	[IB_USER_VERBS_CMD_QUERY_PORT] = { BOTH(query_port), query_port },
	[IB_USER_VERBS_CMD_ALLOC_PD] = { BOTH(alloc_pd), alloc_pd },
	[IB_USER_VERBS_CMD_DEALLOC_PD] = { REQUEST(dealloc_pd), .destroys = OBJECT_PD },
	[IB_USER_VERBS_CMD_CREATE_AH] = { BOTH(create_ah), create_ah },
	[IB_USER_VERBS_CMD_DESTROY_AH] = { REQUEST(destroy_ah), .destroys = OBJECT_AH },
	[IB_USER_VERBS_CMD_REG_MR] = { BOTH(reg_mr), reg_mr },
	[IB_USER_VERBS_CMD_DEREG_MR] = { REQUEST(dereg_mr), .destroys = OBJECT_MR },
	[IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL] = { BOTH(create_comp_channel),
						    create_comp_channel },
	[IB_USER_VERBS_CMD_CREATE_CQ] = { BOTH(create_cq), create_cq },
	[IB_USER_VERBS_CMD_RESIZE_CQ] = { BOTH(resize_cq), resize_cq },
	[IB_USER_VERBS_CMD_DESTROY_CQ] = { BOTH(destroy_cq), .destroys = OBJECT_CQ },
	[IB_USER_VERBS_CMD_REQ_NOTIFY_CQ] = { REQUEST(req_notify_cq), 0, left_to_shim },
	[IB_USER_VERBS_CMD_CREATE_QP] = { BOTH(create_qp), create_qp },
	[IB_USER_VERBS_CMD_QUERY_QP] = { BOTH(query_qp), query_qp },
	[IB_USER_VERBS_CMD_MODIFY_QP] = { REQUEST(modify_qp), 0, modify_qp },
	[IB_USER_VERBS_CMD_DESTROY_QP] = { BOTH(destroy_qp), .destroys = OBJECT_QP },
	[IB_USER_VERBS_CMD_POST_SEND] = { BOTH(post_send), left_to_shim },
	[IB_USER_VERBS_CMD_ATTACH_MCAST] = { REQUEST(attach_mcast), 0, attach_mcast },
	[IB_USER_VERBS_CMD_DETACH_MCAST] = { REQUEST(detach_mcast), 0, detach_mcast },
	[IB_USER_VERBS_CMD_CREATE_SRQ] = { BOTH(create_srq), create_srq },
	[IB_USER_VERBS_CMD_MODIFY_SRQ] = { REQUEST(modify_srq), 0, modify_srq },
	[IB_USER_VERBS_CMD_QUERY_SRQ] = { BOTH(query_srq), query_srq },
	[IB_USER_VERBS_CMD_DESTROY_SRQ] = { BOTH(destroy_srq), .destroys = OBJECT_SRQ },
};

static const struct method extended_query = {
	"query_device",
	sizeof(struct ib_uverbs_ex_query_device),
	offsetof(struct ib_uverbs_ex_query_device_resp, odp_caps),
	query_device_extended,
};

static const struct method *find_method(uint32_t number)
{
	if (number == (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE))
		return &extended_query;
	return number < ARRAY_SIZE(methods) && methods[number].name ? &methods[number] : NULL;
}

const char *uverbs_command_name(const void *written, size_t size)
{
	const struct ib_uverbs_cmd_hdr *header = written;
	const struct method *method = size < sizeof(*header) ? NULL : find_method(header->command);

	return method ? method->name : NULL;
}

bool uverbs_has_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(methods); i++)
		if (methods[i].name && strcmp(methods[i].name, name) == 0)
			return true;
	return false;
}

int uverbs_execute(struct uverbs_command *command, const void *written, size_t size)
{
	const struct method *method;
	struct uverbs_frame frame;
	int error = uverbs_read_frame(&frame, written, size);

	command->new_fd = -1;
	if (error)
		return error;
	method = find_method(frame.number);
	if (!method)
		return -EOPNOTSUPP;
	if (frame.request_size < method->request_size || frame.room < method->response_size)
		return -ENOSPC;
	if (!command->file->async && method->run != get_context)
		return -EINVAL;
	command->request = frame.request;
	command->room = frame.room;
	command->response_size = method->response_size;
	error = method->run ? method->run(command) : destroy(command, method->destroys);
	command->response_size = error ? 0 : MIN(command->response_size, command->room);
	return error;
}
