// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <errno.h>

#include "emu/model/routing/routing.h"
#include "mad/core/datagram.h"
#include "tests/unit/mad/core/client.h"

#define GETS                         \
	{                            \
		BIT(UMAD_METHOD_GET) \
	}
#define PLAIN .class = 9, .class_version = 1

static struct rig *rig;
static struct client *asker, *server;
static uint8_t mad[MAD_SIZE_OPA + 8];
static struct mad_message message;

static void set_up_on(struct rig *fabric)
{
	rig = fabric;
	asker = client_new(rig, "host0", (struct mad_agent_params){ PLAIN, .unique_tids = true });
	server = client_new(rig, "host2", (struct mad_agent_params){ PLAIN, .methods = GETS });
	client_request(asker, mad, MAD_VERSION_IB, UMAD_METHOD_GET);
	message =
		(struct mad_message){ address_of(rig, "host2", 1), mad, MAD_SIZE_IB, 200, 2, &rig };
}

static void set_up(void)
{
	set_up_on(rig_new_active(NULL, 0));
}

static void tear_down(void)
{
	client_free(asker);
	client_free(server);
	rig_free(rig);
}

static void ask(void)
{
	ck_assert_int_eq(mad_send(asker->agent, &message), 0);
	fabric_settle(rig->fabric);
}

static void answer_from(struct client *client)
{
	struct mad_message response = { server->last.address, mad, server->last.length };

	memcpy(mad, server->last.data, server->last.length);
	mad_make_response(mad, 0);
	ck_assert_int_eq(mad_send(client->agent, &response), 0);
	fabric_settle(rig->fabric);
}

static const struct {
	struct mad_agent_params params;
	int error;
} registrations[] = {
	{ { PLAIN, .qpn = 1, .methods = GETS }, -EINVAL },
	{ { PLAIN, .qpn = 1, .methods = { BIT(UMAD_METHOD_SET) } }, 0 },
	{ { .class = 9, .class_version = 2, .qpn = 1, .methods = GETS }, 0 },
	{ { PLAIN, .qpn = 2 }, -EINVAL },
	{ { PLAIN, .qpn = 0 }, -EINVAL },
	{ { PLAIN, .qpn = 1, .rmpp_version = 1 }, -EINVAL },
	{ { .class = 0x81, .qpn = 1 }, -EINVAL },
	{ { .class = 0x50, .qpn = 1 }, -EINVAL },
	{ { .class = 3, .class_version = 0x83, .qpn = 1 }, -EINVAL },
	{ { .class = 3, .qpn = 1, .rmpp_version = 2 }, -EINVAL },
	{ { .class = 0x32, .qpn = 1 }, -EINVAL },
	{ { .class = 0x32, .qpn = 1, .oui = 0x66a }, 0 },
	{ { .qpn = 1, .own_rmpp = true }, -EINVAL },
};

LOOP_TEST(registration_is_refused_as_linux_refuses_it, ARRAY_SIZE(registrations))
{
	struct mad_agent *agent;

	set_up();
	ck_assert_int_eq(mad_agent_register(server->agent->port, &registrations[_i].params, &agent),
			 registrations[_i].error);
	tear_down();
}

TEST(a_vendor_class_has_eight_ouis_and_each_gets_its_own_mads)
{
	struct mad_agent_params params = { .class = 0x32, .qpn = 1, .methods = GETS };
	struct client *vendors[8];
	struct mad_agent *ninth;

	set_up();
	for (params.oui = 1; params.oui <= 8; params.oui++)
		vendors[params.oui - 1] = client_new(rig, "host2", params);
	ck_assert_int_eq(mad_agent_register(server->agent->port, &params, &ninth), -ENOMEM);
	mad_set_class(mad, 0x32);
	mad_set_class_version(mad, 0);
	mad[39] = 5;
	ask();
	for (unsigned int i = 0; i < 8; i++) {
		ck_assert_uint_eq(vendors[i]->received, i == 4);
		client_free(vendors[i]);
	}
	tear_down();
}

TEST(a_response_ends_its_request)
{
	set_up();
	ask();
	ck_assert_uint_eq(server->last.address.lid, asker->agent->port->lid);
	ck_assert_uint_eq(server->last.address.pkey_index, INDEX_FULL);
	ck_assert_int_eq(mad_send(asker->agent, &message), -EINVAL);
	answer_from(server);
	ck_assert_uint_eq(asker->received, 1);
	ck_assert_ptr_eq(asker->last.context, &rig);
	answer_from(server);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_unexpected_response"), 1);
	fabric_advance(rig->fabric, NS_PER_S);
	ck_assert_uint_eq(asker->failed + asker->received + server->received, 2);
	tear_down();
}

