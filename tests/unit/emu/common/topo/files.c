/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One small fabric in every format, as people save it, and each way in which a file can be wrong. */
#include <ctype.h>

#include "emu/common/topo/renumber.h"
#include "emu/common/topo/write.h"
#include "tests/unit/unit.h"

#define LISTING_TOP                                                                          \
	"#\n# Topology file: generated on Fri Mar  1 10:00:00 2024\n#\n\n"                   \
	"vendid=0x1175\ndevid=0x2718\nsysimgguid=0x11750102abcdef\n"                         \
	"switchguid=0x11750102abcdef(11750102abcdef)\n"                                      \
	"Switch\t48 \"S-0011750102abcdef\"\t\t# \"edge\" enhanced port 0 lid 9 lmc 0\n"      \
	"[3]\t\"H-00117501010000a1\"[1](117501010000a1) \t\t# \"n1-hfi1_0\" lid 4 4xEDR\n"   \
	"[7]\t\"H-00117501010000b2\"[1](117501010000b2) \t\t# \"n2-hfi1_0\" lid 6 2xEDR\n\n" \
	"vendid=0x1175\ndevid=0x24f0\ncaguid=0x117501010000a1\n"                             \
	"Ca\t1 \"H-00117501010000a1\"\t\t# \"n1-hfi1_0\"\n"                                  \
	"[1](117501010000a1) \t\"S-0011750102abcdef\"[3]\t\t# lid 4 lmc 0 \"edge\" lid 9 4xEDR\n\n"
#define LISTING                                                  \
	LISTING_TOP                                              \
	"vendid=0x1175\ndevid=0x24f0\ncaguid=0x117501010000b2\n" \
	"Ca\t1 \"H-00117501010000b2\"\t\t# \"n2-hfi1_0\"\n"      \
	"[1](117501010000b2) \t\"S-0011750102abcdef\"[7]\t\t# lid 6 lmc 0 \"edge\" lid 9 2xEDR\n"

#define LISTED_EDGE                                                            \
	"{ SW Ports:30 SystemGUID:0011750102abcdef NodeGUID:0011750102abcdef " \
	"PortGUID:0011750102abcdef VenID:00001175 DevID:27180000 Rev:00000011 {edge} LID:0009 PN:"

