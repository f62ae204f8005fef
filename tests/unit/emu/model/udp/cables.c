// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/fuzz/emu/parts.h"

#define LID_HOST2 3
#define SOON (10 * NS_PER_MS)

/* Checks that numbered packets enter a port whole and in order. */
struct witness {
	struct fabric_tap tap;
	struct port *port;
	uint32_t count;
};

static size_t make_payload(uint8_t *payload, uint32_t number)
{
	size_t length = number * 977 % (MTU_MAX + 1);

	for (size_t i = 0; i < length; i++)
		payload[i] = number + i * 7;
	return length;
}

static void see(struct fabric_tap *tap, struct port *port, enum link_direction direction,
		const struct packet *packet)
{
	struct witness *witness = container_of(tap, struct witness, tap);
	uint8_t payload[MTU_MAX];
	size_t length;

	if (port != witness->port || direction != LINK_IN)
		return;
	length = make_payload(payload, witness->count);
	if (packet->errors || packet->bypass != witness->count % 2 ||
	    packet->payload_length != length || memcmp(packet->payload, payload, length) != 0)
		ck_abort_msg("packet %u is wrong", witness->count);
	witness->count++;
}

static void watch(struct witness *witness, struct test_part *part, const char *host)
{
	*witness = (struct witness){ .tap.see = see, .port = rig_port(part->rig, host, 1) };
	LIST_INSERT_HEAD(&part->rig->fabric->taps, &witness->tap, link);
}

static void send_as(struct sender *sender, struct port *from, uint32_t dlid, uint32_t number,
		    uint64_t errors)
{
	uint8_t payload[MTU_MAX];
	struct packet packet;
	uint8_t *bth = packet_begin(&packet, &(struct packet_route){ dlid, from->lid, PKEY_DEFAULT,
								     .bypass = number % 2 });

	bth_set_qpn(bth, 77);
	packet_finish(&packet, payload, make_payload(payload, number), NULL);
	packet.errors = errors;
	packet.sender = sender;
	link_transmit(from, &packet);
}

static void send_numbered(struct port *from, uint32_t dlid, uint32_t number, uint64_t errors)
{
	send_as(NULL, from, dlid, number, errors);
}

static struct parts *start(const char *placement, uint32_t count, unsigned int seed)
{
	struct parts *parts = parts_new(seed);

	for (uint32_t i = 0; i < count; i++)
		parts_start(parts, i, NULL, placement);
	parts_advance(parts, SOON);
	return parts;
}

static struct port *port_in(struct parts *parts, uint32_t part, const char *node,
			    unsigned int number)
{
	return rig_port(parts->part[part].rig, node, number);
}

static struct trunk *trunk_in(struct parts *parts, uint32_t part)
{
	return &parts->part[part].cables->trunks[!part];
}

static void expect_cable(struct parts *parts, unsigned int number, enum port_state state)
{
	ck_assert_int_eq(port_in(parts, 0, "sw0", number)->state, state);
	ck_assert_int_eq(port_in(parts, 1, "sw1", number)->state, state);
}

static void exchange(struct parts *parts, struct port *from, uint32_t count)
{
	struct port *other = port_in(parts, 1, "host2", 1);
	struct sender *sender = sender_new(NULL, NULL);
	struct witness there, back;

	watch(&there, &parts->part[1], "host2");
	watch(&back, &parts->part[parts->part[2].rig ? 2 : 0], from->node->name);
	for (uint32_t i = 0; i < count; i++) {
		send_as(sender, from, LID_HOST2, i, 0);
		send_as(sender, other, from->lid, i, 0);
		while (!sender_may_send(sender))
			parts_advance(parts, NS_PER_MS);
	}
	parts_advance(parts, 20 * NS_PER_S);
	ck_assert_uint_eq(there.count, count);
	ck_assert_uint_eq(back.count, count);
	sender_close(sender);
	LIST_REMOVE(&there.tap, link);
	LIST_REMOVE(&back.tap, link);
}

TEST(a_cable_is_down_until_both_parts_run)
{
	struct parts *parts = parts_new(1);
	struct port *port;

	parts_start(parts, 0, NULL, TWO_PARTS);
	parts_advance(parts, 10 * NS_PER_S);
	port = port_in(parts, 0, "sw0", 47);
	ck_assert_int_eq(port->state, PORT_DOWN);
	ck_assert_int_eq(port->phys_state, PHYS_POLLING);
	ck_assert_int_eq(port_in(parts, 0, "sw0", 1)->state, PORT_ACTIVE);

	parts_start(parts, 1, NULL, TWO_PARTS);
	parts_advance(parts, SOON);
	expect_cable(parts, 47, PORT_ACTIVE);
	ck_assert_uint_eq(port->neighbor.node_guid, rig_node(parts->part[1].rig, "sw1")->guid);
	ck_assert_uint_eq(port_counter(port, COUNTER_link_downed), 0);
	parts_free(parts);
}

