/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Faults that strike packets. Those of one port form a chain, in the order they were added. */
#include "emu/model/fabric/copies.h"
#include "emu/model/fabric/rules.h"
#include "emu/model/fault/fault.h"
#include "emu/model/fault/flows.h"
#include "hfi/events/fault.h"
#include "mad/core/drop.h"
#include "mad/core/mad.h"

#define MAX_HELD_BYTES ((size_t)256 << 20)
/* As on a long cable, this much may be on its way before the senders must wait. */
#define DELAY_CREDITS (16 << 20)

DROP_REASON(fault_out, xmit_discards, "An injected fault dropped the packet as it left the port.");
DROP_REASON(fault_in, rcv_errors, "An injected fault dropped the packet as it entered the port.");
DROP_REASON(fault_overflow, xmit_discards, "Delayed packets already fill 256 MiB.");

struct chain {
	struct link_filter filter;
	struct fault_list faults;
	bool is_passing; /* a forwarding loop must not multiply its packets on every round */
};

static struct chain *chain_of(const struct port *port)
{
	return container_of(port->end->filter, struct chain, filter);
}

static bool is_mad(const struct packet *packet)
{
	return packet_qpn(packet) <= 1 && packet->payload_length >= mad_size;
}

static bool class_matches(uint8_t wanted, uint8_t class)
{
	return wanted == class || (wanted == UMAD_CLASS_SUBN_LID_ROUTED && class_is_smp(class));
}

static uint8_t opcode_of(const struct packet *packet)
{
	return packet_has_bth(packet) ? bth_opcode(packet_bth(packet)) : OPCODE_UD_SEND_ONLY;
}

static bool matches(const struct fault_spec *spec, enum link_direction direction,
		    const struct packet *packet)
{
	if (!(spec->value[KEY_DIRECTION] & (direction == LINK_OUT ? FAULT_OUT : FAULT_IN)))
		return false;
	if (fault_has(spec, KEY_OPCODE) && opcode_of(packet) != spec->value[KEY_OPCODE])
		return false;
	if (fault_has(spec, KEY_CLASS) &&
	    !(is_mad(packet) && class_matches(spec->value[KEY_CLASS], mad_class(packet->payload))))
		return false;
	return !fault_has(spec, KEY_ATTRIBUTE) ||
	       (is_mad(packet) && mad_attribute(packet->payload) == spec->value[KEY_ATTRIBUTE]);
}

/* The driver has one event for faults on sending, and one for those on receiving. */
static void trace_strike(const struct fault *fault, enum link_direction direction,
			 const struct packet *packet)
{
	struct node *node = fault->node;
	const char *dev = node_is_switch(node) ? node->name : hfi_of(node)->pci_name;
	uint64_t forced = fault->spec.kind == FAULT_CORRUPT ? fault->spec.value[KEY_RHF] : 0;

	if (direction == LINK_OUT)
		trace(&node->task, hfi1_fault_opcode, .dev = dev, .qpn = packet_qpn(packet),
		      .opcode = opcode_of(packet));
	else
		trace(&node->task, hfi1_fault_packet, .dev = dev, .eflags = packet->errors | forced,
		      .ctxt = node_is_switch(node) ?
				      steer(&fabric_of(node)->kernels.steering, packet) :
				      hfi_context_for(hfi_of(node), packet),
		      .hlen = packet->header_length, .tlen = packet_length(packet));
}

static bool is_waiting_for_next(const struct fault *fault, enum link_direction direction)
{
	return fault->spec.kind == FAULT_REORDER && !queue_is_empty(&fault->held[direction]);
}

/* The first fault from this one on that has something to do with the packet. */
static struct fault *next_to_act(struct fault *fault, enum link_direction direction,
				 const struct packet *packet)
{
	for (; fault; fault = TAILQ_NEXT(fault, port_link)) {
		if (is_waiting_for_next(fault, direction))
			break;
		if (matches(&fault->spec, direction, packet) && fault_strikes(fault)) {
			trace_strike(fault, direction, packet);
			break;
		}
	}
	return fault;
}

static void act(struct fault *fault, enum link_direction direction, const struct packet *packet);

static void pass_on(struct fault *fault, enum link_direction direction, const struct packet *packet)
{
	struct fault *next = next_to_act(TAILQ_NEXT(fault, port_link), direction, packet);

	if (next)
		act(next, direction, packet);
	else
		link_resume(fault->port, direction, packet);
}

static void hold(struct fault *fault, enum link_direction direction, const struct packet *packet)
{
	struct model *model = fault_model(fault);
	struct packet own = *packet;

	if (fault->faults->held_bytes + packet->payload_length > MAX_HELD_BYTES) {
		packet_drop(fault->port, &drop_fault_overflow, packet);
		return;
	}
	if (queue_is_empty(&fault->held[LINK_OUT]) && queue_is_empty(&fault->held[LINK_IN]))
		timer_start(model, &fault->timer, fault->spec.value[KEY_TIME]);
	own.batch = NULL; /* or one packet in many could pin each of the sender's batches */

	struct queued *held = queue_keep(&fault->held[direction], &own);

	held->time = model->now + fault->spec.value[KEY_TIME];
	fault->faults->held_bytes += held->size;
}

static void let_go(struct fault *fault, enum link_direction direction)
{
	struct queued *held = queue_take(&fault->held[direction]);

	if (!held)
		return;
	fault->faults->held_bytes -= held->size;
	pass_on(fault, direction, queued_packet(held));
	queued_packet_free(held);
}

static uint64_t next_due(const struct fault *fault, enum link_direction direction)
{
	const struct queued *held = fault->held[direction].first;

	return held ? held->time : TIME_NEVER;
}

