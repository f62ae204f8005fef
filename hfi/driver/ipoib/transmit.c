// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The way out, which bypasses verbs: a flow keeps to one of 16 queues. A queue that lacks credit
 * stops alone, and what it is given meanwhile waits before it, as in Linux's queueing discipline.
 */
#include "hfi/driver/descriptors.h"
#include "hfi/driver/ipoib/state.h"
#include "hfi/events/ibhdrs.h"
#include "hfi/events/ipoib.h"

#define RING_SIZE 512
#define RING_FULL 256
#define BACKLOG_MAX (4 << 20) /* all that one TCP connection may have in flight, by default */
#define UNRESOLVED_MAX 64 /* datagrams */

DROP_REASON(ipoib_unresolved, driver_drops,
	    "IPoIB found no neighbour, path or group for a packet, or too many waited for one.");
DROP_REASON(ipoib_too_long, driver_drops, "An IP packet exceeds the broadcast group's MTU.");
DROP_REASON(ipoib_backlog, driver_drops,
	    "An IPoIB send queue has been stopped for too long, or its interface has gone.");

struct ipoib_queue {
	struct ipoib *ipoib;
	uint8_t index;
	bool has_engine;
	bool lacks_credit, is_full; /* either stops it */
	uint16_t flow; /* the SC and the index */
	uint32_t sent, completed;
	struct sender *sender;
	struct queue backlog;
	struct work poll;
};

static struct hfi *adapter_of(const struct ipoib_queue *queue)
{
	return hfi_of(queue->ipoib->port->node);
}

static int stops(const struct ipoib_queue *queue)
{
	return queue->lacks_credit + queue->is_full;
}

static void *made_up_queue(const struct ipoib_queue *queue)
{
	return made_up_address(MADE_UP_QUEUE, ipoib_qpn(queue->ipoib), queue->index);
}

#define trace_queue(queue, event)                                                               \
	trace(&adapter_of(queue)->node.task, event, .dev = adapter_of(queue)->pci_name,         \
	      .txq = made_up_queue(queue),                                                      \
	      .sde = (queue)->has_engine ? made_up_address(MADE_UP_ENGINE, 0, (queue)->index) : \
					   NULL,                                                \
	      .head = (queue)->completed % RING_SIZE, .tail = (queue)->sent % RING_SIZE,        \
	      .used = (queue)->sent - (queue)->completed, .flow = (queue)->flow,                \
	      .stops = stops(queue), .no_desc = (queue)->lacks_credit, .idx = (queue)->index,   \
	      .stopped = stops(queue) > 0)

#define trace_request(queue, event, number)                                                 \
	trace(&adapter_of(queue)->node.task, event, .dev = adapter_of(queue)->pci_name,     \
	      .tx = made_up_address(MADE_UP_REQUEST, (number) % RING_SIZE, (queue)->index), \
	      .txq = made_up_queue(queue),                                                  \
	      .skb = made_up_address(MADE_UP_BUFFER, number, (queue)->index),               \
	      .idx = (number) % RING_SIZE)

static void check_pressure(struct ipoib_queue *queue)
{
	if (queue->sent - queue->completed >= RING_FULL) {
		trace_queue(queue, hfi1_txq_full);
		trace_queue(queue, hfi1_txq_stop);
		queue->is_full = true;
	}
	if (!sender_may_send(queue->sender)) {
		trace_queue(queue, hfi1_txq_queued);
		trace_queue(queue, hfi1_txq_stop);
		queue->lacks_credit = true;
	}
}

static void submit(struct ipoib_queue *queue, struct packet *packet, bool more_follow)
{
	uint16_t flow = packet_sc(packet) << 8 | queue->index;
	bool switches = !queue->has_engine || flow != queue->flow;
	struct hfi *hfi = adapter_of(queue);

	if (switches && more_follow)
		trace_queue(queue, hfi1_flow_flush);
	trace_queue(queue, hfi1_txq_alloc_tx);
	queue->flow = flow;
	queue->has_engine = true;
	if (switches)
		trace_queue(queue, hfi1_flow_switch);
	trace_request(queue, hfi1_tx_consume, queue->sent);
	bth_set_psn((uint8_t *)packet_bth(packet), queue->sent++);
	trace_sdma_output(hfi, packet);
	packet->sender = queue->sender;
	hfi_send_or_loop(queue->ipoib->port, packet);
	trace_queue(queue, hfi1_txq_complete);
	check_pressure(queue);
	model_defer(hfi->node.model, &queue->poll);
}

static void reap(struct ipoib_queue *queue)
{
	if (queue->completed != queue->sent)
		trace_queue(queue, hfi1_txq_poll);
	for (; queue->completed != queue->sent; queue->completed++)
		trace_request(queue, hfi1_tx_produce, queue->completed);
	if (queue->is_full) {
		trace_queue(queue, hfi1_txq_xmit_unstopped);
		trace_queue(queue, hfi1_txq_wake);
		queue->is_full = false;
	}
}

static void poll_queue(struct work *work)
{
	struct ipoib_queue *queue = container_of(work, struct ipoib_queue, poll);

	reap(queue);
	if (queue->lacks_credit && sender_may_send(queue->sender)) {
		trace_queue(queue, hfi1_txq_wake);
		queue->lacks_credit = false;
	}
	for (; !stops(queue) && !queue_is_empty(&queue->backlog);
	     queue_release_first(&queue->backlog)) {
		struct packet packet = *queue_first(&queue->backlog);

		submit(queue, &packet, queue->backlog.first->next);
	}
}

