// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <errno.h>

#include "tests/unit/mad/core/client.h"

#define GET_TABLE 0x12
#define SA_HEADER 56

static struct rig *rig;
static struct client *asker, *server;
static uint8_t *big;

static void set_up(uint64_t seed, uint8_t class, bool server_does_rmpp)
{
	struct mad_agent_params params = {
		.class = class, .class_version = 2, .oui = 0x66a, .rmpp_version = 1
	};

	rig = rig_new_active(NULL, seed);
	asker = client_new(rig, "host0", params);
	params.methods[0] = BIT(GET_TABLE);
	params.own_rmpp = server_does_rmpp;
	server = client_new(rig, "host2", params);
	big = xmalloc(4 << 20);
	for (size_t i = 0; i < 4 << 20; i++)
		big[i] = i % 251;
}

static void tear_down(void)
{
	client_free(asker);
	client_free(server);
	rig_free(rig);
	free(big);
}

static void send_big(struct client *client, struct mad_address to, size_t length,
		     uint32_t timeout_ms)
{
	struct mad_message message = { to, big, length, timeout_ms, 30 };

	ck_assert_int_eq(mad_send(client->agent, &message), 0);
	fabric_settle(rig->fabric);
}

static void ask(uint8_t base_version, size_t length, uint32_t timeout_ms)
{
	client_request(asker, big, base_version, GET_TABLE);
	rmpp_set_active(big, length > MAD_SIZE_IB);
	send_big(asker, address_of(rig, "host2", 1), length, timeout_ms);
}

static void answer(size_t length)
{
	mad_set_method(big, GET_TABLE | UMAD_METHOD_RESP_MASK);
	rmpp_set_active(big, true);
	send_big(server, server->last.address, length, 0);
}

static void assert_received_big(const struct client *client, size_t length)
{
	ck_assert_uint_eq(client->received, 1);
	ck_assert_uint_eq(client->last.length, length);
	ck_assert(!memcmp(client->last.data + rmpp_size, big + rmpp_size, length - rmpp_size));
}

static const struct {
	uint8_t base_version, class;
	size_t length;
} replies[] = {
	{ 1, 3, 56 },	      { 1, 3, 256 },	  { 1, 3, 257 },	 { 1, 3, 456 },
	{ 1, 3, 300000 },     { 0x80, 3, 64 },	  { 0x80, 3, 2048 },	 { 0x80, 3, 2056 },
	{ 0x80, 3, 4 << 20 }, { 0x80, 0x32, 40 }, { 0x80, 0x32, 12728 },
};

LOOP_TEST(a_reply_of_any_length_arrives_whole, ARRAY_SIZE(replies))
{
	set_up(0, replies[_i].class, false);
	ask(replies[_i].base_version, MAD_SIZE_IB, 1000);
	answer(replies[_i].length);
	assert_received_big(asker, replies[_i].length);
	ck_assert_uint_eq(server->agent->pending_count + asker->agent->pending_count, 0);
	ck_assert_uint_eq(asker->agent->reassembly_bytes, 0);
	tear_down();
}

TEST(both_request_and_reply_may_be_long)
{
	set_up(0, 3, false);
	ask(MAD_VERSION_IB, 30000, 1000);
	assert_received_big(server, 30000);
	answer(50000);
	assert_received_big(asker, 50000);
	tear_down();
}

static bool lose_and_repeat(struct link_filter *filter, struct port *port,
			    enum link_direction direction, const struct packet *packet)
{
	uint64_t draw = model_random(port->node->model) % 20;

	if (draw == 1)
		link_resume(port, direction, packet);
	return draw;
}

LOOP_TEST(loss_and_duplicates_do_not_change_a_reply, 10)
{
	struct link_filter filter = { lose_and_repeat };

	set_up(_i, 3, false);
	ask(MAD_VERSION_IB, MAD_SIZE_IB, 60000);
	asker->agent->port->end->filter = &filter;
	answer(20000);
	fabric_advance(rig->fabric, 39 * NS_PER_S);
	assert_received_big(asker, 20000);
	tear_down();
}

/* The server plays RMPP by hand: `words` are bytes 24 to 35. */
static void server_sends(const char *words)
{
	uint8_t mad[MAD_SIZE_IB];

	memcpy(mad, big, sizeof(mad));
	mad_set_method(mad, GET_TABLE | UMAD_METHOD_RESP_MASK);
	memcpy(mad + 24, words, 12);
	ck_assert_int_eq(
		mad_send(server->agent, &(struct mad_message){ server->last.address, mad, 256 }),
		0);
	fabric_settle(rig->fabric);
}

#define assert_server_got(words) ck_assert_mem_eq(server->last.data + 24, words, 12)

/* 500 bytes of records are 200 + 200 + 100, and each segment counts 20 more for the SA's header. */
#define FIRST_OF_3 \
	"\1\1\3\0" \
	"\0\0\0\1" \
	"\0\0\2\x30"
