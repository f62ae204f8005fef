// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Connections and lookups between two programs. */
#include "emu/model/routing/routing.h"
#include "mad/cm/messages.h"
#include "tests/unit/emu/model/rdma_cm/program.h"

static struct scene scene;
static struct program *const server = &scene.server, *const client = &scene.client;
static struct loss loss;

static struct port *port_of(const char *host)
{
	return rig_port(scene.rig, host, 1);
}

static void advance(uint64_t duration)
{
	fabric_advance(scene.rig->fabric, duration);
}

static uint32_t request_arrives(uint16_t space, uint32_t *client_id)
{
	listen_on(server, space, "127.77.0.1", 0);
	*client_id = connect_to(client, space, "127.77.0.1", CLIENT_QPN);
	return expect_event(server, EVENT_CONNECT_REQUEST, 0).id;
}

TEST(each_side_learns_what_the_other_offered)
{
	scene_open(&scene, 1);
	listen_on(server, RDMA_PS_TCP, "127.77.0.1", 0);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);

	struct rdma_ucm_event_resp event = expect_event(server, EVENT_CONNECT_REQUEST, 0);
	const struct rdma_ucm_conn_param *offer = &event.param.conn;

	ck_assert_str_eq((const char *)offer->private_data, "hello");
	ck_assert(offer->private_data_len == 56 && offer->qp_num == CLIENT_QPN);
	ck_assert(offer->responder_resources == 3 && offer->initiator_depth == 4);
	ck_assert(offer->retry_count == 6 && offer->rnr_retry_count == 5);
	ck_assert(event.ece.vendor_id == 0xabcdef && event.ece.attr_mod == 0x11223344);

	MUST(server, QUERY_ROUTE, query, 1, event.id);
	struct sockaddr_in6 own = ip("127.77.0.1", SERVER_PORT);
	struct sockaddr_in6 peer =
		ip("127.77.0.3", ntohs(server->response.route.dst_addr.sin6_port));

	ck_assert_mem_eq(&server->response.route.src_addr, &own, sizeof(own));
	ck_assert_mem_eq(&server->response.route.dst_addr, &peer, sizeof(peer));
	ck_assert_uint_ge(ntohs(peer.sin6_port), 32768);
	ck_assert_uint_eq(be64toh(server->response.route.node_guid), port_of("host0")->node->guid);

	accept_request(server, event.id, SERVER_QPN);
	event = expect_event(client, EVENT_CONNECT_RESPONSE, 0);
	ck_assert_str_eq((const char *)offer->private_data, "welcome");
	ck_assert(offer->private_data_len == 196 && offer->qp_num == SERVER_QPN);
	ck_assert(offer->responder_resources == 1 && offer->initiator_depth == 2);
	ck_assert_uint_eq(offer->rnr_retry_count, 7);
	ck_assert(event.ece.vendor_id == 0x123456 && event.ece.attr_mod == 0x55667788);
	scene_close(&scene);
}

TEST(queue_pair_attributes_mirror_each_other)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);

	ck_assert_int_eq(set_option(client, pair.client, RDMA_OPTION_ID_ACK_TIMEOUT, 21, 1), 0);

	struct ib_uverbs_qp_attr server_rtr = qp_attributes(server, pair.server, IBV_QPS_RTR);
	struct ib_uverbs_qp_attr server_rts = qp_attributes(server, pair.server, IBV_QPS_RTS);
	struct ib_uverbs_qp_attr client_rtr = qp_attributes(client, pair.client, IBV_QPS_RTR);
	struct ib_uverbs_qp_attr client_rts = qp_attributes(client, pair.client, IBV_QPS_RTS);

	/* The masks are those that Linux gives. */
	ck_assert_uint_eq(qp_attributes(client, pair.client, IBV_QPS_INIT).qp_attr_mask, 0x39);
	ck_assert(client_rtr.qp_attr_mask == 0x129181 && client_rts.qp_attr_mask == 0x12e01);
	ck_assert(client_rtr.dest_qp_num == SERVER_QPN && server_rtr.dest_qp_num == CLIENT_QPN);
	ck_assert_uint_eq(client_rtr.ah_attr.dlid, port_of("host0")->lid);
	ck_assert_uint_eq(server_rtr.ah_attr.dlid, port_of("host2")->lid);
	ck_assert(client_rtr.path_mtu == 7 && server_rtr.path_mtu == 7);
	ck_assert(client_rts.sq_psn == server_rtr.rq_psn && server_rts.sq_psn == client_rtr.rq_psn);
	ck_assert_uint_ne(client_rts.sq_psn, server_rts.sq_psn);
	ck_assert(client_rts.max_rd_atomic == 2 && server_rtr.max_dest_rd_atomic == 2);
	ck_assert(server_rts.max_rd_atomic == 1 && client_rtr.max_dest_rd_atomic == 1);
	ck_assert(client_rts.retry_cnt == 6 && server_rts.retry_cnt == 6);
	ck_assert(client_rts.rnr_retry == 7 && server_rts.rnr_retry == 5);
	ck_assert(client_rts.timeout == 21 && server_rts.timeout == 16);
	scene_close(&scene);
}

