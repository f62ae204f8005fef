// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/udp/placement.h"
#include "tests/unit/unit.h"

static struct placement_file *parse(struct topology *topology, const char *bytes, char **error)
{
	struct text text;

	ck_assert_ptr_null(text_decode(&text, bytes, strlen(bytes)));

	struct placement_file *placement = placement_parse("p", &text, topology, error);

	text_free(&text);
	return placement;
}

TEST(patterns_place_whole_hosts)
{
	char *error = NULL;
	struct topology *topology = topology_load("star:12,adapters=2", &error);
	struct placement_file *placement =
		parse(topology,
		      "# two machines\n\n"
		      "left [fd00::1]:4790 host? host1 sw0  # the switch too\r\n"
		      "right [fd00::1]:4791 host1?",
		      &error);

	ck_assert_msg(placement, "%s", error);
	ck_assert_int_eq(placement_find(placement, "right"), 1);
	ck_assert_int_eq(placement_find_address(placement, &placement->parts[1].address), 1);
	ck_assert_uint_eq(ntohs(placement->parts[1].address.v6.sin6_port), 4791);
	for (uint32_t i = 0; i < topology->node_count; i++)
		ck_assert_uint_eq(placement->part_of[i],
				  !topology->nodes[i].is_switch && topology->nodes[i].host >= 10);
	placement_free(placement);
	topology_free(topology);
}

static const char *const mistakes[][2] = {
	{ "", "p: host0 is placed nowhere" },
	{ "a 10.0.0.1:1 host* sw0", "p: sw1 is placed nowhere" },
	{ "a 10.0.0.1:1 *\n\nb 10.0.0.2:1 sw1", "p:3: sw1 is placed twice: part 'a' on line 1" },
	{ "\xef\xbb\xbf\e[32m# parts\e[0m\ra\xc2\xa0 10.0.0.1:1 *\r\rb 10.0.0.2:1 sw1\r",
	  "p:4: sw1 is placed twice: part 'a' on line 2" },
	{ "a 10.0.0.1:1 * leaf*", "p:1: no node matches 'leaf*'" },
	{ "a 10.0.0.1:1", "p:1: a line is NAME ADDRESS:PORT PATTERN" },
	{ "a 10.0.0.1:1 # *", "p:1: a line is" },
	{ "a 10.0.0.1 *", "p:1: '10.0.0.1' is not a numeric ADDRESS:PORT" },
	{ "a 10.0.0.1:0 *", "p:1: '10.0.0.1:0' is not a numeric" },
	{ "a 10.0.0.1:65536 *", "p:1: '10.0.0.1:65536' is not a numeric" },
	{ "a node7:1 *", "p:1: 'node7:1' is not a numeric" },
	{ "a ::1:1 *", "p:1: '::1:1' is not a numeric" },
	{ "a 0.0.0.0:1 *", "p:1: '0.0.0.0:1' is not the address of one interface" },
	{ "a [::]:1 *", "p:1: '[::]:1' is not the address of one interface" },
	{ "a 224.0.0.1:1 *", "p:1: '224.0.0.1:1' is not the address of one interface" },
	{ "a 10.0.0.1:1 h*\na 10.0.0.2:1 s*", "p:2: part 'a' is already on line 1" },
	{ "a 10.0.0.1:1 h*\nb 10.0.0.1:1 s*", "p:2: part 'a' already has the address" },
	{ "a 10.0.0.1:1 h*\nb [::1]:1 s*", "p:2: IPv4 and IPv6 addresses cannot be mixed" },
};

LOOP_TEST(mistakes_are_named, ARRAY_SIZE(mistakes))
{
	char *error = NULL;
	struct topology *topology = topology_load(NULL, &error);

	ck_assert_ptr_null(parse(topology, mistakes[_i][0], &error));
	ck_assert_msg(strstr(error, mistakes[_i][1]) == error, "%s", error);
	free(error);
	topology_free(topology);
}
