// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The CM's state machine (InfiniBand volume 1, 12.9.7), with its retries. */
#include <errno.h>

#include "mad/cm/events.h"
#include "mad/cm/id.h"

#define CM_NAME(name) #name,
const char *const cm_state_names[] = { CM_STATES(CM_NAME) };
static const char *const cm_input_names[] = { CM_INPUTS(CM_NAME) };

struct rule {
	enum cm_state next;
	enum cm_input send;
	enum cm_event_type event;
};

#define ON(input, next, send, event) [CM_##input] = { CM_##next, CM_##send, CM_EVENT_##event }

/*
 * As in Linux, an MRA goes out only when the peer repeats itself, so the specification's four MRA
 * states are folded into those they follow. TIMEOUT comes once the retries are spent.
 */
/* clang-format off */
static const struct rule rules[CM_STATE_COUNT][CM_INPUT_COUNT] = {
	/*         input       next state     sends     reports */
	[CM_IDLE] = {
		ON(CONNECT,    REQ_SENT,      REQ,      NONE),
		ON(LOOK_UP,    SIDR_REQ_SENT, SIDR_REQ, NONE),
		ON(REQ,        REQ_RCVD,      NOTHING,  NONE),
		ON(SIDR_REQ,   SIDR_REQ_RCVD, NOTHING,  NONE),
		ON(DREQ,       IDLE,          DREP,     NONE),
	},
	[CM_REQ_SENT] = {
		ON(REP,        REP_RCVD,      NOTHING,  REPLY),
		ON(MRA,        REQ_SENT,      NOTHING,  NONE),
		ON(REJ,        IDLE,          NOTHING,  REJECTED),
		ON(TIMEOUT,    IDLE,          NOTHING,  UNREACHABLE),
		ON(REJECT,     IDLE,          REJ,      NONE),
		ON(CLOSE,      IDLE,          REJ,      NONE),
	},
	[CM_REQ_RCVD] = {
		ON(ACCEPT,     REP_SENT,      REP,      NONE),
		ON(REQ,        REQ_RCVD,      MRA,      NONE),
		ON(REJ,        IDLE,          NOTHING,  REJECTED),
		ON(REJECT,     IDLE,          REJ,      NONE),
		ON(CLOSE,      IDLE,          REJ,      NONE),
	},
	[CM_REP_SENT] = {
		ON(RTU,        ESTABLISHED,   NOTHING,  ESTABLISHED),
		ON(DATA,       ESTABLISHED,   NOTHING,  ESTABLISHED),
		ON(MRA,        REP_SENT,      NOTHING,  NONE),
		ON(DREQ,       DREQ_RCVD,     NOTHING,  DISCONNECTED),
		ON(REJ,        IDLE,          NOTHING,  REJECTED),
		ON(TIMEOUT,    IDLE,          NOTHING,  UNREACHABLE),
		ON(REJECT,     TIMEWAIT,      REJ,      NONE),
		ON(CLOSE,      TIMEWAIT,      REJ,      NONE),
	},
	[CM_REP_RCVD] = {
		ON(CONFIRM,    ESTABLISHED,   RTU,      NONE),
		ON(REP,        REP_RCVD,      MRA,      NONE),
		ON(REJ,        TIMEWAIT,      NOTHING,  REJECTED),
		ON(REJECT,     IDLE,          REJ,      NONE),
		ON(CLOSE,      IDLE,          REJ,      NONE),
	},
	[CM_ESTABLISHED] = {
		ON(DISCONNECT, DREQ_SENT,     DREQ,     NONE),
		ON(DREQ,       DREQ_RCVD,     NOTHING,  DISCONNECTED),
		ON(REP,        ESTABLISHED,   RTU,      NONE),
		ON(REJ,        TIMEWAIT,      NOTHING,  REJECTED),
		ON(CLOSE,      TIMEWAIT,      DREQ,     NONE),
	},
	[CM_DREQ_SENT] = {
		ON(DREP,       TIMEWAIT,      NOTHING,  DISCONNECTED),
		ON(DREQ,       DREQ_RCVD,     NOTHING,  DISCONNECTED),
		ON(REJ,        TIMEWAIT,      NOTHING,  REJECTED),
		ON(TIMEOUT,    TIMEWAIT,      NOTHING,  DISCONNECTED),
	},
	[CM_DREQ_RCVD] = {
		ON(DISCONNECT, TIMEWAIT,      DREP,     NONE),
		ON(DREP,       TIMEWAIT,      NOTHING,  NONE),
		ON(CLOSE,      TIMEWAIT,      DREP,     NONE),
	},
	[CM_TIMEWAIT] = {
		ON(TIMEOUT,    IDLE,          NOTHING,  TIMEWAIT_EXIT),
		ON(DREQ,       TIMEWAIT,      DREP,     NONE),
		ON(REQ,        TIMEWAIT,      REJ,      NONE),
	},
	[CM_SIDR_REQ_SENT] = {
		ON(SIDR_REP,   IDLE,          NOTHING,  LOOKED_UP),
		ON(TIMEOUT,    IDLE,          NOTHING,  UNREACHABLE),
	},
	[CM_SIDR_REQ_RCVD] = {
		ON(ACCEPT,     IDLE,          SIDR_REP, NONE),
		ON(REJECT,     IDLE,          SIDR_REP, NONE),
		ON(CLOSE,      IDLE,          SIDR_REP, NONE),
	},
	/* For a message that matches no id. Its sender may be the last to know. */
	[CM_NONE] = {
		ON(DREQ,       IDLE,          DREP,     NONE),
	},
};
/* clang-format on */