#define SECOND_OF_3 \
	"\1\1\1\0"  \
	"\0\0\0\2"  \
	"\0\0\0\0"
#define LAST_OF_3  \
	"\1\1\5\0" \
	"\0\0\0\3" \
	"\0\0\0\x78"

TEST(the_sender_numbers_its_segments_and_keeps_to_the_window)
{
	set_up(0, 3, true);
	ask(MAD_VERSION_IB, SA_HEADER + 500, 0);
	assert_server_got(FIRST_OF_3);
	server_sends("\1\2\1\0"
		     "\0\0\0\1"
		     "\0\0\0\2");
	assert_server_got(SECOND_OF_3);
	fabric_advance(rig->fabric, 2 * NS_PER_S);
	assert_server_got(SECOND_OF_3);
	ck_assert_uint_eq(server->received, 3);
	server_sends("\1\2\1\0"
		     "\0\0\0\2"
		     "\0\0\0\x40");
	assert_server_got(LAST_OF_3);
	ck_assert_mem_eq(server->last.data + SA_HEADER, big + SA_HEADER + 400, 100);
	server_sends("\1\2\1\0"
		     "\0\0\0\3"
		     "\0\0\0\x40");
	ck_assert_uint_eq(asker->agent->pending_count + asker->failed, 0);
	tear_down();
}

TEST(the_receiver_acknowledges_the_first_and_the_last_segment_in_any_order)
{
	set_up(0, 3, true);
	ask(MAD_VERSION_IB, MAD_SIZE_IB, 1000);
	server_sends(SECOND_OF_3);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=rmpp_segment"), 1);
	server_sends(FIRST_OF_3);
	assert_server_got("\1\2\1\0"
			  "\0\0\0\1"
			  "\0\0\0\x41");
	ck_assert_uint_eq(mad_method(server->last.data), GET_TABLE);
	server_sends(LAST_OF_3);
	ck_assert_uint_eq(asker->received, 0);
	server_sends(SECOND_OF_3);
	assert_server_got("\1\2\1\0"
			  "\0\0\0\3"
			  "\0\0\0\x41");
	ck_assert_uint_eq(asker->last.length, SA_HEADER + 500);
	tear_down();
}

TEST(a_transfer_that_stalls_is_aborted_after_40_seconds)
{
	set_up(0, 3, true);
	ask(MAD_VERSION_IB, MAD_SIZE_IB, 100000);
	server_sends(FIRST_OF_3);
	fabric_advance(rig->fabric, 40 * NS_PER_S);
	assert_server_got("\1\4\1\x76"
			  "\0\0\0\0"
			  "\0\0\0\0");
	ck_assert_uint_eq(asker->agent->reassembly_count + asker->agent->reassembly_bytes, 0);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=rmpp_abandoned"), 1);
	tear_down();
}

static const struct {
	const char *words;
	uint8_t status; /* of the ABORT that answers it */
} violations[] = {
	{ "\2\2\1\0"
	  "\0\0\0\1"
	  "\0\0\0\2",
	  125 },
	{ "\1\5\1\0"
	  "\0\0\0\1"
	  "\0\0\0\2",
	  121 },
	{ "\1\2\1\7"
	  "\0\0\0\1"
	  "\0\0\0\2",
	  124 },
	{ "\1\2\1\0"
	  "\0\0\0\1"
	  "\0\0\0\0",
	  122 },
	{ "\1\2\1\0"
	  "\0\0\0\2"
	  "\0\0\0\2",
	  123 },
	{ "\1\1\1\0"
	  "\0\0\0\1"
	  "\0\0\0\0",
	  120 },
	{ "\1\3\1\1"
	  "\0\0\0\0"
	  "\0\0\0\0",
	  0 },
	{ "\1\4\1\x76"
	  "\0\0\0\0"
	  "\0\0\0\0",
	  0 },
};

LOOP_TEST(a_stop_or_any_violation_but_a_bad_segment_ends_the_send, ARRAY_SIZE(violations))
{
	set_up(0, 3, true);
	ask(MAD_VERSION_IB, SA_HEADER + 500, 0);
	server_sends(violations[_i].words);
	ck_assert_uint_eq(server->last.data[27], violations[_i].status);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=rmpp_violation"), !!violations[_i].status);
	ck_assert_int_eq(asker->error, violations[_i].status == 120 ? 0 : ECONNABORTED);
	tear_down();
}

TEST(an_acknowledged_request_times_out_without_retries)
{
	set_up(0, 3, false);
	ask(MAD_VERSION_IB, 1000, 300);
	fabric_advance(rig->fabric, 300 * NS_PER_MS);
	ck_assert_int_eq(asker->error, ETIMEDOUT);
	tear_down();
}

TEST(an_agent_whose_buffers_are_full_stops_the_sender)
{
	set_up(0, 3, false);
	server->agent->reassembly_bytes = MAD_REASSEMBLY_MAX - 10000;
	ask(MAD_VERSION_IB, 20000, 0);
	ck_assert_int_eq(asker->error, ECONNABORTED);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=rmpp_abandoned"), 1);
	ask(MAD_VERSION_IB, 2000, 0);
	assert_received_big(server, 2000);
	tear_down();
}

