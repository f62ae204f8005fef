// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* PortInfo: the checks on a Set, and the port and physical state machines. */
#include "mad/core/pkey.h"
#include "tests/unit/mad/sma/console.h"

enum {
	DOWN = 1,
	INIT,
	ARMED,
	ACTIVE,
	POLLING = 0x20,
	DISABLED = 0x30,
	LINK_UP = 0x50
};

static int move(struct console *c, const char *path, uint32_t port, uint8_t states)
{
	memset(c->data, 0, sizeof(c->data));
	c->data[3] = states;
	return ask(c, SET, path, 0x87, ONE | port);
}

static void give_credits(struct console *c)
{
	memset(c->data, 0, sizeof(c->data));
	for (size_t vl = 0; vl < DATA_VLS; vl++)
		poke(c->data, 4 + 4 * vl, 2, 0x100);
	ck_assert_int_eq(ask(c, SET, HOST1, 0x8a, ONE), OK);
}

TEST(link_goes_active_only_by_the_drivers_steps)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	give_credits(c);
	ck_assert_int_eq(move(c, HOST1, 0, ACTIVE), INVALID);
	ck_assert_int_eq(move(c, HOST1, 0, ARMED), INVALID); /* configuration has not started */
	ck_assert_uint_eq(peek(c->data, 0, 4), LINK_UP | INIT);
	ck_assert_int_eq(move(c, HOST1, START, ARMED), OK);
	ck_assert_uint_eq(peek(c->data, 0, 4), 0x200000 | LINK_UP | ARMED);
	ck_assert_int_eq(move(c, HOST1, 0, ACTIVE), INVALID); /* no NeighborNormal */
	ck_assert_int_eq(ask(c, GET, SW0, 0x87, ONE | START | 2), OK);
	ck_assert_uint_eq(peek(c->data, 0, 8), 0x0030005200080008);
	ck_assert_int_eq(move(c, SW0, 2, ARMED), OK);
	ck_assert_int_eq(move(c, HOST1, 0, ACTIVE), OK);
	ck_assert_int_eq(rig_port(c->rig, "host1", 1)->state, PORT_ACTIVE);
	ck_assert_int_eq(rig_port(c->rig, "sw0", 2)->state, PORT_ARMED);
	console_free(c);
}

TEST(active_optimize_follows_the_neighbor)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	give_credits(c);
	read_port(c, SW0, 2);
	c->data[73] |= 0x40;
	c->data[19] = ARMED;
	ck_assert_int_eq(write_port(c, SW0, START | 2), OK);
	move(c, HOST1, START, ARMED);
	ck_assert_int_eq(rig_port(c->rig, "sw0", 2)->state, PORT_ARMED);
	move(c, HOST1, 0, ACTIVE);
	ck_assert_int_eq(rig_port(c->rig, "sw0", 2)->state, PORT_ACTIVE);
	console_free(c);
}

TEST(adapter_stays_in_init_if_credits_and_mtus_disagree)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	poke(c->data, 4, 2, 0x100); /* VL0 alone */
	ck_assert_int_eq(ask(c, SET, HOST1, 0x8a, ONE), OK);
	ck_assert_int_eq(move(c, HOST1, START, ARMED), OK);
	ck_assert_uint_eq(c->data[3], LINK_UP | INIT);
	read_port(c, HOST1, 1);
	poke(c->data, 128, 4, 0x70000000);
	c->data[19] = ARMED;
	ck_assert_int_eq(write_port(c, HOST1, 1), OK);
	ck_assert_uint_eq(c->data[19], LINK_UP | ARMED);
	console_free(c);
}

