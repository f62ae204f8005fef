// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The ioctls of <rdma/hfi/hfi1_user.h>, with the errors that Linux gives. */
#include <errno.h>

#include "hfi/driver/user/context.h"
#include "hfi/events/ctxts.h"
#include "mad/core/pkey.h"

#define NO_RECOMMENDED_CPU 0xffff

#define CAPABILITIES                                                                         \
	(HFI1_CAP_SDMA | HFI1_CAP_EXTENDED_PSN | HFI1_CAP_HDRSUPP | HFI1_CAP_MULTI_PKT_EGR | \
	 HFI1_CAP_PKEY_CHECK | HFI1_CAP_STATIC_RATE_CTRL | HFI1_CAP_EARLY_CREDIT_RETURN)
#define NO_DROP (HFI1_CAP_NODROP_RHQ_FULL | HFI1_CAP_NODROP_EGR_FULL)

static int get_version(struct user_file *file, union ioctl_argument *argument)
{
	argument->number = USER_VERSION;
	return 0;
}

static int assign_context(struct user_file *file, union ioctl_argument *argument)
{
	return file->context ? -EINVAL : context_assign(file, &argument->user);
}

static int get_context_info(struct user_file *file, union ioctl_argument *argument)
{
	const struct user_context *context = file->context;
	struct hfi1_ctxt_info *info = &argument->context;

	info->runtime_flags = CAPABILITIES | (context->rcv.waits_for_queue ? NO_DROP : 0);
	info->rcvegr_size = USER_EAGER_SIZE;
	info->num_active = file->active_units;
	info->unit = context_hfi(context)->node.unit;
	info->ctxt = info->send_ctxt = context->number;
	info->subctxt = file->subcontext;
	info->rcvtids = USER_EAGER_BUFFERS + TID_ENTRIES;
	info->credits = USER_PIO_CREDITS;
	info->rec_cpu = NO_RECOMMENDED_CPU;
	info->egrtids = USER_EAGER_BUFFERS;
	info->rcvhdrq_cnt = USER_QUEUE_ENTRIES;
	info->rcvhdrq_entsize = USER_QUEUE_ENTRY_SIZE;
	info->sdma_ring_size = USER_SDMA_SLOTS;
	trace_file(file, hfi1_ctxt_info, .egrtids = info->egrtids, .rcvhdrq_cnt = info->rcvhdrq_cnt,
		   .rcvhdrq_size = info->rcvhdrq_entsize, .sdma_ring_size = info->sdma_ring_size,
		   .rcvegr_size = info->rcvegr_size);
	return 0;
}

static int get_base_info(struct user_file *file, union ioctl_argument *argument)
{
	const struct user_context *context = file->context;
	struct hfi1_base_info *info = &argument->base;

	info->hw_version = USER_HARDWARE_VERSION;
	info->sw_version = USER_VERSION;
	info->jkey = context->job_key;
	info->bthqp = KDETH_QP_PREFIX;
	mappings_describe(file, info);
	trace_file(file, hfi1_uctxtdata, .credits = USER_PIO_CREDITS,
		   .hw_free = context->send.consumed & USER_CREDIT_COUNTER,
		   .rcvhdrq_cnt = USER_QUEUE_ENTRIES, .rcvhdrq_dma = info->rcvhdr_bufbase,
		   .eager_cnt = USER_EAGER_BUFFERS, .rcvegr_dma = info->rcvegr_bufbase,
		   .subctxt_cnt = context->info.subctxt_cnt);
	return 0;
}

/* Credits return with every packet, so all are back once what was written has left. */
static int update_credits(struct user_file *file, union ioctl_argument *argument)
{
	pio_serve(file->context);
	return 0;
}

static int control_receive(struct user_file *file, union ioctl_argument *argument)
{
	if (file->subcontext)
		return 0;
	if (!argument->number)
		receive_stop(file->context);
	else if (!file->context->rcv.enabled)
		receive_start(file->context);
	return 0;
}