TEST(an_inactive_rmpp_header_is_sent_as_zeros)
{
	set_up(0, 3, true);
	client_request(asker, big, MAD_VERSION_IB, GET_TABLE);
	memset(big + 24, 0x42, 13);
	send_big(asker, address_of(rig, "host2", 1), MAD_SIZE_IB, 0);
	ck_assert_mem_eq(server->last.data + 24, "\0\0\0\0\0\0\0\0\0\0\0\0\x42", 13);
	tear_down();
}

#define ACK_OF_FIRST \
	"\1\2\1\0"   \
	"\0\0\0\1"   \
	"\0\0\0\3"

/* As Linux's process_rmpp_ack(). */
TEST(each_acknowledged_segment_renews_the_retries)
{
	set_up(0, 3, true);
	client_request(asker, big, MAD_VERSION_IB, GET_TABLE);
	rmpp_set_active(big, true);

	struct mad_message message = { address_of(rig, "host2", 1), big, SA_HEADER + 500,
				       .retries = 1 };

	ck_assert_int_eq(mad_send(asker->agent, &message), 0);
	fabric_advance(rig->fabric, 3 * NS_PER_S);
	server_sends(ACK_OF_FIRST);
	fabric_advance(rig->fabric, 3 * NS_PER_S);
	ck_assert_uint_eq(asker->failed, 0);
	fabric_advance(rig->fabric, 2 * NS_PER_S);
	ck_assert_int_eq(asker->error, ETIMEDOUT);
	tear_down();
}

/* As Linux's continue_rmpp(). The first ACK opens the window up to segment 65. */
LOOP_TEST(a_segment_beyond_the_window_is_dropped, 2)
{
	char words[] = SECOND_OF_3;

	set_up(0, 3, true);
	ask(MAD_VERSION_IB, MAD_SIZE_IB, 1000);
	server_sends(FIRST_OF_3);
	words[7] = _i ? 66 : 65;
	server_sends(words);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=rmpp_segment"), _i);
	tear_down();
}

/* Two hosts that play RMPP by hand, and have happened on the same TID. */
static struct client *twins[2];

static void set_up_twins(void)
{
	struct mad_agent_params params = {
		.class = 3, .class_version = 2, .rmpp_version = 1, .own_rmpp = true
	};

	set_up(0, 3, false);
	twins[0] = client_new(rig, "host1", params);
	twins[1] = client_new(rig, "host3", params);
	client_request(twins[0], big, MAD_VERSION_IB, GET_TABLE);
}

static void tear_down_twins(void)
{
	client_free(twins[0]);
	client_free(twins[1]);
	tear_down();
}

static void twin_sends(int twin, const char *words)
{
	mad_set_method(big, GET_TABLE);
	memcpy(big + 24, words, 12);
	send_big(twins[twin], address_of(rig, "host2", 1), MAD_SIZE_IB, 0);
}

static int answer_twin(int twin)
{
	struct mad_message message = { address_of(rig, twin ? "host3" : "host1", 1), big,
				       SA_HEADER + 500 };

	mad_set_method(big, GET_TABLE | UMAD_METHOD_RESP_MASK);
	rmpp_set_active(big, true);

	int error = mad_send(server->agent, &message);

	fabric_settle(rig->fabric);
	return error;
}

/* As Linux's rcv_has_same_gid(). */
TEST(only_the_lid_that_a_response_goes_to_can_acknowledge_it)
{
	set_up_twins();
	ck_assert_int_eq(answer_twin(0), 0);
	twin_sends(1, ACK_OF_FIRST);
	ck_assert_uint_eq(twins[0]->received, 1);
	twin_sends(0, ACK_OF_FIRST);
	ck_assert_uint_eq(twins[0]->received, 3);
	tear_down_twins();
}

/* As is_duplicate() of Linux's user_mad. */
TEST(responses_may_share_a_tid_but_not_a_destination_too)
{
	set_up_twins();
	server->agent->params.unique_tids = true;
	ck_assert_int_eq(answer_twin(0), 0);
	ck_assert_int_eq(answer_twin(1), 0);
	ck_assert_int_eq(answer_twin(0), -EINVAL);
	tear_down_twins();
}

/* As Linux's find_rmpp_recv(). */
TEST(requests_with_one_tid_from_two_lids_are_kept_apart)
{
	set_up_twins();
	twin_sends(0, FIRST_OF_3);
	twin_sends(1, FIRST_OF_3);
	for (int twin = 0; twin < 2; twin++) {
		twin_sends(twin, SECOND_OF_3);
		twin_sends(twin, LAST_OF_3);
		ck_assert_uint_eq(server->received, twin + 1);
		ck_assert_uint_eq(server->last.address.lid, twins[twin]->agent->port->lid);
	}
	tear_down_twins();
}