static const struct {
	uint8_t port, request;
	int status;
	uint8_t result;
} transitions[] = {
	{ 2, 0, OK, LINK_UP | ACTIVE },
	{ 2, ACTIVE, OK, LINK_UP | ACTIVE },
	{ 2, ARMED, OK, LINK_UP | ACTIVE },
	{ 2, LINK_UP | ACTIVE, OK, LINK_UP | ACTIVE },
	{ 2, INIT, INVALID, LINK_UP | ACTIVE },
	{ 2, DOWN, INVALID, LINK_UP | ACTIVE },
	{ 2, LINK_UP, INVALID, LINK_UP | ACTIVE },
	{ 2, POLLING | ACTIVE, INVALID, LINK_UP | ACTIVE },
	{ 2, 0xf0, INVALID, LINK_UP | ACTIVE },
	{ 2, POLLING, OK, LINK_UP | INIT },
	{ 2, DISABLED, OK, DISABLED | DOWN },
	{ 5, POLLING, OK, 0x90 | DOWN },
	{ 5, ARMED, INVALID, 0x90 | DOWN },
	{ 5, DISABLED, OK, DISABLED | DOWN },
	{ 0, DISABLED, INVALID, LINK_UP | ACTIVE },
};

LOOP_TEST(requests_to_an_active_switch, ARRAY_SIZE(transitions))
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	ck_assert_int_eq(move(c, SW0, transitions[_i].port, transitions[_i].request),
			 transitions[_i].status);
	ck_assert_uint_eq(c->data[3], transitions[_i].result);
	console_free(c);
}

TEST(bounce_leaves_its_reason_at_both_ends_until_cleared)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	move(c, SW0, 2, POLLING);
	read_port(c, SW0, 2);
	ck_assert_uint_eq(peek(c->data, 45, 2), 39 << 8);
	link_hold(rig_port(c->rig, "sw0", 2), HOLD_UNPLUGGED);
	ck_assert_int_lt(pkey_find(rig_port(c->rig, "host1", 1), 0xffff), 0);
	link_release(rig_port(c->rig, "sw0", 2), HOLD_UNPLUGGED);
	ck_assert_int_eq(pkey_find(rig_port(c->rig, "host1", 1), 0xffff), 2);
	read_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 45, 2), 39);
	c->data[46] = 0;
	write_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 45, 2), 0);
	console_free(c);
}

TEST(disabling_the_arrival_port_gives_no_reply)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	ck_assert_int_eq(move(c, HOST1, 0, DISABLED), NO_REPLY);
	ck_assert_int_eq(rig_port(c->rig, "host1", 1)->phys_state, PHYS_DISABLED);
	ck_assert_int_eq(move(c, HERE, 0, DISABLED), OK);
	ck_assert_uint_eq(peek(c->data, 0, 4), 0x0d0000 | DISABLED | DOWN);
	console_free(c);
}

static const struct {
	uint8_t dialect, at, bytes;
	uint32_t written;
	int status;
	uint32_t read;
} fields[] = {
	{ OPA, 0, 4, 0, INVALID, 2 }, /* LID */
	{ OPA, 0, 4, 0x01000000, INVALID, 2 },
	{ OPA, 0, 4, 0xf00000, INVALID, 2 },
	{ OPA, 0, 4, 0x10000, OK, 0x10000 },
	{ OPA, 108, 4, 0, INVALID, 1 }, /* MasterSMLID */
	{ OPA, 25, 1, 9, INVALID, 8 }, /* OperationalVL */
	{ OPA, 25, 1, 0, OK, 8 },
	{ OPA, 25, 1, 3, OK, 8 }, /* it shows those that have credits */
	{ OPA, 50, 2, 1, INVALID, 2 }, /* LinkSpeed.Enabled */
	{ OPA, 56, 2, 0x10, INVALID, 8 }, /* LinkWidth.Enabled */
	{ OPA, 56, 2, 0xffff, OK, 0xf },
	{ OPA, 56, 2, 0, OK, 8 },
	{ OPA, 62, 2, 0, OK, 0 }, /* LinkWidthDowngrade.Enabled */
	{ OPA, 128, 1, 0x85, INVALID, 0x75 }, /* NeighborMTU of VL0 and VL1 */
	{ OPA, 135, 1, 0x01, OK, 0x04 }, /* of VL15 */
	{ OPA, 10, 2, 0x1234, OK, 0x34 }, /* VL.HighLimit */
	{ OPA, 47, 1, 0x91, OK, 0x91 }, /* ClientReregister and the subnet timeout */
	{ OPA, 144, 1, 0x55, OK, 0 }, /* XmitQ, which adapters lack */
	{ IB, 16, 2, 0, INVALID, 2 },
	{ IB, 16, 2, 0xc000, INVALID, 2 },
	{ IB, 29, 1, 255, OK, 0x13 }, /* LinkWidthEnabled */
	{ IB, 29, 1, 8, INVALID, 2 },
	{ IB, 36, 1, 0x60, INVALID, 0x50 }, /* NeighborMTU */
	{ IB, 36, 1, 0x43, OK, 0x43 },
	{ IB, 43, 1, 0x50, INVALID, 0x40 }, /* OperationalVLs */
	{ IB, 63, 1, 4, INVALID, 3 }, /* LinkSpeedExtEnabled */
	{ IB, 63, 1, 30, OK, 30 },
	{ IB, 32, 1, INIT, INVALID, 0x70 | ACTIVE },
	{ IB, 32, 1, ARMED, INVALID, 0x70 | ACTIVE },
	{ IB, 32, 1, DOWN, OK, 0x70 | INIT },
};

