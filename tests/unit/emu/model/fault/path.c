/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What `softhfi path` foretells must be what then happens to a real packet. */
#include "emu/model/fault/path.h"
#include "tests/unit/emu/model/fault/traffic.h"

static struct traffic *traffic;

static struct port *last_hop(void)
{
	return rig_port(traffic->rig, "sw1", 1);
}

static void route_at_sw1(uint8_t port)
{
	last_hop()->node->sw->lft[3] = port;
}

static void pull_cable(void)
{
	link_hold(last_hop(), HOLD_UNPLUGGED);
}

static void leave_armed(void)
{
	last_hop()->state = PORT_ARMED;
}

static void erase_route(void)
{
	route_at_sw1(LFT_NO_ROUTE);
}

static void route_to_wrong_host(void)
{
	route_at_sw1(2);
}

static void route_back(void)
{
	route_at_sw1(47);
}

static void enforce_other_partition(void)
{
	last_hop()->enforce_outbound = true;
	port_own_tables(last_hop())->pkeys[0] = 0x8002;
}

static void shrink_mtu(void)
{
	port_own_tables(last_hop())->vl_mtu[0] = 2048;
}

/* As InfiniBand's SL-to-VL tables may: only what came from the other switch takes VL1. */
static void map_by_ingress(void)
{
	struct port *port = last_hop();

	port->vl_by_ingress = xcalloc(port->node->port_count + 1, SC_COUNT);
	port->vl_by_ingress[47][0] = port->vl_by_ingress[48][0] = 1;
	port_own_tables(port)->vl_mtu[1] = 4096;
}

static void shrink_mtu_of_mapped_vl(void)
{
	map_by_ingress();
	port_own_tables(last_hop())->vl_mtu[1] = 1024;
}

static void drop_before_a_dead_end(void)
{
	erase_route();
	traffic_fault(traffic, "drop host0/1 direction out");
}

static void drop_on_entry(void)
{
	traffic_fault(traffic, "drop sw0/1 direction in");
}

static void add_harmless_faults(void)
{
	traffic_fault(traffic, "drop sw0/1 direction out");
	traffic_fault(traffic, "drop sw1/1 opcode RC_ACKNOWLEDGE");
}

static const struct {
	void (*damage)(void);
	enum path_verdict verdict;
	size_t hops;
	const char *explanation;
} cases[] = {
	{ add_harmless_faults, PATH_ARRIVES, 3 },
	{ pull_cable, PATH_NOT_ACTIVE, 2, "its cable is pulled" },
	{ leave_armed, PATH_NOT_ACTIVE, 2, "it is Armed" },
	{ erase_route, PATH_NO_ROUTE, 2, "no forwarding entry for LID 0x3" },
	{ route_to_wrong_host, PATH_NO_ROUTE, 3, "not one of the receiving adapter's" },
	{ route_back, PATH_LOOP, 3, "hold a loop" },
	{ enforce_other_partition, PATH_PKEY, 2, "does not allow 0x8001" },
	{ shrink_mtu, PATH_MTU, 2, "4096 bytes exceed the MTU of VL0, which is 2048" },
	{ shrink_mtu_of_mapped_vl, PATH_MTU, 2, "the MTU of VL1, which is 1024" },
	{ drop_before_a_dead_end, PATH_FAULT, 0, "fault 1 will drop the packet" },
	{ drop_on_entry, PATH_FAULT, 1, "fault 1 will drop the packet" },
};

static void expect_same_fate(const struct path *path)
{
	char drop[128];

	traffic_send(traffic, "host0", "host2", 1);
	ck_assert_uint_eq(traffic->count, !path->stop);
	if (!path->stop)
		return;
	/* A real packet goes round until its lifetime ends, wherever that is. */
	if (path->verdict == PATH_LOOP)
		snprintf(drop, sizeof(drop), "reason=%s", path->reason);
	else
		snprintf(drop, sizeof(drop), "node=%s port=%u reason=%s", path->stop->node->name,
			 path->stop->number, path->reason);
	ck_assert_msg(rig_trace_count(traffic->rig, drop) == 1, "%s: %s", drop,
		      rig_trace(traffic->rig));
}

LOOP_TEST(the_walk_ends_where_a_packet_does, ARRAY_SIZE(cases))
{
	struct path path;

	traffic = traffic_new(rig_new_active(NULL, 0));
	traffic->size = 4096;
	cases[_i].damage();
	path_walk(&path, &(struct path_query){ rig_port(traffic->rig, "host0", 1),
					       rig_port(traffic->rig, "host2", 1), traffic->size });
	ck_assert_uint_eq(path.verdict, cases[_i].verdict);
	ck_assert_uint_eq(path.hop_count, cases[_i].hops);
	ck_assert_uint_eq(HASH_COUNT(path.faults), !path.stop);
	ck_assert_msg(!path.stop || strstr(path.explanation, cases[_i].explanation), "%s",
		      path.explanation);
	expect_same_fate(&path);
	path_destroy(&path);
	traffic_free(traffic);
}

TEST(each_hop_names_the_vl_that_counts_the_packet)
{
	struct path path;

	traffic = traffic_new(rig_new_active(NULL, 0));
	map_by_ingress();
	path_walk(&path, &(struct path_query){ rig_port(traffic->rig, "host0", 1),
					       rig_port(traffic->rig, "host2", 1) });
	expect_same_fate(&path);
	ck_assert_uint_eq(path.hop_count, 3);
	for (size_t i = 0; i < path.hop_count; i++) {
		const struct path_hop *hop = &path.hops[i];

		ck_assert_uint_eq(hop->vl, i == 2);
		ck_assert_uint_eq(port_vl_counter(hop->out, COUNTER_xmit_packets, hop->vl), 1);
	}
	path_destroy(&path);
	traffic_free(traffic);
}
