/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Static routing, judged by where real packets go. */
#include <errno.h>

#include "emu/model/fabric/restore.h"
#include "emu/model/fault/path.h"
#include "emu/model/routing/routing.h"
#include "tests/unit/emu/model/fault/traffic.h"

static struct port *host_port(const struct traffic *traffic, uint32_t host)
{
	return &traffic->rig->fabric->nodes[traffic->rig->topology->hosts[host].adapters[0]]
			->ports[1];
}

static void expect_all_to_all(struct traffic *traffic)
{
	uint32_t hosts = traffic->rig->topology->host_count;

	for (uint32_t i = 0; i < hosts * hosts; i++) {
		struct port *from = host_port(traffic, i / hosts),
			    *to = host_port(traffic, i % hosts);

		if (from == to)
			continue;
		traffic->last_port = NULL;
		traffic_send_to_lid(traffic, from, to->lid);
		if (traffic->last_port != to)
			ck_abort_msg("%s to %s: %s", from->node->name, to->node->name,
				     rig_trace(traffic->rig));
	}
}

static const char *const shapes[] = { "default",	 "pair",	"star:5",
				      "fattree:50",	 "torus:3x4x2", "fattree:70,radix=8,leaf=6",
				      "default,planes=2" };

LOOP_TEST(any_host_reaches_any_other, 2 * ARRAY_SIZE(shapes))
{
	struct traffic *traffic = traffic_new(rig_new(shapes[_i / 2], 0));

	ck_assert_ptr_null(routing_install(traffic->rig->fabric, _i % 2));
	ck_assert_uint_eq(host_port(traffic, 1)->lid > 0xbfff, _i % 2);
	expect_all_to_all(traffic);
	traffic_free(traffic);
}

/* A full tree of 8-port switches: 8 pods of 4 leaves of 4 hosts. */
TEST(all_to_all_loads_every_link_of_a_level_alike)
{
	struct traffic *traffic = traffic_new(rig_new_active("fattree:128,radix=8", 0));
	const struct fabric *fabric = traffic->rig->fabric;

	expect_all_to_all(traffic);
	for (size_t i = 128; i < fabric->node_count; i++) {
		for_each_port(fabric->nodes[i], port) {
			const char *near = port->node->name, *far = port->end->peer->node->name;
			uint64_t expected = *far == 'h'			? 127 :
					    *near == 'c' || *far == 'c' ? 128 - 16 :
									  128 - 4;

			ck_assert_msg(port_counter(port, COUNTER_xmit_packets) == expected,
				      "%s/%u: %ju", near, port->number,
				      (uintmax_t)port_counter(port, COUNTER_xmit_packets));
		}
	}
	traffic_free(traffic);
}

TEST(each_plane_has_its_own_manager_lid_and_no_way_to_the_other)
{
	struct rig *rig = rig_new_active("star:2,planes=2", 0);
	struct port *first = rig_port(rig, "host0", 1), *other = rig_port(rig, "host1 hfi1_1", 1);
	struct static_path path = { 0 };
	uint8_t gid[GID_SIZE];

	ck_assert_uint_eq(rig_port(rig, "sw0", 0)->sm_lid, first->lid);
	ck_assert_uint_eq(other->sm_lid, rig_port(rig, "host0 hfi1_1", 1)->lid);
	gid_make(gid, GID_DEFAULT_PREFIX, other->guid);
	ck_assert_int_eq(first->node->ops->resolve(first, gid, &path), -EHOSTUNREACH);
	ck_assert_int_eq(first->node->ops->resolve(rig_port(rig, "host0 hfi1_1", 1), gid, &path),
			 0);
	ck_assert(path.dlid == other->lid && path.mbps == 100000 && path.mtu == 10240);
	rig_free(rig);
}

static int resolve(struct port *from, const struct port *to, struct static_path *path)
{
	uint8_t gid[GID_SIZE];

	gid_make(gid, GID_DEFAULT_PREFIX, to->guid);
	return from->node->ops->resolve(from, gid, path);
}

TEST(a_path_query_obeys_the_maps_and_partitions_on_the_way)
{
	struct rig *rig = rig_new_active(NULL, 0);
	struct port *from = rig_port(rig, "host0", 1), *to = rig_port(rig, "host2", 1);
	struct port_tables *last = port_own_tables(to->end->peer);
	struct static_path path = { .pkey = 0x8001 };

	last->sc_to_vl[0] = 1;
	last->vl_mtu[1] = 2048;
	ck_assert_int_eq(resolve(from, to, &path), 0);
	ck_assert_uint_eq(path.mtu, 2048);
	to->end->peer->enforce_outbound = true;
	last->pkeys[0] = 0x8002;
	ck_assert_int_eq(resolve(from, to, &path), -EHOSTUNREACH);
	path.pkey = 0xffff;
	ck_assert_int_eq(resolve(from, to, &path), 0);
	last->vl_mtu[1] = 0;
	ck_assert_int_eq(resolve(from, to, &path), -EHOSTUNREACH);
	rig_free(rig);
}

