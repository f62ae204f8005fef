// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Nodes that come and go under static routing, judged by where real packets go. */
#include "emu/model/fabric/changes.h"
#include "emu/model/fault/fault.h"
#include "emu/model/routing/routing.h"
#include "tests/unit/emu/model/fault/traffic.h"

static struct node *add(struct rig *rig, bool is_switch, const char *name)
{
	char *error;
	struct node *node =
		fabric_add_node(rig->fabric, is_switch, name, is_switch ? 8 : 1, &error);

	ck_assert_msg(node, "%s", error);
	return node;
}

static struct port *any_port(struct fabric *fabric)
{
	struct node *node = fabric->nodes[model_random(&fabric->model) % fabric->node_count];

	return &node->ports[1 + model_random(&fabric->model) % node->port_count];
}

static void change_something(struct rig *rig, unsigned int step)
{
	struct port *port = any_port(rig->fabric), *other = any_port(rig->fabric);
	unsigned int choice = model_random(&rig->fabric->model) % 32;
	char name[16];

	snprintf(name, sizeof(name), "n%u", step);
	if (node_is_removed(port->node) || node_is_removed(other->node))
		return;
	if (choice < 2)
		add(rig, choice, name);
	else if (choice == 2 && step % 4 == 0)
		fabric_remove_node(port->node);
	else if (choice == 3)
		fabric_remove_cable(port);
	else if (choice < 8)
		fabric_set_power(port->node, choice > 4);
	else if (choice == 8)
		ck_assert_ptr_null(fabric_set_guid(port->node, 0x0011750105000000 + step));
	else if (choice == 9 && !node_is_off(port->node))
		routing_set_lid(end_port(port), 1 + step % 100);
	else if (port != other && !port->end->peer && !other->end->peer)
		link_connect(port, other);
}

static bool is_joined(const struct port *from, const struct port *to, bool *seen)
{
	const struct port *next = from->state == PORT_DOWN ? NULL : from->end->peer;

	if (!next || !node_is_switch(next->node) || seen[fabric_node_index(next->node)])
		return next == to;
	seen[fabric_node_index(next->node)] = true;
	for_each_port(next->node, port)
		if (is_joined(port, to, seen))
			return true;
	return false;
}

/* Changes also come in the middle of a round of routing. */
LOOP_TEST(whatever_cables_join_is_reached, 20)
{
	struct rig *rig = rig_new("fattree:16,radix=8", _i);
	struct fabric *fabric = rig->fabric;
	unsigned int pairs = 0;

	ck_assert_ptr_null(routing_install(fabric, _i % 4 == 0));
	for (unsigned int step = 0; step < 300; step++) {
		change_something(rig, step);
		model_run(&fabric->model, step % 3);
	}
	fabric_settle(fabric);

	struct traffic *traffic = traffic_new(rig);
	size_t count = fabric->node_count;

	for (size_t i = 0; i < count * count; i++) {
		struct port *from = &fabric->nodes[i / count]->ports[1];
		struct port *to = &fabric->nodes[i % count]->ports[1];

		if (from == to || node_is_switch(from->node) || node_is_switch(to->node) ||
		    !is_joined(from, to, (bool[400]){ 0 }))
			continue;
		traffic->last_port = NULL;
		traffic_send_to_lid(traffic, from, to->lid);
		ck_assert_msg(traffic->last_port == to, "%s to %s: %s", from->node->name,
			      to->node->name, rig_trace(rig));
		pairs++;
	}
	ck_assert_uint_gt(pairs, 0);
	traffic_free(traffic);
}

TEST(a_removed_node_takes_its_faults_names_and_routes_along)
{
	struct rig *rig = rig_new_active("default", 0);
	struct faults *faults = faults_new(rig->fabric);
	struct node *host = rig_node(rig, "host3");
	uint32_t lid = host->ports[1].lid;
	char *error;

	ck_assert(fault_add(faults, 2, (const char *[]){ "flap", "host3" }, &error));
	ck_assert(fault_add(faults, 2, (const char *[]){ "silent", "host2" }, &error));
	fabric_remove_node(host);
	ck_assert_uint_eq(faults->count, 1);
	ck_assert_int_eq(topology_find_node(rig->topology, "host3", NULL), -1);
	ck_assert_int_eq(topology_find_node(rig->topology, "host3 hfi1_0", NULL), -1);
	ck_assert_int_eq(topology_find_guid(rig->topology, host->guid), -1);
	ck_assert_uint_eq(switch_lookup(rig_node(rig, "sw0")->sw, lid), LFT_NO_ROUTE);
	ck_assert_uint_ne(add(rig, false, "host3")->guid, host->guid);
	faults_free(faults);
	rig_free(rig);
}

TEST(packets_that_wait_at_a_removed_switch_are_dropped)
{
	struct traffic *traffic = traffic_new(rig_new_active("default", 0));

	traffic_fault(traffic, "delay sw1/2 time 1h");
	traffic_send(traffic, "host0", "host3", 5);
	ck_assert_uint_gt(traffic->faults->held_bytes, 0);
	fabric_remove_node(rig_node(traffic->rig, "sw1"));
	fabric_settle(traffic->rig->fabric);
	ck_assert_uint_eq(traffic->faults->held_bytes, 0);
	ck_assert_uint_eq(traffic->count, 0);
	ck_assert_uint_eq(rig_trace_count(traffic->rig, "port_down"), 5);
	traffic_free(traffic);
}

TEST(nodes_keep_their_names_whatever_describes_them)
{
	struct rig *rig = rig_new("default", 0);
	struct node *sw0 = rig_node(rig, "sw0"), *sw1 = rig_node(rig, "sw1");

	ck_assert_ptr_null(fabric_set_description(sw0, "sw1"));
	ck_assert(rig_node(rig, "sw0") == sw0 && rig_node(rig, "sw1") == sw1);
	ck_assert_ptr_null(fabric_set_description(sw0, "twin"));
	ck_assert_ptr_null(fabric_set_description(sw1, "twin"));
	ck_assert_int_eq(topology_find_node(rig->topology, "twin", NULL), -1);
	fabric_remove_node(sw0);
	ck_assert(rig_node(rig, "twin") == sw1);
	rig_free(rig);
}

/* Two parts of a fabric may hear of two new cables in either order. */
LOOP_TEST(an_uncabled_adapter_has_its_lid_whenever_it_is_plugged_in, 4)
{
	struct rig *rig = rig_new("default", 0);
	struct port *late[] = { rig_port(rig, "host1", 1), rig_port(rig, "host3", 1) };
	uint32_t first = _i / 2 ? ROUTING_FIRST_EXTENDED_LID : 1;

	link_disconnect(late[0]);
	link_disconnect(late[1]);
	ck_assert_ptr_null(routing_install(rig->fabric, _i / 2));
	for (int i = 0; i < 2; i++) {
		link_connect(late[i ^ _i % 2], rig_port(rig, "sw0", 9 + i));
		fabric_settle(rig->fabric);
	}
	ck_assert_uint_eq(late[0]->lid, first + 4);
	ck_assert_uint_eq(late[1]->lid, first + 5);
	rig_free(rig);
}