LOOP_TEST(set_of_an_active_adapter_is_checked, ARRAY_SIZE(fields))
{
	struct console *c = console_new(rig_new_active(NULL, 1), fields[_i].dialect);

	read_port(c, HOST1, 1);
	poke(c->data, fields[_i].at, fields[_i].bytes, fields[_i].written);
	ck_assert_int_eq(write_port(c, HOST1, 1), fields[_i].status);
	ck_assert_uint_eq(peek(c->data, fields[_i].at, fields[_i].bytes), fields[_i].read);
	console_free(c);
}

TEST(writing_back_the_infiniband_view_changes_nothing)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);
	uint8_t before[242];

	read_port(c, HOST1, 1);
	poke(c->data, 0, 4, 0x10000);
	poke(c->data, 128, 4, 0x76000000);
	c->data[25] = 3;
	write_port(c, HOST1, 1);
	memcpy(before, c->data, sizeof(before));
	c->dialect = IB;
	read_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 16, 2), 0);
	ck_assert_int_eq(write_port(c, HOST1, 1), OK);
	c->dialect = OPA;
	ask(c, GET, HOST1, PORT_INFO, ONE);
	ck_assert_mem_eq(c->data, before, sizeof(before));
	console_free(c);
}

TEST(enabled_rates_apply_at_the_next_training)
{
	struct console *c = console_new(rig_new(NULL, 1), IB);
	const struct port *host = rig_port(c->rig, "host1", 1);

	read_port(c, SW0, 2);
	c->data[29] = 1; /* 1X */
	c->data[35] = 3; /* SDR or DDR */
	c->data[63] = 30;
	write_port(c, SW0, 2);
	ck_assert_uint_eq(host->active.lane_mbps * host->active.lanes, 100000);
	link_request(rig_port(c->rig, "sw0", 2), LINK_POLL);
	ck_assert_uint_eq(host->active.lane_mbps, 5000);
	ck_assert_uint_eq(host->active.lanes, 1);
	console_free(c);
}

TEST(downgrade_policy_that_excludes_the_width_bounces_the_link)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	read_port(c, SW0, 2);
	poke(c->data, 62, 2, 0x3);
	write_port(c, SW0, 2);
	ck_assert_uint_eq(c->data[45], 41);
	ck_assert_uint_eq(peek(c->data, 62, 2), 0xf);
	console_free(c);
}

/* LocalPortNum is byte 239 of Linux's struct opa_port_info, and 28 of its ib_port_info. */
LOOP_TEST(port_info_names_the_port_that_the_request_came_in_by, 2)
{
	struct console *c = console_new(rig_new_active(NULL, 1), _i ? OPA : IB);

	read_port(c, SW0, 5);
	ck_assert_uint_eq(c->data[_i ? 239 : 28], 1);
	console_free(c);
}
