// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From the MAD layer to the client's read(). */
#include <errno.h>
#include <sys/mman.h>

#include "emu/dev/umad/umad.h"
#include "mad/core/drop.h"
#include "mad/events/ib_umad.h"

/* What is kept for a client that does not read. As in the kernel, timeouts go beyond it. */
#define HELD_MAX_COUNT 200000
#define HELD_MAX_BYTES (2 * (size_t)MAD_MESSAGE_MAX)

/* A read only fires an event and frees a slot, which may wait so long. */
#define LOOK_NS NS_PER_MS

DROP_REASON(umad_queue_full, COUNT, "A program has left too many MADs unread.");

struct umad_message {
	struct ib_user_mad_hdr header;
	size_t length;
	STAILQ_ENTRY(umad_message) link;
	uint32_t position; /* in the queue, once it has a slot */
	uint8_t mad[];
};

static bool has_free_slot(const struct umad *umad)
{
	return umad->read_head - umad->read_tail < UMAD_SLOTS;
}

static void fill_slot(struct umad *umad, const struct ib_user_mad_hdr *header, const uint8_t *mad,
		      size_t length)
{
	struct umad_slot *slot = &umad->shared->read_slots[umad->read_head++ % UMAD_SLOTS];

	slot->header = *header;
	slot->length = length;
	memcpy(slot->mad, mad, MIN(length, sizeof(slot->mad)));
	atomic_store_explicit(&slot->end, umad->read_head, memory_order_release);
	/* The reader has these lines, and the stores that wait for them would hold up all others. */
	umad_prefetch(&umad->shared->read_slots[(umad->read_head + 2) % UMAD_SLOTS], 1);
}

static void free_message(struct umad *umad, struct umad_message *message)
{
	umad->held_count--;
	umad->held_bytes -= message->length;
	free(message);
}

static void free_first(struct umad *umad, struct umad_messages *list)
{
	struct umad_message *message = STAILQ_FIRST(list);

	STAILQ_REMOVE_HEAD(list, link);
	free_message(umad, message);
}

static void fill_from_backlog(struct umad *umad)
{
	struct umad_message *message;

	while (has_free_slot(umad) && (message = STAILQ_FIRST(&umad->backlog))) {
		STAILQ_REMOVE_HEAD(&umad->backlog, link);
		message->position = umad->read_head;
		fill_slot(umad, &message->header, message->mad, message->length);
		if (message->length > MAD_SIZE_OPA)
			STAILQ_INSERT_TAIL(&umad->long_messages, message, link);
		else
			free_message(umad, message);
	}
}

static bool hold(struct umad *umad, const struct ib_user_mad_hdr *header, const uint8_t *mad,
		 size_t length)
{
	struct umad_message *message = NULL;

	if (header->status ||
	    (umad->held_count < HELD_MAX_COUNT && umad->held_bytes + length <= HELD_MAX_BYTES))
		message = malloc(sizeof(*message) + length);
	if (!message)
		return false;
	*message = (struct umad_message){ *header, length };
	memcpy(message->mad, mad, length);
	STAILQ_INSERT_TAIL(&umad->backlog, message, link);
	umad->held_count++;
	umad->held_bytes += length;
	fill_from_backlog(umad);
	return true;
}

static void deliver(struct mad_agent *agent, struct ib_user_mad_hdr *header,
		    const struct mad_message *message, size_t length)
{
	struct umad_agent *owner = agent->params.owner;
	struct umad *umad = owner->umad;

	header->id = owner - umad->agents;
	if (has_free_slot(umad) && length <= MAD_SIZE_OPA) {
		fill_slot(umad, header, message->data, length);
	} else if (!hold(umad, header, message->data, length)) {
		port_drop(umad->port, &drop_umad_queue_full, message->address.lid, umad->port->lid);
		return;
	}
	if (!timer_running(&umad->look)) {
		timer_start(umad->port->node->model, &umad->look, LOOK_NS);
		umad->shared->will_look = true;
	}
	device_add_pending(umad->file);
}

