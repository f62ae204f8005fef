// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A responder's atomics. Each is an errand, and the requests that follow it wait for its end. */
#include "hfi/driver/verbs/qp.h"

/*
 * How often to ask whether a silent client can run at all. It is well below the shortest RC
 * timeout, and long beside the device's own access, which a client that resumes could disturb.
 */
#define PATIENCE NS_PER_MS

struct atomic_unit {
	struct qp *qp;
	struct transport request;
	struct ib_uverbs_sge target;
	struct errand errand;
	bool submitted;
	enum errand_end end;
	uint64_t original;
	struct work conclusion;
	struct timer patience;
};

static struct context *context_of(const struct atomic_unit *unit)
{
	return unit->qp->object.context;
}

static struct buffer word_of(const struct atomic_unit *unit)
{
	return (struct buffer){ &unit->target, 1, unit->qp->pd->domain };
}

static bool read_word(const struct atomic_unit *unit, uint64_t *word)
{
	struct buffer buffer = word_of(unit);

	return buffer_read(context_of(unit), &buffer, 0, word, sizeof(*word));
}

/* This may fail the QP, which frees the unit. */
static void answer(struct atomic_unit *unit, bool done)
{
	struct qp *qp = unit->qp;

	qp->requests.blocked = false;
	if (qp->requests.held)
		inlet_resume(&qp->requests);
	if (qp_receives(qp))
		responder_finish_atomic(qp, &unit->request, &unit->target, done, unit->original);
}

static void run_in_device(struct atomic_unit *unit)
{
	struct buffer buffer = word_of(unit);
	bool done = read_word(unit, &unit->original);
	_Atomic uint64_t word = unit->original;
	uint64_t value;

	errand_apply(&unit->errand.order, &word);
	value = word;
	if (done && value != unit->original)
		done = buffer_write(context_of(unit), &buffer, 0, &value, sizeof(value));
	answer(unit, done);
}

/* NULL unless the word is still in the region's own page, in a process that has a helper. */
static const struct mr *find_runner(const struct atomic_unit *unit)
{
	struct buffer buffer = word_of(unit);
	const struct mr *mr = buffer_present_region(context_of(unit), &buffer);

	return mr && object_shared(&mr->object)->mr.runner ? mr : NULL;
}

static void begin(struct atomic_unit *unit)
{
	const struct mr *mr = find_runner(unit);

	if (!mr) {
		run_in_device(unit);
		return;
	}
	unit->errand.order.runner = object_shared(&mr->object)->mr.runner;
	unit->submitted = true;
	timer_start(unit->qp->verbs->model, &unit->patience, PATIENCE);
	errand_submit(&context_of(unit)->errands, &unit->errand);
}

/* One that was recalled begins again, and so meets its region as it is by then. */
static void conclude(struct work *work)
{
	struct atomic_unit *unit = container_of(work, struct atomic_unit, conclusion);

	if (unit->end == ERRAND_BY_CLIENT)
		answer(unit, true);
	else if (unit->end == ERRAND_DECLINED)
		run_in_device(unit);
	else
		begin(unit);
}

static void finish(struct errand *errand, enum errand_end end, uint64_t original)
{
	struct atomic_unit *unit = container_of(errand, struct atomic_unit, errand);

	unit->submitted = false;
	unit->end = end;
	unit->original = original;
	timer_stop(unit->qp->verbs->model, &unit->patience);
	model_defer_first(unit->qp->verbs->model, &unit->conclusion);
}

/* A client that is only slow is waited for, since its other threads may be using the word. */
static bool give_up(struct atomic_unit *unit)
{
	struct context *context = context_of(unit);
	const struct mr *mr = find_runner(unit);
	uint64_t word;

	/* After the death or exec of the process that the region is in. */
	if (mr && !read_word(unit, &word)) {
		errand_cancel(&context->errands, &unit->errand);
		return true;
	}
	return (!mr || context->ops->is_halted(mr->memory->pid)) &&
	       errand_withdraw(&context->errands, &unit->errand);
}

static void lose_patience(struct timer *timer)
{
	struct atomic_unit *unit = container_of(timer, struct atomic_unit, patience);

	errands_collect(&context_of(unit)->errands);
	if (!unit->submitted)
		return;
	if (give_up(unit)) {
		finish(&unit->errand, ERRAND_DECLINED, 0);
		return;
	}
	inlet_copy_held(&unit->qp->requests);
	timer_start(unit->qp->verbs->model, timer, PATIENCE);
}

void atomic_start(struct qp *qp, const struct transport *request,
		  const struct ib_uverbs_sge *target)
{
	struct atomic_unit *unit = qp->responder.atomic ?: xmalloc(sizeof(*unit));

	*unit = (struct atomic_unit){
		.qp = qp,
		.request = *request,
		.target = *target,
		.errand.order = { .kind = request->traits & OP_FETCH_ADD ? ERRAND_FETCH_ADD :
									   ERRAND_COMPARE_SWAP,
				  .address = target->addr,
				  .operand = request->operand,
				  .compare = request->compare },
		.errand.finish = finish,
		.conclusion.run = conclude,
		.patience.fire = lose_patience,
	};
	qp->responder.atomic = unit;
	qp->requests.blocked = true;
	begin(unit);
}

void atomic_forget(struct qp *qp)
{
	struct atomic_unit *unit = qp->responder.atomic;

	if (!unit)
		return;
	if (unit->submitted)
		errand_cancel(&context_of(unit)->errands, &unit->errand);
	timer_stop(qp->verbs->model, &unit->patience);
	model_cancel(qp->verbs->model, &unit->conclusion);
	free(unit);
	qp->responder.atomic = NULL;
}
