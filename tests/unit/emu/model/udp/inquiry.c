// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From every part, a path must look as it does in the same fabric when that is not cut. */
#include "emu/model/udp/inquiry.h"

#include "tests/fuzz/emu/parts.h"
#include "tests/unit/emu/model/fault/traffic.h"

#define SOON (10 * NS_PER_MS)
#define LID_HOST2 3
/* Every hop from host0 to host2 but the last leads into another part. */
#define SCATTERED "a 10.0.0.1:1 host[01]\nb 10.0.0.2:1 sw0\nc 10.0.0.3:1 host[23] sw1\n"

static struct parts *parts;
static struct rig *whole;
static unsigned int answered;

static void start(const char *topology, const char *placement, uint32_t count)
{
	answered = 0;
	whole = rig_new_active(topology, 1);
	faults_new(whole->fabric);
	parts = parts_new(1);
	for (uint32_t i = 0; i < count; i++)
		parts_start(parts, i, topology, placement);
	parts_advance(parts, NS_PER_S);
}

static void finish(void)
{
	parts_free(parts);
	faults_free(whole->fabric->faults);
	rig_free(whole);
}

static struct rig *owner_of(const char *node)
{
	const struct test_part *any = &parts->part[0];

	return parts->part[cables_part_of(any->cables, rig_node(any->rig, node))].rig;
}

static void count_answer(void *owner)
{
	answered++;
}

static struct path_query query_in(struct rig *rig, const char *from, const char *to)
{
	return (struct path_query){ end_port(rig_port(rig, from, 1)),
				    end_port(rig_port(rig, to, 1)), 4096 };
}

static void ask(struct inquiry *inquiry, uint32_t part, const char *from, const char *to)
{
	struct path_query query = query_in(parts->part[part].rig, from, to);

	*inquiry = (struct inquiry){ .done = count_answer };
	inquiry_begin(inquiry, parts->part[part].cables, &query);
}

static char *describe(const struct path *path)
{
	const struct packet_label *label = &path->walk.label;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fprintf(out, "%u to %u with %x: %d\n", label->slid, label->dlid, label->pkey,
		path->verdict);
	for (const struct path_hop *hop = path->hops; hop < path->hops + path->hop_count; hop++)
		fprintf(out, "%s/%u %s/%u %u %ux%u\n", hop->out->node->name, hop->out->number,
			hop->in->node->name, hop->in->number, hop->vl, hop->rate.lanes,
			hop->rate.lane_mbps);
	for (const struct path_fault *fault = path->faults; fault; fault = fault->hh.next)
		fprintf(out, "%ju %s %d %s\n", (uintmax_t)fault->key.id,
			fault->key.port->node->name, fault->kind, fault->text);
	if (path->stop)
		fprintf(out, "%s/%u %s %s\n", path->stop->node->name, path->stop->number,
			path->reason, path->explanation);
	fclose(out);
	return text;
}

static void expect_as_if_whole(struct inquiry *inquiry, enum path_verdict verdict)
{
	const struct path_query *asked = &inquiry->path.query;
	struct path_query query = query_in(whole, asked->from->node->name, asked->to->node->name);
	struct path path;

	query.pkey = asked->pkey;
	query.sl = asked->sl;
	query.retries = asked->retries;
	path_walk(&path, &query);

	char *expected = describe(&path), *found = describe(&inquiry->path);

	ck_assert_int_eq(inquiry->path.phase, PATH_ENDED);
	ck_assert_msg(!strcmp(found, expected), "%.1000s\nis not\n%.1000s", found, expected);
	ck_assert_int_eq(path.verdict, verdict);
	free(expected);
	free(found);
	path_destroy(&path);
	inquiry_destroy(inquiry);
}

static void add_fault(struct node *node, const char *line)
{
	traffic_fault(&(struct traffic){ .faults = fabric_of(node)->faults }, line);
}

static void erase_route(struct node *node)
{
	node->sw->lft[LID_HOST2] = LFT_NO_ROUTE;
}

static void route_to_port_2(struct node *node)
{
	node->sw->lft[LID_HOST2] = 2;
}

static void route_back(struct node *node)
{
	node->sw->lft[LID_HOST2] = 47;
}

static void take_lid(struct node *node)
{
	node->ports[1].lid = 0;
}

static void change_lid(struct node *node)
{
	node->ports[1].lid = 4;
}

static void change_partition(struct node *node)
{
	port_own_tables(&node->ports[1])->pkeys[0] = 0x8002;
}

static void shrink_mtu(struct node *node)
{
	port_own_tables(&node->ports[1])->vl_mtu[0] = 2048;
}

static void narrow_link(struct node *node)
{
	node->ports[1].active.lanes = 2;
}

static void pull_cable(struct node *node)
{
	link_hold(&node->ports[1], HOLD_UNPLUGGED);
}