static struct ib_user_mad_hdr header_for(const struct mad_address *address)
{
	struct ib_user_mad_hdr header = {
		.qpn = htobe32(address->qpn),
		.lid = htobe16(lid_to_16(address->lid)),
		.sl = address->sl,
		.path_bits = address->path_bits,
		.pkey_index = address->pkey_index,
		.grh_present = address->global,
		.hop_limit = address->hop_limit,
		.traffic_class = address->traffic_class,
		.flow_label = htobe32(address->flow_label),
	};

	memcpy(header.gid, address->gid, sizeof(header.gid));
	return header;
}

void umad_receive(struct mad_agent *agent, const struct mad_message *message)
{
	const struct umad_agent *owner = agent->params.owner;
	struct ib_user_mad_hdr header = header_for(&message->address);

	header.length = owner->umad->header_size + message->length;
	deliver(agent, &header, message, message->length);
}

/* The kernel tells a program of no failure but a timeout. */
void umad_send_failed(struct mad_agent *agent, const struct mad_message *message, int error)
{
	struct ib_user_mad_hdr header = header_for(&message->address);

	header.status = error;
	header.timeout_ms = message->timeout_ms;
	header.retries = message->retries;
	header.length = (uintptr_t)message->context;
	header.qkey = (uintptr_t)message->context >> 32;
	if (error == ETIMEDOUT)
		deliver(agent, &header, message, mad_size);
}

static void note_read(struct umad *umad)
{
	const struct umad_slot *slot = &umad->shared->read_slots[umad->read_tail % UMAD_SLOTS];
	const struct umad_message *message = STAILQ_FIRST(&umad->long_messages);

	if (slot->header.status)
		umad_trace(umad, ib_umad_read_send, &slot->header, slot->mad);
	else
		umad_trace(umad, ib_umad_read_recv, &slot->header, slot->mad);
	if (message && message->position == umad->read_tail)
		free_first(umad, &umad->long_messages);
	umad->read_tail++;
}

static void prefetch_headers(const struct umad_slot *slot)
{
	__builtin_prefetch(&slot->header);
	__builtin_prefetch(slot->mad);
}

bool umad_serve_reads(struct umad *umad)
{
	uint32_t count = umad->shared->reads - umad->read_tail;

	if (!count || count > umad->read_head - umad->read_tail)
		return false;
	/* The reader has pulled the slots to its own core. */
	if (trace_enabled(&umad->port->node->task, ib_umad_read_recv))
		for (uint32_t i = 0; i < count; i++)
			prefetch_headers(
				&umad->shared->read_slots[(umad->read_tail + i) % UMAD_SLOTS]);
	while (count--)
		note_read(umad);
	fill_from_backlog(umad);
	return true;
}

int umad_read_long(struct umad *umad, struct device_call *call)
{
	const struct umad_message *message = STAILQ_FIRST(&umad->long_messages);
	int fd;

	if (!message || message->position != umad->read_tail)
		return -EIO;
	fd = memfd_create("mad", MFD_CLOEXEC);
	if (fd < 0)
		return -ENOMEM;
	device_give_fd(call, fd);
	return write(fd, message->mad, message->length) == (ssize_t)message->length ? 0 : -ENOMEM;
}

static void look_for_reads(struct timer *timer)
{
	struct umad *umad = container_of(timer, struct umad, look);

	umad->shared->will_look = false;
	device_wake(umad->file);
}

void umad_start_reads(struct umad *umad)
{
	STAILQ_INIT(&umad->backlog);
	STAILQ_INIT(&umad->long_messages);
	umad->look.fire = look_for_reads;
}

void umad_stop_reads(struct umad *umad)
{
	timer_stop(umad->port->node->model, &umad->look);
	STAILQ_CONCAT(&umad->backlog, &umad->long_messages);
	while (!STAILQ_EMPTY(&umad->backlog))
		free_first(umad, &umad->backlog);
}
