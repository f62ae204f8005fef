/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What sites' files hold beyond cables: roles, managers, names, ibsim's commands, and warnings. */
#include "emu/common/topo/renumber.h"
#include "emu/common/topo/state.h"
#include "tests/unit/unit.h"

static struct topology *parse(const char *text)
{
	char *error;
	struct topology *topology = topology_parse("f", text, strlen(text), &error);

	ck_assert_msg(topology, "%s", error);
	return topology;
}

static const struct topo_node *node_of(const struct topology *topology, const char *name)
{
	int index = topology_find_node(topology, name, NULL);

	ck_assert_msg(index >= 0, "no node %s", name);
	return &topology->nodes[index];
}

static void expect_peer(const struct topology *topology, const char *name, uint8_t port,
			const char *peer)
{
	const struct topo_end *far =
		topology_peer(topology, node_of(topology, name) - topology->nodes, port);

	ck_assert_str_eq(far ? topology->nodes[far->node].description : "", peer);
}

#define STAR                                                                      \
	"Switch 8 \"s\"\n[1] \"a\"[1]\n[2] \"b\"[1]\nHca 1 \"a\"\n[1] \"s\"[1]\n" \
	"Hca 1 \"b\"\n[1] \"s\"[2]\n"
#define END(name, type, port)                                                             \
	"<Port><NodeDesc>" name "</NodeDesc><NodeType>" type "</NodeType><PortNum>" #port \
	"</PortNum></Port>"
#define LINK(host, sw, port) "<Link>" END(host, "FI", 1) END(sw, "SW", port) "</Link>\n"
#define XML(links, nodes) \
	"<Topology><LinkSummary>\n" links "</LinkSummary><Nodes>" nodes "</Nodes></Topology>"
#define EDGE(more) XML(LINK("a", "edge-01", 1) LINK("b", "edge-01", 2) more, "")
#define SNAPSHOT(sw, more)                                                                       \
	"<Snapshot><Nodes><Node><NodeDesc>s</NodeDesc><NodeType>SW</NodeType>" sw "</Node>" more \
	"</Nodes></Snapshot>"
#define ROUTE(lid, port) \
	"<SwitchData><LinearFDB><Value LID='" #lid "'>" #port "</Value></LinearFDB></SwitchData>"

/* The only warning, and how many more it stands for. */
static const struct {
	const char *text, *warning;
	size_t more;
} warned[] = {
	{ STAR "do Baselid \"a\"[1] 65535\ndo Baselid \"b\"[1] 65535",
	  "f:4: LID 65535 of \"a\" is above", 1 },
	{ STAR "do Baselid \"a\"[1] 4 2\ndo Baselid \"s\"[0] 7",
	  "f:1: LID 7 of \"s\" is already in use" },
	{ STAR "do Baselid \"a\"[1] 5 1", "f:4: LID 5 of \"a\" does not fit LMC 1" },
	{ STAR "do Baselid \"s\"[0] 4 1", "f:1: the switch \"s\" starts with LMC 0" },
	{ STAR "do Dance", "f:8: ibsim has no command \"Dance\"" },
	{ STAR "do PerformanceSet \"a\"[1] PortVLOpData.PortVLOpData1=4",
	  "f:8: the counter PortVLOpData." },
	{ STAR "do Start\ndo Dump \"s\"\ndo # nothing\ndo Wait 9" },
	{ "Switch 8 \"s\"\n[1] \"s\"[2] # 4xQDR\n[2] \"s\"[1] # 4xDDR",
	  "f:3: the two ends of this cable differ" },
	{ "Switch 8 \"s\"\n[1] \"s\"[2] # 4xXDR\n[2] \"s\"[1]",
	  "f:2: PortInfo has no code for XDR" },
	{ "Switch 0x0002c90300000001 s:\n1 1[ ] ==( 4X 5.0 Gbps Active/ LinkUp)==> 2 1[ ] \"a\" ( )",
	  "f:2: \"a\" is not listed itself" },
	{ EDGE(LINK("c", "egde-01", 3)),
	  "f:4: \"egde-01\" becomes a node of its own; did you mean \"edge-01\" (line 2)" },
	{ EDGE(LINK("c", "Edge_1", 3)), "f:4: \"Edge_1\" becomes" },
	{ EDGE(LINK("c", "ege-01", 3)), "f:4: \"ege-01\" becomes" },
	{ EDGE(LINK("c", "edgee-01", 3)), "f:4: \"edgee-01\" becomes" },
	{ EDGE(LINK("c", "edge-O1", 3)), "f:4: \"edge-O1\" becomes" },
	{ EDGE(LINK("c", "edge-02", 3) LINK("d", "edge-11", 3) LINK("e", "core-01", 3)) },
	{ XML(LINK("a", "swA", 1) LINK("b", "swA", 2) LINK("c", "swB", 1) LINK("d", "swB", 2),
	      "") },
	{ XML(LINK("ndoe7", "s", 1), "<FIs><Node><NodeDesc>node7</NodeDesc></Node></FIs>"),
	  "f:2: \"ndoe7\" becomes" },
	{ XML(LINK("a", "s", 1), "<SMs><SM><NodeDesc>s</NodeDesc></SM></SMs>"),
	  "f:3: the file's manager is on \"s\", which is no host" },
	{ XML(LINK("a", "s", 1), "<SMs><SM><NodeDesc>z</NodeDesc></SM></SMs>"),
	  "f:3: this <SM> names no single node" },
	{ SNAPSHOT(ROUTE(1, 300), ""),
	  "f:1: no switch can hold 0x12c in entry 0x1; it is left out" },
	{ SNAPSHOT(ROUTE(1, 3), "<Node><NodeDesc>t</NodeDesc><NodeType>SW</NodeType></Node>"),
	  "f:1: the file has no routes for \"t\"" },
	{ SNAPSHOT("<PortInfo><PortStatus><RcvErrors>x</RcvErrors></PortStatus></PortInfo>", ""),
	  "f:1: <RcvErrors> takes a number" },
};