static const char *const samples[] = {
	LISTING,

	"SW     9 48 0x0011750102abcdef 4x ???                                    'edge'\n"
	"SW     9  7 0x0011750102abcdef 2x EDR - CA     6  1 0x00117501010000b2 ( 'edge' - 'n2-hfi1_0' )\n"
	"SW     9  3 0x0011750102abcdef 4x EDR - CA     4  1 0x00117501010000a1 ( 'edge' - 'n1-hfi1_0' )\n"
	"CA     4  1 0x00117501010000a1 4x EDR - SW     9  3 0x0011750102abcdef ( 'n1-hfi1_0' - 'edge' )\n"
	"CA     6  1 0x00117501010000b2 2x EDR - SW     9  7 0x0011750102abcdef ( 'n2-hfi1_0' - 'edge' )\n",

	/* By hand: links first, and each node called now by its GUID, now by its description. */
	"<?xml version=\"1.0\" encoding=\"utf-8\" ?>\n<Topology>\n<LinkSummary>\n"
	"<Link><Cable><CableLength>2m</CableLength></Cable>\n"
	"<Port><NodeDesc>edge</NodeDesc><PortNum>3</PortNum></Port>\n"
	"<Port><PortGUID>0x00117501010000a1</PortGUID></Port></Link>\n"
	"<Link><Rate>50g</Rate>\n"
	"<Port><NodeGUID>0x0011750102abcdef</NodeGUID><PortNum>\n7\n</PortNum></Port>\n"
	"<Port><NodeGUID>0x00117501010000b2</NodeGUID><NodeDesc>n2-hfi1_0</NodeDesc>"
	"<NodeType>FI</NodeType></Port></Link>\n</LinkSummary>\n<Nodes>\n"
	"<Switches><Node><NodeDesc>edge</NodeDesc><NodeGUID>0x0011750102abcdef</NodeGUID></Node></Switches>\n"
	"<FIs><Node><NodeGUID>0x00117501010000a1</NodeGUID><NodeDesc>n1-hfi1_0</NodeDesc></Node></FIs>\n"
	"</Nodes>\n</Topology>\n",

	"Switch: 0x0011750102abcdef edge:\n"
	"   9    3[  ] ==( 4X  25.78125 Gbps Active/  LinkUp)==>   4    1[  ] \"n1-hfi1_0\" ( )\n"
	"   9    7[12] ==( 2X  25.78125 Gbps Active/  LinkUp)==>   6    1[  ] \"n2-hfi1_0\" (Could be 4X )\n"
	"   9   48[  ] ==(                Down/ Polling)==>             [  ] \"\" ( )\n"
	"CA: n1-hfi1_0:\n"
	"  0x00117501010000a1  4  1[  ] ==( 4X 25.78125 Gbps Active/  LinkUp)==>  9  3[  ] \"edge\" ( )\n"
	"CA: n2-hfi1_0:\n"
	"  0x00117501010000b2  6  1[  ] ==( 2X 25.78125 Gbps Active/  LinkUp)==>  9  7[12] \"edge\" ( )\n",

	"0x0011750102abcdef \"       edge\" 9 3[  ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 0x00117501010000a1 4 1[  ] \"n1-hfi1_0\" ( )\n"
	"0x0011750102abcdef \"       edge\" 9 7[  ] ==( 2X 25.78125 Gbps Active/ LinkUp)==> 0x00117501010000b2 6 1[  ] \"n2-hfi1_0\" ( )\n"
	"0x0011750102abcdef \"       edge\" 9 48[  ] ==(  Down/ Polling)==>   [  ] \"\" ( )\n"
	"0x00117501010000a1 \"  n1-hfi1_0\" 4 1[  ] ==( 4X 25.78125 Gbps Active/ LinkUp)==> 0x0011750102abcdef 9 3[  ] \"edge\" ( )\n"
	"0x00117501010000b2 \"  n2-hfi1_0\" 6 1[  ] ==( 2X 25.78125 Gbps Active/ LinkUp)==> 0x0011750102abcdef 9 7[  ] \"edge\" ( )\n",

	"Link Summary\n\n2 Links in Fabric:\nRate NodeGUID          Port Type Name\n"
	"100g 0x00117501010000a1   1 FI   n1-hfi1_0\n<->  0x0011750102abcdef   3 SW   edge\n"
	" 50g 0x00117501010000b2   1 FI   n2-hfi1_0\n<->  0x0011750102abcdef   7 SW   edge\n",

	"{ CA-SM Ports:01 SystemGUID:00117501010000a1 NodeGUID:00117501010000a1 PortGUID:00117501010000a1 "
	"VenID:001175 DevID:24F0 Rev:00000011 {n1-hfi1_0} LID:0004 PN:01 } " LISTED_EDGE
	"03 } PHY=4x LOG=ACT SPD=25\n"
	"{ CA Ports:01 SystemGUID:00117501010000b2 NodeGUID:00117501010000b2 PortGUID:00117501010000b2 "
	"VenID:001175 DevID:24F0 Rev:00000011 {n2-hfi1_0} LID:0006 PN:01 } " LISTED_EDGE
	"07 } PHY=2x LOG=ACT SPD=25\n",
};

static struct topology *parse_bytes(const char *bytes, size_t size)
{
	char *error;
	struct topology *topology = topology_parse("f", bytes, size, &error);

	ck_assert_msg(topology, "%s", error);
	return topology;
}

static struct topology *parse(const char *text)
{
	return parse_bytes(text, strlen(text));
}

