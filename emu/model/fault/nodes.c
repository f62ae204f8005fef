/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Faults of agents, links, switches and counters. */
#include "emu/model/fabric/counters.h"
#include "emu/model/fault/fault.h"

#define RAMP_STEP (100 * NS_PER_MS)

void agent_fault_update(struct fault *changed)
{
	struct agent_fault sum = { 0 };
	const struct fault *fault;

	TAILQ_FOREACH(fault, &changed->faults->all, link) {
		if (fault->node != changed->node)
			continue;
		sum.silent |= fault->spec.kind == FAULT_SILENT;
		sum.busy |= fault->spec.kind == FAULT_BUSY;
		if (fault->spec.kind == FAULT_SLOW)
			sum.delay += fault->spec.value[KEY_TIME];
	}
	changed->node->agent_fault = sum;
}

static bool is_kept_down_by_another(const struct fault *fault)
{
	const struct fault *other;

	TAILQ_FOREACH(other, &fault->faults->all, link)
		if (other->is_down && other->node == fault->node && other->port == fault->port)
			return true;
	return false;
}

/* Ends a flap's time down, or a reboot. */
void outage_stop(struct fault *fault)
{
	if (!fault->is_down)
		return;
	fault->is_down = false;
	if (is_kept_down_by_another(fault))
		return;
	if (fault->port) {
		link_release(fault->port, HOLD_FLAPPING);
		return;
	}
	node_reset(fault->node);
	for_each_port(fault->node, port)
		link_release(port, HOLD_REBOOTING);
}

static void go_down(struct fault *fault)
{
	fault->is_down = true;
	if (fault->port)
		link_hold(fault->port, HOLD_FLAPPING);
	else
		for_each_port(fault->node, port)
			link_hold(port, HOLD_REBOOTING);
}

static void toggle(struct timer *timer)
{
	struct fault *fault = container_of(timer, struct fault, timer);
	const uint64_t *value = fault->spec.value;

	if (fault->is_down) {
		outage_stop(fault);
		if (!fault_is_spent(fault))
			timer_start(fault_model(fault), timer, value[KEY_PERIOD] - value[KEY_TIME]);
		return;
	}
	fault->hits++;
	go_down(fault);
	timer_start(fault_model(fault), timer, value[KEY_TIME]);
}

/* A reboot is an outage of a whole switch that comes once. */
void outage_start(struct fault *fault)
{
	if (fault->spec.kind == FAULT_REBOOT)
		fault->spec.value[KEY_COUNT] = 1;
	fault->timer.fire = toggle;
	toggle(&fault->timer);
}

void outage_resume(struct fault *fault, uint64_t delay)
{
	if (fault->spec.kind == FAULT_REBOOT)
		fault->spec.value[KEY_COUNT] = fault->hits;
	if (fault->is_down)
		go_down(fault);
	fault->timer.fire = toggle;
	if (fault->is_down || !fault_is_spent(fault))
		timer_start(fault_model(fault), &fault->timer, delay);
}

static void ramp(struct timer *timer)
{
	struct fault *fault = container_of(timer, struct fault, timer);
	const uint64_t *value = fault->spec.value;
	__uint128_t elapsed = fault_model(fault)->now - fault->started;
	uint64_t total = MIN(elapsed * value[KEY_RATE] / NS_PER_S, value[KEY_COUNT]);

	link_move_counter(fault->port, value[KEY_COUNTER], total - fault->hits);
	fault->hits = total;
	if (!fault_is_spent(fault))
		timer_start(fault_model(fault), timer, RAMP_STEP);
}

void ramp_start(struct fault *fault)
{
	fault->timer.fire = ramp;
	ramp(&fault->timer);
}
