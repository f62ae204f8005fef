/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * `traffic start` and `stop`. Counters rise at the rates of a short simulation, which is repeated
 * when the fabric changes. Under --slowdown, the flows run on the fabric's own wire instead.
 */
#include "emu/daemon/traffic/traffic.h"

/* A tick reads every table and moves every loaded port's counters, so large fabrics have fewer. */
#define SHORTEST_TICK (20 * NS_PER_MS)
#define TICK_PER_NODE (50 * NS_PER_US)
/* Less than a sampler's step takes, so that the next follows once others have been served. */
#define WORK_PAUSE (100 * NS_PER_US)

static void count_up(struct traffic *traffic)
{
	uint64_t now = traffic->daemon->model->now;

	load_count(&traffic->steady, traffic->counted_until - traffic->steady_since,
		   now - traffic->steady_since);
	traffic->counted_until = now;
}

static void end_sample(struct traffic *traffic)
{
	timer_stop(traffic->daemon->model, &traffic->work);
	sampler_free(traffic->sampler);
	traffic->sampler = NULL;
}

static void advance_sample(struct traffic *traffic)
{
	struct load load = { 0 };
	bool is_done = sampler_step(traffic->sampler, &load);

	if (sampler_has_overflowed(traffic->sampler)) {
		daemon_log("the flows are now off: " TOO_MANY_PACKETS, FLOW_PACKETS_MAX);
		load_free(&load);
		steady_stop(traffic);
		traffic->has_overflowed = true;
		return;
	}
	if (!is_done)
		return;
	count_up(traffic);
	load_free(&traffic->steady);
	traffic->steady = load;
	traffic->steady_since = traffic->counted_until;
	traffic->samples++;
	end_sample(traffic);
}

static void work(struct timer *timer)
{
	struct traffic *traffic = container_of(timer, struct traffic, work);

	timer_start(traffic->daemon->model, timer, WORK_PAUSE);
	advance_sample(traffic);
}

static void stop_flows(struct traffic *traffic)
{
	count_up(traffic);
	end_sample(traffic);
	if (traffic->live)
		flows_stop(traffic->live);
	traffic->live = NULL;
}

/* The old rates hold until the new ones are known. */
void steady_follow_flows(struct traffic *traffic)
{
	struct model *model = traffic->daemon->model;

	if (!traffic->is_on)
		return;
	stop_flows(traffic);
	traffic->state = traffic_state(traffic);
	if (!traffic->count) {
		load_free(&traffic->steady);
	} else if (model->wire) {
		traffic->live = flows_start(model->wire, traffic->specs, traffic->count,
					    model->options.seed);
	} else {
		traffic->sampler = sampler_new(traffic->daemon->fabric, traffic->specs,
					       traffic->count, model->options.seed);
		traffic->work.fire = work;
		timer_start(model, &traffic->work, WORK_PAUSE);
	}
}

static void plan_tick(struct traffic *traffic)
{
	timer_start(traffic->daemon->model, &traffic->tick,
		    MAX(SHORTEST_TICK, traffic->daemon->fabric->node_count * TICK_PER_NODE));
}

/* A sample is finished first, or a fabric that keeps changing would never get one. */
static void tick(struct timer *timer)
{
	struct traffic *traffic = container_of(timer, struct traffic, tick);

	count_up(traffic);
	if (traffic->count && !traffic->sampler && traffic_state(traffic) != traffic->state)
		steady_follow_flows(traffic);
	plan_tick(traffic);
}

bool traffic_is_on(const struct daemon *daemon)
{
	return daemon->traffic->is_on;
}

void traffic_turn_on(struct daemon *daemon)
{
	struct traffic *traffic = daemon->traffic;

	if (traffic->is_on)
		return;
	traffic->is_on = true;
	traffic->has_overflowed = false;
	traffic->tick.fire = tick;
	plan_tick(traffic);
	steady_follow_flows(traffic);
}

void steady_stop(struct traffic *traffic)
{
	stop_flows(traffic);
	timer_stop(traffic->daemon->model, &traffic->tick);
	load_free(&traffic->steady);
	traffic->is_on = false;
}

/* It does the work itself, since no timer fires while the fabric is paused. */
static bool await_sample(struct request *request)
{
	struct traffic *traffic = request->daemon->traffic;
	const uint64_t *samples_before = request->state;

	if (traffic->has_overflowed)
		return request_refuse(request, "the flows are now off: " TOO_MANY_PACKETS,
				      FLOW_PACKETS_MAX);
	if (!traffic->sampler || traffic->samples != *samples_before)
		return false;
	advance_sample(traffic);
	return true;
}

void steady_await(struct request *request)
{
	uint64_t *samples = request->state = xmalloc(sizeof(*samples));

	*samples = request->daemon->traffic->samples;
	request->step = request->daemon->traffic->sampler ? await_sample : NULL;
}

static void handle_start(struct request *request)
{
	if (!traffic_needs_flows(request))
		return;
	traffic_turn_on(request->daemon);
	steady_await(request);
}

REGISTER(control_commands, struct control_command, traffic_start) = { "traffic start",
								      handle_start };

static void handle_stop(struct request *request)
{
	steady_stop(request->daemon->traffic);
}

REGISTER(control_commands, struct control_command, traffic_stop) = { "traffic stop", handle_stop };
