// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Directed routes across the default fabric, where sw0/47 and sw0/48 lead to sw1. */
#include <errno.h>

#include "tests/unit/mad/core/client.h"

#define NODE_INFO 0x11

struct route {
	const char *path; /* ports, from the first hop on */
	const char *first_switch; /* reached by LID, or NULL */
	const char *last_node; /* likewise */
	const char *expected; /* the node that answers, or the drop */
};

static uint32_t timeout_ms = 10;

static int send_route(struct rig *rig, struct client *client, const struct route *route,
		      uint16_t pkey_index)
{
	bool opa = client->agent->params.class_version == MAD_VERSION_OPA;
	uint32_t dr_slid = route->first_switch ? client->agent->port->lid : LID_PERMISSIVE;
	uint32_t dr_dlid =
		route->last_node ? address_of(rig, route->last_node, 0).lid : LID_PERMISSIVE;
	struct mad_message message = { { LID_PERMISSIVE },
				       .length = MAD_SIZE_IB,
				       .timeout_ms = timeout_ms };
	uint8_t smp[MAD_SIZE_IB];

	client_request(client, smp, opa ? MAD_VERSION_OPA : MAD_VERSION_IB, UMAD_METHOD_GET);
	mad_set_attribute(smp, NODE_INFO);
	smp_set_hop_count(smp, strlen(route->path));
	memcpy(smp + (opa ? 41 : 129), route->path, strlen(route->path));
	if (opa) {
		opa_dr_smp_set_dr_slid(smp, dr_slid);
		opa_dr_smp_set_dr_dlid(smp, dr_dlid);
	} else {
		ib_smp_set_dr_slid(smp, dr_slid);
		ib_smp_set_dr_dlid(smp, dr_dlid);
	}
	if (route->first_switch)
		message.address = address_of(rig, route->first_switch, 0);
	message.address.pkey_index = pkey_index;
	message.data = smp;

	int error = mad_send(client->agent, &message);

	fabric_settle(rig->fabric);
	return error;
}

static struct client *smp_client(struct rig *rig, bool opa)
{
	return client_new(rig, "host0",
			  (struct mad_agent_params){ .class = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
						     .class_version = opa ? MAD_VERSION_OPA : 1 });
}

static const struct route good[] = {
	{ "", NULL, NULL, "host0" },	    { "\1", NULL, NULL, "sw0" },
	{ "\1\57\1", NULL, NULL, "host2" }, { "\1\57\60\2", NULL, NULL, "host1" },
	{ "", "sw1", NULL, "sw1" },	    { "\2", "sw1", NULL, "host3" },
	{ "\57\1", "sw0", NULL, "host2" },  { "\1", NULL, "host3", "host3" },
	{ "\60", "sw0", "host1", "host1" },
};

LOOP_TEST(a_route_leads_there_and_back, 2 * ARRAY_SIZE(good))
{
	const struct route *route = &good[_i / 2];
	bool opa = _i % 2;
	struct rig *rig = rig_new_active(NULL, 0);
	struct client *client = smp_client(rig, opa);

	ck_assert_int_eq(send_route(rig, client, route, INDEX_FULL), 0);
	ck_assert_msg(client->received == 1, "%s", rig_trace(rig));
	ck_assert_uint_eq(mad_status(client->last.data), 0x8000);
	/* NodeGUID, in each dialect's NodeInfo. */
	ck_assert_uint_eq(wire_get(client->last.data + (opa ? 176 + 16 : 64 + 12), 0, 64),
			  rig_node(rig, route->expected)->guid);
	ck_assert_uint_eq(client->last.address.lid,
			  route->first_switch ? address_of(rig, route->first_switch, 0).lid :
						LID_PERMISSIVE);
	client_free(client);
	rig_free(rig);
}

#define HOPS_8 "\57\57\57\57\57\57\57\57"

static const struct {
	struct route route;
	int error;
} bad[] = {
	{ { "\2", NULL, NULL, "node=host0 port=1 reason=dr_port" }, -EINVAL },
	{ { "\1\61", NULL, NULL, "node=sw0 port=1 reason=dr_port" } },
	{ { "\1\3", NULL, NULL, "node=sw0 port=3 reason=port_down" } },
	{ { "\1\2\1", NULL, NULL, "node=host1 port=1 reason=dr_not_a_switch" } },
	{ { HOPS_8 HOPS_8 HOPS_8 HOPS_8 HOPS_8 HOPS_8 HOPS_8 HOPS_8, NULL, NULL,
	    "node=host0 port=1 reason=dr_hop_count" },
	  -EINVAL },
};

LOOP_TEST(a_bad_route_is_dropped_where_it_fails, 2 * ARRAY_SIZE(bad))
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *client = smp_client(rig, _i % 2);

	ck_assert_int_eq(send_route(rig, client, &bad[_i / 2].route, INDEX_FULL),
			 bad[_i / 2].error);
	ck_assert_msg(rig_trace_count(rig, bad[_i / 2].route.expected) == 1, "%s", rig_trace(rig));
	ck_assert_uint_eq(client->received, 0);
	client_free(client);
	rig_free(rig);
}