static void wake(void *owner)
{
	struct ipoib_queue *queue = owner;

	if (!queue->lacks_credit)
		return;
	trace_queue(queue, hfi1_txq_wakeup);
	model_defer(ipoib_model(queue->ipoib), &queue->poll);
}

static struct ipoib_queue *queue_at(struct ipoib *ipoib, uint8_t index)
{
	ipoib->queues = ipoib->queues ?: xcalloc(IPOIB_QUEUES, sizeof(struct ipoib_queue *));
	if (unlikely(!ipoib->queues[index])) {
		struct ipoib_queue *queue = ipoib->queues[index] = xmalloc(sizeof(*queue));

		*queue = (struct ipoib_queue){ ipoib, index, .sender = sender_new(wake, queue),
					       .poll.run = poll_queue };
		queue_init(&queue->backlog, QUEUE_NEVER_PUSHES_BACK);
	}
	return ipoib->queues[index];
}

void queues_close(struct ipoib *ipoib)
{
	for (size_t i = 0; ipoib->queues && i < IPOIB_QUEUES; i++) {
		struct ipoib_queue *queue = ipoib->queues[i];

		if (!queue)
			continue;
		for (; !queue_is_empty(&queue->backlog); queue_release_first(&queue->backlog))
			packet_drop(ipoib->port, &drop_ipoib_backlog, queue_first(&queue->backlog));
		sender_close(queue->sender);
		model_cancel(ipoib_model(ipoib), &queue->poll);
		free(queue);
	}
	free(ipoib->queues);
}

/* hfi1 knows only 9B here. We take 16B where a LID needs it, as verbs do. */
static void build(struct packet *packet, const struct ipoib *ipoib, const struct destination *to,
		  const struct datagram *datagram)
{
	const struct port *port = ipoib->port;
	const struct path *path = &to->path;
	struct global_route global;
	struct packet_route route = {
		.dlid = path->dlid,
		.slid = port->lid | (path->slid & (BIT(port->lmc) - 1)),
		.pkey = ipoib->wire_pkey,
		.sl = path->sl,
		.sc = port->tables->sl_to_sc[path->sl],
		.bypass = route_needs_bypass(port->lid, path->dlid),
	};

	if (lid_is_multicast(path->dlid)) {
		global = (struct global_route){ .flow_label = path->flow_label,
						.traffic_class = path->traffic_class,
						.hop_limit = path->hop_limit };
		memcpy(global.source, ipoib->address + link_address_gid_at, GID_SIZE);
		memcpy(global.destination, path->dgid, GID_SIZE);
		route.global = &global;
	}

	packet_begin(packet, &route);

	uint8_t *deth = packet_make_ud_send(packet, ipoib_qpn(ipoib), to->qpn,
					    ipoib->broadcast->destination.path.qkey);

	deth_set_entropy(deth, datagram->entropy);
	packet_finish(packet, datagram->bytes, datagram->length, datagram->batch);
}

static void transmit(struct ipoib *ipoib, const struct destination *to,
		     const struct datagram *datagram)
{
	struct ipoib_queue *queue = queue_at(ipoib, datagram->queue);
	struct packet packet;

	if (datagram->length > ipoib->mtu + (size_t)IPOIB_HEADER_SIZE) {
		ipoib_drop(ipoib, &drop_ipoib_too_long);
		return;
	}
	build(&packet, ipoib, to, datagram);
	if (!stops(queue) && queue_is_empty(&queue->backlog))
		submit(queue, &packet, datagram->more_follow);
	else if (queue->backlog.bytes < BACKLOG_MAX)
		queue_keep(&queue->backlog, &packet);
	else
		packet_drop(ipoib->port, &drop_ipoib_backlog, &packet);
}

void destination_init(struct destination *destination)
{
	*destination = (struct destination){};
	STAILQ_INIT(&destination->waiting);
}

static bool can_send(const struct ipoib *ipoib, const struct destination *destination)
{
	return destination && destination->known && ipoib->broadcast;
}

void destination_send(struct ipoib *ipoib, struct destination *destination,
		      const struct datagram *datagram)
{
	if (likely(can_send(ipoib, destination))) {
		transmit(ipoib, destination, datagram);
	} else if (destination && destination->waiting_count < UNRESOLVED_MAX) {
		struct datagram *kept = xmalloc(sizeof(*kept));

		*kept = *datagram;
		batch_hold(kept->batch);
		STAILQ_INSERT_TAIL(&destination->waiting, kept, link);
		destination->waiting_count++;
	} else {
		ipoib_drop(ipoib, &drop_ipoib_unresolved);
	}
}

void destination_flush(struct ipoib *ipoib, struct destination *destination)
{
	for (struct datagram *first; (first = STAILQ_FIRST(&destination->waiting)); free(first)) {
		STAILQ_REMOVE_HEAD(&destination->waiting, link);
		if (can_send(ipoib, destination))
			transmit(ipoib, destination, first);
		else
			ipoib_drop(ipoib, &drop_ipoib_unresolved);
		batch_drop(first->batch);
	}
	destination->waiting_count = 0;
}