static void expect_host_on(const struct topology *topology, uint8_t port, uint64_t guid,
			   const char *description, uint8_t width)
{
	int sw = topology_find_guid(topology, 0x0011750102abcdef);

	ck_assert_int_ge(sw, 0);
	ck_assert(topology->nodes[sw].is_switch);
	ck_assert_uint_eq(topology->nodes[sw].port_count, 48);

	const struct topo_end *far = topology_peer(topology, sw, port);

	ck_assert_ptr_nonnull(far);
	ck_assert_uint_eq(far->port, 1);
	ck_assert_uint_eq(topology->nodes[far->node].guid, guid);
	ck_assert_uint_eq(topology->nodes[far->node].ports[1].guid, guid);
	ck_assert_int_eq(strcasecmp(topology->nodes[far->node].description, description), 0);
	ck_assert_uint_eq(topology->nodes[far->node].ports[1].width, width);
	ck_assert_uint_eq(topology->nodes[sw].ports[port].lane_mbps, 25000);
}

/* And frees it. */
static void expect_sample(struct topology *topology)
{
	ck_assert_uint_eq(topology->node_count, 3);
	ck_assert_uint_eq(topology->link_count, 2);
	expect_host_on(topology, 3, 0x00117501010000a1, "n1-hfi1_0", 4);
	expect_host_on(topology, 7, 0x00117501010000b2, "n2-hfi1_0", 2);
	topology_free(topology);
}

static const struct saving {
	const char *top, *newline, *blank, *bottom;
	int (*letter)(int c);
	int utf16; /* 1 for little-endian, 2 for big */
	bool lacks_last_newline;
} savings[] = {
	{ 0 },
	{ .newline = "\r\n" },
	{ .newline = "\r" },
	{ .newline = "\r\r\n" },
	{ .newline = " \t\n\n  " },
	{ .blank = "\t" },
	{ .blank = "   " },
	{ .top = "\xef\xbb\xbf" },
	{ .newline = "\r\n", .utf16 = 1 },
	{ .utf16 = 2 },
	{ .newline = "\e[0m\r\r\n\e[1;32m", .blank = "\xa0", .utf16 = 1 },
	{ .top = "$ cat f\r  ", .newline = "\r", .bottom = "$ exit", .utf16 = 2 },
	{ .top = "# caf\xe9\n" },
	{ .blank = "\xc2\xa0" },
	{ .newline = "\e[0m\n\e[1;32m" },
	{ .letter = toupper },
	{ .letter = tolower },
	{ .lacks_last_newline = true },
	{ .top = "[root@head ~]# ibnetdiscover\nibwarn: [77] _do_madrpc: recv failed\n\n",
	  .bottom = "[1]+  Done   sleep 9\nroot@head:~$ " },
	{ .top = "$ opareport -o topology\nGetting All Node Records...\n", .bottom = "$ exit\n" },
};

static void put_saved(FILE *out, const struct saving *saving, const char *text)
{
	for (; text && *text; text++) {
		if (saving->utf16 == 2)
			fputc(0, out);
		fputc(*text, out);
		if (saving->utf16 == 1)
			fputc(0, out);
	}
}

LOOP_TEST(a_file_loads_however_it_was_saved, ARRAY_SIZE(samples) * ARRAY_SIZE(savings))
{
	const struct saving *saving = &savings[_i / ARRAY_SIZE(samples)];
	const char *sample = samples[_i % ARRAY_SIZE(samples)];
	char *bytes;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	/* XML itself fixes the case of its declaration. */
	if (saving->letter && *sample == '<')
		sample = strchr(sample, '\n');
	if (saving->utf16)
		fputs(saving->utf16 == 1 ? "\xff\xfe" : "\xfe\xff", out);
	put_saved(out, saving, saving->top);
	for (; *sample && (sample[1] || !saving->lacks_last_newline); sample++) {
		const char *other = *sample == '\n'  ? saving->newline :
				    isblank(*sample) ? saving->blank :
						       NULL;
		char same[] = { saving->letter ? saving->letter(*sample) : *sample, '\0' };

		put_saved(out, saving, other ?: same);
	}
	put_saved(out, saving, saving->bottom);
	fclose(out);
	expect_sample(parse_bytes(bytes, size));
	free(bytes);
}

#define NAMED(name)                                      \
	"<Report><Nodes><FIs><Node><NodeDesc>\r\n " name \
	" \r\n</NodeDesc></Node></FIs></Nodes></Report>"
#define DECLARED(encoding) "<?xml version='1.0' encoding='" encoding "'?>"

