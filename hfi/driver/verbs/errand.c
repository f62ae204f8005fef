// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The device's side of errands. A context has one out at a time, and the device never waits. */
#include <utlist.h>

#include "hfi/driver/verbs/qp.h"

/*
 * How often to ask whether a silent client can run at all. It is well below the shortest RC
 * timeout, and long beside the device's own access, which a client that resumes could disturb.
 */
#define PATIENCE NS_PER_MS

static bool read_word(struct context *context, const struct errand *errand, uint64_t *word)
{
	return buffer_read(context, &errand->buffer, 0, word, sizeof(*word));
}

static void run_in_device(struct context *context, struct errand *errand)
{
	uint64_t original = 0;
	bool done = read_word(context, errand, &original);
	_Atomic uint64_t word = original;
	uint64_t value;

	errand_apply(&errand->order, &word);
	value = word;
	if (done && value != original)
		done = buffer_write(context, &errand->buffer, 0, &value, sizeof(value));
	errand->finish(errand, done, original);
}

static struct errand *take_first(struct errands *errands)
{
	struct errand *errand = errands->waiting;

	DL_DELETE(errands->waiting, errand);
	return errand;
}

/* NULL unless the word is still in the region's own page, in a process that has a thread. */
static const struct mr *find_runner(const struct context *context, const struct errand *errand)
{
	const struct mr *mr = buffer_present_region(context, &errand->buffer);

	return mr && object_shared(&mr->object)->mr.runner ? mr : NULL;
}

static bool post(struct context *context, struct errand *errand)
{
	struct errands *errands = &context->errands;
	struct shared_errand *shared = &context->tables->errand;
	const struct mr *mr = find_runner(context, errand);

	if (!mr)
		return false;
	errand->order.runner = object_shared(&mr->object)->mr.runner;
	errand->order.address = errand->buffer.sges->addr;
	errands->out = errand;
	errands->ticket = ++errands->serial * ERRAND_PHASES;
	shared->order = errand->order;
	atomic_store(&shared->ticket, errands->ticket);
	context->ops->wake(context);
	timer_stop(context->verbs->model, &errands->patience);
	return true;
}

/* Starts what waits. `working` keeps a `finish` that submits the next errand from recursing. */
static void carry_on(struct context *context)
{
	struct errands *errands = &context->errands;
	struct model *model = context->verbs->model;

	errands->working = true;
	while (errands->waiting && !errands->ticket) {
		struct errand *errand = take_first(errands);

		if (!post(context, errand))
			run_in_device(context, errand);
	}
	errands->working = false;
	if (!errands->out && !errands->waiting)
		timer_stop(model, &errands->patience);
	else if (!timer_running(&errands->patience))
		timer_start(model, &errands->patience, PATIENCE);
}

/* Frees the shared slot. Gives its errand, or NULL if that was cancelled. */
static struct errand *take_out(struct errands *errands)
{
	struct errand *errand = errands->out;

	errands->out = NULL;
	errands->ticket = 0;
	return errand;
}

static bool withdraw(struct context *context)
{
	return errand_take(&context->tables->errand, context->errands.ticket, ERRAND_RETURNED);
}

bool errands_collect(struct context *context)
{
	struct errands *errands = &context->errands;
	struct shared_errand *shared = &context->tables->errand;
	struct errand *errand;
	uint64_t phase;

	if (!errands->ticket && errands->waiting) {
		carry_on(context);
		return true;
	}
	if (!errands->ticket)
		return false;
	phase = atomic_load(&shared->ticket) - errands->ticket;
	if (phase == ERRAND_POSTED || phase == ERRAND_CLAIMED)
		return false;
	errand = take_out(errands);
	errands->working = true;
	if (errand && phase == ERRAND_DONE)
		errand->finish(errand, true, shared->result);
	else if (errand)
		run_in_device(context, errand);
	carry_on(context);
	return true;
}

/* The errand waits its turn again, and so meets its region as it is by then. */
void errands_recall(struct context *context)
{
	struct errands *errands = &context->errands;

	if (errands->out && withdraw(context)) {
		struct errand *errand = take_out(errands);

		DL_PREPEND(errands->waiting, errand);
	}
}

/* After the death or exec of the process that the region is in. */
static bool is_orphan(struct context *context, const struct errand *errand)
{
	uint64_t word;

	return find_runner(context, errand) && !read_word(context, errand, &word);
}

/* A client that is only slow is waited for, since its other threads may be using the word. */
static bool is_in_vain(struct context *context, const struct errand *errand)
{
	const struct mr *mr = find_runner(context, errand);

	return !mr || context->ops->is_halted(mr->memory->pid);
}

static void lose_patience(struct timer *timer)
{
	struct context *context = container_of(timer, struct context, errands.patience);
	struct errands *errands = &context->errands;
	struct errand *errand;
	int count;

	if (errands_collect(context))
		return;
	errands->working = true;
	DL_COUNT(errands->waiting, errand, count);
	if (errands->out && (is_orphan(context, errands->out) ||
			     (is_in_vain(context, errands->out) && withdraw(context))))
		run_in_device(context, take_out(errands));
	while (count-- && errands->waiting && is_in_vain(context, errands->waiting))
		run_in_device(context, take_first(errands));
	carry_on(context);
}

void errand_submit(struct context *context, struct errand *errand)
{
	struct errands *errands = &context->errands;

	errands->patience.fire = lose_patience;
	DL_APPEND(errands->waiting, errand);
	if (!errands->working)
		carry_on(context);
}

void errand_cancel(struct context *context, struct errand *errand)
{
	struct errands *errands = &context->errands;

	/* The slot stays taken until the next look finds its ticket returned, or done. */
	if (errand == errands->out) {
		withdraw(context);
		errands->out = NULL;
	} else {
		DL_DELETE(errands->waiting, errand);
	}
	if (!errands->waiting && !errands->out)
		timer_stop(context->verbs->model, &errands->patience);
}
