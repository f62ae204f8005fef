// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The life of a user context: assigned, shared, frozen, reset and closed. */
#include "hfi/driver/user/context.h"

#include <errno.h>

#define ARRAY_ENTRIES_PER_CONTEXT (USER_EAGER_BUFFERS + TID_ENTRIES)

/* Keys below 32 are for administrators, and the next 32 for the kernel. */
static uint16_t job_key_of(uint32_t uid)
{
	uint16_t key = uid;

	return uid && key < 64 ? key | BIT(15) : key;
}

void context_show_status(struct user_context *context)
{
	enum port_state state = context->adapter->port->state;

	context->memory->device_status = HFI1_STATUS_INITTED | HFI1_STATUS_CHIP_PRESENT;
	context->memory->port_status = context->memory->device_status |
				       (state >= PORT_ARMED ? HFI1_STATUS_IB_CONF : 0) |
				       (state == PORT_ACTIVE ? HFI1_STATUS_IB_READY : 0);
}

void context_raise(struct user_context *context, uint64_t events)
{
	for_each_sharer(context, file)
		context->memory->events[file->subcontext] |= events;
}

static int create(struct user_file *file, const struct hfi1_user_info *info,
		  struct user_context **created)
{
	struct user_adapter *adapter = file->adapter;
	struct user_context *context;
	unsigned int slot = 0;
	int error;

	if (adapter->context_count >= adapter->context_limit)
		return -EBUSY;
	while (adapter->contexts[slot])
		slot++;
	if (HFI_KERNEL_CONTEXTS + slot >= FIRST_NETDEV_CONTEXT && kernel_of(adapter->hfi)->ipoib)
		return -EBUSY;
	context = xcalloc(1, sizeof(*context));
	context->adapter = adapter;
	context->info = *info;
	context->storage.size = mappings_size(context);
	error = adapter->driver->ops->allocate(&context->storage);
	if (error) {
		free(context);
		return error;
	}
	context->memory = context->storage.base;
	context->number = HFI_KERNEL_CONTEXTS + slot;
	context->job_key = job_key_of(file->uid);
	hfi1_dbg(context_task(context), PROC, "setting up context %u", context->number);
	egress_open(context);
	tid_array_init(&context->tids, adapter->hfi,
		       context->number * ARRAY_ENTRIES_PER_CONTEXT + USER_EAGER_BUFFERS);
	context_show_status(context);
	pio_start(context);
	receive_open(context);
	adapter->contexts[slot] = *created = context;
	adapter->context_count++;
	adapter->driver->context_count++;
	return 0;
}

static void destroy(struct user_context *context)
{
	struct user_adapter *adapter = context->adapter;

	receive_stop(context);
	/* A process may outlive its descriptor, or the daemon, and still watch this word. */
	context->memory->device_status = 0;
	egress_close(context);
	adapter->contexts[context->number - HFI_KERNEL_CONTEXTS] = NULL;
	adapter->context_count--;
	adapter->driver->context_count--;
	free(context);
}

static struct user_context *find_shared(const struct user_file *file,
					const struct hfi1_user_info *info)
{
	for (size_t i = 0; info->subctxt_cnt && i < USER_CONTEXTS_MAX; i++) {
		struct user_context *context = file->adapter->contexts[i];

		if (context && context->job_key == job_key_of(file->uid) &&
		    context->info.subctxt_id == info->subctxt_id &&
		    context->info.subctxt_cnt == info->subctxt_cnt &&
		    !memcmp(context->info.uuid, info->uuid, sizeof(info->uuid)))
			return context;
	}
	return NULL;
}

static int join(struct user_file *file, struct user_context *context)
{
	unsigned int subcontext = 0;

	while (subcontext < context_processes(context) && context->files[subcontext])
		subcontext++;
	if (subcontext == context_processes(context))
		return -EBUSY;
	context->files[subcontext] = file;
	file->context = context;
	file->subcontext = subcontext;
	file->errands = (struct errands){ &file->adapter->driver->ops->errands,
					  &process_memory(file)->errands,
					  context_hfi(context)->node.model };
	/* An earlier sharer may have had this subcontext. */
	memset(file->errands.ring, 0, sizeof(*file->errands.ring));
	memory_as_pinned(file->memory)->errands = &file->errands;
	sdma_open(file);
	tids_open(file);
	hfi1_dbg(context_task(context), AFFINITY, "[%u:%u] pid %u keeps its own CPUs",
		 context->number, subcontext, file->pid);
	return 0;
}

int context_assign(struct user_file *file, const struct hfi1_user_info *info)
{
	struct user_context *context;
	int error;

	if (info->userversion >> HFI1_SWMAJOR_SHIFT != HFI1_USER_SWMAJOR)
		return -ENODEV;
	if (info->subctxt_cnt > HFI1_MAX_SHARED_CTXTS)
		return -EINVAL;
	context = find_shared(file, info);
	if (context)
		return context->info.userversion == info->userversion ? join(file, context) :
									-EINVAL;
	error = create(file, info, &context);
	return error ?: join(file, context);
}

void user_close(struct user_file *file)
{
	struct user_context *context = file->context;

	if (!context)
		return;
	hfi1_dbg(context_task(context), PROC, "closing ctxt %u:%u", context->number,
		 file->subcontext);
	sdma_close(file);
	tids_close(file);
	memory_as_pinned(file->memory)->errands = NULL;
	context->memory->events[file->subcontext] = 0;
	context->files[file->subcontext] = NULL;
	file->context = NULL;
	for_each_sharer(context, sharer)
		return;
	destroy(context);
}

/* The driver freezes the whole chip when the link goes down, to leave nothing half sent. */
void context_freeze(struct user_context *context)
{
	context->send.state = SEND_FROZEN;
	receive_stop(context);
	for_each_sharer(context, file)
		sdma_abort(file);
	context_raise(context, HFI1_EVENT_FROZEN | HFI1_EVENT_LINKDOWN);
}

int context_reset(struct user_context *context)
{
	if (context->send.state == SEND_RUNNING)
		return -ENOLCK;
	if (context->send.state == SEND_FROZEN)
		receive_start(context);
	pio_start(context);
	return 0;
}

bool user_serve(struct user_file *file)
{
	bool busy;

	if (!file->context)
		return false;
	busy = errands_collect(&file->errands);
	busy |= rcv_resume(&file->context->rcv);
	busy |= pio_serve(file->context);
	busy |= sdma_serve(file);
	return busy;
}
