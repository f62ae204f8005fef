// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's books. They rest on taps and on the trace, not on what the actors believe. */
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/trace/memory.h"

/* The others are of MADs that a switch's port 0 has already taken. */
static const char *const reasons_on_the_way[] = {
	"port_down", "port_not_active", "port_not_armed", "pkey_inbound", "pkey_outbound",
	"no_route",  "forwarding_loop", "fault_in",	  "fault_out",	  "switch_icrc",
};

static void tally_at_adapter(struct storm *storm, const struct port *port, uint32_t slid,
			     uint32_t dlid, bool dropped)
{
	struct flow_tally *flow;

	if (slid >= STORM_LIDS || dlid >= STORM_LIDS)
		return;
	flow = &storm->flows[slid][dlid];
	if (port->lid == dlid)
		++*(dropped ? &flow->dropped_arriving : &flow->arrived);
	else if (port->lid == slid)
		++*(dropped ? &flow->dropped_leaving : &flow->left);
}

static void see(struct fabric_tap *tap, struct port *port, enum link_direction direction,
		const struct packet *packet)
{
	struct storm *storm = container_of(tap, struct storm, tap);

	if (node_is_switch(port->node))
		return;
	++*(direction == LINK_OUT ? &storm->sent : &storm->arrived);
	if (port->lid == (direction == LINK_OUT ? packet_slid(packet) : packet_dlid(packet)))
		tally_at_adapter(storm, port, packet_slid(packet), packet_dlid(packet), false);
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
	if (node_is_switch(rig_node(storm->rig, node))) {
		for (size_t i = 0; i < ARRAY_SIZE(reasons_on_the_way); i++)
			storm->lost += !strcmp(reason, reasons_on_the_way[i]);
	} else if (strcmp(reason, "wrong_dlid") != 0) { /* which is not the flow's end */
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

void tally_check(struct storm *storm)
{
	uint64_t sent = storm->sent, arrived = storm->arrived;

	for (int i = 0; i < 2; i++) {
		const struct port *port0 = rig_port(storm->rig, i ? "sw1" : "sw0", 0);

		sent += port_counter(port0, COUNTER_xmit_packets);
		arrived += port_counter(port0, COUNTER_rcv_packets);
	}
	ck_assert(storm->lost && storm->copied);
	ck_assert_uint_eq(sent + storm->copied, arrived + storm->lost);
}