/* The texts are in Latin-1, which `utf16` widens. */
static const struct {
	const char *mark;
	int utf16;
	const char *text, *description, *error;
} encoded[] = {
	{ "", 0, "Ca 1 \"caf\xe9\"", "caf\xe9" },
	{ "\xef\xbb\xbf", 0, "Ca 1 \"caf\xe9\"", "caf\xe9" },
	{ "\xfe\xff", 2, "Ca 1 \"caf\xe9\"", "caf\xc3\xa9" },
	{ "", 0, DECLARED("ISO-8859-1") NAMED("caf\xe9"), "caf\xc3\xa9" },
	{ "\xff\xfe", 1, DECLARED("utf-8") NAMED("caf\xe9&#32;"), "caf\xc3\xa9 " },
	{ "", 1, DECLARED("UTF-16LE") NAMED("caf\xe9"), "caf\xc3\xa9" },
	{ "", 2, NAMED("caf\xe9"), "caf\xc3\xa9" },
	{ "", 1, "Ca 1 \"a\"", NULL, "UTF-16 without a byte-order mark" },
	{ "", 1, DECLARED("utf-8") NAMED("a"), NULL, "encoding specified in XML declaration" },
	{ "\xff\xfe", 1, "$\n<Report/>\n<Report></Report>", NULL, "f:3: more XML follows" },
};

LOOP_TEST(only_a_mark_or_xml_tells_the_encoding, ARRAY_SIZE(encoded))
{
	char *bytes, *error = NULL;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);

	fputs(encoded[_i].mark, out);
	put_saved(out, &(struct saving){ .utf16 = encoded[_i].utf16 }, encoded[_i].text);
	fclose(out);

	struct topology *topology = topology_parse("f", bytes, size, &error);

	if (encoded[_i].error) {
		ck_assert_msg(error && strstr(error, encoded[_i].error), "%s", error ?: "it loads");
	} else {
		ck_assert_msg(topology, "%s", error);
		ck_assert_str_eq(topology->nodes[0].description, encoded[_i].description);
		topology_free(topology);
	}
	free(error);
	free(bytes);
}

/* By sample. subnet.lst, the last, has no way to tell. */
static const char *const first_links[] = { "[3]", "SW     9  7", "<Link>", "==>", "==>", "FI " };

/* Wherever a file is cut, it is refused, or warned of, or nothing that matters is missing. */
LOOP_TEST(a_cut_file_never_loses_a_link_silently, ARRAY_SIZE(first_links))
{
	const char *sample = samples[_i];
	size_t first_link = strstr(sample, first_links[_i]) - sample;

	for (size_t size = first_link + 3; size < strlen(sample); size++) {
		char *error = NULL;
		struct topology *topology = topology_parse("f", sample, size, &error);

		if (topology && topology->warning_count)
			topology_free(topology);
		else if (topology)
			expect_sample(topology);
		else
			ck_assert_msg(isdigit(error[2]), "no line in: %s", error);
		free(error);
	}
}

#define SWITCH_AND_A "Switch 8 \"s\"\n[1] \"a\"[1]\n\nHca 1 \"a\"\n[1] \"s\"[1]\n"
#define PORTS_LINE "CA 1 1 0x0011750101000001 4x EDR - SW 2 1 0x0011750102000001 ( 'a' - 's' )\n"
#define XML_END(name, more) "<Port><NodeDesc>" name "</NodeDesc>" more "</Port>\n"
#define XML_SWITCH_END(port) XML_END("s", "<NodeType>SW</NodeType><PortNum>" port "</PortNum>")
#define XML_LINKS(links) "<Topology><LinkSummary>\n" links "</LinkSummary></Topology>"
#define XML_NODE(guid, name) \
	"<Node><NodeGUID>" guid "</NodeGUID><NodeDesc>" name "</NodeDesc></Node>\n"
#define XML_ADAPTERS(nodes) "<Report><Nodes><FIs>\n" nodes "</FIs></Nodes></Report>"
#define EIGHT(text) text text text text text text text text