TEST(an_unreliable_connection_gets_no_retry_attributes)
{
	uint32_t id;

	scene_open(&scene, 1);
	id = request_arrives(RDMA_PS_IB, &id);
	ck_assert_uint_eq(qp_attributes(server, id, IBV_QPS_RTS).qp_attr_mask,
			  IBV_QP_STATE | IBV_QP_SQ_PSN);
	scene_close(&scene);
}

TEST(extended_lids_travel_in_gids)
{
	struct rig *rig = rig_new(NULL, 1);

	routing_install(rig->fabric, true);
	fabric_settle(rig->fabric);
	scene_open_on(&scene, rig);

	struct pair pair = establish(&scene);
	struct ib_uverbs_ah_attr to_server =
		qp_attributes(client, pair.client, IBV_QPS_RTR).ah_attr;
	struct ib_uverbs_ah_attr to_client =
		qp_attributes(server, pair.server, IBV_QPS_RTR).ah_attr;

	ck_assert(to_server.is_global && to_client.is_global);
	ck_assert_mem_eq(to_server.grh.dgid + 8, "\x00\x06\x6a\x00\x00\x01\x00\x01", 8);
	ck_assert_uint_eq(gid_lid(to_client.grh.dgid), port_of("host2")->lid);
	scene_close(&scene);
}

TEST(a_disconnect_reaches_both_sides_and_ends_in_timewait)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);

	MUST(client, DISCONNECT, disconnect, pair.client);
	expect_event(server, EVENT_DISCONNECTED, 0);
	expect_no_event(client);
	MUST(server, DISCONNECT, disconnect, pair.server);
	expect_event(client, EVENT_DISCONNECTED, 0);
	expect_no_event(server);
	advance(NS_PER_S);
	expect_event(client, EVENT_TIMEWAIT_EXIT, 0);
	expect_event(server, EVENT_TIMEWAIT_EXIT, 0);
	ck_assert_uint_eq(model_next_deadline(&scene.rig->fabric->model), TIME_NEVER);
	scene_close(&scene);
}

TEST(a_program_that_dies_disconnects)
{
	scene_open(&scene, 1);
	establish(&scene);
	program_close(client);
	expect_event(server, EVENT_DISCONNECTED, 0);
	scene_close(&scene);
}

TEST(a_host_that_never_opened_the_device_rejects)
{
	scene_open(&scene, 1);
	connect_to(client, RDMA_PS_TCP, "127.77.0.4", CLIENT_QPN);
	expect_event(client, EVENT_REJECTED, CM_REJECT_NO_SERVICE);
	connect_to(client, RDMA_PS_UDP, "127.77.0.4", CLIENT_QPN);
	expect_event(client, EVENT_UNREACHABLE, CM_LOOKUP_NO_SERVICE);
	scene_close(&scene);
}

TEST(a_connected_peer_may_be_a_little_ahead_of_the_next_listener)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);

	/* The accepted id does not hold the port. */
	MUST(server, DESTROY_ID, destroy_id, 1, pair.listener);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", 1);
	expect_no_event(client);
	advance(NS_PER_S);
	expect_event(client, EVENT_REJECTED, CM_REJECT_NO_SERVICE);

	connect_to(client, RDMA_PS_TCP, "127.77.0.1", 2);
	listen_on(server, RDMA_PS_IB, "0.0.0.0", 0);
	expect_no_event(client);
	listen_on(server, RDMA_PS_TCP, "127.77.0.1", 0);
	ck_assert_uint_eq(expect_event(server, EVENT_CONNECT_REQUEST, 0).param.conn.qp_num, 2);
	advance(NS_PER_S);
	expect_no_event(client);
	expect_no_event(server);
	scene_close(&scene);
}