/* The route is longer than a byte can count, and a delay makes the packet carry its count. */
TEST(a_long_route_is_no_loop)
{
	static const uint8_t mgid[GID_SIZE] = { 0xff };
	struct traffic *traffic = traffic_new(rig_new_active("torus:600", 0));
	struct port *from = host_port(traffic, 0), *to = host_port(traffic, 299);
	struct static_path found = { 0 };
	struct path path;

	traffic_fault(traffic, "delay sw280/47 time 1ms");
	ck_assert_int_eq(resolve(from, to, &found), 0);
	path_walk(&path, &(struct path_query){ from, to });
	ck_assert(path.verdict == PATH_ARRIVES && path.hop_count == 301);
	path_destroy(&path);
	traffic_send_to_lid(traffic, from, to->lid);
	ck_assert_int_eq(from->node->ops->join(from, mgid, &found), 0);
	ck_assert_int_eq(to->node->ops->join(to, mgid, &found), 0);
	traffic_send_to_lid(traffic, from, found.dlid);
	fabric_advance(traffic->rig->fabric, NS_PER_S);
	ck_assert_uint_eq(traffic->count, 2);

	rig_node(traffic->rig, "sw290")->sw->lft[to->lid] = 48;
	traffic_send_to_lid(traffic, from, to->lid);
	fabric_advance(traffic->rig->fabric, NS_PER_S);
	ck_assert_uint_eq(rig_trace_count(traffic->rig, "reason=forwarding_loop"), 1);
	ck_assert_int_eq(resolve(from, to, &found), -EHOSTUNREACH);
	path_walk(&path, &(struct path_query){ from, to });
	ck_assert(path.verdict == PATH_LOOP && path.hop_count == 292);
	ck_assert_ptr_eq(path.stop, rig_port(traffic->rig, "sw289", 47));
	path_destroy(&path);
	traffic_free(traffic);
}

TEST(the_lids_of_a_file_are_kept_unless_loading_refused_them)
{
	struct rig *rig = rig_new("star:4", 0);
	struct topo_node *nodes = rig->topology->nodes;

	nodes[0].ports[1].lid = 8;
	nodes[0].ports[1].lmc = 2;
	nodes[1].ports[1].lid = 10;
	nodes[2].ports[1].lid = 1;
	nodes[3].ports[1].lid = 0xc000;
	nodes[1].ports[1].lid_is_refused = nodes[3].ports[1].lid_is_refused = true;
	fabric_restore(rig->fabric);
	ck_assert_ptr_null(routing_install(rig->fabric, false));
	for (int i = 0; i < 4; i++)
		ck_assert_uint_eq(rig->fabric->nodes[i]->ports[1].lid, ((int[]){ 8, 2, 1, 3 })[i]);
	ck_assert_uint_eq(switch_lookup(rig_node(rig, "sw0")->sw, 11), 1);
	rig_free(rig);
}

static void set_cable(struct traffic *traffic, const char *node, int port, bool plugged)
{
	(plugged ? link_release : link_hold)(rig_port(traffic->rig, node, port), HOLD_UNPLUGGED);
	fabric_settle(traffic->rig->fabric);
}

TEST(a_lost_link_is_routed_around_and_used_again_on_return)
{
	struct traffic *traffic = traffic_new(rig_new_active(NULL, 0));

	set_cable(traffic, "sw0", 47, false);
	expect_all_to_all(traffic);
	set_cable(traffic, "sw0", 48, false);
	traffic_send(traffic, "host0", "host2", 1);
	ck_assert_uint_eq(rig_trace_count(traffic->rig, "node=sw0 port=48 reason=port_down"), 1);
	set_cable(traffic, "sw0", 47, true);
	expect_all_to_all(traffic);
	set_cable(traffic, "host3", 1, false);
	set_cable(traffic, "host3", 1, true);
	expect_all_to_all(traffic);
	traffic_free(traffic);
}

