// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What a MAD's address must hold for it to arrive, and what its receiver is told of it. */
#include "tests/unit/mad/core/client.h"

static struct rig *rig;
static struct client *asker, *server;
static uint8_t mad[MAD_SIZE_IB];
static struct mad_address to;

static void set_up(void)
{
	struct mad_agent_params params = { .class = 9, .class_version = 1 };

	rig = rig_new_active(NULL, 0);
	asker = client_new(rig, "host0", params);
	params.methods[0] = BIT(UMAD_METHOD_GET);
	server = client_new(rig, "host2", params);
	client_request(asker, mad, MAD_VERSION_IB, UMAD_METHOD_GET);
	to = address_of(rig, "host2", 1);
}

static void tear_down(void)
{
	client_free(asker);
	client_free(server);
	rig_free(rig);
}

static void send_from(struct client *client, struct mad_address address, uint32_t timeout_ms)
{
	struct mad_message message = { address, mad, sizeof(mad), timeout_ms };

	ck_assert_int_eq(mad_send(client->agent, &message), 0);
	fabric_settle(rig->fabric);
}

static void ask(void)
{
	send_from(asker, to, 200);
}

static void answer(void)
{
	mad_make_response(mad, 0);
	send_from(server, server->last.address, 0);
}

/* As Linux's ib_init_ah_attr_from_wc(), where IB_SA_WELL_KNOWN_GUID is bit 57 plus 2. */
static const struct {
	uint64_t prefix;
	uint64_t guid; /* 0 for the port's */
	bool arrives;
} gids[] = {
	{ 0xfe80000000000000, 0, true },
	{ 0xfe80000000000001, 0, false },
	{ 0xfe80000000000000, BIT(57) | 2, true },
	{ 0xfe80000000000001, BIT(57) | 2, true },
	{ 0xfe80000000000000, BIT(57) | 3, false },
};

LOOP_TEST(a_grh_names_the_port_in_its_subnet_or_the_sa_in_any, ARRAY_SIZE(gids))
{
	set_up();
	to.global = true;
	gid_make(to.gid, gids[_i].prefix, gids[_i].guid ?: server->agent->port->guid);
	ask();
	ck_assert_uint_eq(server->received, gids[_i].arrives);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_gid"), !gids[_i].arrives);
	tear_down();
}

/* As hfi1_ud_rcv(). */
TEST(the_receivers_own_table_gives_the_sl)
{
	set_up();
	port_own_tables(asker->agent->port)->sl_to_sc[3] = 0;
	port_own_tables(server->agent->port)->sc_to_sl[0] = 6;
	to.sl = 3;
	ask();
	ck_assert_uint_eq(server->last.address.sl, 6);
	tear_down();
}

/* As hfi1_make_bth_deth(). */
TEST(a_qkey_with_its_top_bit_set_stands_for_that_of_qp1)
{
	set_up();
	to.qkey = 0x80000000;
	ask();
	ck_assert_uint_eq(server->received, 1);
	tear_down();
}

/* As ib_find_send_mad(). */
TEST(a_response_must_be_of_its_requests_class)
{
	set_up();
	ask();
	mad_set_class(mad, 10);
	answer();
	ck_assert_uint_eq(asker->received, 0);
	mad_set_class(mad, 9);
	answer();
	ck_assert_uint_eq(asker->received, 1);
	tear_down();
}

/* The server holds both keys, and the asker would refuse an answer with the limited one. */
TEST(a_limited_member_gets_its_answer_from_a_full_one)
{
	set_up();
	port_own_tables(asker->agent->port)->pkeys[INDEX_FULL] = 0;
	to.pkey_index = INDEX_LIMITED;
	ask();
	answer();
	ck_assert_uint_eq(asker->received, 1);
	tear_down();
}

/* Rule (e) of hfi1_pkey_validation_pma(). */
LOOP_TEST(only_the_full_key_reads_the_counters_of_a_full_member, 2)
{
	set_up();
	mad_set_base_version(mad, 0x80);
	mad_set_class_version(mad, 0x80);
	mad_set_class(mad, UMAD_CLASS_PERF_MGMT);
	mad_set_attribute(mad, UMAD_ATTR_CLASS_PORT_INFO);
	to.pkey_index = _i ? INDEX_FULL : INDEX_LIMITED;
	ask();
	ck_assert_uint_eq(asker->received, _i);
	ck_assert_uint_eq(rig_trace_count(rig, "node=host2 port=1 reason=pma_pkey"), !_i);
	ck_assert_uint_eq(port_counter(rig_port(rig, "host2", 1), COUNTER_rcv_constraint_errors),
			  0);
	tear_down();
}