static const struct {
	const char *text, *error;
} broken[] = {
	{ "", "f: it holds no nodes" },
	{ "Dear colleague,\n", "f: it holds no nodes" },
	{ "\xff\xfe#", "f: its UTF-16 is damaged or cut short" },
	{ LISTING_TOP, "f:11: dangling link: the file has no node \"H-00117501010000b2\"" },
	{ LISTING "\nvendid=0x1175\n", "f:25: the file ends before the node" },
	{ LISTING LISTING, "f:32: duplicate GUID \"S-0011750102abcdef\": line 9 has it too" },
	{ "Switch 8 \"s\"\n[1] \"a\"[1]\nHca 1 \"a\"\n", "f:2: one-sided link: \"a\" (line 3)" },
	{ "Switch 8 \"s\"\n[9] \"a\"[1]\n", "f:2: port 9 is out of range: \"s\" has ports 1 to 8" },
	{ "Switch 8 \"s\"\n[0] \"a\"[1]\n", "f:2: port 0 is out of range" },
	{ "Switch 8 \"s\"\n[1] \"a\"[257]\nCa 1 \"a\"", "f:2: port 257 is out of range: \"a\"" },
	{ "Switch 255 \"s\"\n", "f:1: port 255 is out of range" },
	{ "Switch 8 \"s\"\n[1] \"s\"[1]\n", "f:2: port 1 of \"s\" is cabled to itself" },
	{ SWITCH_AND_A "Hca 1 \"b\"\n[1] \"s\"[1]\n",
	  "f:7: port 1 of \"s\" is already cabled to port 1 of \"a\" (line 2)" },
	{ SWITCH_AND_A "Hca 1 \"a\"\n", "f:6: duplicate node \"a\": line 4 has it too" },
	{ "caguid=0x5\nCa 1 \"a\"\ncaguid=0x5\nCa 1 \"b\"\n",
	  "f:4: duplicate GUID 0x0000000000000005: \"a\" (line 2)" },
	{ "Ca 1 \"a\"\n[1](7) \"b\"[1]\nCa 1 \"b\"\n[1](7) \"a\"[1]\n", "f:3: duplicate GUID" },
	{ SWITCH_AND_A "Swtich 8 \"t\"\n", "f:6: expected Switch, Ca or [PORT]" },
	{ "Swtich 8 \"t\"\n" SWITCH_AND_A, "f:1: expected Switch, Ca or [PORT]" },
	{ "Switch 8 \"s\"\n--More--\nCa 1 \"a\"\n", "f:2: this line is no node, port or comment" },
	{ "[1] \"s\"[1]\n" SWITCH_AND_A, "f:1: a port is listed before any node" },
	{ "Switch \"s\"\n", "f:1: expected a node" },
	{ "Switch 8 \"s\" # \"rack\n", "f:1: the description has no closing quote" },
	{ "Switch 8 \"" EIGHT("123456789") "\"\n", "f:1: a description of 72 bytes" },
	{ "Switch 8 \"s\"\n[1] \"s\"[2] # 4xZDR\n", "f:2: unknown width or speed \"4xZDR\"" },
	{ "Switch 8 \"s\" # \"s\" base port 0 lid 1 lmc 8\n",
	  "f:1: LID 1 with LMC 8 is out of range" },
	{ "caguid=0x2c9g3\nCa 1 \"a\"\n", "f:1: unexpected \"g3\" after the value of caguid" },
	{ SWITCH_AND_A "do Unlink \"t\"[1]\n", "f:6: the file has no node \"t\"" },
	{ SWITCH_AND_A "do Link \"s\"[2] \"a\"[1]\n", "f:6: port 1 of \"a\" is already cabled" },
	{ SWITCH_AND_A "do Link \"s\"[2] \"a\"[200\n", "f:6: expected Link" },
	{ SWITCH_AND_A "do Guid \"a\"[200 7\n", "f:6: expected Guid" },
	{ SWITCH_AND_A "do Baselid \"a\"[1] nine\n", "f:6: expected Baselid \"NODE\"[PORT] LID" },
	{ SWITCH_AND_A "do Error \"a\" 101\n", "f:6: expected Error" },
	{ "Switch 8 \"s\"\n@[1] \"x\"\n@[2] \"x\"\n", "f:3: duplicate alias \"@x\": line 2" },
	{ "0x0011750101000001;1;FI;a;0x0011750102000001;1;SW;s\n0x0011750101000002;1;FI;b;0x00117",
	  "f:2: expected GUID;PORT;FI|SW;NAME" },
	{ "0x0011750101000001;1;FI;a;0x0011750101000001;1;SW;s\n", "f:1: duplicate GUID" },
	{ "100g 0x0011750101000001 1 FI a\n<-> 0x0011750102000001 1 SW s\n"
	  "6 of 6 Links Checked, 1 Errors found\n",
	  "f:3: this report has only the links in trouble" },
	{ LISTED_EDGE "01 } " LISTED_EDGE "31 } PHY=4x LOG=ACT SPD=25",
	  "f:1: port 49 is out of range" },
	{ LISTED_EDGE "01 } " LISTED_EDGE "02 } PHY=4x LOG=ACT SPD=7", "f:1: expected two ends" },
	{ "1 1[ ] ==( 4X 10.0 Gbps Active/ LinkUp)==> 2 1[ ] \"a\" ( )", "f:1: expected LID PORT" },
	{ PORTS_LINE, "f:1: dangling link: the file has no node \"0x0011750102000001\"" },
	{ PORTS_LINE "SW 2 1 0x0011750102000001 4x EDR 's'\n", "f:1: one-sided link" },
	{ "2 9 0x0011750102000001 4x EDR 's'\n" PORTS_LINE, "f:1: expected TYPE LID PORT GUID" },
	{ PORTS_LINE "SW 2 1 0x00117501020", "f:2: expected TYPE LID PORT GUID" },
	{ "CA 1 1 0x0011750101000001 4x EDR - SW 2 1 0x0011750102000001 ( 'a' - 'b' - 'c' )",
	  "f:1: cannot tell where one description ends" },
	{ "prompt\n<Report>\n<Nodes>\n", "f:4: the XML ends too soon" },
	{ "<Report>\n<Nodes></Node>", "f:2: bad XML: mismatched tag" },
	{ "<Report></Report>", "f: it holds no nodes" },
	{ "<Report/>\n<Report></Report>", "f:2: more XML follows" },
	{ "<Report>" EIGHT("<a><a><a><a>"), "f:1: elements are nested more than 32 deep" },
	{ "<?xml version='1.0'?><!DOCTYPE a [<!ENTITY b 'c'>]><Report/>", "f:1: entities are not" },
	{ XML_LINKS("<Link>" XML_SWITCH_END("1") "</Link>"), "f:2: one-sided link" },
	{ XML_LINKS("<Lnik></Lnik>"), "f:2: expected <Link>, not <Lnik>" },
	{ XML_LINKS("<Link>" XML_SWITCH_END("1") XML_END("x", "") "</Link>"),
	  "f:3: nothing says whether this node is a switch" },
	{ XML_LINKS("<Link>" XML_SWITCH_END("1") XML_END("s", "") "</Link>"),
	  "f:3: a switch's end of a link needs a <PortNum>" },
	{ XML_LINKS("<Link>" XML_SWITCH_END("1") XML_END("s", "<NodeType>FI</NodeType>") "</Link>"),
	  "f:3: this node is an adapter here and a switch on line 2" },
	{ XML_LINKS("<Link>" XML_SWITCH_END("300") "</Link>"), "f:2: <PortNum> takes a number" },
	{ XML_LINKS("<Link><Rate>fast</Rate></Link>"), "f:2: <Rate> takes" },
	{ XML_ADAPTERS(XML_NODE("0x1", "a") XML_NODE("0x1", "b")), "f:3: duplicate GUID" },
	{ XML_ADAPTERS(XML_NODE("1.17501E+13", "a")), "f:2: <NodeGUID> takes a number" },
	{ XML_ADAPTERS("<Node></Node>"), "f:2: a node needs a <NodeGUID> or a <NodeDesc>" },
};

