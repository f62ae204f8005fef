/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Saved fabrics: what comes back, and what is refused. */
#include "emu/model/saved/saved.h"

#include <ctype.h>

#include "emu/model/fabric/changes.h"
#include "emu/model/routing/routing.h"
#include "tests/unit/emu/model/fault/traffic.h"
#include "tests/unit/trace/memory.h"
#include "tests/unit/unit.h"

static char *save(const struct traffic *traffic)
{
	struct page page = { 0 };

	saved_write(&page, traffic->faults, &(struct save_extras){ 0 });
	return page.text;
}

static struct traffic *load(const char *text, bool routes)
{
	struct rig *rig = xcalloc(1, sizeof(*rig));
	char *error;

	rig->topology = topology_parse("file", text, strlen(text), &error);
	ck_assert_msg(rig->topology, "%s", error);
	rig->writer = trace_memory_new(1 << 16);
	rig->fabric = fabric_new(rig->topology, &(struct model_options){ 0 }, rig->writer);
	if (routes)
		ck_assert_ptr_null(routing_install(rig->fabric, false));

	struct traffic *traffic = traffic_new(rig);
	const struct saved *saved = rig->topology->saved;

	for (size_t i = 0; i < saved->fault_count; i++)
		ck_assert_pstr_eq(fault_resume(traffic->faults, &saved->faults[i]), NULL);
	return traffic;
}

static struct traffic *copy_of(const struct traffic *traffic, bool routes)
{
	char *text = save(traffic);
	struct traffic *copy = load(text, routes);

	free(text);
	return copy;
}

static void expect_alike(const struct traffic *a, const struct traffic *b)
{
	char *first = save(a), *second = save(b);
	size_t at = 0;

	while (first[at] && first[at] == second[at])
		at++;
	ck_assert_msg(first[at] == second[at], "%.300s\n-- became --\n%.300s",
		      first + at - MIN(at, 150), second + at - MIN(at, 150));
	free(first);
	free(second);
}

/* Only GCC can tell members from padding. */
#if __has_builtin(__builtin_clear_padding)
TEST(every_member_of_a_ports_tables_has_a_key)
{
	struct port_tables all, saved;

	memset(&all, 1, sizeof(all));
	memset(&saved, 0, sizeof(saved));
	__builtin_clear_padding(&all);
	fields_copy(saved_settings_fields, &saved, &all);
	ck_assert_mem_eq(&saved, &all, sizeof(all));
}
#endif

static const char *const troubles[] = {
	"drop host0 probability 40% skip 3",
	"drop sw0/47 count 30",
	"flap host2 period 30ms time 20ms",
	"flap sw0/47 period 8ms time 1ms count 5",
	"flap host3 period 2ms count 1",
	"reboot sw1 time 40ms",
	"reboot sw1 time 1ms",
	"silent sw1",
};

/* The copy and the original meet the same packets and the same time, and stay alike. */
LOOP_TEST(a_fault_goes_on_from_where_it_was, ARRAY_SIZE(troubles))
{
	struct traffic *both[2] = { traffic_new(rig_new_active(NULL, 7)) };

	traffic_fault(both[0], troubles[_i]);
	traffic_send(both[0], "host0", "host2", 20);
	fabric_advance(both[0]->rig->fabric, 11 * NS_PER_MS);
	both[1] = copy_of(both[0], true);
	both[0]->count = 0;
	for (int round = 0; round < 10; round++) {
		expect_alike(both[0], both[1]);
		for (int i = 0; i < 2; i++) {
			traffic_send(both[i], "host0", "host2", 10);
			fabric_advance(both[i]->rig->fabric, 7 * NS_PER_MS);
		}
		ck_assert_uint_eq(both[0]->count, both[1]->count);
	}
	ck_assert_uint_gt(both[1]->count, 0);
	traffic_free(both[0]);
	traffic_free(both[1]);
}

TEST(a_ramp_goes_on_at_its_rate)
{
	struct traffic *first = traffic_new(rig_new_active("pair", 0));

	traffic_fault(first, "ramp host0 counter link_downed rate 100");
	fabric_advance(first->rig->fabric, 3 * NS_PER_S);

	struct traffic *copy = copy_of(first, true);

	fabric_advance(copy->rig->fabric, NS_PER_S);
	ck_assert_uint_eq(port_counter(rig_port(copy->rig, "host0", 1), COUNTER_link_downed), 400);
	traffic_free(first);
	traffic_free(copy);
}

TEST(changed_nodes_keep_their_names_and_lids)
{
	struct traffic *first = traffic_new(rig_new_active("star:4,adapters=2", 0));
	uint32_t lid = rig_port(first->rig, "host2", 1)->lid;

	traffic_fault(first, "drop sw0/3");
	fabric_remove_node(rig_node(first->rig, "host1"));
	fabric_set_power(rig_node(first->rig, "host2"), false);
	ck_assert(!fabric_set_description(rig_node(first->rig, "host3"), "host0 \"\\\xff\n# "));
	ck_assert(!fabric_set_description(rig_node(first->rig, "sw0"), ""));
	fabric_settle(first->rig->fabric);

	struct traffic *copy = copy_of(first, true);

	expect_alike(first, copy);
	ck_assert(!topology_has_host(copy->rig->topology, 1));
	ck_assert_int_eq(topology_find_host(copy->rig->topology, "host3", NULL), 3);
	ck_assert_uint_eq(node_plan(rig_node(copy->rig, "host3 hfi1_1"))->host, 3);
	ck_assert_str_eq(rig_node(copy->rig, "host3")->description, "host0 \"\\\xff\n# ");
	ck_assert_uint_eq(rig_node(copy->rig, "host3 hfi1_1")->unit, 1);
	ck_assert(node_is_off(rig_node(copy->rig, "host2")));
	fabric_set_power(rig_node(copy->rig, "host2"), true);
	fabric_settle(copy->rig->fabric);
	ck_assert_uint_eq(rig_port(copy->rig, "host2", 1)->lid, lid);
	traffic_send(copy, "host0", "host2", 1);
	ck_assert_uint_eq(copy->count, 1);
	traffic_free(first);
	traffic_free(copy);
}

