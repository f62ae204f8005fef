// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What an open uverbs file holds outside the model: shared memory and event channels. */
#include <sys/mman.h>

#include "emu/dev/errands/stages.h"
#include "emu/dev/errands/threads.h"
#include "emu/dev/uverbs/uverbs.h"

/* No port event is 0, which is IBV_EVENT_CQ_ERR. Linux keeps a change of GID to itself. */
static const enum ibv_event_type port_events[PORT_EVENT_OTHER + 1] = {
	[PORT_EVENT_ACTIVE] = IBV_EVENT_PORT_ACTIVE,
	[PORT_EVENT_DOWN] = IBV_EVENT_PORT_ERR,
	[PORT_EVENT_LID] = IBV_EVENT_LID_CHANGE,
	[PORT_EVENT_PKEYS] = IBV_EVENT_PKEY_CHANGE,
	[PORT_EVENT_SM] = IBV_EVENT_SM_CHANGE,
	[PORT_EVENT_REREGISTER] = IBV_EVENT_CLIENT_REREGISTER,
};

static bool send_async(struct uverbs *file, uint64_t element, enum ibv_event_type type)
{
	return channel_send(file->async, &(struct ib_uverbs_async_event_desc){ element, type });
}

static void report_port_event(struct port_listener *listener, struct port *port,
			      enum port_event event)
{
	struct uverbs *file = container_of(listener, struct uverbs, listener);

	if (file->async && event < ARRAY_SIZE(port_events) && port_events[event])
		send_async(file, port->number, port_events[event]);
}

static void report_event(struct object *object, enum ibv_event_type type)
{
	object->events += send_async(container_of(object->context, struct uverbs, context),
				     object->user_handle, type);
}

static void report_completion(struct cq *cq)
{
	if (cq->channel)
		cq->notifications += channel_send(cq->channel, &cq->object.user_handle);
}

static void discard(void *pages, size_t size)
{
	if (madvise(pages, size, MADV_REMOVE))
		memset(pages, 0, size);
}

static void announce(struct context *context)
{
	news_announce(&context->tables->news);
}

static void wake(struct errands *errands, bool for_atomic)
{
	struct context *context = container_of(errands, struct context, errands);

	wake_for_errand(errands->ring, &context->tables->news, for_atomic);
}

static const struct context_ops context_ops = {
	report_event, report_completion, discard, announce, { wake, preempt_cpu }, process_is_halted
};

struct uverbs *uverbs_new(struct node *node, struct client_memory *memory, pid_t pid)
{
	struct uverbs *file = xcalloc(1, sizeof(*file));

	file->context = (struct context){ .ops = &context_ops, .memory = memory, .pid = pid };
	file->node = node;
	file->listener.notify = report_port_event;
	LIST_INSERT_HEAD(&node->listeners, &file->listener, link);
	return file;
}

struct held_tables {
	struct shared_memory shared;
	struct stage *stage;
	struct batch holder;
};

static void release_tables(struct batch *holder)
{
	struct held_tables *tables = container_of(holder, struct held_tables, holder);

	stage_close(tables->stage);
	shared_memory_destroy(&tables->shared);
	free(tables);
}

int uverbs_open_context(struct uverbs *file)
{
	struct shared_memory shared;
	struct held_tables *tables;
	int error;

	if (file->context.tables)
		return 0;
	error = shared_memory_create(&shared, "verbs", SHARED_SIZE);
	if (error)
		return error;
	madvise(shared.base, shared.size, MADV_DONTDUMP);
	tables = xmalloc(sizeof(*tables));
	tables->shared = shared;
	tables->stage = stage_open(&shared, offsetof(struct shared_tables, stage),
				   sizeof(file->context.tables->stage));
	tables->holder = (struct batch){ 1, release_tables, .stage = tables->stage };
	file->tables_fd = shared.fd;
	file->context.tables = shared.base;
	file->context.tables_holder = &tables->holder;
	file->context.page_size = getpagesize();
	context_open(&file->context, hfi_of(file->node));
	return 0;
}

static void close_channels(struct uverbs *file, bool all)
{
	for (struct channel *channel = LIST_FIRST(&file->completion_channels), *next; channel;
	     channel = next) {
		next = LIST_NEXT(channel, link);
		if (all || (!channel->users && !channel_has_reader(channel))) {
			LIST_REMOVE(channel, link);
			channel_close(channel);
		}
	}
}

void uverbs_free(struct uverbs *file)
{
	LIST_REMOVE(&file->listener, link);
	if (file->context.tables) {
		context_close(&file->context);
		batch_drop(file->context.tables_holder);
	}
	close_channels(file, true);
	if (file->async)
		channel_close(file->async);
	free(file);
}

int uverbs_open_async_channel(struct uverbs *file)
{
	int reader;

	if (file->async)
		return -EINVAL;
	file->async = channel_open(sizeof(struct ib_uverbs_async_event_desc), &reader);
	return file->async ? reader : -errno;
}

int uverbs_open_completion_channel(struct uverbs *file)
{
	struct channel *channel;
	int reader;

	/* No command destroys a channel: its client just closes it. */
	close_channels(file, false);
	channel = channel_open(sizeof(struct ib_uverbs_comp_event_desc), &reader);
	if (!channel)
		return -errno;
	LIST_INSERT_HEAD(&file->completion_channels, channel, link);
	return reader;
}

struct channel *uverbs_find_channel(const struct uverbs *file, int fd)
{
	struct channel *channel;

	LIST_FOREACH(channel, &file->completion_channels, link)
		if (channel_is_read_by(channel, fd))
			break;
	return channel;
}