LOOP_TEST(each_kind_of_change_gets_one_warning, ARRAY_SIZE(warned))
{
	struct topology *topology = parse(warned[_i].text);
	const char *expected = warned[_i].warning;
	const char *text = topology->warning_count ? topology->warnings->text : "none";

	ck_assert_msg(topology->warning_count == !!expected, "%zu: %s", topology->warning_count,
		      text);
	if (expected) {
		ck_assert_msg(!strncmp(text, expected, strlen(expected)), "%s", text);
		ck_assert_uint_eq(topology->warnings->more, warned[_i].more);
	}
	topology_free(topology);
}

TEST(ibsim_commands_run_in_order)
{
	struct topology *topology = parse(
		STAR "do Baselid \"b\"[1] 6\ndo Unlink \"s\"\ndo ReLink \"a\"\ndo Clear \"b\"\n"
		     "do Link \"b\"[1] \"s\"[8]\ndo Guid \"s\" 0x55\ndo Guid \"a\"[1] 0x66\n");

	ck_assert_uint_eq(topology->link_count, 2);
	expect_peer(topology, "s", 1, "a");
	expect_peer(topology, "s", 2, "");
	expect_peer(topology, "s", 8, "b");
	ck_assert(node_of(topology, "s")->guid == 0x55 &&
		  node_of(topology, "a")->ports[1].guid == 0x66);
	ck_assert_uint_eq(node_of(topology, "b")->ports[1].lid, 0);
	topology_free(topology);
}

TEST(a_snapshot_has_every_table)
{
	struct topology *topology = parse(SNAPSHOT(
		"<SwitchInfo><AdaptiveRouting>0x8000</AdaptiveRouting></SwitchInfo><SwitchData>"
		"<LinearFDB><Value LID='0x70'>5</Value></LinearFDB>"
		"<MulticastFDB><Value pos='1' LID='0xf0000002'>0x30</Value></MulticastFDB>"
		"<PortGroupElements><Value PortGroupNumber='3'>0x6</Value></PortGroupElements>"
		"<PortGroupFDB><Value LID='0x70'>3</Value></PortGroupFDB></SwitchData>",
		""));
	const struct switch_state *sw = topology->nodes->tables;

	ck_assert(topology->has_routes && sw->adaptive_routing == 0x8000);
	ck_assert(switch_lookup(sw, 0x70) == 5 && switch_lookup(sw, 0x6f) == LFT_NO_ROUTE);
	ck_assert_uint_eq(switch_lookup_multicast(sw, 0xf0000002)[1], 0x30);
	ck_assert(sw->group_by_lid[0x70] == 3 && sw->groups[3][0] == 6);
	topology_free(topology);
}

TEST(a_spreadsheet_may_save_selected_links)
{
	struct topology *topology = parse(
		"GUID,Port,Type,Name\n"
		"\"0x0011750101000001\",1,\"FI\",\"a \"\"b\"\", c\",0x0011750102000001,5,SW,s;1,,\n,,,\n"
		"0x0011750101000002;1;FI;x;y;0x0011750102000001;6.0E+00;SW;s;1\n");

	expect_peer(topology, "s;1", 5, "a \"b\", c");
	expect_peer(topology, "s;1", 6, "x;y");
	topology_free(topology);
}

TEST(a_switch_goes_by_any_part_of_its_name_that_is_its_own)
{
	struct topology *topology = parse("Switch 8 \"S-0000000000000001\" # \"MF0;leaf1:QM/U1\"\n"
					  "Switch 8 \"MF0;leaf12:QM/U1\"\nSwitch 8 \"spine34\"\n"
					  "Switch 8 \"box/2/U1\"\nSwitch 8 \"box\"\n");
	struct topo_end end;
	char *error;

	ck_assert_int_eq(topology_find_node(topology, "LEAF1", NULL), 0);
	ck_assert_int_eq(topology_find_node(topology, "S-0000000000000001", NULL), 0);
	ck_assert_int_eq(topology_find_node(topology, "spine3", NULL), -1);
	ck_assert(topology_find_port(topology, "leaf12/3", &end, NULL) && end.node == 1);
	ck_assert(topology_find_port(topology, "box/2", &end, NULL) && end.node == 4);
	ck_assert_int_eq(topology_find_node(topology, "leaf", &error), -1);
	ck_assert_ptr_nonnull(strstr(error, "\"MF0;leaf1:QM/U1\" and \"MF0;leaf12:QM/U1\""));
	free(error);
	topology_free(topology);
}

TEST(renumbering_leaves_out_routers_and_keeps_a_narrow_link_narrow)
{
	struct topology *topology = parse(
		"Switch 8 \"s\"\n[1] \"a\"[1] # 2xHDR\n[2] \"b\"[1] # 1xQDR\n[3] \"r\"[1]\n"
		"vendid=0x2c9\ndevid=0xcf09\nHca 1 \"a\"\n[1] \"s\"[1]\nHca 1 \"b\"\n[1] \"s\"[2]\n"
		"Rt 1 \"r\"\n[1] \"s\"[3]\n");
	struct renumbering changes;
	char *error;
	struct topology *copy = topo_renumber(topology, &changes, &error);

	ck_assert(changes.routers == 1 && changes.retrained == 2 && copy->link_count == 2);
	ck_assert(copy->nodes[0].ports[1].width == 4 && copy->nodes[0].ports[2].width == 1);
	ck_assert(copy->host_count == 1 && !strcmp(copy->hosts[0].name, "b"));
	topology_free(copy);
	topology_free(topology);
}