LOOP_TEST(a_broken_file_gets_its_line_and_cause, ARRAY_SIZE(broken))
{
	char *error;

	ck_assert_ptr_null(topology_parse("f", broken[_i].text, strlen(broken[_i].text), &error));
	ck_assert_msg(!strncmp(error, broken[_i].error, strlen(broken[_i].error)), "%s", error);
	free(error);
}

TEST(a_listing_keeps_lids_and_ids)
{
	struct topology *topology = parse(
		"vendid=0x2c9\ndevid=0xc738\nsysimgguid=0x77\nswitchguid=0x10(11)\n"
		"Switch 36 \"S-0000000000000010\" # \"say \"hi\" # 1\" base port 0 lid 12 lmc 0\n"
		"[5][ext 2] \"H-0000000000000020\"[2](22) # \"n HCA-1\" lid 8 4xFDR10 s=4 w=2 v=4\n"
		"src/query_smp.c:195; umad (DR path slid 0; dlid 0; 0,1 Attr 0x11:0) bad status 110\n"
		"\nChassis 1 (guid 0x77)\nNon-Chassis Nodes\nvendid=0x2c9\ncaguid=0x20\n"
		"Ca 2 \"H-0000000000000020\" # \"n HCA-1\"\n"
		"[2](22) \"S-0000000000000010\"[5][ext 2] # lid 8 lmc 2 \"s\" lid 12 1xFDR10\n");
	const struct topo_node *sw = &topology->nodes[0], *adapter = &topology->nodes[1];

	ck_assert_str_eq(sw->description, "say \"hi\" # 1");
	ck_assert(sw->vendor_id == 0x2c9 && sw->device_id == 0xc738 && sw->system_guid == 0x77);
	ck_assert(sw->guid == 0x10 && sw->ports[36].guid == 0x11 && !sw->enhanced_port0);
	ck_assert(sw->ports[0].lid == 12 && adapter->ports[2].lid == 8 &&
		  adapter->ports[2].lmc == 2);
	ck_assert(adapter->ports[1].guid == 0x21 && adapter->ports[2].guid == 0x22);
	ck_assert(sw->ports[5].width == 1 && sw->ports[5].lane_mbps == TOPO_FDR10);
	topology_free(topology);
}