TEST(a_rejection_carries_its_data)
{
	uint32_t id;

	scene_open(&scene, 1);
	id = request_arrives(RDMA_PS_TCP, &id);
	ck_assert_int_eq(COMMAND(server, REJECT, reject, id, 149), -EINVAL);
	ck_assert_int_eq(COMMAND(server, REJECT, reject, id, 0, CM_REJECT_STALE), -EINVAL);
	MUST(server, REJECT, reject, id, 4, .private_data = "busy");
	expect_event(client, EVENT_REJECTED, CM_REJECT_CONSUMER);
	ck_assert_str_eq((char *)client->response.event.param.conn.private_data, "busy");
	ck_assert_int_eq(COMMAND(server, ACCEPT, accept, .id = id, .conn_param.valid = 1), -EINVAL);
	scene_close(&scene);
}

TEST(a_request_that_its_sender_gave_up_cannot_be_accepted)
{
	uint32_t id;

	scene_open(&scene, 1);
	id = request_arrives(RDMA_PS_TCP, &id);
	program_close(client);
	ck_assert_uint_eq(rig_trace_count(scene.rig, "state=REQ_RCVD input=REJ next=IDLE"), 1);
	expect_no_event(server);
	ck_assert_int_eq(COMMAND(server, ACCEPT, accept, .id = id, .conn_param.valid = 1), -EINVAL);
	scene_close(&scene);
}

TEST(too_much_private_data_leaves_the_id_usable)
{
	scene_open(&scene, 1);

	uint32_t id = resolve_route(client, RDMA_PS_TCP, "127.77.0.1");

	ck_assert_int_eq(COMMAND(client, CONNECT, connect, .id = id,
				 .conn_param = { .private_data_len = 57, .valid = true }),
			 -EINVAL);
	MUST(client, CONNECT, connect, .id = id,
	     .conn_param = { .private_data_len = 56, .valid = true });
	scene_close(&scene);
}

TEST(a_request_is_sent_sixteen_times)
{
	scene_open(&scene, 1);
	lose(&loss, port_of("host2"), UMAD_CM_ATTR_REQ, UINT_MAX);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);
	advance(15 * ATTEMPT);
	expect_no_event(client);
	advance(ATTEMPT);
	expect_event(client, EVENT_UNREACHABLE, -ETIMEDOUT);
	ck_assert_uint_eq(loss.seen, 16);
	scene_close(&scene);
}

TEST(a_slow_server_buys_time_with_an_mra)
{
	uint32_t id;

	scene_open(&scene, 1);
	lose(&loss, port_of("host2"), UMAD_CM_ATTR_REQ, 0);
	id = request_arrives(RDMA_PS_TCP, &id);
	advance(20 * ATTEMPT);
	ck_assert_uint_eq(loss.seen, 3);
	ck_assert_uint_eq(rig_trace_count(scene.rig, "sent=MRA"), 2);
	expect_no_event(server);
	accept_request(server, id, SERVER_QPN);
	expect_event(client, EVENT_CONNECT_RESPONSE, 0);
	scene_close(&scene);
}

static uint32_t lose_the_rtu(void)
{
	uint32_t client_id, id;

	scene_open(&scene, 1);
	lose(&loss, port_of("host2"), UMAD_CM_ATTR_RTU, 1);
	id = request_arrives(RDMA_PS_TCP, &client_id);
	accept_request(server, id, SERVER_QPN);
	expect_event(client, EVENT_CONNECT_RESPONSE, 0);
	MUST(client, ACCEPT, accept, .id = client_id);
	expect_no_event(server);
	return id;
}

TEST(a_lost_rtu_is_sent_again_for_the_repeated_reply)
{
	lose_the_rtu();
	advance(ATTEMPT);
	expect_event(server, EVENT_ESTABLISHED, 0);
	expect_no_event(client);
	scene_close(&scene);
}

TEST(data_that_overtakes_the_rtu_establishes)
{
	uint32_t id = lose_the_rtu();

	MUST(server, NOTIFY, notify, id, IBV_EVENT_COMM_EST);
	expect_event(server, EVENT_ESTABLISHED, 0);
	ck_assert_int_eq(COMMAND(server, NOTIFY, notify, id, IBV_EVENT_COMM_EST), -EISCONN);
	scene_close(&scene);
}

TEST(a_disconnect_is_answered_after_the_id_is_gone)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);

	lose(&loss, port_of("host0"), UMAD_CM_ATTR_DREP, 1);
	MUST(client, DISCONNECT, disconnect, pair.client);
	program_close(server);
	expect_no_event(client);
	advance(ATTEMPT);
	expect_event(client, EVENT_DISCONNECTED, 0);
	scene_close(&scene);
}

