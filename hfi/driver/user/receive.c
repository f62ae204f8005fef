// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* KDETH packets on their way into a user context's queues. */
#include <errno.h>

#include "hfi/driver/user/context.h"
#include "hfi/events/rx.h"
#include "mad/core/drop.h"
#include "mad/core/pkey.h"

#define ENTRY_DWORDS (USER_QUEUE_ENTRY_SIZE / 4)

/*
 * Hardware that must not drop stalls its link, and so its neighbours' traffic. We keep the
 * packets here instead, up to this many bytes a context.
 */
#define HOLD_LIMIT (8 << 20)

DROP_REASON(context_closed, COUNT, "A KDETH packet was for a context that is closed or disabled.");
DROP_REASON(kdeth_header, COUNT, "A KDETH header was short, or had a wrong opcode or version.");
DROP_REASON(user_pkey, rcv_constraint_errors,
	    "A KDETH packet's P_Key was not in the port's table.");
DROP_REASON(user_damaged, COUNT,
	    "A KDETH packet had a wrong ICRC or length, and lost its payload.");
DROP_REASON(job_key, COUNT, "A KDETH packet's job key was not that of its context.");
DROP_REASON(user_queue_full, rcv_header_overflows, "A user context's header queue was full.");
DROP_REASON(user_eager_full, COUNT, "A user context's eager buffers were full.",
	    .tally = TALLY_EAGER_FULL);

static uint64_t read_register(const struct user_context *context, enum hfi1_ureg name)
{
	return atomic_load_explicit(&context->memory->registers[name], memory_order_acquire);
}

static void write_register(struct user_context *context, enum hfi1_ureg name, uint64_t value)
{
	atomic_store_explicit(&context->memory->registers[name], value, memory_order_release);
}

static uint32_t queue_head(const struct user_context *context)
{
	return read_register(context, ur_rcvhdrhead) / ENTRY_DWORDS % USER_QUEUE_ENTRIES;
}

static void show_tails(struct user_context *context)
{
	write_register(context, ur_rcvhdrtail, context->rcv.tail * ENTRY_DWORDS);
	write_register(context, ur_rcvegrindextail, context->rcv.eager_tail);
	write_register(context, ur_rcvegroffsettail, context->rcv.eager_used / RCV_EAGER_UNIT);
}

static void interrupt(struct user_context *context, const struct packet *packet)
{
	bool only_urgent = context->poll_type == HFI1_POLL_TYPE_URGENT;

	for_each_sharer(context, file) {
		if (only_urgent ? kdeth_interrupt(packet_kdeth(packet)) : file->awaits_packet)
			context->adapter->driver->ops->interrupt(file);
		file->awaits_packet = false;
	}
}

static void post(struct user_context *context, const struct packet *packet, uint64_t flags)
{
	struct hfi *hfi = context_hfi(context);

	tid_flush(&context->adapter->driver->writer);
	rcv_post(&context->rcv, packet, flags);
	show_tails(context);
	context->adapter->driver->ops->notify(context->memory);
	interrupt(context, packet);
	/* The driver never sees a user's headers. */
	if (!hfi->node.model->options.strict)
		trace(&hfi->node.task, hfi1_rcvhdr, .dev = hfi->pci_name,
		      .eflags = flags & RHF_ERRORS, .ctxt = context->number,
		      .etype = rhf_type(flags), .hlen = packet->header_length,
		      .tlen = packet_length(packet), .updegr = rhf_uses_eager(flags),
		      .etail = rhf_eager_index(flags));
}

static void settle(struct work *work)
{
	tid_flush(&container_of(work, struct user_driver, settle)->writer);
}

void receive_prepare(struct user_driver *driver)
{
	driver->writer.gathers = true;
	driver->settle.run = settle;
}

static _Atomic uint64_t *flows_of(const struct user_context *context)
{
	return &context->memory->registers[ur_rcvtidflowtable];
}

static void deliver_expected(struct user_context *context, const struct packet *packet)
{
	struct user_driver *driver = context->adapter->driver;
	struct tid_verdict verdict = tid_receive(&context->tids, flows_of(context), &driver->writer,
						 context->adapter->port, packet);

	if (verdict.errors & RHF_FLOW_SEQUENCE_ERROR)
		tid_stall(flows_of(context), packet);
	if (verdict.post_header)
		post(context, packet, rhf_make_type(RHF_EXPECTED) | verdict.errors);
	else if (!model_borrow(context_hfi(context)->node.model, packet->payload, &driver->settle))
		tid_flush(&driver->writer);
}

static bool deliver_eager(struct user_context *context, const struct packet *packet, bool may_wait)
{
	uint32_t head = read_register(context, ur_rcvegrindexhead) % USER_EAGER_BUFFERS;
	uint64_t flags = 0;

	if (packet->payload_length)
		flags = rcv_take_eager(&context->rcv, head, packet->payload_length);
	if (flags) {
		memcpy(context->memory->queues.eager + rhf_eager_index(flags) * USER_EAGER_SIZE +
			       rhf_eager_offset(flags) * RCV_EAGER_UNIT,
		       packet->payload, packet->payload_length);
	} else if (packet->payload_length) {
		if (may_wait)
			return false;
		packet_drop(context->adapter->port, &drop_user_eager_full, packet);
		flags = RHF_TID_ERROR;
	}
	post(context, packet, rhf_make_type(RHF_EAGER) | flags);
	return true;
}

