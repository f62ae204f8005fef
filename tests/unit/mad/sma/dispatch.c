// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Statuses, modifiers, multi-block requests and Aggregate. */
#include "tests/unit/mad/sma/console.h"

static const struct {
	uint8_t dialect;
	uint8_t method;
	const char *path;
	uint16_t id;
	uint32_t modifier;
	int status;
	size_t length; /* of an Omni-Path reply, before it is rounded up to 8 */
} requests[] = {
	{ OPA, GET, HOST1, 0x10, 0, OK, 64 },
	{ OPA, GET, HOST1, 0x10, 1, INVALID },
	{ OPA, SET, HOST1, 0x10, 0, UNSUPPORTED },
	{ OPA, GET, HOST1, 0x11, 0, OK, 44 },
	{ OPA, GET, SW0, 0x12, 0, OK, 84 },
	{ OPA, GET, HOST1, 0x12, 0, UNSUPPORTED },
	{ OPA, GET, HOST1, 0x14, 0, UNSUPPORTED },
	{ OPA, GET, HOST1, 0x15, 0x01000063, OK, 242 },
	{ OPA, GET, HOST1, 0x15, 0x02000001, INVALID },
	{ OPA, GET, HOST1, 0x15, 0, INVALID },
	{ OPA, GET, SW0, 0x15, 0x0700002a, OK, 6 * 248 + 242 },
	{ OPA, GET, SW0, 0x15, 0x0700002b, INVALID },
	{ OPA, GET, SW0, 0x15, 0x08000001, INVALID },
	{ OPA, GET, SW0, 0x15, 0x01000101, INVALID },
	{ OPA, GET, SW0, 0x16, 0x012f0000, OK, 64 },
	{ OPA, GET, SW0, 0x16, 0x01310000, INVALID },
	{ OPA, GET, HOST1, 0x16, 0x01000001, INVALID },
	{ OPA, GET, HOST1, 0x16, 0x02000000, INVALID },
	{ OPA, GET, SW0, 0x18, 0x03010000, OK, 768 },
	{ OPA, GET, HOST1, 0x18, 0x01040000, INVALID },
	{ OPA, SET, HOST1, 0x18, 0x01020000, UNSUPPORTED, 256 },
	{ OPA, GET, SW0, 0x19, 0x1d000000, OK, 29 * 64 },
	{ OPA, GET, SW0, 0x19, 0x1e000000, INVALID },
	{ OPA, GET, SW0, 0x19, 0x01000300, INVALID },
	{ OPA, GET, SW0, 0x1b, 0x01400000, INVALID },
	{ OPA, GET, HOST1, 0x20, 0, UNSUPPORTED },
	{ OPA, GET, SW0, 0x32, 0x0407e001, OK, 64 },
	{ OPA, GET, SW0, 0x32, 0x0607f001 + (1 << 19), INVALID },
	{ OPA, GET, SW0, 0x32, 0x0407e005, UNSUPPORTED, 64 },
	{ OPA, GET, SW0, 0x80, 0, INVALID },
	{ OPA, GET, SW0, 0x80, 118, INVALID },
	{ OPA, GET, SW0, 0x81, 0x01000001, INVALID },
	{ OPA, GET, HOST1, 0x83, 0x01000001, UNSUPPORTED },
	{ OPA, GET, SW0, 0x84, 0x1f000000, OK, 31 * 32 },
	{ OPA, SET, HOST1, 0x84, 0x01001000, INVALID },
	{ OPA, GET, SW0, 0x87, 0x31000000, OK, 49 * 8 },
	{ OPA, GET, SW0, 0x8a, 0x07000001, OK, 6 * 136 + 132 },
	{ OPA, GET, SW0, 0x8c, 0, OK, 1576 },
	{ OPA, GET, SW0, 0x8d, 0, OK, 76 },
	{ OPA, GET, SW0, 0x8e, 0x31000000, OK, 49 * 4 },
	{ OPA, GET, HOST1, 0x8f, 0, OK, 1548 },
	{ OPA, GET, HOST1, 0x90, 0, OK, 198 },
	{ OPA, GET, HOST1, 0x91, 0x02000000, OK, 2 + 256 },
	{ OPA, GET, HOST1, 0x91, 0x0200001e, INVALID },
	{ OPA, GET, SW0, 0x94, 0x01000000, UNSUPPORTED },
	{ OPA, 3, SW0, 0x11, 0, 0x08 },
	{ IB, GET, HOST1, 0x14, 0, OK },
	{ IB, GET, HOST1, 0x14, 1, INVALID },
	{ IB, GET, HOST1, 0x15, 2, INVALID },
	{ IB, GET, SW0, 0x15, 0x80000030, OK },
	{ IB, GET, SW0, 0x15, 49, INVALID },
	{ IB, GET, SW0, 0x16, 1, INVALID },
	{ IB, GET, SW0, 0x18, 0x00020001, INVALID },
	{ IB, GET, SW0, 0x19, 768, INVALID },
	{ IB, GET, SW0, 0x1a, 0, UNSUPPORTED },
	{ IB, GET, SW0, 0x1b, 0x30000000, OK },
	{ IB, GET, SW0, 0x1b, 0x40000000, INVALID },
	{ IB, GET, SW0, 0x80, 1, UNSUPPORTED },
	{ IB, GET, SW0, 0xff90, 1, UNSUPPORTED },
};