TEST(a_pointer_beyond_the_path_is_refused)
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *client = smp_client(rig, false);
	uint8_t smp[MAD_SIZE_IB];

	client_request(client, smp, MAD_VERSION_IB, UMAD_METHOD_GET);
	memset(smp + 32, 0xff, 4);
	smp[6] = 2;
	ck_assert_int_eq(
		mad_send(client->agent, &(struct mad_message){ .data = smp, .length = 256 }),
		-EINVAL);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=dr_hop_pointer"), 1);
	client_free(client);
	rig_free(rig);
}

TEST(only_a_full_member_may_ask_a_remote_sma_in_omni_path_form)
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *opa = smp_client(rig, true), *ib = smp_client(rig, false);

	ck_assert_int_eq(send_route(rig, opa, &good[0], 0), -EINVAL);
	ck_assert_uint_eq(port_counter(opa->agent->port, COUNTER_rcv_constraint_errors), 1);
	send_route(rig, opa, &good[0], INDEX_LIMITED);
	send_route(rig, opa, &good[2], INDEX_LIMITED);
	ck_assert_uint_eq(opa->received, 1);
	ck_assert_uint_eq(rig_trace_count(rig, "node=host2 port=1 reason=mad_pkey"), 1);
	send_route(rig, opa, &good[2], INDEX_FULL);
	ck_assert_uint_eq(opa->received, 2);
	ck_assert_uint_eq(opa->last.address.pkey_index, INDEX_LIMITED);

	send_route(rig, ib, &good[2], 0);
	rig->fabric->model.options.strict = true;
	send_route(rig, ib, &good[2], 0);
	ck_assert_uint_eq(ib->received, 1);
	client_free(opa);
	client_free(ib);
	rig_free(rig);
}

TEST(a_faulty_agent_is_silent_busy_or_slow_while_its_switch_still_forwards)
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *client = smp_client(rig, false);
	struct agent_fault *fault = &rig_node(rig, "sw0")->agent_fault;

	*fault = (struct agent_fault){ .silent = true };
	send_route(rig, client, &good[1], 0);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=agent_silent"), 1);
	send_route(rig, client, &good[2], 0);
	ck_assert_uint_eq(client->received, 1);

	*fault = (struct agent_fault){ .busy = true, .delay = NS_PER_MS };
	send_route(rig, client, &good[1], 0);
	ck_assert_uint_eq(client->received, 1);
	fabric_advance(rig->fabric, NS_PER_MS);
	ck_assert_uint_eq(mad_status(client->last.data), 0x8001);
	client_free(client);
	rig_free(rig);
}

TEST(without_a_timeout_only_the_own_sma_is_heard)
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *client = smp_client(rig, false);

	timeout_ms = 0;
	send_route(rig, client, &good[0], 0);
	send_route(rig, client, &good[1], 0);
	timeout_ms = 10;
	ck_assert_uint_eq(client->received, 1);
	ck_assert_uint_eq(smp_hop_count(client->last.data), 0);
	client_free(client);
	rig_free(rig);
}

TEST(an_adapter_refuses_a_dr_slid_of_more_than_16_bits)
{
	struct rig *rig = rig_new_active(NULL, 0);
	struct client *client = smp_client(rig, true);

	client->agent->port->lid = 0x10001;
	ck_assert_int_eq(send_route(rig, client, &good[4], INDEX_FULL), -EINVAL);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=dr_source_lid"), 1);
	client_free(client);
	rig_free(rig);
}

TEST(an_enforcing_adapter_keeps_in_an_smp_without_a_management_key)
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *client = smp_client(rig, true);

	client->agent->port->enforce_outbound = true;
	send_route(rig, client, &good[1], 0);
	ck_assert_uint_eq(port_counter(client->agent->port, COUNTER_xmit_constraint_errors), 1);
	send_route(rig, client, &good[1], INDEX_FULL);
	ck_assert_uint_eq(client->received, 1);
	client_free(client);
	rig_free(rig);
}

TEST(a_slow_agent_holds_only_so_many_replies)
{
	struct rig *rig = rig_new(NULL, 0);
	struct client *client = smp_client(rig, false);

	rig_node(rig, "sw0")->agent_fault.delay = NS_PER_MS;
	for (int round = 1; round <= 2; round++) {
		for (int i = 0; i <= MAD_LATE_REPLIES_MAX; i++)
			send_route(rig, client, &good[1], 0);
		fabric_advance(rig->fabric, NS_PER_MS);
		ck_assert_uint_eq(rig_trace_count(rig, "reason=agent_overrun"), round);
	}
	client_free(client);
	rig_free(rig);
}