TEST(a_disconnect_that_nobody_answers_times_out)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);

	link_hold(port_of("host0"), HOLD_UNPLUGGED);
	MUST(client, DISCONNECT, disconnect, pair.client);
	advance(16 * ATTEMPT);
	expect_event(client, EVENT_DISCONNECTED, -ETIMEDOUT);
	scene_close(&scene);
}

TEST(a_second_connection_from_one_qp_ends_the_first)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);
	uint32_t second = connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);

	ck_assert_uint_eq(expect_event(client, EVENT_DISCONNECTED, 0).id, pair.client);
	ck_assert_uint_eq(expect_event(client, EVENT_REJECTED, CM_REJECT_STALE).id, second);
	scene_close(&scene);
}

TEST(a_reply_from_a_qp_that_is_connected_is_stale)
{
	scene_open(&scene, 1);
	establish(&scene);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN + 1);
	accept_request(server, expect_event(server, EVENT_CONNECT_REQUEST, 0).id, SERVER_QPN);
	expect_event(client, EVENT_REJECTED, CM_REJECT_STALE);
	expect_event(server, EVENT_DISCONNECTED, 0);
	expect_event(server, EVENT_REJECTED, CM_REJECT_STALE);
	scene_close(&scene);
}

TEST(a_full_backlog_makes_the_client_try_again)
{
	scene_open(&scene, 1);
	listen_on(server, RDMA_PS_TCP, "0.0.0.0", 1);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", 1);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", 2);
	ck_assert_uint_eq(expect_event(server, EVENT_CONNECT_REQUEST, 0).param.conn.qp_num, 1);
	expect_no_event(server);
	advance(ATTEMPT);
	ck_assert_uint_eq(expect_event(server, EVENT_CONNECT_REQUEST, 0).param.conn.qp_num, 2);
	expect_no_event(client);
	scene_close(&scene);
}

TEST(a_lookup_gives_address_qp_and_key)
{
	uint32_t client_id, id;

	scene_open(&scene, 1);
	id = request_arrives(RDMA_PS_UDP, &client_id);
	ck_assert_str_eq((char *)server->response.event.param.ud.private_data, "hello");
	advance(ATTEMPT);
	expect_no_event(server);
	accept_request(server, id, SERVER_QPN);

	struct rdma_ucm_ud_param found = expect_event(client, EVENT_ESTABLISHED, 0).param.ud;

	ck_assert(found.qp_num == SERVER_QPN && found.qkey == 0x01234567);
	ck_assert_uint_eq(found.ah_attr.dlid, port_of("host0")->lid);
	ck_assert_str_eq((char *)found.private_data, "welcome");
	ck_assert_uint_eq(qp_attributes(client, client_id, IBV_QPS_INIT).qp_attr_mask, 0x71);

	connect_to(client, RDMA_PS_UDP, "127.77.0.1", CLIENT_QPN);
	id = expect_event(server, EVENT_CONNECT_REQUEST, 0).id;
	MUST(server, DESTROY_ID, destroy_id, 1, id);
	expect_event(client, EVENT_UNREACHABLE, CM_LOOKUP_REJECTED);
	scene_close(&scene);
}

/* Offsets in the MAD, from the specification's table of the REQ. */
static const struct {
	uint8_t byte, value;
	int reason;
} bad_requests[] = {
	{ 24 + 43, 2 << 1, CM_REJECT_TRANSPORT }, /* RD */
	{ 24 + 50, 0 << 4, CM_REJECT_MTU },
	{ 24 + 50, 8 << 4, CM_REJECT_MTU },
	{ 24 + 49, 0x77, CM_REJECT_GID }, /* another partition */
	{ 24 + 87, 0x77, CM_REJECT_GID }, /* another port */
	{ 24 + 15, 0x77, CM_REJECT_NO_SERVICE },
	{ 24 + 140, 1, CM_REJECT_CONSUMER }, /* the IP header's version */
	{ 24 + 140 + 35, 9, CM_REJECT_CONSUMER }, /* another host's address */
};

static void inject(const uint8_t *mad)
{
	struct mad_address to = { port_of("host0")->lid, 1, MAD_QKEY_GSI };

	mad_post(port_of("host2"), &to, mad, MAD_SIZE_IB);
	fabric_settle(scene.rig->fabric);
}

LOOP_TEST(a_bad_request_is_rejected_with_its_reason, ARRAY_SIZE(bad_requests))
{
	scene_open(&scene, 1);
	listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);
	lose(&loss, port_of("host2"), UMAD_CM_ATTR_REQ, 1);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);
	loss.last[bad_requests[_i].byte] = bad_requests[_i].value;
	inject(loss.last);
	expect_event(client, EVENT_REJECTED, bad_requests[_i].reason);
	expect_no_event(server);
	scene_close(&scene);
}