static struct model *model_of(const struct cm_id *id)
{
	return id->cm->port->node->model;
}

static void transmit(const struct cm_id *id, const uint8_t *mad)
{
	mad_send(id->cm->agent, &(struct mad_message){ id->peer, mad, MAD_SIZE_IB });
}

void cm_timer_fired(struct timer *timer)
{
	struct cm_id *id = container_of(timer, struct cm_id, timer);

	if (id->state == CM_TIMEWAIT) {
		cm_step(id, CM_TIMEOUT, NULL);
	} else if (!id->retries_left) {
		cm_step(id, CM_TIMEOUT, &(struct cm_event){ .status = -ETIMEDOUT });
	} else {
		id->retries_left--;
		transmit(id, id->awaiting);
		timer_start(model_of(id), timer, id->timeout);
	}
}

static void enter(struct cm_id *id, enum cm_state state, const uint8_t *sent)
{
	id->state = state;
	timer_stop(model_of(id), &id->timer);
	if (state == CM_IDLE) {
		for (int kind = BY_LOCAL_ID + 1; kind < CM_KEY_KINDS; kind++)
			cm_unindex(id, kind);
	} else if (state == CM_TIMEWAIT) {
		cm_unindex(id, BY_REMOTE_QPN);
		timer_start(model_of(id), &id->timer, cm_duration(id->ack_timeout));
	} else if (rules[state][CM_TIMEOUT].next) {
		memcpy(id->awaiting, sent, MAD_SIZE_IB);
		id->retries_left = id->max_retries;
		timer_start(model_of(id), &id->timer, id->timeout);
	}
}

static bool opens_transaction(enum cm_input message)
{
	return message == CM_REQ || message == CM_DREQ || message == CM_SIDR_REQ;
}

int cm_step(struct cm_id *id, enum cm_input input, const struct cm_event *details)
{
	const struct rule *rule = &rules[id->state][input];
	struct cm_event event = details ? *details : (struct cm_event){};
	/* What the peer said is for our owner, and not to be sent back. */
	struct cm_event said =
		input >= CM_CONNECT ? event : (struct cm_event){ .status = CM_REJECT_STALE };
	uint8_t mad[MAD_SIZE_IB] = {};

	if (rule->send && !cm_format(id, rule->send, &said, mad))
		return -EINVAL;
	if (rule->next || input < CM_CONNECT)
		trace(&id->cm->port->node->task, cm_step, id->local_id, id->remote_id,
		      rule->send == CM_REJ ? said.status :
		      input == CM_CLOSE	   ? 0 :
					     event.status,
		      cm_state_names[id->state], cm_input_names[input], cm_state_names[rule->next],
		      cm_input_names[rule->send]);
	if (!rule->next)
		return -EINVAL;
	if (opens_transaction(rule->send)) {
		id->tid = mad_next_tid(id->cm->agent);
		mad_set_tid(mad, id->tid);
	}
	if (rule->next != id->state)
		enter(id, rule->next, mad);
	if (rule->send)
		transmit(id, mad);
	event.type = rule->event;
	if (event.type)
		id->handler(id->owner, &event);
	return 0;
}
