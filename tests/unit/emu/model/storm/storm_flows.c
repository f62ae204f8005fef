// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's flows: on the fabric's wire if it has one, and else on a wire of their own. */
#include "emu/model/traffic/flow.h"
#include "emu/model/traffic/simulation.h"
#include "tests/unit/emu/model/storm/storm.h"

/* No other actor sends between these hosts, so the books can tell whose a dropped packet was. */
static const struct {
	uint32_t from, to;
} routes[] = { { 2, 3 }, { 3, 2 }, { 3, 1 } };

bool traffic_is_between(uint32_t slid, uint32_t dlid)
{
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		if (slid == routes[i].from + 1 && dlid == routes[i].to + 1)
			return true;
	return false;
}

static const struct flows *running(const struct storm *storm)
{
	return storm->simulation ? simulation_flows(storm->simulation) : storm->flows;
}

static void start(struct storm *storm)
{
	struct fabric *fabric = storm->rig->fabric;
	struct flow_spec specs[ARRAY_SIZE(routes)];

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++)
		specs[i] =
			(struct flow_spec){ PATTERN_PAIR, host_cabled_port(fabric, routes[i].from),
					    host_cabled_port(fabric, routes[i].to),
					    .rate = draw(storm, 3) * UINT64_C(30000000000),
					    .size = 4096 << draw(storm, 2) };
	if (fabric->model.wire)
		storm->flows = flows_start(fabric->model.wire, specs, ARRAY_SIZE(specs), 0);
	else
		storm->simulation = simulation_new(fabric, specs, ARRAY_SIZE(specs), 0);
}

/* Each packet that was sent has been delivered or dropped, or still exists. */
static uint64_t check_books(const struct flows *flows)
{
	uint64_t delivered = 0, under_way = 0;

	for (size_t i = 0; i < flows_count(flows); i++) {
		struct flow_result result = flows_result(flows, i);

		ck_assert_uint_ge(result.sent, result.delivered + result.dropped);
		under_way += result.sent - result.delivered - result.dropped;
		delivered += result.delivered;
	}
	ck_assert_uint_le(under_way, flows->packet_count);
	/* A flow keeps one more at its adapter. */
	ck_assert_uint_ge(under_way + flows_count(flows), flows->packet_count);
	return delivered;
}

void traffic_finish(struct storm *storm)
{
	if (running(storm))
		storm->flow_packets += check_books(running(storm));
	if (storm->flows)
		flows_stop(storm->flows);
	if (storm->simulation)
		simulation_free(storm->simulation);
	storm->flows = NULL;
	storm->simulation = NULL;
}

void traffic_start_or_stop(struct storm *storm)
{
	if (running(storm))
		traffic_finish(storm);
	else if (!draw(storm, 3))
		start(storm);
}

void traffic_go_on(struct storm *storm)
{
	if (storm->simulation)
		simulation_run(storm->simulation, simulation_now_ns(storm->simulation) + 20000,
			       1 + draw(storm, 500));
}

void traffic_expect_service(struct storm *storm)
{
	ck_assert(storm->flow_packets);
	start(storm);
	if (storm->simulation)
		simulation_run(storm->simulation, 100 * NS_PER_US, UINT_MAX);
	fabric_advance(storm->rig->fabric, 100 * NS_PER_US * STORM_SLOWDOWN);
	ck_assert_uint_eq(flows_count(running(storm)), ARRAY_SIZE(routes));
	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		struct flow_result result = flows_result(running(storm), i);

		ck_assert(result.delivered && !result.dropped);
	}
	traffic_finish(storm);
}
