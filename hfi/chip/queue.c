// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/queue.h"

struct sender *sender_new(void (*wake)(void *owner), void *owner)
{
	struct sender *sender = xmalloc(sizeof(*sender));

	*sender = (struct sender){ .holders = 1, .wake = wake, .owner = owner };
	return sender;
}

void sender_drop(struct sender *sender)
{
	if (sender && !--sender->holders)
		free(sender);
}

void sender_close(struct sender *sender)
{
	if (sender)
		sender->wake = NULL;
	sender_drop(sender);
}

void queue_add(struct queue *queue, struct queued *entry)
{
	bool has_credit = queue_has_credit(queue, entry->size);

	entry->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = entry;
	queue->last = entry;
	queue->bytes += entry->size;
	if (has_credit)
		queue->credits_used += entry->size;
	else if (!queue->first_without_credit)
		queue->first_without_credit = entry;
	if (entry->sender) {
		entry->sender->holders++;
		entry->sender->without_credit += !has_credit;
	}
}

static void grant_credit(struct queue *queue)
{
	struct queued *entry = queue->first_without_credit;
	struct sender *sender = entry->sender;

	queue->first_without_credit = entry->next;
	queue->credits_used += entry->size;
	if (sender && !--sender->without_credit && sender->wake)
		sender->wake(sender->owner);
}

struct queued *queue_take(struct queue *queue)
{
	struct queued *entry = queue->first;

	if (!entry)
		return NULL;
	if (entry == queue->first_without_credit) /* it is larger than all the credits */
		grant_credit(queue);
	queue->first = entry->next;
	queue->bytes -= entry->size;
	queue->credits_used -= entry->size;
	while (queue->first_without_credit &&
	       queue->first_without_credit->size <= queue->credits - queue->credits_used)
		grant_credit(queue);
	return entry;
}

struct queued *queue_keep(struct queue *queue, const struct packet *packet)
{
	struct queued_packet *kept = xmalloc(sizeof(*kept));

	packet_keep(&kept->packet, packet);
	kept->packet.sender = packet->sender;
	kept->entry = (struct queued){ .sender = packet->sender,
				       .size = sizeof(*kept) + packet->payload_length };
	queue_add(queue, &kept->entry);
	return &kept->entry;
}

void queued_packet_free(struct queued *entry)
{
	struct queued_packet *kept = container_of(entry, struct queued_packet, entry);

	sender_drop(entry->sender);
	packet_release(&kept->packet);
	free(kept);
}