static int set_poll_type(struct user_file *file, union ioctl_argument *argument)
{
	file->context->poll_type = argument->number;
	return 0;
}

static int acknowledge_events(struct user_file *file, union ioctl_argument *argument)
{
	file->context->memory->events[file->subcontext] &= ~argument->events;
	return 0;
}

static int set_pkey(struct user_file *file, union ioctl_argument *argument)
{
	if (pkey_same_partition(argument->pkey, PKEY_MANAGEMENT_LIMITED))
		return -EINVAL;
	if (pkey_find(file->adapter->port, argument->pkey) < 0)
		return -ENOENT;
	file->context->send.has_pkey = true;
	file->context->send.pkey = argument->pkey;
	return 0;
}

static int reset_context(struct user_file *file, union ioctl_argument *argument)
{
	return context_reset(file->context);
}

/* The directions encoded in the request numbers are not the ones that the driver copies in. */
enum {
	READS = 1,
	WRITES = 2,
	BEFORE_ASSIGNMENT = 4
};

static const struct command {
	uint32_t request;
	const char *name;
	int (*run)(struct user_file *file, union ioctl_argument *argument);
	unsigned int flags;
} commands[] = {
	{ HFI1_IOCTL_GET_VERS, "get_vers", get_version, WRITES | BEFORE_ASSIGNMENT },
	{ HFI1_IOCTL_ASSIGN_CTXT, "assign_ctxt", assign_context, READS | BEFORE_ASSIGNMENT },
	{ HFI1_IOCTL_CTXT_INFO, "ctxt_info", get_context_info, WRITES },
	{ HFI1_IOCTL_USER_INFO, "user_info", get_base_info, WRITES },
	{ HFI1_IOCTL_TID_UPDATE, "tid_update", tids_update, READS | WRITES },
	{ HFI1_IOCTL_TID_FREE, "tid_free", tids_free, READS },
	{ HFI1_IOCTL_TID_INVAL_READ, "tid_inval_read", tids_read_invalid, READS | WRITES },
	{ HFI1_IOCTL_CREDIT_UPD, "credit_upd", update_credits },
	{ HFI1_IOCTL_RECV_CTRL, "recv_ctrl", control_receive, READS },
	{ HFI1_IOCTL_POLL_TYPE, "poll_type", set_poll_type, READS },
	{ HFI1_IOCTL_ACK_EVENT, "ack_event", acknowledge_events, READS },
	{ HFI1_IOCTL_SET_PKEY, "set_pkey", set_pkey, READS },
	{ HFI1_IOCTL_CTXT_RESET, "ctxt_reset", reset_context },
};

static int run(struct user_file *file, const struct command *command, uint64_t address)
{
	size_t size = _IOC_SIZE(command->request);
	union ioctl_argument argument;
	int error;

	if (!file->context && !(command->flags & BEFORE_ASSIGNMENT))
		return -EINVAL;
	memset(&argument, 0, sizeof(argument));
	if (command->flags & READS && memory_read(file->memory, &argument, address, size))
		return -EFAULT;
	error = command->run(file, &argument);
	if (error || !(command->flags & WRITES))
		return error;
	return memory_write(file->memory, address, &argument, size);
}

static const struct command *find_command(uint32_t request)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].request == request)
			return &commands[i];
	return NULL;
}

int user_ioctl(struct user_file *file, uint32_t request, uint64_t argument)
{
	const struct command *command = find_command(request);

	hfi1_dbg(&file->adapter->hfi->node.task, IOCTL, "IOCTL recv: 0x%x", request);
	return command ? run(file, command, argument) : -EINVAL;
}

const char *user_ioctl_name(uint32_t request)
{
	const struct command *command = find_command(request);

	return command ? command->name : NULL;
}

bool user_has_ioctl(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, name))
			return true;
	return false;
}
