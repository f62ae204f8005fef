// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's books. They rest on taps and on the trace, not on what the actors believe. */
#include <net/ethernet.h>

#include "emu/model/fabric/rules.h"
#include "hfi/driver/ipoib/state.h"
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/trace/memory.h"

/* The others are of MADs that a switch's port 0 has already taken. */
static const char *const reasons_on_the_way[] = {
	"port_down",	 "port_not_active", "port_not_armed",  "pkey_inbound",
	"pkey_outbound", "no_route",	    "forwarding_loop", "fault_in",
	"fault_out",	 "switch_icrc",	    "no_vl",	       "mtu",
	"head_of_queue", "switch_lifetime", "vl_stalled",
};

static void tally_at_adapter(struct storm *storm, const struct port *port, uint32_t slid,
			     uint32_t dlid, bool dropped)
{
	struct pair_tally *pair;

	if (slid >= STORM_LIDS || dlid >= STORM_LIDS)
		return;
	pair = &storm->pairs[slid][dlid];
	if (port->lid == dlid)
		++*(dropped ? &pair->dropped_arriving : &pair->arrived);
	else if (port->lid == slid)
		++*(dropped ? &pair->dropped_leaving : &pair->left);
}

/* A switch that takes a multicast in makes a copy for each other member, and so perhaps none. */
static void tally_multicast(struct storm *storm, struct port *in, const struct packet *packet)
{
	const uint64_t *members = switch_lookup_multicast(in->node->sw, packet_dlid(packet));
	struct walk walk = { in, WALK_ENTER, packet_label(packet) };

	if (!members || !members[0] || walk_step(&walk))
		return;
	storm->arrived++;
	storm->sent += __builtin_popcountll(members[0] & ~BIT(in->number));
}

static void tally_others(struct storm *storm, enum link_direction direction,
			 const struct packet *packet)
{
	uint32_t slid = packet_slid(packet), dlid = packet_dlid(packet);

	if (slid >= STORM_LIDS || dlid >= STORM_LIDS ||
	    (packet_qpn(packet) > 1 && packet->payload_length >= IPOIB_HEADER_SIZE &&
	     ipoib_header_type(packet->payload) == ETHERTYPE_IP))
		return;
	++*(direction == LINK_OUT ? &storm->pairs[slid][dlid].others_left :
				    &storm->pairs[slid][dlid].others_arrived);
}

static void see(struct fabric_tap *tap, struct port *port, enum link_direction direction,
		const struct packet *packet)
{
	struct storm *storm = container_of(tap, struct storm, tap);

	if (node_is_switch(port->node)) {
		if (direction == LINK_IN && lid_is_multicast(packet_dlid(packet)))
			tally_multicast(storm, port, packet);
		return;
	}
	/* The link went down as it was being sent, and it is about to be dropped here. */
	if (direction == LINK_OUT && port->state == PORT_DOWN)
		return;
	++*(direction == LINK_OUT ? &storm->sent : &storm->arrived);
	if (port->lid == (direction == LINK_OUT ? packet_slid(packet) : packet_dlid(packet))) {
		tally_at_adapter(storm, port, packet_slid(packet), packet_dlid(packet), false);
		tally_others(storm, direction, packet);
	}
}

void tally_start(struct storm *storm)
{
	storm->tap.see = see;
	LIST_INSERT_HEAD(&storm->rig->fabric->taps, &storm->tap, link);
}

static void value_of(const char *line, const char *key, char value[32])
{
	const char *start = must_have(strstr(line, key)) + strlen(key);

	snprintf(value, 32, "%.*s", (int)strcspn(start, " \n"), start);
}

static void tally_drop(struct storm *storm, const char *line)
{
	char node[32], reason[32], slid[32], dlid[32];

	value_of(line, "node=", node);
	value_of(line, "reason=", reason);
	value_of(line, "slid=", slid);
	value_of(line, "dlid=", dlid);
	if (!strcmp(node, "visitor") ||
	    traffic_is_between(strtoul(slid, NULL, 0), strtoul(dlid, NULL, 0)))
		return;
	if (node_is_switch(rig_node(storm->rig, node))) {
		for (size_t i = 0; i < ARRAY_SIZE(reasons_on_the_way); i++)
			storm->lost += !strcmp(reason, reasons_on_the_way[i]);
	} else if (strcmp(reason, "wrong_dlid") != 0) { /* which is not the pair's end */
		tally_at_adapter(storm, rig_port(storm->rig, node, 1), strtoul(slid, NULL, 0),
				 strtoul(dlid, NULL, 0), true);
	}
}

/* Often enough that the ring never wraps. */
void tally_drops(struct storm *storm)
{
	char *text = xstrdup(rig_trace(storm->rig)), *rest = text;

	for (char *line; (line = strsep(&rest, "\n"));)
		if (strstr(line, " drop: "))
			tally_drop(storm, line);
	free(text);
	trace_memory_clear(storm->rig->writer);
}

void tally_switch(struct storm *storm, struct node *node)
{
	storm->sent += port_counter(node->ports, COUNTER_xmit_packets);
	storm->arrived += port_counter(node->ports, COUNTER_rcv_packets);
}

void tally_check(struct storm *storm)
{
	tally_switch(storm, rig_node(storm->rig, "sw0"));
	tally_switch(storm, rig_node(storm->rig, "sw1"));
	ck_assert(storm->lost && storm->copied);
	ck_assert_uint_eq(storm->sent + storm->copied, storm->arrived + storm->lost);
}
