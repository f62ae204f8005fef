/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Flow control. Wherever a packet cannot go on at once, it waits in a queue: for a port's VL, a
 * receive context, a fault, or a destination in another part. A queue has credits for so many
 * bytes. It takes a packet beyond them too, but that packet's sender may then send no more, and
 * is woken when all its packets have credit or have left.
 *
 * A packet names its sender all the way, so a queue stops just those who send towards it, however
 * far they are. Nothing waits for another queue to empty, so there is no deadlock. A queue
 * overflows only by packets without a sender, or from one that does not ask.
 *
 * When the first packet leaves is up to the queue's owner. One that passes packets on only while
 * the next queue_has_credit() gets the hop-by-hop back-pressure of hardware.
 */
#pragma once

#include "hfi/chip/packet.h"

/* Enough to keep a receiver busy while its senders are being woken. */
#define QUEUE_CREDITS (128 << 10)
#define QUEUE_NEVER_PUSHES_BACK UINT32_MAX
#define QUEUE_LIMIT (64 << 20)

/* Whatever sends in order and can wait: a QP, a send context, an SDMA engine. */
struct sender {
	uint32_t holders; /* its owner, and its packets in queues */
	uint32_t without_credit; /* packets */
	/* Runs inside whatever moved the queue, so it must not send: it defers work that does. */
	void (*wake)(void *owner);
	void *owner;
};

struct sender *sender_new(void (*wake)(void *owner), void *owner);
/* Its packets go on without it. Harmless on NULL. */
void sender_close(struct sender *sender);

/* Ask before each packet, or each burst. After false, `wake` follows. */
static inline bool sender_may_send(const struct sender *sender)
{
	return !sender->without_credit;
}

/* A place in a queue. Embed it, with `sender` and `size` set, in whatever waits. */
struct queued {
	struct queued *next;
	struct sender *sender; /* or NULL */
	uint64_t time; /* for the queue's owner */
	uint32_t size; /* bytes */
};

struct queue {
	struct queued *first, *last;
	struct queued *first_without_credit;
	uint32_t bytes;
	uint32_t credits, credits_used; /* bytes */
};

static inline void queue_init(struct queue *queue, uint32_t credits)
{
	*queue = (struct queue){ .credits = credits };
}

static inline bool queue_is_empty(const struct queue *queue)
{
	return !queue->first;
}

static inline bool queue_has_credit(const struct queue *queue, uint32_t size)
{
	return !queue->first_without_credit && size <= queue->credits - queue->credits_used;
}

/* The owner should now drop what comes. */
static inline bool queue_is_overrun(const struct queue *queue)
{
	return queue->bytes >= QUEUE_LIMIT;
}

/* Holds the entry's sender, until sender_drop(). */
void queue_add(struct queue *queue, struct queued *entry);
/* Removes the first entry, or gives NULL, and passes its credits on. This may wake senders. */
struct queued *queue_take(struct queue *queue);
void sender_drop(struct sender *sender);

/* The rest is for entries that are real packets. */
struct queued_packet {
	struct queued entry;
	struct packet packet;
};

static inline const struct packet *queued_packet(const struct queued *entry)
{
	return entry ? &container_of(entry, struct queued_packet, entry)->packet : NULL;
}

/* Adds a copy, made by packet_keep(). */
struct queued *queue_keep(struct queue *queue, const struct packet *packet);
void queued_packet_free(struct queued *entry);

/* NULL if the queue is empty. */
static inline const struct packet *queue_first(const struct queue *queue)
{
	return queued_packet(queue->first);
}

static inline void queue_release_first(struct queue *queue)
{
	queued_packet_free(queue_take(queue));
}
