// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A QP's requests, or its responses, while the client has errands for them. The middle of a message
 * goes on, since it shows nothing. Any other packet is held, with all that follow it, until the
 * errands have ended. So what completes, answers or reads comes after the bytes before it.
 */
#include <utlist.h>

#include "hfi/driver/verbs/qp.h"

/* Twice what a requester sends before it waits for an answer. */
#define MAX_HELD 4096

DROP_REASON(atomic_backlog, COUNT, "Too many RC requests were waiting behind an atomic.");

struct held_packet {
	struct held_packet *prev, *next;
	struct transport transport;
	struct packet packet;
};

struct piece {
	struct piece *prev, *next;
	struct inlet *inlet;
	struct late_ack ack;
	struct placing placing;
};

static struct errands *errands_of(const struct inlet *inlet)
{
	return &inlet->qp->object.context->errands;
}

static bool may_pass(struct inlet *inlet, const struct transport *transport)
{
	if (inlet->blocked || inlet->faulted)
		return false;
	if (inlet->ops->continues(inlet->qp, transport))
		return true;
	scatter_hand_over(inlet);
	return !inlet->pieces;
}

static void hold(struct inlet *inlet, const struct transport *transport,
		 const struct packet *packet)
{
	struct held_packet *held;

	if (inlet->held_count >= MAX_HELD / 2)
		errands_recall_copies(errands_of(inlet));
	if (inlet->held_count >= MAX_HELD && inlet->blocked) {
		qp_drop(inlet->qp, &drop_atomic_backlog, packet);
		return;
	}
	held = xmalloc(sizeof(*held));
	held->transport = *transport;
	if (batch_is_staged(packet->batch)) {
		held->packet = *packet;
		batch_hold(packet->batch);
	} else {
		packet_keep(&held->packet, packet);
	}
	DL_APPEND(inlet->held, held);
	inlet->held_count++;
}

void inlet_receive(struct inlet *inlet, const struct transport *transport,
		   const struct packet *packet)
{
	if (!inlet->held && may_pass(inlet, transport))
		inlet->ops->take(inlet->qp, transport, packet);
	else
		hold(inlet, transport, packet);
}

void inlet_copy_held(struct inlet *inlet)
{
	struct held_packet *held;

	DL_FOREACH(inlet->held, held) {
		struct packet staged = held->packet;

		if (batch_is_staged(staged.batch)) {
			packet_keep(&held->packet, &staged);
			packet_release(&staged);
		}
	}
}

static struct held_packet *take_held(struct inlet *inlet)
{
	struct held_packet *held = inlet->held;

	DL_DELETE(inlet->held, held);
	inlet->held_count--;
	return held;
}

static void free_held(struct held_packet *held)
{
	packet_release(&held->packet);
	free(held);
}

/* Any step may fail the QP, which empties the inlet. */
static void resume(struct work *work)
{
	struct inlet *inlet = container_of(work, struct inlet, resume);
	struct qp *qp = inlet->qp;

	if (inlet->faulted && qp_receives(qp))
		inlet->ops->failed(qp);
	if (inlet->owed.wanted && qp_receives(qp))
		reply_acknowledge(qp, inlet->owed.psn, SYNDROME_ACK);
	while (inlet->held && may_pass(inlet, &inlet->held->transport)) {
		struct held_packet *held = take_held(inlet);

		if (qp_receives(qp))
			inlet->ops->take(qp, &held->transport, &held->packet);
		free_held(held);
	}
	scatter_flush(qp->verbs);
}

void inlet_resume(struct inlet *inlet)
{
	inlet->resume.run = resume;
	model_defer_first(inlet->qp->verbs->model, &inlet->resume);
}

void inlet_owe(struct inlet *inlet, struct late_ack ack)
{
	if (!ack.wanted)
		return;
	inlet->owed = ack;
	inlet_resume(inlet);
}

bool inlet_acknowledge_later(struct inlet *inlet, uint32_t psn)
{
	struct scatter *scatter = &inlet->qp->verbs->scatter;
	struct late_ack ack = { true, psn };

	if (scatter->inlet == inlet && (scatter->for_client || inlet->pieces))
		scatter->ack = ack;
	else if (inlet->pieces)
		inlet->pieces->prev->ack = ack;
	else
		return inlet->faulted;
	return true;
}

static void free_piece(struct inlet *inlet, struct piece *piece)
{
	DL_DELETE(inlet->pieces, piece);
	free(piece);
}

static void landed(struct placing *placing, int error)
{
	struct piece *piece = container_of(placing, struct piece, placing);
	struct inlet *inlet = piece->inlet;

	inlet->qp->object.context->owner_died |= error == -ESRCH;
	inlet->faulted |= error != 0;
	inlet_owe(inlet, piece->ack);
	free_piece(inlet, piece);
	inlet_resume(inlet);
}

void inlet_place(struct inlet *inlet, const struct scatter *scatter)
{
	struct piece *piece = xmalloc(sizeof(*piece));

	*piece = (struct piece){ .inlet = inlet, .ack = scatter->ack, .placing.landed = landed };
	DL_APPEND(inlet->pieces, piece);
	placing_start(errands_of(inlet), &piece->placing, inlet->qp->object.context->memory,
		      (uintptr_t)scatter->remote->iov_base, scatter->local, scatter->batch);
}

void inlet_empty(struct inlet *inlet)
{
	while (inlet->pieces) {
		struct piece *newest = inlet->pieces->prev;

		placing_cancel(errands_of(inlet), &newest->placing);
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): free_piece() unlinks it */
		free_piece(inlet, newest);
	}
	while (inlet->held)
		free_held(take_held(inlet));
	model_cancel(inlet->qp->verbs->model, &inlet->resume);
	*inlet = (struct inlet){ inlet->qp, inlet->ops };
}
