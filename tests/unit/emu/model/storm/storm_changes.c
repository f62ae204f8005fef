// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's operator, who changes cables and nodes while packets are on their way. */
#include "emu/model/fabric/changes.h"
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/hfi/driver/ipoib/station.h"

static struct port *any_trunk(struct storm *storm)
{
	return rig_port(storm->rig, "sw0", 47 + draw(storm, 2));
}

static void take_a_moment(struct storm *storm)
{
	fabric_advance(storm->rig->fabric, draw(storm, NS_PER_MS));
}

void change_pull_or_plug(struct storm *storm)
{
	struct port *port = any_trunk(storm);

	(draw(storm, 5) ? link_release : link_hold)(port, HOLD_UNPLUGGED);
}

void change_cable(struct storm *storm)
{
	struct port *port = any_trunk(storm), *peer = port->end->peer;

	fabric_remove_cable(port);
	take_a_moment(storm);
	link_connect(port, peer);
}

/* A narrow link is where queues build up. */
void change_width(struct storm *storm)
{
	struct port *port =
		draw(storm, 2) ? any_trunk(storm) : rig_port(storm->rig, "sw1", 1 + draw(storm, 2));
	uint8_t lanes = 1 + draw(storm, 4);

	port_limit_lanes(port, lanes);
	port_limit_lanes(port->end->peer, lanes);
}

/* Our manager gives out no LIDs, so this needs static routing. */
void change_power(struct storm *storm)
{
	struct node *node = rig_node(storm->rig, "sw1");

	if (storm->manager_is_alone)
		return;
	tally_switch(storm, node);
	fabric_set_power(node, false);
	take_a_moment(storm);
	fabric_set_power(node, true);
}

/* A host comes, asks everybody for an address that nobody has, and later goes. */
void change_visitor(struct storm *storm)
{
	struct fabric *fabric = storm->rig->fabric;
	char *error;

	if (storm->visitor) {
		fabric_remove_node(storm->visitor->ipoib.port->node);
		station_close(storm->visitor);
		storm->visitor = NULL;
		return;
	}

	struct node *node = fabric_add_node(fabric, false, "visitor", 1, &error);

	ck_assert_msg(node, "%s", error);
	link_connect(&node->ports[1], rig_port(storm->rig, draw(storm, 2) ? "sw0" : "sw1", 9));
	storm->visitor =
		station_new(storm->rig, fabric->topology->host_count - 1, 0, IPOIB_MTU_DEFAULT);
	station_say(storm->visitor, "10.0.0.250");
}