TEST(an_ibsim_file_numbers_guids_and_masks_rates)
{
	struct topology *topology = parse("hcaguids=0x100\nspeed=3\nHca 2 \"a\" # the head node\n"
					  "[1] \"b\" w=12\nHca 1 \"b\"\n[1] \"a\"[1]\n");

	ck_assert_str_eq(topology->nodes[0].description, "a");
	ck_assert(topology->nodes[0].guid == 0x100 && topology->nodes[1].guid == 0x103);
	ck_assert_uint_eq(topology->nodes[1].ports[1].width, 12);
	ck_assert_uint_eq(topology->nodes[1].ports[1].lane_mbps, 5000);
	topology_free(topology);
}

TEST(a_ports_report_joins_the_ports_of_an_adapter)
{
	struct topology *topology = parse(
		"CA 5 2 0x0002c90300000012 4x QDR - CA 4 1 0x0002c90300000011 ( 'n HCA-1' - 'n HCA-1' )\n"
		"CA 4 1 0x0002c90300000011 4x QDR - CA 5 2 0x0002c90300000012 ( 'n HCA-1' - 'n HCA-1' )\n");

	ck_assert(topology->node_count == 1 && topology->nodes[0].port_count == 2);
	ck_assert_uint_eq(topology->nodes[0].ports[2].guid, 0x0002c90300000012);
	topology_free(topology);
}

