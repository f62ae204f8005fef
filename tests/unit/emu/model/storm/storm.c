// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A whole fabric under traffic, faults, a manager's changes and dying clients at once. Check prints
 * _i, which is the seed, with a failure. Leaked memory shows when this runs under the sanitizers.
 */
#include "tests/unit/emu/model/storm/storm.h"

#define STEPS 2000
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

static void move_cable(struct storm *storm)
{
	struct port *port = rig_port(storm->rig, "sw0", 47 + draw(storm, 2));

	(draw(storm, 5) ? link_release : link_hold)(port, HOLD_UNPLUGGED);
}

static void pass_time(struct storm *storm)
{
	fabric_advance(storm->rig->fabric, draw(storm, 50 * NS_PER_MS));
}

static const struct {
	void (*act)(struct storm *storm);
	unsigned int percent;
} actions[] = {
	{ verbs_write, 12 },
	{ verbs_send_datagram, 12 },
	{ verbs_replace_clients, 2 },
	{ psm_send_pio, 8 },
	{ psm_send_eager, 8 },
	{ psm_send_expected, 8 },
	{ psm_change_buffer, 6 },
	{ psm_progress, 6 },
	{ psm_replace_rank, 2 },
	{ manager_misroute, 2 },
	{ manager_repartition, 1 },
	{ manager_take_link_down, 1 },
	{ manager_sweep, 8 },
	{ add_fault, 4 },
	{ clear_faults, 3 },
	{ move_cable, 3 },
	{ pass_time, 14 },
};

static void step(struct storm *storm)
{
	unsigned int left = draw(storm, 100), i = 0;

	for (; left >= actions[i].percent; i++)
		left -= actions[i].percent;
	actions[i].act(storm);
	verbs_collect(storm);
	tally_drops(storm);
}

/* Once it is left alone, the fabric must work as before. */
static void calm_down(struct storm *storm)
{
	clear_faults(storm);
	link_release(rig_port(storm->rig, "sw0", 47), HOLD_UNPLUGGED);
	link_release(rig_port(storm->rig, "sw0", 48), HOLD_UNPLUGGED);
	manager_sweep(storm);
	fabric_advance(storm->rig->fabric, 100 * NS_PER_S);
	verbs_expect_service(storm);
	psm_expect_service(storm);
}

LOOP_TEST(every_packet_is_delivered_or_counted_and_no_byte_strays, SEEDS)
{
	struct storm storm = { rig_new_active(NULL, _i) };

	storm.faults = faults_new(storm.rig->fabric);
	tally_start(&storm);
	manager_start(&storm, _i % 2);
	verbs_start(&storm);
	psm_start(&storm);

	for (int i = 0; i < STEPS; i++)
		step(&storm);
	calm_down(&storm);

	psm_finish(&storm);
	fabric_settle(storm.rig->fabric);
	tally_drops(&storm);
	tally_check(&storm);
	ck_assert_uint_eq(storm.faults->held_bytes, 0);
	faults_free(storm.faults);
	manager_end(&storm);
	verbs_end(&storm);
	psm_end(&storm);
}
