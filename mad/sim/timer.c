// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sim/timer.h"
#include "mad/sim/model.h"

static bool fires_before(const struct timer *a, const struct timer *b)
{
	return a->deadline != b->deadline ? a->deadline < b->deadline : a->order < b->order;
}

static void place(struct timer_queue *queue, struct timer *timer, uint32_t slot)
{
	queue->heap[slot] = timer;
	timer->slot = slot;
}

/* Moves the timer from the vacant `slot` to where the heap's order wants it. */
static void settle(struct timer_queue *queue, struct timer *timer, uint32_t slot)
{
	struct timer **heap = queue->heap;

	for (; slot > 1 && fires_before(timer, heap[slot / 2]); slot /= 2)
		place(queue, heap[slot / 2], slot);
	for (uint32_t child; (child = 2 * slot) <= queue->count; slot = child) {
		if (child < queue->count && fires_before(heap[child + 1], heap[child]))
			child++;
		if (!fires_before(heap[child], timer))
			break;
		place(queue, heap[child], slot);
	}
	place(queue, timer, slot);
}

void timer_start(struct model *model, struct timer *timer, uint64_t delay)
{
	struct timer_queue *queue = &model->timers;

	timer->deadline = model->now + MIN(delay, TIME_NEVER - model->now);
	timer->order = queue->next_order++;
	if (!timer->slot) {
		timer->slot = ++queue->count;
		if (queue->count >= queue->capacity) {
			queue->capacity = 4 * queue->count;
			queue->heap = xreallocarray(queue->heap, queue->capacity, sizeof(timer));
		}
	}
	settle(queue, timer, timer->slot);
}

void timer_stop(struct model *model, struct timer *timer)
{
	struct timer_queue *queue = &model->timers;

	if (!timer->slot)
		return;

	struct timer *last = queue->heap[queue->count--];

	if (last != timer)
		settle(queue, last, timer->slot);
	timer->slot = 0;
}