enum {
	UNMANAGED,
	EXTENDED,
	REROUTING,
	CASES
};

LOOP_TEST(static_routing_finishes_what_was_left, CASES)
{
	struct traffic *first = traffic_new(rig_new(NULL, 0));

	if (_i != UNMANAGED)
		ck_assert_ptr_null(routing_install(first->rig->fabric, _i == EXTENDED));
	if (_i == REROUTING)
		link_hold(rig_port(first->rig, "sw0", 47), HOLD_UNPLUGGED);

	struct traffic *copy = copy_of(first, true);

	traffic_send(copy, "host0", "host2", 1);
	traffic_send(copy, "host0", "host3", 1);
	ck_assert_uint_eq(copy->count, 2);
	ck_assert(lid_is_extended(rig_port(copy->rig, "host3", 1)->lid) == (_i == EXTENDED));
	traffic_free(first);
	traffic_free(copy);
}

static char *small_file(void)
{
	struct traffic *traffic = traffic_new(rig_new_active("torus:2,radix=4", 0));

	traffic_fault(traffic, "drop host0 count 2");

	char *text = save(traffic);

	traffic_free(traffic);
	return text;
}

static void expect_refusal(const char *text, size_t size, const char *cause)
{
	char *error;

	ck_assert_msg(!topology_parse("file", text, size, &error), "%.*s", (int)size, text);
	ck_assert_msg(!strncmp(error, "file:", 5) && isdigit(error[5]) && strstr(error, cause),
		      "%s", error);
	free(error);
}

TEST(a_file_is_refused_wherever_it_is_cut)
{
	char *text = small_file();

	for (size_t size = strlen(SAVED_MAGIC " 1"); size < strlen(text) - 1; size++)
		expect_refusal(text, size,
			       strstr(text, "\nend") + 4 > text + size ? "cut short" : "");
	free(text);
}

TEST(a_changed_character_is_refused)
{
	char *text = small_file();

	for (char *at = text; *at; at++) {
		char was = *at;

		*at = was == '2' ? '3' : '2';
		if (!isspace(was))
			expect_refusal(text, strlen(text), "");
		*at = was;
	}
	free(text);
}

TEST(a_lost_line_or_block_is_refused)
{
	char *text = small_file();

	for (const char *at = text; *at; at = strchr(at, '\n') + 1) {
		const char *ends[] = { strchr(at, '\n'), strstr(at, "\n\n") };

		for (size_t i = 0; i < 2 && *at != '\n' && ends[i]; i++) {
			char *rest = xasprintf("%.*s%s", (int)(at - text), text, ends[i]);

			expect_refusal(rest, strlen(rest), "");
			free(rest);
		}
	}
	free(text);
}

#define HEAD "softhfi-fabric 1\nsettings 1\ncheck\n"
#define HOST(name, guid, port) \
	"node \"" name "\" guid=" guid "\nport 1 settings=1 " port "\ncheck\n"
#define TAIL "hosts\nhost \"a\" \"a\"\ncheck\n"

TEST(removed_hosts_count_towards_the_limit_of_nodes)
{
	struct page page = { 0 };

	page_put(&page, HEAD HOST("a", "1", "") "hosts\nhost \"a\" \"a\"\n");
	for (int i = 0; i < TOPO_MAX_NODES; i++)
		page_put(&page, "removed\n");
	page_put(&page, "check\nend 3\n");
	expect_refusal(page.text, page.size, "with its removed hosts, the fabric has over");
	free(page.text);
}

static const char *const wrong[][2] = {
	{ "softhfi-fabric 2\nanything", "file:1: a newer softhfi saved this fabric, in version 2" },
	{ HEAD HOST("a", "1", "state=active") TAIL "end 3", "file:5: the port is up, but has no" },
	{ HEAD HOST("a", "1", "lmc=8") TAIL "end 3", "file:5: lmc takes a number from 0 to 7" },
	{ HEAD HOST("a", "1", "lanes=5") TAIL "end 3", "file:5: no link has such a width" },
	{ HEAD HOST("a", "1", "lid=1 lid=2") TAIL "end 3", "file:5: lid is given twice" },
	{ HEAD HOST("a", "1", "colour=2") TAIL "end 3", "file:5: 'colour' does not belong" },
	{ HEAD HOST("a", "1", "") "end 2", "file:4: no 'host' line has this adapter" },
	{ HEAD HOST("a", "1", "") HOST("a", "2", "") "end 3", "file:7: a node is called \"a\"" },
	{ HEAD HOST("a", "1", "") TAIL "end 3\nend 3", "file:11: nothing but comments" },
	{ "softhfi-fabric 1\nsettings 1\nwith sl_to_sc=32\ncheck\nend 1",
	  "file:3: sl_to_sc takes" },
	{ "softhfi-fabric 1\nsettings 1\nwith pkeys=1*33\ncheck\nend 1", "file:3: pkeys takes" },
};

LOOP_TEST(a_wrong_edit_is_refused_with_its_cause, ARRAY_SIZE(wrong))
{
	expect_refusal(wrong[_i][0], strlen(wrong[_i][0]), wrong[_i][1]);
}