/* One packet at a time, so that the receiver gets to empty its queue in between. */
static void release_due(struct work *work)
{
	struct fault *fault = container_of(work, struct fault, release);
	enum link_direction direction =
		next_due(fault, LINK_IN) < next_due(fault, LINK_OUT) ? LINK_IN : LINK_OUT;
	uint64_t due = next_due(fault, direction);
	struct model *model = fault_model(fault);

	if (due <= model->now) {
		let_go(fault, direction);
		model_defer(model, work);
	} else if (due != TIME_NEVER) {
		timer_start(model, &fault->timer, due - model->now);
	}
}

static void time_is_up(struct timer *timer)
{
	struct fault *fault = container_of(timer, struct fault, timer);

	model_defer(fault_model(fault), &fault->release);
}

/* The port that the damaged packet enters counts it; the adapter that it reaches sees the flags. */
static void corrupt(struct fault *fault, enum link_direction direction, const struct packet *packet)
{
	struct port *receiver = direction == LINK_IN ? fault->port : fault->port->end->peer;
	struct packet damaged = *packet;

	damaged.batch = batch_new(packet->payload_length);
	damaged.payload = damaged.batch->bytes;
	if (packet->payload_length)
		memcpy(damaged.batch->bytes, packet->payload, packet->payload_length);
	if (receiver && !packet->errors)
		port_count(receiver, COUNTER_rcv_errors, 1);
	damaged.errors |= fault->spec.value[KEY_RHF];
	if (fault->spec.value[KEY_RHF] & RHF_ICRC_ERROR && damaged.payload_length) {
		uint64_t bit = random_next(&fault->random_state) % (8 * damaged.payload_length);

		damaged.batch->bytes[bit / 8] ^= BIT(bit % 8);
	}
	pass_on(fault, direction, &damaged);
	packet_release(&damaged);
}

static void act(struct fault *fault, enum link_direction direction, const struct packet *packet)
{
	if (is_waiting_for_next(fault, direction)) {
		pass_on(fault, direction, packet);
		let_go(fault, direction);
		return;
	}
	switch (fault->spec.kind) {
	case FAULT_DROP:
		packet_drop(fault->port, direction == LINK_OUT ? &drop_fault_out : &drop_fault_in,
			    packet);
		break;
	case FAULT_CORRUPT:
		corrupt(fault, direction, packet);
		break;
	case FAULT_DUPLICATE:
		if (copies_allow(fabric_of(fault->node), fault, packet, packet->hops, 1))
			pass_on(fault, direction, packet);
		else
			packet_drop(fault->port, &drop_forwarding_loop, packet);
		pass_on(fault, direction, packet);
		break;
	default:
		hold(fault, direction, packet);
	}
}

static bool filter_packet(struct link_filter *filter, struct port *port,
			  enum link_direction direction, const struct packet *packet)
{
	struct chain *chain = chain_of(port);

	if (chain->is_passing)
		return true;

	struct fault *fault = next_to_act(TAILQ_FIRST(&chain->faults), direction, packet);

	if (!fault)
		return true;
	chain->is_passing = true;
	act(fault, direction, packet);
	chain->is_passing = false;
	return false;
}

/* A flow's packets have no opcode, and must not use up a fault that strikes so many times. */
static bool concerns_flows(const struct fault_spec *spec, enum link_direction direction)
{
	return spec->value[KEY_DIRECTION] & (direction == LINK_OUT ? FAULT_OUT : FAULT_IN) &&
	       !(spec->given & (BIT(KEY_OPCODE) | BIT(KEY_CLASS) | BIT(KEY_ATTRIBUTE) |
				BIT(KEY_COUNT) | BIT(KEY_SKIP)));
}

const struct drop_reason *faults_strike_flow(const struct port *port, enum link_direction direction,
					     uint64_t *random_state, uint64_t *delay)
{
	const struct fault *fault;

	TAILQ_FOREACH(fault, &chain_of(port)->faults, port_link) {
		const struct fault_spec *spec = &fault->spec;

		if (!concerns_flows(spec, direction) ||
		    random_next(random_state) % CERTAIN >= spec->value[KEY_PROBABILITY])
			continue;
		if (spec->kind == FAULT_DELAY)
			*delay += spec->value[KEY_TIME];
		if (spec->kind == FAULT_DROP && direction == LINK_OUT)
			return &drop_fault_out;
		if (spec->kind == FAULT_DROP || spec->kind == FAULT_CORRUPT)
			return &drop_fault_in;
	}
	return NULL;
}

void packet_fault_start(struct fault *fault)
{
	if (!fault->port->end->filter) {
		struct chain *chain = xcalloc(1, sizeof(*chain));

		chain->filter.pass = filter_packet;
		TAILQ_INIT(&chain->faults);
		fault->port->end->filter = &chain->filter;
	}
	queue_init(&fault->held[LINK_OUT], DELAY_CREDITS);
	queue_init(&fault->held[LINK_IN], DELAY_CREDITS);
	fault->timer.fire = time_is_up;
	fault->release.run = release_due;
	TAILQ_INSERT_TAIL(&chain_of(fault->port)->faults, fault, port_link);
}

void packet_fault_stop(struct fault *fault)
{
	struct chain *chain = chain_of(fault->port);

	chain->is_passing = true;
	for (enum link_direction direction = LINK_OUT; direction <= LINK_IN; direction++)
		while (!queue_is_empty(&fault->held[direction]))
			let_go(fault, direction);
	chain->is_passing = false;
	model_cancel(fault_model(fault), &fault->release);
	TAILQ_REMOVE(&chain->faults, fault, port_link);
	if (TAILQ_EMPTY(&chain->faults)) {
		fault->port->end->filter = NULL;
		free(chain);
	}
}