TEST(a_host_that_was_down_while_routes_changed_is_reached_on_return)
{
	for (int port = 47; port <= 48; port++) {
		struct traffic *traffic = traffic_new(rig_new_active(NULL, 0));

		set_cable(traffic, "host3", 1, false);
		set_cable(traffic, "sw0", port, false);
		set_cable(traffic, "host3", 1, true);
		expect_all_to_all(traffic);
		traffic_free(traffic);
	}
}

TEST(a_flapping_link_delays_no_repair_and_leaves_no_mark)
{
	struct rig *rig = rig_new_active("torus:16x16", 0), *fresh = rig_new("torus:16x16", 0);
	struct port *from = rig_port(rig, "host254", 1), *to = rig_port(rig, "host255", 1);
	struct static_path path = { 0 };

	link_hold(rig_port(rig, "sw254", 47), HOLD_UNPLUGGED);
	ck_assert_int_eq(resolve(from, to, &path), -EHOSTUNREACH);
	for (int step = 0; step < 300; step++) {
		(step % 2 ? link_release : link_hold)(rig_port(rig, "sw100", 47), HOLD_FLAPPING);
		model_run(&rig->fabric->model, 1);
	}
	ck_assert_int_eq(resolve(from, to, &path), 0);

	fabric_settle(rig->fabric);
	link_hold(rig_port(fresh, "sw254", 47), HOLD_UNPLUGGED);
	ck_assert_ptr_null(routing_install(fresh->fabric, false));
	for (size_t i = 256; i < 512; i++)
		ck_assert_mem_eq(rig->fabric->nodes[i]->sw->lft, fresh->fabric->nodes[i]->sw->lft,
				 513);
	rig_free(fresh);
	rig_free(rig);
}

TEST(a_host_keeps_its_lid_in_another_port)
{
	struct traffic *traffic = traffic_new(rig_new_active(NULL, 0));

	link_disconnect(host_port(traffic, 0));
	link_connect(host_port(traffic, 0), rig_port(traffic->rig, "sw1", 9));
	fabric_settle(traffic->rig->fabric);
	ck_assert_uint_eq(host_port(traffic, 0)->lid, 1);
	expect_all_to_all(traffic);
	traffic_free(traffic);
}

TEST(a_real_manager_is_left_alone)
{
	struct traffic *traffic = traffic_new(rig_new_active(NULL, 0));
	struct port *port = host_port(traffic, 1);
	struct static_path path = { 0 };

	port_set_is_sm(host_port(traffic, 0), true);
	set_cable(traffic, "host1", 1, false);
	set_cable(traffic, "host1", 1, true);
	ck_assert_uint_eq(port->state, PORT_INIT);
	ck_assert_int_eq(port->node->ops->resolve(port, (uint8_t[GID_SIZE]){ 0 }, &path),
			 -EOPNOTSUPP);
	port_set_is_sm(host_port(traffic, 0), false);
	fabric_settle(traffic->rig->fabric);
	ck_assert_uint_eq(port->state, PORT_ACTIVE);
	traffic_free(traffic);
}

static unsigned int copies_of_multicast(struct traffic *traffic, uint32_t host, uint32_t mlid)
{
	traffic->count = 0;
	traffic_send_to_lid(traffic, host_port(traffic, host), mlid);
	return traffic->count;
}

TEST(a_multicast_reaches_each_other_member_once)
{
	static const uint8_t mgid[GID_SIZE] = { 0xff, 0x12, [15] = 1 }, other[GID_SIZE] = { 0xff };
	struct traffic *traffic = traffic_new(rig_new_active("torus:4x4", 0));
	const struct port_ops *ops = host_port(traffic, 0)->node->ops;
	struct static_path group, second;

	for (uint32_t host = 3; host < 16; host += 3)
		ck_assert_int_eq(ops->join(host_port(traffic, host), mgid, &group), 0);
	ck_assert_int_eq(ops->join(host_port(traffic, 6), mgid, &group), 0);
	ck_assert_int_eq(ops->join(host_port(traffic, 1), other, &second), 0);
	ck_assert(lid_is_multicast(group.dlid) && group.dlid != second.dlid);
	ck_assert_uint_eq(copies_of_multicast(traffic, 3, group.dlid), 4);
	for (int port = 46; port <= 48; port++)
		set_cable(traffic, "sw0", port, false);
	ck_assert_uint_eq(copies_of_multicast(traffic, 15, group.dlid), 4);
	ops->leave(host_port(traffic, 6), mgid);
	ck_assert_uint_eq(copies_of_multicast(traffic, 15, group.dlid), 4);
	ops->leave(host_port(traffic, 6), mgid);
	ck_assert_uint_eq(copies_of_multicast(traffic, 15, group.dlid), 3);
	traffic_free(traffic);
}
