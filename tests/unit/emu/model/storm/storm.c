// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A whole fabric under traffic, faults, a manager's and an operator's changes and dying clients at
 * once. Check prints _i, which is the seed, with a failure. Its lowest bit leaves the manager alone,
 * and the next puts time on the wire. Leaked memory shows when this runs under the sanitizers.
 */
#include "tests/unit/emu/model/storm/storm.h"
#include "emu/model/timing/live.h"

#define STEPS 2400
#define SEEDS 8

/* One by one, since the packets that a fault lets go may yet be copied by the next. */
static void clear_faults(struct storm *storm)
{
	TAILQ_FOREACH_SAFE(fault, &storm->faults->all, link) {
		if (fault->spec.kind == FAULT_DUPLICATE)
			storm->copied += fault->hits;
		fault_delete(fault);
	}
}

static void add_fault(struct storm *storm)
{
	static const char *const kinds[] = { "drop", "corrupt", "delay", "duplicate", "reorder" };
	static const char *const ports[] = {
		"sw0/1", "sw0/2", "sw0/47", "sw1/48", "sw1/1", "sw1/2"
	};
	const char *words[] = { kinds[draw(storm, ARRAY_SIZE(kinds))],
				ports[draw(storm, ARRAY_SIZE(ports))], "probability", "0.1" };
	char *error = NULL;

	ck_assert_msg(fault_add(storm->faults, ARRAY_SIZE(words), words, &error), "%s", error);
}

static void pass_time(struct storm *storm)
{
	fabric_advance(storm->rig->fabric, draw(storm, 50 * NS_PER_MS));
}

static const struct {
	void (*act)(struct storm *storm);
	unsigned int weight;
} actions[] = {
	{ verbs_write, 12 },	      { verbs_send_datagram, 12 },
	{ verbs_replace_clients, 2 }, { psm_send_pio, 8 },
	{ psm_send_eager, 8 },	      { psm_send_expected, 8 },
	{ psm_change_buffer, 6 },     { psm_progress, 6 },
	{ psm_replace_rank, 2 },      { manager_misroute, 2 },
	{ manager_repartition, 1 },   { manager_take_link_down, 1 },
	{ manager_sweep, 8 },	      { add_fault, 4 },
	{ clear_faults, 3 },	      { ip_send, 8 },
	{ ip_replace_interface, 1 },  { traffic_start_or_stop, 4 },
	{ change_pull_or_plug, 3 },   { change_cable, 1 },
	{ change_width, 2 },	      { change_power, 1 },
	{ change_visitor, 1 },	      { pass_time, 14 },
};

static void step(struct storm *storm)
{
	unsigned int total = 0, i;

	for (i = 0; i < ARRAY_SIZE(actions); i++)
		total += actions[i].weight;

	unsigned int left = draw(storm, total);

	for (i = 0; left >= actions[i].weight; i++)
		left -= actions[i].weight;
	actions[i].act(storm);
	traffic_go_on(storm);
	verbs_collect(storm);
	tally_drops(storm);
}

/* Once it is left alone, the fabric must work as before. */
static void calm_down(struct storm *storm)
{
	traffic_finish(storm);
	if (storm->visitor)
		change_visitor(storm);
	clear_faults(storm);
	link_release(rig_port(storm->rig, "sw0", 47), HOLD_UNPLUGGED);
	link_release(rig_port(storm->rig, "sw0", 48), HOLD_UNPLUGGED);
	storm_settle(storm);
	manager_sweep(storm);
	fabric_advance(storm->rig->fabric, 100 * NS_PER_S);
	verbs_expect_service(storm);
	psm_expect_service(storm);
	traffic_expect_service(storm);
	manager_resign(storm);
	ip_expect_service(storm);
}

/* Every queue is empty, every credit is back, and the stopped flows are gone. */
static void end_wire(struct fabric *fabric)
{
	struct wire *wire = fabric->model.wire;
	uint64_t waited = 0;

	for (size_t i = 0; i < fabric->node_count; i++) {
		for_each_port(fabric->nodes[i], port) {
			const struct timed_port *timed = wire_port(wire, port);

			for (const struct lane *lane = timed->lanes; lane < timed->lanes + LANES;
			     lane++)
				if (lane->first || lane->bytes || lane->units_out)
					ck_abort_msg("%s/%u holds packets or lacks credits",
						     port->node->name, port->number);
			waited += port_counter(port, COUNTER_xmit_wait);
		}
	}
	ck_assert(waited);
	ck_assert(LIST_EMPTY(&wire->users));
	ck_assert_uint_eq(agenda_next(&wire->agenda), TIME_NEVER);
	live_stop(fabric);
}

LOOP_TEST(every_packet_is_delivered_or_counted_and_no_byte_strays, SEEDS)
{
	struct storm storm = { rig_new_active(NULL, _i), .manager_is_alone = _i & 1 };
	struct fabric *fabric = storm.rig->fabric;
	bool is_timed = _i & 2;

	storm.faults = faults_new(fabric);
	tally_start(&storm);
	manager_start(&storm);
	verbs_start(&storm);
	psm_start(&storm);
	ip_start(&storm);
	if (is_timed)
		live_start(fabric, STORM_SLOWDOWN);

	for (int i = 0; i < STEPS; i++)
		step(&storm);
	calm_down(&storm);

	psm_finish(&storm);
	ip_finish(&storm);
	storm_settle(&storm);
	if (is_timed)
		end_wire(fabric);
	tally_drops(&storm);
	tally_check(&storm);
	ck_assert_uint_eq(storm.faults->held_bytes, 0);
	faults_free(storm.faults);
	manager_end(&storm);
	ip_end(&storm);
	verbs_end(&storm);
	psm_end(&storm);
}