static const struct {
	enum path_verdict verdict;
	const char *node, *fault;
	void (*damage)(struct node *node);
} cases[] = {
	{ PATH_ARRIVES, "sw1", .damage = narrow_link },
	{ PATH_ARRIVES, "sw1", "delay sw1/1 time 1ms" },
	{ PATH_ARRIVES, "sw0", "drop sw0/1 direction out" },
	{ PATH_FAULT, "sw0", "drop sw0/1 direction in" },
	{ PATH_FAULT, "sw0", "drop sw0/48 direction out" },
	{ PATH_FAULT, "host0", "drop host0/1 direction out" },
	{ PATH_FAULT, "host2", "corrupt host2/1 direction in" },
	{ PATH_NO_ROUTE, "sw0", .damage = erase_route },
	{ PATH_NO_ROUTE, "sw1", .damage = route_to_port_2 },
	{ PATH_LOOP, "sw1", "delay sw1/47 time 1ms", route_back },
	{ PATH_NO_ROUTE, "host0", .damage = take_lid },
	{ PATH_NO_ROUTE, "host2", .damage = take_lid },
	{ PATH_NO_ROUTE, "host2", .damage = change_lid },
	{ PATH_PKEY, "host0", .damage = change_partition },
	{ PATH_PKEY, "host2", .damage = change_partition },
	{ PATH_MTU, "sw1", .damage = shrink_mtu },
	{ PATH_NOT_ACTIVE, "sw1", .damage = pull_cable },
};

LOOP_TEST(every_part_sees_what_only_one_knows, ARRAY_SIZE(cases))
{
	struct inquiry inquiry;

	start(NULL, SCATTERED, 3);

	struct node *twins[] = { rig_node(whole, cases[_i].node),
				 rig_node(owner_of(cases[_i].node), cases[_i].node) };

	for (size_t i = 0; i < ARRAY_SIZE(twins); i++) {
		if (cases[_i].fault)
			add_fault(twins[i], cases[_i].fault);
		if (cases[_i].damage)
			cases[_i].damage(twins[i]);
	}
	for (uint32_t part = 0; part < 3; part++) {
		ask(&inquiry, part, "host0", "host2");
		parts_advance(parts, 0);
		ck_assert_uint_eq(answered, part + 1);
		expect_as_if_whole(&inquiry, cases[_i].verdict);
	}
	finish();
}

static const struct {
	enum path_verdict verdict;
	struct path_query query;
} queries[] = {
	{ PATH_FAULT },
	{ PATH_ARRIVES, { .retries = true } },
	{ PATH_PKEY, { .pkey = 0x8009 } },
	{ PATH_NO_ROUTE, { .sl = 31, .retries = true } },
};

/* host2 sends SL31 as SC9, for which the last switch has no VL. */
static void prepare_ends(struct rig *near, struct rig *far)
{
	add_fault(rig_node(far, "sw1"), "drop sw1/1 count 1");
	port_own_tables(rig_port(far, "host2", 1))->sl_to_sc[31] = 9;
	port_own_tables(rig_port(near, "sw0", 1))->sc_to_vl[9] = 15;
}

LOOP_TEST(the_whole_query_reaches_the_other_part, ARRAY_SIZE(queries))
{
	struct inquiry inquiry = { .done = count_answer };
	struct path_query query = queries[_i].query;

	start(NULL, TWO_PARTS, 2);
	prepare_ends(whole, whole);
	prepare_ends(owner_of("sw0"), owner_of("sw1"));
	query.from = rig_port(parts->part[0].rig, "host2", 1);
	query.to = rig_port(parts->part[0].rig, "host0", 1);
	inquiry_begin(&inquiry, parts->part[0].cables, &query);
	parts_advance(parts, 0);
	expect_as_if_whole(&inquiry, queries[_i].verdict);
	finish();
}

TEST(many_ask_at_once_over_a_bad_network_and_some_give_up)
{
	static const char *const ends[] = { "host0", "host1", "host2", "host3", "sw0", "sw1" };
	static struct inquiry inquiries[3 * 6 * 6];
	size_t abandoned = 0;

	start(NULL, SCATTERED, 3);
	parts->lost = parts->repeated = parts->overtaking = parts->damaged = 5;
	for (size_t i = 0; i < ARRAY_SIZE(inquiries); i++)
		ask(&inquiries[i], i / 36, ends[i % 6], ends[i / 6 % 6]);
	for (size_t i = 0; i < ARRAY_SIZE(inquiries); i += 2) {
		abandoned += inquiries[i].path.phase != PATH_ENDED;
		inquiry_destroy(&inquiries[i]);
	}
	parts_advance(parts, 2 * NS_PER_S);
	ck_assert(abandoned && answered + abandoned == ARRAY_SIZE(inquiries));
	for (size_t i = 1; i < ARRAY_SIZE(inquiries); i += 2)
		expect_as_if_whole(&inquiries[i], PATH_ARRIVES);
	finish();
}

