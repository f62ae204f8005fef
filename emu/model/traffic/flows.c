// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Starting and stopping flows, and when each sends. */
#include "emu/model/traffic/flow.h"

#define DEFAULT_SIZE 8192
/* A flow that was held up makes good at most this many packets of its rate. */
#define CATCH_UP_PACKETS 8
/* So that a flow that cannot leave its port costs no more than one that can. */
#define LEAST_RETRY (100 * PS_PER_NS)
#define OVERFLOW_RETRY PS_PER_US
#define REAP_PERIOD (100 * PS_PER_US)

static void plan_next(struct flow *flow, uint64_t not_before)
{
	uint64_t arrears = CATCH_UP_PACKETS * flow->interval;

	flow->next_time =
		MAX(flow->next_time + flow->interval, not_before - MIN(not_before, arrears));
	flow->is_due = true;
	agenda_add(&flow->flows->wire->agenda, &flow->due, MAX(flow->next_time, not_before));
}

static void wake(void *owner)
{
	struct flow *flow = owner;

	if (!flow->flows->is_stopped)
		plan_next(flow, flow->flows->wire->agenda.now);
}

static void send_next(struct agenda *agenda, struct event *event)
{
	struct flow *flow = container_of(event, struct flow, due);

	flow->is_due = false;
	if (flow->flows->is_stopped)
		return;
	if (flow->flows->packet_count >= FLOW_PACKETS_MAX) {
		flow->flows->has_overflowed = true;
		plan_next(flow, agenda->now + OVERFLOW_RETRY);
	} else if (!flow_send(flow)) {
		plan_next(flow, agenda->now + MAX(wire_time(flow->size, port_data_mbps(flow->from)),
						  LEAST_RETRY));
	}
}

static uint32_t path_mtu(const struct flow *flow)
{
	struct walk walk = walk_from(flow->from, flow_label(flow, flow->from, flow->to, 0));
	uint32_t mtu = DEFAULT_SIZE;

	while (!walk_step(&walk) && !walk_has_ended(&walk))
		if (walk.stage == WALK_CROSS)
			mtu = MIN(mtu, walk.port->tables->vl_mtu[walk_vl(&walk)] ?: mtu);
	return mtu;
}

/* Flows with a rate start at random within their interval, or all would send in step. */
static void start(struct flow *flow, uint64_t rate)
{
	struct flows *flows = flow->flows;
	struct agenda *agenda = &flows->wire->agenda;

	flow->size = flow->size ?: path_mtu(flow);
	flow->sender = sender_new(wake, flow);
	flow->next_time = agenda->now;
	if (rate) {
		flow->interval = MAX(PS_PER_NS * NS_PER_S * 8 * flow->size / rate, 1);
		flow->next_time += random_next(&flows->random_state) % flow->interval;
	}
	flow->due.fire = send_next;
	flow->is_due = true;
	agenda_add(agenda, &flow->due, flow->next_time);
}

static void destroy(struct wire_user *user)
{
	struct flows *flows = container_of(user, struct flows, user);
	struct used_port *used = flows->used_ports;

	LIST_REMOVE(user, link);
	for (size_t i = 0; i < flows->count; i++) {
		sender_close(flows->all[i].sender);
		free(flows->all[i].latencies);
	}
	HASH_CLEAR(hh, flows->used_ports);
	for (struct used_port *next; used; used = next) {
		next = used->hh.next;
		free(used);
	}
	pool_destroy(&flows->packets);
	free(flows->hosts);
	free(flows->all);
	free(flows);
}

struct flows *flows_start(struct wire *wire, const struct flow_spec *specs, size_t count,
			  uint64_t seed)
{
	struct flows *flows = xcalloc(1, sizeof(*flows));

	wire_rouse(wire);
	wire_reset_times(wire);
	flows->wire = wire;
	flows->started = agenda_time(&wire->agenda);
	flows->random_state = seed;
	flows->user.destroy = destroy;
	LIST_INSERT_HEAD(&wire->users, &flows->user, link);
	flows_lay_out(flows, specs, count);
	for (size_t i = 0; i < flows->count; i++)
		start(&flows->all[i], specs[flows->all[i].spec].rate);
	return flows;
}

/* Events and queues still lead to stopped flows, until their last packets have moved on. */
static void reap(struct agenda *agenda, struct event *event)
{
	struct flows *flows = container_of(event, struct flows, reap);
	bool is_needed = flows->packet_count;
	uint64_t next = agenda->now + REAP_PERIOD;

	for (size_t i = 0; i < flows->count; i++) {
		const struct flow *flow = &flows->all[i];

		is_needed |= flow->is_due;
		if (flow->is_due)
			next = MAX(next, flow->due.time);
	}
	if (is_needed)
		agenda_add(agenda, event, next);
	else
		destroy(&flows->user);
}

void flows_stop(struct flows *flows)
{
	struct agenda *agenda = &flows->wire->agenda;

	wire_rouse(flows->wire);
	flows->is_stopped = true;
	flows->reap.fire = reap;
	agenda_add(agenda, &flows->reap, agenda->now);
}

size_t flows_count(const struct flows *flows)
{
	return flows->count;
}

bool flows_have_overflowed(const struct flows *flows)
{
	return flows->has_overflowed;
}