TEST(a_snapshot_has_ports_rates_and_cables)
{
	struct topology *topology = parse(
		"<Snapshot><Nodes><Node><NodeDesc>&#x20;a&amp;b</NodeDesc><NodeGUID>0x1</NodeGUID>"
		"<NodeType_Int>2</NodeType_Int><NumPorts>24</NumPorts><VendorID>4469</VendorID>"
		"<PortInfo><PortNum>0</PortNum><GUID>0x1</GUID><LID>0x0000000a</LID></PortInfo>"
		"<PortInfo><PortNum>2</PortNum><GUID>0x0</GUID><LID>0x00000003</LID>"
		"<LinkWidthActive_Int>4</LinkWidthActive_Int><LinkSpeedActive_Int>1</LinkSpeedActive_Int>"
		"<CableInfo><Value Seg=\"0x1\">0x0102030405060708</Value></CableInfo></PortInfo>"
		"</Node></Nodes><SMs><SM><LID>0x7</LID></SM></SMs><Links><Link>"
		"<From><NodeGUID>0x1</NodeGUID><PortNum>2</PortNum></From>"
		"<To><NodeGUID>0x1</NodeGUID><PortNum>5</PortNum></To></Link></Links></Snapshot>");
	const struct topo_node *sw = topology->nodes;

	ck_assert_str_eq(topology->format, "snapshot");
	ck_assert_str_eq(sw->description, " a&b");
	ck_assert(sw->port_count == 24 && sw->ports[0].lid == 10);
	ck_assert(sw->ports[5].width == 3 && sw->ports[5].lane_mbps == 12500);
	ck_assert_mem_eq(sw->ports[2].cable_info + 7, "\0\1\2\3\4\5\6\7\10\0", 10);
	topology_free(topology);
}

static void (*const writers[])(FILE *out, const struct topology *topology) = {
	topo_write_ibnetdiscover, topo_write_ports_report, topo_write_xml
};

/* And frees the first. */
static struct topology *rewrite(struct topology *topology, int writer)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	writers[writer](out, topology);
	fclose(out);
	topology_free(topology);
	topology = parse(text);
	free(text);
	return topology;
}

LOOP_TEST(every_format_converts_to_every_other, ARRAY_SIZE(samples) * ARRAY_SIZE(writers))
{
	expect_sample(rewrite(parse(samples[_i / ARRAY_SIZE(writers)]), _i % ARRAY_SIZE(writers)));
}

LOOP_TEST(a_description_stays_text_in_every_format, ARRAY_SIZE(writers))
{
	static const char awkward[] = " <a href='x'>&amp; \"[1] # \\ é ";
	struct topology *topology = parse(LISTING);

	memcpy(topology->nodes[0].description, awkward, sizeof(awkward));
	memcpy(topology->nodes[1].description, "two\nlines", sizeof("two\nlines"));
	topology = rewrite(topology, _i);
	ck_assert_int_ge(topology_find_node(topology, awkward, NULL), 0);
	ck_assert_int_ge(topology_find_node(topology, "two lines", NULL), 0);
	topology_free(topology);
}

TEST(renumbering_leaves_nothing_that_opafm_refuses)
{
	struct topology *topology = parse("Switch 65 \"s\"\n[64] \"a\"[2]\n[65] \"a\"[3] # 4xQDR\n"
					  "vendid=0x2c9\ncaguid=0x2c9c0000000\nCa 3 \"a\"\n"
					  "[2](2c9c0000002) \"s\"[64]\n[3] \"s\"[65]\n");
	struct renumbering changes;
	char *error;
	struct topology *copy = topo_renumber(topology, &changes, &error);
	const struct topo_node *second = &copy->nodes[2];

	ck_assert(changes.split == 1 && changes.moved == 1 && copy->host_count == 1);
	ck_assert_uint_eq(copy->nodes[0].port_count, 64);
	ck_assert_uint_eq(topology_peer(copy, 0, 64)->node, 1);
	ck_assert_uint_eq(topology_peer(copy, 0, 63)->node, 2);
	ck_assert_str_eq(second->description, "a port 3");
	ck_assert(second->guid == 0x0011750101000002 && second->ports[1].guid == second->guid);
	ck_assert(second->vendor_id == 0x1175 && second->ports[1].lane_mbps == TOPO_EDR);
	topology_free(copy);
	topology_free(topology);

	topology = topology_load("star:65", &error);
	ck_assert_ptr_null(topo_renumber(topology, &changes, &error));
	ck_assert_ptr_nonnull(strstr(error, "\"sw0\" has more cables than the 64"));
	free(error);
	topology_free(topology);
}