TEST(a_long_way_with_every_fault_breaks_no_session)
{
	struct inquiry inquiry;

	start("torus:600", "a 10.0.0.1:1 host0 sw0\nb 10.0.0.2:1 host[1-9]* sw[1-9]*\n", 2);

	uint64_t session = parts->part[1].cables->trunks[0].session;

	for (int i = 0; i < FAULTS_MAX; i++) {
		add_fault(rig_node(whole, "sw280"), "delay sw280/47 time 1ms");
		add_fault(rig_node(owner_of("sw280"), "sw280"), "delay sw280/47 time 1ms");
	}
	ask(&inquiry, 0, "host0", "host299");
	parts_advance(parts, SOON);
	ck_assert(inquiry.path.hop_count == 301 && HASH_COUNT(inquiry.path.faults) == FAULTS_MAX);
	expect_as_if_whole(&inquiry, PATH_ARRIVES);
	ck_assert_uint_eq(parts->part[1].cables->trunks[0].session, session);
	finish();
}

static void expect_silence(struct inquiry *inquiry)
{
	ck_assert_int_eq(inquiry->path.verdict, PATH_NOT_ACTIVE);
	ck_assert_str_eq(inquiry->path.explanation, "part b cannot be asked: it has gone silent");
	inquiry_destroy(inquiry);
}

TEST(a_silent_part_ends_the_paths_that_wait_and_answers_again_later)
{
	struct inquiry asked, queued;

	start(NULL, TWO_PARTS, 2);
	parts->part[1].is_cut_off = true;
	ask(&asked, 0, "host0", "host2");
	ask(&queued, 0, "host2", "host0");
	parts_advance(parts, NS_PER_S);
	ck_assert_uint_eq(answered, 0);
	parts_advance(parts, 3 * NS_PER_S);
	ck_assert_uint_eq(answered, 2);
	expect_silence(&asked);
	expect_silence(&queued);
	ask(&asked, 0, "host0", "host2");
	expect_silence(&asked);

	parts->part[1].is_cut_off = false;
	parts_advance(parts, NS_PER_S);
	ask(&asked, 0, "host0", "host2");
	parts_advance(parts, 0);
	expect_as_if_whole(&asked, PATH_ARRIVES);
	finish();
}

TEST(a_pause_ends_the_paths_that_wait_and_their_answer_goes_to_no_other)
{
	struct inquiry inquiry;

	start(NULL, TWO_PARTS, 2);
	ask(&inquiry, 0, "host0", "host2");
	inquiries_pause(parts->part[0].cables, true);
	ck_assert_str_eq(inquiry.path.explanation, "part b cannot be asked: this part is paused");
	inquiry_destroy(&inquiry);
	inquiries_pause(parts->part[0].cables, false);
	ask(&inquiry, 0, "host1", "host3");
	parts_advance(parts, 0);
	expect_as_if_whole(&inquiry, PATH_ARRIVES);
	finish();
}

static const struct {
	enum record_kind kind;
	size_t length, at;
	uint8_t byte;
} wrong[] = {
	{ RECORD_QUESTION, path_record_size - 1 },
	{ RECORD_QUESTION, path_record_size, path_record_to_node_at, 1 },
	{ RECORD_QUESTION, path_record_size, path_record_from_port_at, 99 },
	{ RECORD_QUESTION, path_record_size, path_record_phase_at, PATH_ENTER }, /* its own port */
	{ RECORD_HOP, hop_record_size }, /* to port 0 */
	{ RECORD_FAULT, fault_record_size },
	{ RECORD_FAULT, fault_record_size + 1, fault_record_size, 'x' },
	{ RECORD_FAULT, fault_record_size + 1, fault_record_kind_at, FAULT_KIND_COUNT },
	{ RECORD_ANSWER, path_record_size, path_record_phase_at, PATH_ENDED + 1 },
	{ RECORD_ANSWER, path_record_size + 1, path_record_verdict_at, PATH_MTU },
	{ RECORD_ANSWER + 1, path_record_size },
};

LOOP_TEST(a_record_that_makes_no_sense_ends_the_session, ARRAY_SIZE(wrong))
{
	struct inquiry inquiry;

	start(NULL, TWO_PARTS, 2);

	struct trunk *trunk = &parts->part[1].cables->trunks[0];
	uint8_t *record =
		trunk_reserve(trunk, wrong[_i].kind, rig_port(parts->part[1].rig, "sw1", 47));

	memset(record + record_size, 0, wrong[_i].length - record_size);
	record[wrong[_i].at] = wrong[_i].byte;
	trunk_commit(trunk, record, wrong[_i].length);
	ask(&inquiry, 0, "host0", "host2");
	parts_advance(parts, 0);
	ck_assert_uint_eq(answered, 1);
	ck_assert_ptr_nonnull(strstr(inquiry.path.explanation, "does not fit this fabric"));
	ck_assert_uint_eq(inquiry.path.walk.label.dlid, LID_HOST2);
	inquiry_destroy(&inquiry);
	finish();
}
