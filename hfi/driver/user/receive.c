// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A user context's receive side: the chip writes straight into the memory that is shared. */
#include <errno.h>

#include "hfi/driver/user/context.h"
#include "hfi/events/rx.h"
#include "mad/core/drop.h"

DROP_REASON(user_damaged, COUNT,
	    "A KDETH packet had a wrong ICRC or length, and lost its payload.");

static void interrupt(struct rcv_context *rcv, const struct packet *packet, uint64_t rhf)
{
	struct user_context *context = container_of(rcv, struct user_context, rcv);
	const struct user_ops *ops = context->adapter->driver->ops;
	bool only_urgent = context->poll_type == HFI1_POLL_TYPE_URGENT;
	struct hfi *hfi = context_hfi(context);

	if (rhf & RHF_ERRORS && packet_damage(packet))
		packet_drop(rcv->port, &drop_user_damaged, packet);
	ops->notify(context->memory);
	for_each_sharer(context, file) {
		if (only_urgent ? kdeth_interrupt(packet_kdeth(packet)) : file->awaits_packet)
			ops->interrupt(file);
		file->awaits_packet = false;
	}
	/* The driver never sees a user's headers. */
	if (!hfi->node.model->options.strict)
		trace(&hfi->node.task, hfi1_rcvhdr, .dev = hfi->pci_name,
		      .eflags = rhf & RHF_ERRORS, .ctxt = context->number, .etype = rhf_type(rhf),
		      .hlen = packet->header_length, .tlen = packet_length(packet),
		      .updegr = rhf_uses_eager(rhf), .etail = rhf_eager_index(rhf));
}

/* The queues are in our own address space. */
static void *map(struct client_memory *memory, uint64_t address, size_t length)
{
	return (void *)address;
}

void receive_open(struct user_context *context)
{
	static const struct client_memory_ops ops = { .map = map };
	static struct client_memory own_memory = { &ops };
	struct user_memory *memory = context->memory;

	for (size_t i = 0; i < USER_EAGER_BUFFERS; i++)
		context->eager[i] = (struct tid_entry){
			.address = (uintptr_t)(memory->queues.eager + i * USER_EAGER_SIZE),
			.pages = USER_EAGER_SIZE / TID_PAGE,
		};
	context->rcv = (struct rcv_context){
		.port = context->adapter->port,
		.number = context->number,
		.memory = &own_memory,
		.registers = (struct rcv_registers *)memory->registers,
		.queue = (uintptr_t)memory->queues.headers,
		.entry_count = USER_QUEUE_ENTRIES,
		.entry_size = USER_QUEUE_ENTRY_SIZE,
		.eager = context->eager,
		.eager_count = USER_EAGER_BUFFERS,
		.eager_size = USER_EAGER_SIZE,
		.interrupt = interrupt,
		.holding = &memory->hints.holding,
		.pushes_back = false, /* or a rank stopped in a debugger would stop its peers */
		.expected = context->tids.entries,
		.expected_count = TID_ENTRIES,
		.flows = &memory->registers[ur_rcvtidflowtable],
		.waits_for_queue = !context->adapter->drop_when_full,
		.waits_for_eager = !context->adapter->drop_when_full,
		.checks_job_key = true,
		.job_key = context->job_key,
	};
	receive_start(context);
}

void receive_start(struct user_context *context)
{
	hfi1_dbg(context_task(context), RCVCTRL, "ctxt %u enabled, %s when full", context->number,
		 context->rcv.waits_for_queue ? "holding" : "dropping");
	if (context->rcv.received)
		memset(context->memory->queues.headers, 0, sizeof(context->memory->queues.headers));
	rcv_start(&context->rcv);
}

void receive_stop(struct user_context *context)
{
	hfi1_dbg(context_task(context), RCVCTRL, "ctxt %u disabled", context->number);
	rcv_stop(&context->rcv);
}

int user_poll(struct user_file *file)
{
	struct user_context *context = file->context;

	if (context && context->poll_type == HFI1_POLL_TYPE_URGENT)
		return 0;
	if (!context || context->poll_type != HFI1_POLL_TYPE_ANYRCV)
		return -EINVAL;
	file->awaits_packet = rcv_head(&context->rcv) == context->rcv.shown_tail;
	if (!file->awaits_packet)
		file->adapter->driver->ops->interrupt(file);
	return 0;
}