/* Returns false, having done nothing, if a queue is full and the packet may wait. */
static bool deliver(struct user_context *context, const struct packet *packet, bool may_wait)
{
	bool eager = kdeth_control(packet_kdeth(packet)) == TID_EAGER;
	uint64_t errors = packet->errors | (packet_length_agrees(packet) ? 0 : RHF_LENGTH_ERROR);

	if (rcv_queue_full(&context->rcv, queue_head(context))) {
		if (!may_wait) {
			packet_drop(context->adapter->port, &drop_user_queue_full, packet);
			port_tally(context->adapter->port, TALLY_HEADER_OVERFLOWS + context->number,
				   1);
		}
		return !may_wait;
	}
	/* A damaged packet's payload goes nowhere, since its header may name anything. */
	if (errors) {
		packet_drop(context->adapter->port, &drop_user_damaged, packet);
		if (!eager)
			tid_stall(flows_of(context), packet);
		post(context, packet, rhf_make_type(eager ? RHF_EAGER : RHF_EXPECTED) | errors);
		return true;
	}
	if (eager)
		return deliver_eager(context, packet, may_wait);
	deliver_expected(context, packet);
	return true;
}

static size_t held_size(const struct packet *packet)
{
	return sizeof(struct held_packet) + packet->payload_length;
}

static void release_oldest(struct user_context *context)
{
	struct held_packet *held = STAILQ_FIRST(&context->held);

	STAILQ_REMOVE_HEAD(&context->held, link);
	context->held_bytes -= held_size(&held->packet);
	context->memory->hints.holding = context->held_bytes > 0;
	packet_release(&held->packet);
	free(held);
}

bool receive_serve(struct user_context *context)
{
	struct held_packet *held;
	bool moved = false;

	while ((held = STAILQ_FIRST(&context->held)) &&
	       deliver(context, &held->packet, context->held_bytes <= HOLD_LIMIT)) {
		release_oldest(context);
		moved = true;
	}
	return moved;
}

static void hold(struct user_context *context, const struct packet *packet)
{
	struct held_packet *held = xmalloc(sizeof(*held));

	packet_keep(&held->packet, packet);
	STAILQ_INSERT_TAIL(&context->held, held, link);
	context->held_bytes += held_size(packet);
	context->memory->hints.holding = true;
	receive_serve(context);
}

static const struct drop_reason *refusal(const struct user_context *context,
					 const struct packet *packet)
{
	const uint8_t *kdeth = packet_kdeth(packet);

	if (!context || !context->receiving)
		return &drop_context_closed;
	if (packet->header_length != USER_HEADER_SIZE || packet_grh(packet) ||
	    bth_opcode(packet_bth(packet)) < KDETH_OPCODE_MIN ||
	    kdeth_version(kdeth) != KDETH_VERSION)
		return &drop_kdeth_header;
	if (context->adapter->port->enforce_inbound &&
	    !pkey_admits(context->adapter->port, packet_pkey(packet)))
		return &drop_user_pkey;
	return kdeth_job_key(kdeth) == context->job_key ? NULL : &drop_job_key;
}

enum send_result receive_packet(struct hfi_client *client, struct port *port,
				const struct packet *packet)
{
	struct user_adapter *adapter = container_of(client, struct user_adapter, client);
	unsigned int slot = bth_kdeth_context(packet_bth(packet)) - HFI_KERNEL_CONTEXTS;
	struct user_context *context =
		slot < USER_CONTEXTS_MAX && port == adapter->port ? adapter->contexts[slot] : NULL;
	const struct drop_reason *reason = refusal(context, packet);

	if (reason) {
		packet_drop(port, reason, packet);
		return SEND_DONE;
	}
	context->received++;
	if (context->held_bytes || !deliver(context, packet, !context->drop_when_full))
		hold(context, packet);
	return SEND_DONE;
}

/* Enabling a context empties its queues and restarts the RHF's sequence. */
void receive_start(struct user_context *context)
{
	hfi1_dbg(context_task(context), RCVCTRL, "ctxt %u enabled, %s when full", context->number,
		 context->drop_when_full ? "dropping" : "holding");
	if (context->received)
		memset(context->memory->queues.headers, 0, sizeof(context->memory->queues.headers));
	context->rcv = (struct rcv_context){
		.queue = context->memory->queues.headers,
		.entry_count = USER_QUEUE_ENTRIES,
		.entry_size = USER_QUEUE_ENTRY_SIZE,
		.eager_count = USER_EAGER_BUFFERS,
		.eager_size = USER_EAGER_SIZE,
	};
	write_register(context, ur_rcvhdrhead, 0);
	write_register(context, ur_rcvegrindexhead, 0);
	show_tails(context);
	context->receiving = true;
}

void receive_stop(struct user_context *context)
{
	hfi1_dbg(context_task(context), RCVCTRL, "ctxt %u disabled", context->number);
	context->receiving = false;
	while (context->held_bytes) {
		packet_drop(context->adapter->port, &drop_context_closed,
			    &STAILQ_FIRST(&context->held)->packet);
		release_oldest(context);
	}
}

int user_poll(struct user_file *file)
{
	struct user_context *context = file->context;

	if (context && context->poll_type == HFI1_POLL_TYPE_URGENT)
		return 0;
	if (!context || context->poll_type != HFI1_POLL_TYPE_ANYRCV)
		return -EINVAL;
	file->awaits_packet = queue_head(context) == context->rcv.tail;
	if (!file->awaits_packet)
		file->adapter->driver->ops->interrupt(file);
	return 0;
}
