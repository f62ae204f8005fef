// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <infiniband/umad_sm.h>

#include "mad/core/agent.h"
#include "mad/core/pkey.h"
#include "mad/sma/notice.h"

#define TRAPS_OF_A_TYPE_MAX 100 /* as in rdmavt */
/* Keeps a subnet timeout of zero and a dead manager from making the fabric spin. */
#define INTERVAL_MIN (100 * NS_PER_MS)

struct trap {
	struct notice notice;
	uint64_t tid; /* 0 until first sent */
	TAILQ_ENTRY(trap) link;
};

struct trap_queue {
	struct port *port;
	TAILQ_HEAD(, trap) traps; /* by type, then by age */
	struct work first_send;
	struct timer interval;
	uint64_t last_tid;
};

static void send_first(struct trap_queue *queue)
{
	struct port *port = queue->port;
	struct trap *trap = TAILQ_FIRST(&queue->traps);

	if (!trap)
		return;

	uint8_t version = port->manager_dialect == DIALECT_OPA ? MAD_VERSION_OPA : MAD_VERSION_IB;
	uint8_t mad[MAD_SIZE_IB] = { 0 };
	struct mad_address manager = {
		.lid = port->sm_lid,
		.qpn = port->tables->trap_qpn & wire_mask(24), /* hfi1 keeps the reserved byte */
		.pkey_index = MAX(pkey_find(port, PKEY_MANAGEMENT_LIMITED), 0),
	};

	if (!trap->tid)
		trap->tid = ++queue->last_tid;
	mad_set_base_version(mad, version);
	mad_set_class(mad, UMAD_CLASS_SUBN_LID_ROUTED);
	mad_set_class_version(mad, version);
	mad_set_method(mad, UMAD_METHOD_TRAP);
	mad_set_tid(mad, trap->tid);
	mad_set_attribute(mad, UMAD_ATTR_NOTICE);
	timer_start(port->node->model, &queue->interval,
		    MAX(UINT64_C(4096) << port->tables->subnet_timeout, INTERVAL_MIN));
	mad_post(port, &manager, mad, notice_write(port, &trap->notice, mad));
}

static void on_first_send(struct work *work)
{
	send_first(container_of(work, struct trap_queue, first_send));
}

static void on_interval(struct timer *timer)
{
	send_first(container_of(timer, struct trap_queue, interval));
}

static struct trap_queue *queue_of(struct port *port)
{
	struct trap_queue **queue = &port_extras(port)->traps;

	if (!*queue) {
		*queue = xmalloc(sizeof(**queue));
		**queue = (struct trap_queue){
			.port = port,
			.first_send.run = on_first_send,
			.interval.fire = on_interval,
		};
		TAILQ_INIT(&(*queue)->traps);
	}
	return *queue;
}

/* A trap 128 says nothing but "look at me", so one that waits speaks for any number. */
static bool is_covered(const struct trap *waiting, const struct notice *notice)
{
	return notice->number == UMAD_SM_LINK_STATE_CHANGED_TRAP &&
	       waiting->notice.number == notice->number && !waiting->tid;
}

static void raise_trap(struct port *port, const struct notice *notice)
{
	if (port->state != PORT_ACTIVE || !port->sm_lid || port->manager_dialect == DIALECT_NONE)
		return;

	struct trap_queue *queue = queue_of(port);
	unsigned int of_this_type = 0;
	struct trap *next;

	TAILQ_FOREACH(next, &queue->traps, link) {
		if (next->notice.type > notice->type)
			break;
		of_this_type += next->notice.type == notice->type;
		if (of_this_type == TRAPS_OF_A_TYPE_MAX || is_covered(next, notice))
			return;
	}

	struct trap *trap = xcalloc(1, sizeof(*trap));

	trap->notice = *notice;
	if (next)
		TAILQ_INSERT_BEFORE(next, trap, link);
	else
		TAILQ_INSERT_TAIL(&queue->traps, trap, link);
	if (!timer_running(&queue->interval))
		model_defer(port->node->model, &queue->first_send);
}

static void raise_violation(struct port *port, enum violation kind, struct notice *notice)
{
	uint16_t *count = &port_extras(port)->violations[kind];

	*count += *count < UINT16_MAX;
	notice->type = NOTICE_SECURITY;
	notice->number = UMAD_SM_BAD_MKEY_TRAP + kind;
	raise_trap(port, notice);
}

void trap_bad_key(struct port *port, enum violation kind, const struct bad_key *packet)
{
	raise_violation(port, kind, &(struct notice){ .packet = *packet });
}

void trap_bad_mkey(struct port *port, const uint8_t *smp)
{
	struct notice notice = { 0 };

	memcpy(notice.smp, smp, sizeof(notice.smp));
	raise_violation(port, VIOLATION_MKEY, &notice);
}

void trap_link_change(struct port *port)
{
	raise_trap(port, &(struct notice){ NOTICE_URGENT, UMAD_SM_LINK_STATE_CHANGED_TRAP });
}

void trap_capability_change(struct port *port)
{
	raise_trap(port, &(struct notice){ NOTICE_INFORMATIONAL, UMAD_SM_LOCAL_CHANGES_TRAP });
}

void trap_description_change(struct port *port)
{
	raise_trap(port, &(struct notice){ NOTICE_INFORMATIONAL, UMAD_SM_LOCAL_CHANGES_TRAP,
					   .description_changed = true });
}

void trap_repress(struct port *port, const uint8_t *smp)
{
	struct trap_queue *queue = port->extras ? port->extras->traps : NULL;
	struct trap *trap;

	if (!queue || mad_attribute(smp) != UMAD_ATTR_NOTICE)
		return;
	TAILQ_FOREACH(trap, &queue->traps, link) {
		if (trap->tid && trap->tid == mad_tid(smp)) {
			TAILQ_REMOVE(&queue->traps, trap, link);
			free(trap);
			return;
		}
	}
}

void trap_discard_all(struct port *port)
{
	struct trap_queue *queue = port->extras ? port->extras->traps : NULL;

	if (!queue)
		return;
	model_cancel(port->node->model, &queue->first_send);
	timer_stop(port->node->model, &queue->interval);
	TAILQ_FOREACH_SAFE(trap, &queue->traps, link)
		free(trap);
	free(queue);
	port->extras->traps = NULL;
}