LOOP_TEST(a_sound_network_needs_no_replay, 2)
{
	struct parts *parts = parts_new(1);

	parts->datagram_size = _i ? DATAGRAM_MAX : DATAGRAM_MIN;
	parts_start(parts, 0, NULL, TWO_PARTS);
	parts_start(parts, 1, NULL, TWO_PARTS);
	parts_advance(parts, SOON);
	exchange(parts, port_in(parts, 0, "host0", 1), 1000);
	ck_assert_uint_eq(trunk_in(parts, 0)->replayed + trunk_in(parts, 1)->replayed, 0);
	parts_free(parts);
}

LOOP_TEST(a_bad_network_loses_no_packet, 4)
{
	struct parts *parts = start(TWO_PARTS, 2, _i);

	parts->lost = 1 + 6 * _i;
	parts->repeated = parts->overtaking = parts->damaged = 1 + _i;
	exchange(parts, port_in(parts, 0, "host0", 1), 1000);
	ck_assert_uint_gt(trunk_in(parts, 0)->replayed, 0);
	ck_assert_uint_gt(trunk_in(parts, 0)->dropped[DATAGRAM_damaged], 0);
	ck_assert_uint_eq(port_counter(port_in(parts, 0, "sw0", 47), COUNTER_link_downed), 0);
	parts_free(parts);
}

TEST(packets_pass_through_a_middle_part)
{
	struct parts *parts = start(THREE_PARTS, 3, 1);

	exchange(parts, port_in(parts, 2, "host1", 1), 1000);
	parts_free(parts);
}

TEST(a_part_hears_where_the_other_runs)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);

	parts->part[0].network.core = 0x12345678;
	send_numbered(port_in(parts, 0, "host0", 1), LID_HOST2, 0, 0);
	parts_advance(parts, SOON);
	ck_assert_uint_eq(trunk_in(parts, 1)->peer_core, 0x12345678);
	ck_assert_uint_eq(trunk_in(parts, 0)->peer_core, 0);
	parts_free(parts);
}

TEST(a_wrong_icrc_crosses_the_cable)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);

	for (unsigned int wrong = 0; wrong < 2; wrong++) {
		send_numbered(port_in(parts, 0, "host0", 1), LID_HOST2, 2,
			      wrong ? RHF_ICRC_ERROR : 0);
		parts_advance(parts, SOON);
		ck_assert_uint_eq(rig_trace_count(parts->part[1].rig, "reason=rhf_error"), wrong);
	}
	parts_free(parts);
}

TEST(bytes_that_are_no_packet_are_counted)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);
	uint8_t *record =
		trunk_reserve(trunk_in(parts, 0), RECORD_PACKET, port_in(parts, 0, "sw0", 47));

	trunk_commit(trunk_in(parts, 0), record, packet_record_size + 8);
	parts_advance(parts, SOON);
	ck_assert_uint_eq(
		rig_trace_count(parts->part[1].rig, "node=sw1 port=47 reason=cable_garbled"), 1);
	ck_assert_uint_eq(port_counter(port_in(parts, 1, "sw1", 47), COUNTER_rcv_errors), 1);
	expect_cable(parts, 47, PORT_ACTIVE);
	parts_free(parts);
}

TEST(packets_without_a_sender_fill_a_bounded_queue)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);
	struct port *from = port_in(parts, 0, "host0", 1);
	unsigned int count = QUEUE_LIMIT / 9770 + 100;
	uint64_t discarded;

	for (unsigned int i = 0; i < count; i++)
		send_numbered(from, LID_HOST2, 10, 0);
	discarded = rig_trace_count(parts->part[0].rig, "reason=cable_full");
	parts_advance(parts, NS_PER_S);
	ck_assert_uint_eq(port_counter(port_in(parts, 1, "host2", 1), COUNTER_rcv_packets) +
				  discarded,
			  count);
	ck_assert(discarded > 0 && discarded < count / 10);
	parts_free(parts);
}

TEST(a_multicast_loop_through_two_parts_ends)
{
	struct parts *parts = parts_new(1);

	for (uint32_t i = 0; i < 2; i++) {
		struct fabric *fabric;

		parts_start(parts, i, "fattree:16,radix=8",
			    "a 10.0.0.1:1 host* leaf*\nb 10.0.0.2:1 spine*\n");
		fabric = parts->part[i].rig->fabric;
		for (size_t node = 0; node < fabric->node_count; node++)
			if (node_is_switch(fabric->nodes[node]))
				switch_reserve_mft(fabric->nodes[node]->sw, 1)[0][0] = 0x1fe;
	}
	parts_advance(parts, SOON);
	send_numbered(port_in(parts, 0, "host0", 1), LID_MULTICAST_BASE, 0, 0);
	parts_advance(parts, NS_PER_S);
	ck_assert_uint_lt(parts->part[0].cables->packets_out + parts->part[0].cables->packets_in,
			  10000);
	ck_assert_uint_gt(rig_trace_count(parts->part[0].rig, "reason=forwarding_loop"), 0);
	parts_free(parts);
}

