// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The parts of a statically routed fabric must come to the same cables and tables. */
#include "tests/fuzz/emu/parts.h"

#define RING "torus:4"
#define PLACEMENT "a 10.0.0.1:1 host0 sw0\nb 10.0.0.2:1 host[123] sw[123]\n"
#define SOON (10 * NS_PER_MS)

static struct parts *parts;

static struct port *port_in(uint32_t part, const char *node, unsigned int number)
{
	return rig_port(parts->part[part].rig, node, number);
}

static void start(uint32_t part)
{
	parts_start(parts, part, RING, PLACEMENT);
	parts_advance(parts, NS_PER_S);
}

static void start_both(void)
{
	parts = parts_new(1);
	start(0);
	start(1);
}

static void expect_agreement(void)
{
	const struct fabric *a = parts->part[0].rig->fabric, *b = parts->part[1].rig->fabric;

	parts_advance(parts, SOON);
	for (size_t i = 0; i < a->node_count; i++) {
		for_each_port(a->nodes[i], port) {
			const struct port *twin = &b->nodes[i]->ports[port->number];

			ck_assert_int_eq(port->state, twin->state);
			ck_assert_int_eq(!port->end->peer, !twin->end->peer);
			if (port->end->peer)
				ck_assert(port->end->peer->number == twin->end->peer->number &&
					  port->end->peer->node->guid ==
						  twin->end->peer->node->guid);
		}
		if (a->nodes[i]->sw)
			ck_assert_mem_eq(a->nodes[i]->sw->lft, b->nodes[i]->sw->lft, 9);
	}
}

/* host1 goes from sw1, where port 47 of sw0 leads, to sw3 behind port 48. */
static void move_host1(void)
{
	link_disconnect(port_in(1, "host1", 1));
	link_connect(port_in(1, "host1", 1), port_in(1, "sw3", 9));
}

static void expect_host1_behind(unsigned int port)
{
	expect_agreement();
	ck_assert_uint_eq(switch_lookup(port_in(0, "sw0", 0)->node->sw, 2), port);
}

TEST(the_other_part_follows_moved_cables)
{
	start_both();
	expect_host1_behind(47);
	move_host1();
	expect_host1_behind(48);
	link_disconnect(port_in(1, "sw1", 47));
	link_connect(port_in(1, "sw2", 48), port_in(1, "sw3", 21));
	expect_agreement();
	parts_free(parts);
}

TEST(a_part_that_starts_later_learns_of_a_move)
{
	parts = parts_new(1);
	start(1);
	move_host1();
	start(0);
	expect_host1_behind(48);
	parts_free(parts);
}

TEST(a_move_ends_with_the_part_that_made_it)
{
	start_both();
	move_host1();
	expect_host1_behind(48);
	parts_stop(parts, 1, false);
	start(1);
	expect_host1_behind(47);
	parts_free(parts);
}

static uint32_t join(struct port *port, const uint8_t *mgid)
{
	struct static_path group;

	ck_assert_int_eq(port->node->ops->join(port, mgid, &group), 0);
	return group.dlid;
}

static bool forwards_to_host(uint32_t part, const char *sw, uint32_t mlid)
{
	const uint64_t *ports = switch_lookup_multicast(port_in(part, sw, 0)->node->sw, mlid);

	return ports && *ports & BIT(1);
}

/* So many groups that some hash alike, joined in opposite orders before either part hears. */
TEST(the_parts_agree_on_every_multicast_lid)
{
	enum {
		GROUPS = 256
	};
	uint32_t mlids[GROUPS];
	uint8_t mgid[GID_SIZE] = { 0xff, 0x12 };
	unsigned int shared = 0;

	start_both();
	for (int i = 0; i < GROUPS; i++) {
		mgid[15] = i;
		mlids[i] = join(port_in(0, "host0", 1), mgid);
	}
	for (int i = GROUPS; i--;) {
		mgid[15] = i;
		ck_assert_uint_eq(join(port_in(1, "host2", 1), mgid), mlids[i]);
	}
	/* An MLID serves a host until it has left the last of the groups that share it. */
	for (int i = 0; i < GROUPS; i++) {
		bool remains = false;

		for (int later = i + 1; later < GROUPS; later++)
			remains |= mlids[later] == mlids[i];
		shared += remains;
		mgid[15] = i;
		port_in(1, "host2", 1)->node->ops->leave(port_in(1, "host2", 1), mgid);
		parts_advance(parts, SOON);
		for (uint32_t part = 0; part < 2; part++) {
			ck_assert(forwards_to_host(part, "sw0", mlids[i]));
			ck_assert_int_eq(forwards_to_host(part, "sw2", mlids[i]), remains);
		}
	}
	ck_assert_uint_gt(shared, 0);
	parts_free(parts);
}