TEST(a_response_may_come_from_another_lid)
{
	set_up();

	struct client *stand_in = client_new(rig, "host1", (struct mad_agent_params){ PLAIN });

	ask();
	answer_from(stand_in);
	ck_assert_uint_eq(asker->received, 1);
	client_free(stand_in);
	tear_down();
}

TEST(an_unanswered_request_is_resent_and_then_times_out)
{
	set_up();
	ask();
	fabric_advance(rig->fabric, 600 * NS_PER_MS - 1);
	ck_assert_uint_eq(server->received, 3);
	ck_assert_uint_eq(asker->failed, 0);
	fabric_advance(rig->fabric, 1);
	ck_assert_uint_eq(asker->failed, 1);
	ck_assert_int_eq(asker->error, ETIMEDOUT);
	tear_down();
}

TEST(thousands_of_pending_requests_each_time_out_once)
{
	set_up();
	message.retries = 0;
	for (int i = 0; i < 5000; i++) {
		mad_set_tid(mad, mad_next_tid(asker->agent));
		ask();
	}
	mad_cancel(asker->agent, mad_tid(mad), &rig);
	fabric_advance(rig->fabric, NS_PER_S);
	ck_assert_uint_eq(asker->failed, 4999);
	tear_down();
}

LOOP_TEST(requests_that_share_a_tid_are_answered_oldest_first, 3)
{
	char contexts[3];

	set_up();
	asker->agent->params.unique_tids = false;
	for (int i = 0; i < 3; i++) {
		message.context = &contexts[i];
		ask();
	}
	mad_cancel(asker->agent, mad_tid(mad), &contexts[_i]);
	for (int i = 0; i < 3; i++) {
		if (i == _i)
			continue;
		answer_from(server);
		ck_assert_ptr_eq(asker->last.context, &contexts[i]);
	}
	answer_from(server);
	ck_assert_uint_eq(asker->received, 2);
	ck_assert_uint_eq(asker->agent->pending_count, 0);
	tear_down();
}

TEST(an_unclaimed_set_is_refused_and_an_unclaimed_send_is_dropped)
{
	set_up();
	mad_set_method(mad, UMAD_METHOD_SET);
	ask();
	ck_assert_mem_eq(asker->last.data + 3, "\x81\x00\x0c", 3);
	mad_set_method(mad, UMAD_METHOD_SEND);
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "node=host2 port=1 reason=mad_no_agent"), 1);
	tear_down();
}

TEST(an_omni_path_mad_keeps_its_length_up_to_2048_bytes)
{
	set_up();
	message.length = MAD_SIZE_IB + 8;
	ck_assert_int_eq(mad_send(asker->agent, &message), -EINVAL);
	mad_set_base_version(mad, MAD_VERSION_OPA);
	message.length = MAD_SIZE_OPA + 8;
	ck_assert_int_eq(mad_send(asker->agent, &message), -EINVAL);
	message.length = MAD_SIZE_OPA;
	mad[MAD_SIZE_OPA - 1] = 0x5a;
	ask();
	ck_assert_uint_eq(server->last.length, MAD_SIZE_OPA);
	ck_assert_uint_eq(server->last.data[MAD_SIZE_OPA - 1], 0x5a);
	tear_down();
}

TEST(a_wrong_qkey_or_base_version_stops_a_mad)
{
	set_up();
	message.timeout_ms = 0;
	message.address.qkey = 1;
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_qkey"), 1);
	message.address.qkey = MAD_QKEY_GSI;
	mad_set_base_version(mad, 2);
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_malformed"), 1);
	ck_assert_uint_eq(server->received, 0);
	tear_down();
}

TEST(two_limited_members_cannot_talk)
{
	set_up();
	port_own_tables(server->agent->port)->pkeys[INDEX_FULL] = 0;
	message.timeout_ms = 0;
	message.address.pkey_index = INDEX_LIMITED;
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_pkey"), 1);
	ck_assert_uint_eq(port_counter(server->agent->port, COUNTER_rcv_constraint_errors), 1);
	message.address.pkey_index = INDEX_FULL;
	ask();
	ck_assert_uint_eq(server->received, 1);
	ck_assert_uint_eq(server->last.address.pkey_index, INDEX_LIMITED);
	tear_down();
}

