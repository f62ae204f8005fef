// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A responder's atomics. Each is an errand, and the requests that follow it wait for its end. */
#include <utlist.h>

#include "hfi/driver/verbs/qp.h"

/* Twice what a requester sends before it waits for an answer. */
#define MAX_HELD 4096

DROP_REASON(atomic_backlog, COUNT, "Too many RC requests were waiting behind an atomic.");

struct held_request {
	struct held_request *prev, *next;
	struct transport request;
	struct packet packet;
};

struct atomic_unit {
	struct errand errand;
	struct qp *qp;
	bool busy;
	struct transport request;
	struct ib_uverbs_sge target;
	struct held_request *held; /* oldest first */
	uint32_t held_count;
};

static struct held_request *take_held(struct atomic_unit *unit)
{
	struct held_request *held = unit->held;

	DL_DELETE(unit->held, held);
	unit->held_count--;
	return held;
}

static void free_held(struct held_request *held)
{
	packet_release(&held->packet);
	free(held);
}

/* Any request may fail the QP, which frees the unit. */
static void resume(struct qp *qp)
{
	struct atomic_unit *unit;

	while ((unit = qp->responder.atomic) && !unit->busy && unit->held) {
		struct held_request *held = take_held(unit);

		if (qp_receives(qp))
			responder_take(qp, &held->request, &held->packet);
		free_held(held);
	}
	scatter_flush(qp->verbs);
}

static void finish(struct errand *errand, bool done, uint64_t original)
{
	struct atomic_unit *unit = container_of(errand, struct atomic_unit, errand);
	struct qp *qp = unit->qp;

	unit->busy = false;
	if (qp_receives(qp))
		responder_finish_atomic(qp, &unit->request, &unit->target, done, original);
	resume(qp);
}

void atomic_start(struct qp *qp, const struct transport *request,
		  const struct ib_uverbs_sge *target)
{
	struct atomic_unit *unit = qp->responder.atomic ?: xcalloc(1, sizeof(*unit));

	qp->responder.atomic = unit;
	unit->qp = qp;
	unit->busy = true;
	unit->request = *request;
	unit->target = *target;
	unit->errand = (struct errand){
		.order.kind =
			request->traits & OP_FETCH_ADD ? ERRAND_FETCH_ADD : ERRAND_COMPARE_SWAP,
		.order.operand = request->operand,
		.order.compare = request->compare,
		.buffer = { &unit->target, 1, qp->pd->domain },
		.finish = finish,
	};
	errand_submit(qp->object.context, &unit->errand);
}

bool atomic_holds_back(struct qp *qp, const struct transport *request, const struct packet *packet)
{
	struct atomic_unit *unit = qp->responder.atomic;
	struct held_request *held;

	if (!unit->busy && !unit->held)
		return false;
	if (unit->held_count == MAX_HELD) {
		qp_drop(qp, &drop_atomic_backlog, packet);
		return true;
	}
	held = xmalloc(sizeof(*held));
	held->request = *request;
	packet_keep(&held->packet, packet);
	DL_APPEND(unit->held, held);
	unit->held_count++;
	return true;
}

void atomic_forget(struct qp *qp)
{
	struct atomic_unit *unit = qp->responder.atomic;

	if (!unit)
		return;
	if (unit->busy)
		errand_cancel(qp->object.context, &unit->errand);
	while (unit->held)
		free_held(take_held(unit));
	free(unit);
	qp->responder.atomic = NULL;
}
