// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Programmed I/O. Hardware sees each store; we see only memory. So free blocks hold a poison
 * word, and a packet is complete once no word of its blocks does.
 */
#include "hfi/driver/user/context.h"
#include "mad/core/drop.h"

#define BLOCK_WORDS (USER_PIO_BLOCK / 8)
#define RING_WORDS (USER_PIO_CREDITS * BLOCK_WORDS)
#define PIO_CHECKS                                                                               \
	(USER_CHECKS | CHECK_SHORT | CHECK_LONG | CHECK_LENGTH | CHECK_ONLY_KDETH | CHECK_SLID | \
	 CHECK_JOB_KEY)

/* How long a packet may stay incomplete although a later one has been started. */
#define OVERTAKEN_LIMIT NS_PER_S

DROP_REASON(pio_halt, xmit_discards, "A PIO packet failed a check, which halts its send context.");

_Static_assert(pbc_size + USER_HEADER_SIZE == USER_PIO_BLOCK, "the payload starts a block");

/* Counts from the head of the ring. */
static _Atomic uint64_t *word_at(struct user_context *context, size_t word)
{
	_Atomic uint64_t *ring = (_Atomic uint64_t *)context->memory->pio;

	return ring + (context->send.consumed * BLOCK_WORDS + word) % RING_WORDS;
}

static bool is_written(struct user_context *context, size_t word)
{
	return atomic_load_explicit(word_at(context, word), memory_order_acquire) !=
	       context->send.poison;
}

/* Copies the words, and says whether the client had written them all. */
static bool take_words(struct user_context *context, uint64_t *copy, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		copy[i] = atomic_load_explicit(word_at(context, i), memory_order_acquire);
		if (copy[i] == context->send.poison)
			return false;
	}
	return true;
}

static void poison_words(struct user_context *context, size_t count)
{
	for (size_t i = 0; i < count; i++)
		atomic_store_explicit(word_at(context, i), context->send.poison,
				      memory_order_relaxed);
}

static void return_credits(struct user_context *context, uint64_t status)
{
	atomic_store_explicit(&context->memory->credits,
			      (context->send.consumed & USER_CREDIT_COUNTER) | status,
			      memory_order_release);
}

void pio_start(struct user_context *context)
{
	struct send_context *send = &context->send;

	send->state = SEND_RUNNING;
	send->consumed = 0;
	send->stalled_since = TIME_NEVER;
	send->poison = model_random(context_hfi(context)->node.model) & ~USER_PBC_DWORDS;
	poison_words(context, RING_WORDS);
	return_credits(context, 0);
	hfi1_dbg(context_task(context), PIO, "Send context %u user credits %u", context->number,
		 USER_PIO_CREDITS);
}

static void halt(struct user_context *context, const uint8_t *pbc, const char *why)
{
	const uint8_t *lrh = pbc + pbc_size;

	hfi1_dbg(context_task(context), PIO, "Send context %u halted: %s", context->number, why);
	port_drop(context->adapter->port, &drop_pio_halt, lrh_slid(lrh), lrh_dlid(lrh));
	context->send.state = SEND_HALTED;
	return_credits(context, USER_CREDIT_HALTED);
}

/*
 * A writer may stop inside a packet for as long as it likes. But if the next packet starts, this
 * one may have been left short, or hold a word equal to the poison: the library recovers from a
 * halt, and not from a ring that never moves.
 */
static void wait_for_rest(struct user_context *context, const uint8_t *pbc, size_t words)
{
	struct send_context *send = &context->send;
	uint64_t now = context_hfi(context)->node.model->now;

	if (!is_written(context, words))
		return;
	if (send->stalled_since == TIME_NEVER)
		send->stalled_since = now;
	else if (now - send->stalled_since >= OVERTAKEN_LIMIT)
		halt(context, pbc, "incomplete packet");
}

/* Returns the blocks that the packet at the head took, or 0 if none was sent. */
static unsigned int send_next(struct user_context *context)
{
	uint64_t copy[ROUND_UP(USER_PIO_MAX_BYTES, USER_PIO_BLOCK) / 8];
	const uint8_t *pbc = (const uint8_t *)copy;
	unsigned int bytes, blocks;
	const char *why;

	if (!take_words(context, copy, 0, BLOCK_WORDS))
		return 0;
	why = egress_objection(
		context, PIO_CHECKS | (context->send.has_pkey ? CHECK_PKEY : CHECK_NO_KDETH), pbc);
	if (why) {
		halt(context, pbc, why);
		return 0;
	}
	bytes = pbc_dwords(pbc) * 4;
	blocks = DIV_ROUND_UP(bytes, USER_PIO_BLOCK);
	if (!is_written(context, blocks * BLOCK_WORDS - 1) ||
	    !take_words(context, copy, BLOCK_WORDS, blocks * BLOCK_WORDS)) {
		wait_for_rest(context, pbc, blocks * BLOCK_WORDS);
		return 0;
	}
	egress_send(context, pbc, pbc + USER_PIO_BLOCK, MAX(bytes, USER_PIO_BLOCK) - USER_PIO_BLOCK,
		    NULL);
	poison_words(context, blocks * BLOCK_WORDS);
	context->send.consumed += blocks;
	context->send.stalled_since = TIME_NEVER;
	return_credits(context, 0);
	return blocks;
}

/* One turn takes in all that can have been written before it. */
bool pio_serve(struct user_context *context)
{
	unsigned int total = 0, blocks;

	while (total < USER_PIO_CREDITS && context->send.state == SEND_RUNNING &&
	       sender_may_send(context->send.sender) && is_written(context, 0) &&
	       (blocks = send_next(context)))
		total += blocks;
	return total;
}
