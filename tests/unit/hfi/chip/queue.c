// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/queue.h"
#include "tests/unit/unit.h"

static void count_wake(void *wakes)
{
	++*(unsigned int *)wakes;
}

static void take(struct queue *queue, const struct queued *expected)
{
	ck_assert_ptr_eq(queue_take(queue), expected);
	sender_drop(expected->sender);
}

TEST(senders_get_credit_in_the_order_of_their_packets)
{
	unsigned int wakes[2] = { 0 };
	struct sender *a = sender_new(count_wake, &wakes[0]),
		      *b = sender_new(count_wake, &wakes[1]);
	struct queued entries[] = { { .sender = a, .size = 60 },
				    { .sender = a, .size = 60 },
				    { .sender = a, .size = 60 },
				    { .sender = b, .size = 10 } };
	struct queue queue;

	queue_init(&queue, 100);
	queue_add(&queue, &entries[0]);
	ck_assert(sender_may_send(a));
	ck_assert(queue_has_credit(&queue, 40) && !queue_has_credit(&queue, 41));
	for (int i = 1; i < 4; i++)
		queue_add(&queue, &entries[i]);
	take(&queue, &entries[0]);
	ck_assert(!sender_may_send(a) && !sender_may_send(b) && !wakes[0] && !wakes[1]);
	take(&queue, &entries[1]);
	ck_assert(sender_may_send(a) && sender_may_send(b) && wakes[0] == 1 && wakes[1] == 1);
	ck_assert_uint_eq(queue.bytes, 70);
	sender_close(a);
	sender_close(b);
	take(&queue, &entries[2]);
	take(&queue, &entries[3]);
	ck_assert(queue_is_empty(&queue) && queue_has_credit(&queue, 100));
}

LOOP_TEST(a_sender_waits_for_every_queue_and_may_close_meanwhile, 2)
{
	unsigned int wakes = 0;
	struct sender *sender = sender_new(count_wake, &wakes);
	struct queued entries[2];
	struct queue queues[2];

	for (int i = 0; i < 2; i++) {
		entries[i] = (struct queued){ .sender = sender, .size = 200 };
		queue_init(&queues[i], 100);
		queue_add(&queues[i], &entries[i]);
	}
	take(&queues[0], &entries[0]);
	ck_assert(!sender_may_send(sender) && !wakes);
	if (_i)
		sender_close(sender);
	take(&queues[1], &entries[1]);
	ck_assert_uint_eq(wakes, !_i);
	if (!_i)
		sender_close(sender);
}

LOOP_TEST(a_waiting_packet_holds_its_batch_unless_that_is_wanted_back, 2)
{
	struct batch *batch = batch_new(MTU_MAX);
	struct packet packet = { .payload = memset(batch->bytes, 7, MTU_MAX),
				 .payload_length = MTU_MAX,
				 .batch = batch };
	struct queue queue;

	batch->wanted_back = _i;
	queue_init(&queue, QUEUE_CREDITS);
	queue_keep(&queue, &packet);
	ck_assert_uint_eq(batch->holders, _i ? 1 : 2);
	ck_assert_mem_eq(queue_first(&queue)->payload, batch->bytes, MTU_MAX);
	queue_release_first(&queue);
	ck_assert_uint_eq(batch->holders, 1);
	batch_drop(batch);
}