TEST(a_late_copy_of_the_request_starts_nothing)
{
	scene_open(&scene, 1);
	lose(&loss, port_of("host2"), UMAD_CM_ATTR_REQ, 0);

	struct pair pair = establish(&scene);

	inject(loss.last);
	MUST(client, DISCONNECT, disconnect, pair.client);
	MUST(server, DISCONNECT, disconnect, pair.server);
	inject(loss.last);
	ck_assert_uint_eq(rig_trace_count(scene.rig, "input=REQ next=TIMEWAIT sent=REJ status=10"),
			  1);
	expect_event(server, EVENT_DISCONNECTED, 0);
	expect_no_event(server);

	mad_set_attribute(loss.last, UMAD_CM_ATTR_LAP);
	inject(loss.last);
	ck_assert_uint_eq(rig_trace_count(scene.rig, "cm_unsupported"), 1);
	scene_close(&scene);
}

/* Loses, repeats and holds back packets. One that is held follows the next. */
struct storm {
	struct link_filter filter;
	struct packet held;
	bool holding;
};

static bool weather(struct link_filter *filter, struct port *port, enum link_direction direction,
		    const struct packet *packet)
{
	struct storm *storm = container_of(filter, struct storm, filter);
	unsigned int luck = model_random(port->node->model) % 10;

	if (direction == LINK_IN)
		return true;
	if (luck == 0 && !storm->holding) {
		packet_keep(&storm->held, packet);
		storm->holding = true;
		return false;
	}
	for (unsigned int copies = (luck > 2) + (luck > 7); copies; copies--)
		link_resume(port, direction, packet);
	if (storm->holding) {
		storm->holding = false;
		link_resume(port, direction, &storm->held);
		packet_release(&storm->held);
	}
	return false;
}

static struct rdma_ucm_event_resp await(struct program *program, enum ucma_event_type type)
{
	for (int seconds = 0; !program->pending && seconds < 200; seconds++)
		advance(NS_PER_S);
	return expect_event(program, type, 0);
}

LOOP_TEST(every_event_comes_once_through_loss_duplication_and_reordering, 100)
{
	struct storm storms[2] = { { { weather } }, { { weather } } };

	scene_open(&scene, _i);
	port_of("host0")->end->filter = &storms[0].filter;
	port_of("host2")->end->filter = &storms[1].filter;

	uint32_t listener = listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);
	uint32_t client_id = connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);
	uint32_t id = await(server, EVENT_CONNECT_REQUEST).id;

	accept_request(server, id, SERVER_QPN);
	await(client, EVENT_CONNECT_RESPONSE);
	MUST(client, ACCEPT, accept, .id = client_id);
	await(server, EVENT_ESTABLISHED);
	expect_no_event(server);
	MUST(server, DESTROY_ID, destroy_id, 1, listener);
	MUST(client, DISCONNECT, disconnect, client_id);
	await(server, EVENT_DISCONNECTED);
	MUST(server, DISCONNECT, disconnect, id);
	await(client, EVENT_DISCONNECTED);
	await(client, EVENT_TIMEWAIT_EXIT);
	await(server, EVENT_TIMEWAIT_EXIT);
	advance(20 * ATTEMPT);
	expect_no_event(client);
	expect_no_event(server);
	scene_close(&scene);
	for (int i = 0; i < 2; i++)
		if (storms[i].holding)
			packet_release(&storms[i].held);
}

/* As Linux's cm_dreq_handler(). Bytes 24 and 32 start the sender's ID and the receiver's QPN. */
LOOP_TEST(a_dreq_for_another_connection_ends_nothing, 2)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);
	struct mad_address to = { port_of("host0")->lid, 1, MAD_QKEY_GSI };
	uint8_t dreq[MAD_SIZE_IB];

	lose(&loss, port_of("host2"), UMAD_CM_ATTR_DREQ, 1);
	MUST(client, DISCONNECT, disconnect, pair.client);
	memcpy(dreq, loss.last, sizeof(dreq));
	dreq[_i ? 32 : 24] ^= 1;
	mad_post(port_of("host2"), &to, dreq, sizeof(dreq));
	fabric_settle(scene.rig->fabric);
	expect_no_event(server);
	dreq[_i ? 32 : 24] ^= 1;
	mad_post(port_of("host2"), &to, dreq, sizeof(dreq));
	fabric_settle(scene.rig->fabric);
	expect_event(server, EVENT_DISCONNECTED, 0);
	scene_close(&scene);
}