TEST(silence_takes_the_cables_down_and_an_answer_brings_them_back)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);

	parts->part[1].is_cut_off = true;
	parts_advance(parts, 2500 * NS_PER_MS);
	expect_cable(parts, 48, PORT_ACTIVE);
	parts_advance(parts, NS_PER_S);
	expect_cable(parts, 48, PORT_DOWN);
	ck_assert_str_eq(trunk_in(parts, 0)->state, "it has gone silent");
	ck_assert_uint_eq(port_counter(port_in(parts, 0, "sw0", 48), COUNTER_link_downed), 1);

	parts->part[1].is_cut_off = false;
	parts_advance(parts, NS_PER_S);
	exchange(parts, port_in(parts, 0, "host0", 1), 10);
	parts_free(parts);
}

LOOP_TEST(a_part_may_restart_at_once_on_a_bad_network, 20)
{
	struct parts *parts = start(TWO_PARTS, 2, _i);

	parts->lost = parts->repeated = parts->overtaking = _i;
	parts_stop(parts, 1, _i % 2);
	parts_start(parts, 1, NULL, TWO_PARTS);
	parts_advance(parts, 5 * NS_PER_S);
	expect_cable(parts, 47, PORT_ACTIVE);
	ck_assert_uint_ge(port_counter(port_in(parts, 0, "sw0", 47), COUNTER_link_downed), 1);
	exchange(parts, port_in(parts, 0, "host0", 1), 10);
	parts_free(parts);
}

TEST(either_end_holds_and_retrains_the_cable)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);
	struct port *near = port_in(parts, 0, "sw0", 47), *far = port_in(parts, 1, "sw1", 47);

	link_hold(near, HOLD_UNPLUGGED);
	link_request(far, LINK_DISABLE);
	parts_advance(parts, SOON);
	link_release(near, HOLD_UNPLUGGED);
	parts_advance(parts, SOON);
	expect_cable(parts, 47, PORT_DOWN);
	expect_cable(parts, 48, PORT_ACTIVE);
	exchange(parts, port_in(parts, 0, "host0", 1), 10);

	link_request(far, LINK_POLL);
	parts_advance(parts, SOON);
	expect_cable(parts, 47, PORT_ACTIVE);
	far->supported.lanes = 1;
	link_request(far, LINK_POLL);
	parts_advance(parts, SOON);
	expect_cable(parts, 47, PORT_ACTIVE);
	ck_assert_uint_eq(near->active.lanes, 1);
	ck_assert_uint_eq(port_counter(near, COUNTER_link_downed), 2);
	parts_free(parts);
}

/* The lost links are inside part b, and part a must stop sending that way. */
TEST(static_routes_avoid_a_link_that_another_part_lost)
{
	static const char placement[] =
		"a 10.0.0.1:1 host[01] leaf0\nb 10.0.0.2:1 host[23] leaf1 spine*";
	struct parts *parts = parts_new(1);

	parts_start(parts, 0, "fattree:4,leaf=2", placement);
	parts_start(parts, 1, "fattree:4,leaf=2", placement);
	parts_advance(parts, SOON);

	struct node *leaf = rig_node(parts->part[0].rig, "leaf0");
	const char *spine = leaf->ports[switch_lookup(leaf->sw, LID_HOST2)].end->peer->node->name;

	for_each_port(rig_node(parts->part[1].rig, spine), port)
		if (port->end->peer && !port->end->carrier)
			link_hold(port, HOLD_UNPLUGGED);
	parts_advance(parts, SOON);
	ck_assert_str_ne(leaf->ports[switch_lookup(leaf->sw, LID_HOST2)].end->peer->node->name,
			 spine);
	exchange(parts, port_in(parts, 0, "host0", 1), 10);
	parts_free(parts);
}

static const char *const mismatches[][3] = {
	{ "star:4", "a 10.0.0.1:1 host[01] sw0\nb 10.0.0.2:1 host[23]",
	  "it has a different topology" },
	{ NULL, "a 10.0.0.1:1 host0 sw0\nb 10.0.0.2:1 host[123] sw1",
	  "it has a different placement" },
};

LOOP_TEST(a_mismatch_keeps_the_cables_down, ARRAY_SIZE(mismatches))
{
	struct parts *parts = parts_new(1);

	parts_start(parts, 0, NULL, TWO_PARTS);
	parts_start(parts, 1, mismatches[_i][0], mismatches[_i][1]);
	parts_advance(parts, 10 * NS_PER_S);
	ck_assert_int_eq(port_in(parts, 0, "sw0", 47)->state, PORT_DOWN);
	ck_assert_str_eq(trunk_in(parts, 0)->state, mismatches[_i][2]);
	ck_assert_str_eq(trunk_in(parts, 1)->state, mismatches[_i][2]);
	parts_free(parts);
}

TEST(an_end_that_names_the_wrong_neighbor_does_not_train)
{
	struct parts *parts = start(TWO_PARTS, 2, 1);

	rig_node(parts->part[1].rig, "sw1")->guid++;
	link_request(port_in(parts, 1, "sw1", 47), LINK_POLL);
	parts_advance(parts, 0);
	ck_assert_int_eq(port_in(parts, 0, "sw0", 47)->state, PORT_DOWN);
	ck_assert_str_eq(trunk_in(parts, 0)->state,
			 "it sent a record that does not fit this fabric");
	parts_free(parts);
}