TEST(extended_lids_travel_in_bypass_packets_and_are_reported_in_a_gid)
{
	struct rig *extended = rig_new(NULL, 0);

	routing_install(extended->fabric, true);
	set_up_on(extended);
	rig_trace_enable(rig, "hfi1_rcvhdr");
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "etype 4,BYPASS hlen 24 tlen 288"), 1);
	ck_assert_mem_eq(server->last.address.gid + 8, "\x00\x06\x6a\x00\x00\x01\x00\x01", 8);
	server->last.address.lid = 1; /* all that umad's 16 bits can pass back */
	answer_from(server);
	ck_assert_uint_eq(asker->received, 1);
	tear_down();
}

TEST(a_response_must_come_to_the_lid_that_asked)
{
	set_up();
	asker->agent->port->lmc = 1; /* LIDs 0 and 1 */
	ask();
	ck_assert_uint_eq(server->last.address.lid, 1);
	answer_from(server);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_unexpected_response"), 1);
	mad_set_method(mad, UMAD_METHOD_GET);
	mad_set_tid(mad, mad_next_tid(asker->agent));
	message.address.path_bits = 1;
	ask();
	answer_from(server);
	ck_assert_uint_eq(asker->received, 1);
	tear_down();
}

TEST(a_port_with_several_lids_answers_itself_at_the_permissive_one)
{
	set_up();
	asker->agent->port->lid = 8;
	asker->agent->port->lmc = 2;
	message.address.lid = LID_PERMISSIVE;
	ask();
	ck_assert_uint_eq(asker->received, 1);
	ck_assert_uint_eq(asker->last.address.lid, 8 + 3);
	tear_down();
}

TEST(a_grh_must_name_the_port_and_be_answered_with_one)
{
	set_up();
	message.address.global = true;
	gid_make(message.address.gid, GID_DEFAULT_PREFIX, server->agent->port->guid + 1);
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_gid"), 1);
	mad_set_tid(mad, mad_next_tid(asker->agent));
	gid_set_interface_id(message.address.gid, server->agent->port->guid);
	ask();
	ck_assert_uint_eq(server->received, 1);
	ck_assert_uint_eq(server->last.address.hop_limit, 255);
	server->last.address.global = false;
	answer_from(server);
	ck_assert_uint_eq(asker->received, 0);
	server->last.address.global = true;
	answer_from(server);
	ck_assert_uint_eq(asker->received, 1);
	tear_down();
}

TEST(a_cm_message_that_is_not_a_send_gets_no_answer)
{
	set_up();
	mad_set_class(mad, UMAD_CLASS_CM);
	mad_set_attribute(mad, 0x10);
	ask();
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_malformed"), 1);
	ck_assert_uint_eq(asker->received, 0);
	tear_down();
}

static void arrive(uint32_t dlid, size_t length)
{
	struct port *port = server->agent->port;

	mad_receive(port,
		    &(struct mad_datagram){ mad, length, port, .slid = 1, .dlid = dlid,
					    .source_qpn = 7, .destination_qpn = 1,
					    .qkey = MAD_QKEY_GSI, .pkey = PKEY_MANAGEMENT_FULL });
}

TEST(qp1_cuts_a_long_infiniband_mad_and_takes_no_multicast)
{
	set_up();
	arrive(LID_MULTICAST_BASE, MAD_SIZE_IB);
	arrive(message.address.lid, MAD_SIZE_OPA + 8);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=mad_malformed"), 2);
	arrive(message.address.lid, MAD_SIZE_OPA);
	ck_assert_uint_eq(server->received, 1);
	ck_assert_uint_eq(server->last.length, MAD_SIZE_IB);
	tear_down();
}

TEST(an_omni_path_trap_needs_issm)
{
	struct mad_agent_params traps = { .class = UMAD_CLASS_SUBN_LID_ROUTED,
					  .class_version = MAD_VERSION_OPA,
					  .methods = { BIT(UMAD_METHOD_TRAP) } };

	set_up();

	struct client *manager = client_new(rig, "host2", traps);
	struct mad_address to = address_of(rig, "host2", 0);

	client_request(manager, mad, MAD_VERSION_OPA, UMAD_METHOD_TRAP);
	for (int is_sm = 0; is_sm < 2; is_sm++) {
		port_set_is_sm(manager->agent->port, is_sm);
		mad_post(asker->agent->port, &to, mad, MAD_SIZE_IB);
		fabric_settle(rig->fabric);
		ck_assert_uint_eq(manager->received, is_sm);
		ck_assert_uint_eq(rig_trace_count(rig, "reason=trap_no_manager"), 1);
	}
	client_free(manager);
	tear_down();
}