LOOP_TEST(request_gets_its_status_and_length, ARRAY_SIZE(requests))
{
	struct console *c = console_new(rig_new(NULL, 1), requests[_i].dialect);

	ck_assert_int_eq(ask(c, requests[_i].method, requests[_i].path, requests[_i].id,
			     requests[_i].modifier),
			 requests[_i].status);
	ck_assert_uint_eq(c->length, c->dialect == IB ? 192 : ROUND_UP(requests[_i].length, 8));
	console_free(c);
}

TEST(class_version_must_match_the_dialect)
{
	struct console *c = console_new(rig_new(NULL, 1), IB);

	c->class_version = 2;
	ck_assert_int_eq(ask(c, GET, SW0, 0x11, 0), 0x04);
	console_free(c);
}

TEST(strict_leaves_only_node_info_in_infiniband_form)
{
	struct console *c = console_new(rig_new(NULL, 1), IB);

	c->rig->fabric->model.options.strict = true;
	ck_assert_int_eq(ask(c, GET, HOST1, 0x11, 0), OK);
	ck_assert_uint_eq(c->data[0], 0x80);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x10, 0), UNSUPPORTED);
	ck_assert_int_eq(ask(c, SET, SW0, PORT_INFO, 1), UNSUPPORTED);
	console_free(c);
}

static size_t add_segment(uint8_t *data, size_t at, uint16_t id, size_t words, uint32_t modifier)
{
	poke(data, at, 2, id);
	poke(data, at + 2, 2, words);
	poke(data, at + 4, 4, modifier);
	return at + 8 + 8 * words;
}

TEST(aggregate_answers_each_segment)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);
	size_t second = add_segment(c->data, 0, 0x10, 8, 0);
	size_t end = add_segment(c->data, second, PORT_INFO, 31, ONE | 47);

	ck_assert_int_eq(ask(c, GET, SW0, 0x80, 2), OK);
	ck_assert_uint_eq(c->length, end);
	ck_assert_str_eq((char *)c->data + 8, "sw0");
	ck_assert_uint_eq(peek(c->data, second + 8 + 208, 8), rig_node(c->rig, "sw1")->guid);
	console_free(c);
}

TEST(aggregate_stops_at_a_segment_that_is_too_short)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);
	size_t second = add_segment(c->data, 0, 0x31, 1, ONE | 1);
	size_t third = add_segment(c->data, second, 0x17, 3, 0);

	add_segment(c->data, third, 0x31, 1, ONE | 2);
	c->data[8] = c->data[third + 8] = 0x80;
	ck_assert_int_eq(ask(c, SET, SW0, 0x80, 3), INVALID);
	ck_assert_uint_eq(peek(c->data, 2, 2), 1);
	ck_assert_uint_eq(peek(c->data, second + 2, 2), 0x8003);
	ck_assert(rig_port(c->rig, "sw0", 1)->led && !rig_port(c->rig, "sw0", 2)->led);
	console_free(c);
}

TEST(aggregate_that_runs_past_the_mad_is_refused)
{
	struct console *c = console_new(rig_new(NULL, 1), OPA);

	add_segment(c->data, add_segment(c->data, 0, 0x10, 127, 0), 0x10, 127, 0);
	ck_assert_int_eq(ask(c, GET, SW0, 0x80, 2), INVALID);
	console_free(c);
}
