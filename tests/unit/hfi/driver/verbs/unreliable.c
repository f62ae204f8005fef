// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* UC, UD and multicast. */
#include "hfi/driver/verbs/client.h"
#include "tests/unit/hfi/driver/verbs/pair.h"

static const uint8_t mgid[GID_SIZE] = { 0xff, 0x12, [15] = 1 };

/* Loses packet _i of the first message's three. */
LOOP_TEST(uc_drops_a_message_with_a_gap_and_keeps_its_receive, 3)
{
	struct pair *pair = pair_connected(IBV_QPT_UC);

	pair->from_a.drop_mask = BIT(_i);
	pattern_fill(pair->a->memory, 3000, 1);
	pattern_fill(pair->a->memory + 4096, 2500, 2);
	peer_receive(pair->b, 0, 4096);
	peer_receive(pair->b, 8192, 4096);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 3000);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 4096, 2500);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	expect_completion(pair->a->send_cq, 4096, IBV_WC_SUCCESS);
	ck_assert_uint_eq(expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS).byte_len, 2500);
	expect_empty(pair->b->receive_cq);
	ck_assert(pattern_matches(pair->b->memory, 2500, 2));
	ck_assert_uint_eq(pair->from_b.seen, 0);
	pair_free(pair);
}

TEST(uc_drops_what_it_refuses_and_carries_on)
{
	struct pair *pair = pair_connected(IBV_QPT_UC);
	struct ib_uverbs_send_wr beyond =
		peer_request(pair->b, IBV_WR_RDMA_WRITE, 1, PEER_MEMORY - 4);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 8);

	pattern_fill(pair->a->memory, 5000, 3);
	peer_post(pair->a, &beyond, &sge);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 8);
	pair_settle(pair);
	expect_traced(pair, 1, "remote_access");
	expect_traced(pair, 1, "no_receive_posted");
	peer_receive(pair->b, 0, 0);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE_WITH_IMM, 0, 5000);
	pair_settle(pair);
	ck_assert_uint_eq(expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS).byte_len, 5000);
	ck_assert(pattern_matches(pair->b->memory, 5000, 3));
	pair_free(pair);
}

static int send_to(struct peer *from, const struct ib_uverbs_qp_dest *dest, uint32_t qpn,
		   uint32_t qkey, uint32_t length)
{
	struct ib_uverbs_send_wr request = { 1, 1, IBV_WR_SEND };
	struct ib_uverbs_sge sge = peer_sge(from, 0, length);
	struct ah *ah;
	int error;

	ck_assert_int_eq(ah_create(from->pd, dest, &ah), 0);
	request.wr.ud.ah = ah->object.handle;
	request.wr.ud.remote_qpn = qpn;
	request.wr.ud.remote_qkey = qkey;
	pattern_fill(from->memory, length, 4);
	error = peer_post(from, &request, &sge);
	ck_assert_int_eq(object_destroy(&ah->object), 0);
	fabric_settle(from->rig->fabric);
	return error;
}

static int send_datagram(struct pair *pair, uint32_t qkey, uint32_t length)
{
	return send_to(pair->a, &pair->a->settings.dest, pair->b->qp->qpn, qkey, length);
}

TEST(a_datagram_lands_after_room_for_a_grh)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);

	peer_receive(pair->b, 0, 40 + 8192);
	ck_assert_int_eq(send_datagram(pair, PEER_QKEY, 8193), -EINVAL);
	ck_assert_int_eq(send_datagram(pair, PEER_QKEY, 8192), 0);

	struct ib_uverbs_wc completion = expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);

	ck_assert_uint_eq(completion.byte_len, 40 + 8192);
	ck_assert_uint_eq(completion.src_qp, pair->a->qp->qpn);
	ck_assert_uint_eq(completion.slid, pair->a->port->lid);
	ck_assert_uint_eq(completion.wc_flags, 0);
	ck_assert(is_blank(pair->b->memory, 40) && pattern_matches(pair->b->memory + 40, 8192, 4));
	pair_free(pair);
}

LOOP_TEST(only_a_solicited_datagram_wakes_a_cq_armed_for_those, 2)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);
	struct ib_uverbs_send_wr request = { 1, 0, IBV_WR_SEND, _i ? IBV_SEND_SOLICITED : 0 };
	struct ib_uverbs_sge none = { 0 };
	struct ah *ah;

	ck_assert_int_eq(ah_create(pair->a->pd, &pair->a->settings.dest, &ah), 0);
	request.wr.ud.ah = ah->object.handle;
	request.wr.ud.remote_qpn = pair->b->qp->qpn;
	request.wr.ud.remote_qkey = PEER_QKEY;
	peer_receive(pair->b, 0, 40);
	client_arm_cq(object_shared(&pair->b->receive_cq->object), true);
	peer_post(pair->a, &request, &none);
	pair_settle(pair);
	expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);
	ck_assert_uint_eq(pair->b->notifications, _i);
	pair_free(pair);
}

TEST(a_datagram_that_does_not_fit_leaves_the_receive_for_the_next)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);

	peer_receive(pair->b, 0, 140);
	send_datagram(pair, PEER_QKEY, 101);
	expect_empty(pair->b->receive_cq);
	expect_traced(pair, 1, "datagram_too_long");
	send_datagram(pair, PEER_QKEY, 100);
	expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);
	pair_free(pair);
}

TEST(a_datagram_for_unmapped_memory_is_dropped_and_fails_its_receive)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);

	pair->b->fault = -EFAULT;
	peer_receive(pair->b, 0, 140);
	send_datagram(pair, PEER_QKEY, 100);
	expect_completion(pair->b->receive_cq, 0, IBV_WC_LOC_PROT_ERR);
	expect_traced(pair, 1, "memory_fault");
	pair_free(pair);
}

TEST(a_datagram_that_no_qp_takes_is_dropped_by_name)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);
	struct peer *connected = peer_new(pair->rig, "host2", IBV_QPT_RC);
	struct packet packet;

	peer_aim(connected, pair->a);
	peer_start(connected, IBV_QPS_RTR);
	send_to(pair->a, &pair->a->settings.dest, 999, PEER_QKEY, 0);
	expect_traced(pair, 1, "reason=unknown_qp");
	send_to(pair->a, &pair->a->settings.dest, connected->qp->qpn, PEER_QKEY, 0);
	expect_traced(pair, 1, "reason=bad_opcode");
	send_datagram(pair, PEER_QKEY, 0);
	packet = pair->from_a.last;
	packet.batch = NULL;
	lrh_set_slid(packet.header, 0xffff);
	hfi_arrive(pair->b->port, &packet);
	lrh_set_dlid(packet.header, 0xc000);
	hfi_arrive(pair->b->port, &packet);
	packet.header[lrh_size] = 0x66;
	hfi_arrive(pair->b->port, &packet);
	pair_settle(pair);
	expect_traced(pair, 1, "reason=permissive_datagram");
	expect_traced(pair, 1, "reason=not_attached");
	expect_traced(pair, 2, "reason=bad_opcode");
	ck_assert_uint_eq(port_counter(pair->b->port, COUNTER_driver_drops), 5);
	peer_free(connected);
	pair_free(pair);
}

TEST(path_bits_choose_among_a_ports_lids)
{
	struct rig *rig = rig_new_active("pair", 0);
	struct peer *a = peer_new(rig, "host0", IBV_QPT_UD),
		    *b = peer_new(rig, "host1", IBV_QPT_UD);
	struct ib_uverbs_qp_dest dest = { .dlid = 8 + 3, .src_path_bits = 4 + 2, .port_num = 1 };

	a->port->lmc = b->port->lmc = 2;
	a->port->lid = 16;
	b->port->lid = 8;
	peers_connect(a, b);
	peer_receive(b, 0, 100);
	send_to(a, &dest, b->qp->qpn, PEER_QKEY, 8);

	struct ib_uverbs_wc completion = expect_completion(b->receive_cq, 0, IBV_WC_SUCCESS);

	ck_assert_uint_eq(completion.slid, 16 + 2);
	ck_assert_uint_eq(completion.dlid_path_bits, 3);
	peer_free(a);
	peer_free(b);
	rig_free(rig);
}

TEST(the_qkey_must_match_and_its_high_bit_means_the_senders_own)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);

	peer_receive(pair->b, 0, 100);
	send_datagram(pair, PEER_QKEY + 1, 8);
	expect_empty(pair->b->receive_cq);
	ck_assert_uint_eq(port_violations(pair->b->port, VIOLATION_QKEY), 1);
	send_datagram(pair, 0x80000000, 8);
	expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);
	pair_free(pair);
}

static const struct {
	uint16_t sender, receiver;
	bool passes;
} pkey_cases[] = {
	{ 0x8002, 0x8002, true },  { 0x0002, 0x8002, true },  { 0x8002, 0x0002, true },
	{ 0x0002, 0x0002, false }, { 0x8002, 0x8003, false }, { 0x8000, 0x8000, false },
};

LOOP_TEST(pkeys_need_one_partition_and_a_full_member, ARRAY_SIZE(pkey_cases))
{
	struct pair *pair = pair_connected(IBV_QPT_UD);
	struct ib_uverbs_wc completion;

	port_own_tables(pair->a->port)->pkeys[0] = pkey_cases[_i].sender;
	port_own_tables(pair->b->port)->pkeys[0] = pkey_cases[_i].receiver;
	peer_receive(pair->b, 0, 100);
	send_datagram(pair, PEER_QKEY, 8);
	ck_assert_int_eq(cq_poll(pair->b->receive_cq, &completion), pkey_cases[_i].passes);
	ck_assert_uint_eq(port_violations(pair->b->port, VIOLATION_PKEY), !pkey_cases[_i].passes);
	pair_free(pair);
}

TEST(extended_lids_travel_in_16b_packets_and_a_made_up_grh)
{
	struct pair *pair = pair_with_lids(IBV_QPT_UD, 0, true);

	peers_connect(pair->a, pair->b);
	rig_trace_enable(pair->rig, "hfi1_rcvhdr");
	peer_receive(pair->b, 0, 100);
	send_datagram(pair, PEER_QKEY, 9);
	expect_traced(pair, 1, "etype 4,BYPASS");
	ck_assert_ptr_null(packet_grh(&pair->from_a.last));

	struct ib_uverbs_wc completion = expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);

	ck_assert_uint_eq(completion.byte_len, 49);
	ck_assert_uint_eq(completion.wc_flags, IBV_WC_GRH);
	ck_assert_mem_eq(pair->b->memory + 8, "\xfe\x80\0\0\0\0\0\0\0\x06\x6a\0\0\x01\0\x01", 16);
	pair_free(pair);
}

TEST(the_16b_management_header_serves_both_ways)
{
	struct pair *pair = pair_with_lids(IBV_QPT_UD, 0, true);

	peers_connect(pair->a, pair->b);
	send_to(pair->a, &pair->a->settings.dest, 1, PEER_QKEY, 256);
	ck_assert_uint_eq(pair->from_a.last.header_length, 24);
	ck_assert_uint_eq(pair->from_a.last.header[8], 0x08);
	ck_assert_mem_eq(pair->from_a.last.header + 16, "\0\0\0\x01\0\0\0\x02", 8);

	struct packet report = pair->from_a.last;

	memcpy(report.header + 16, "\0\0\0\x02\0\0\0\x01", 8);
	peer_receive(pair->b, 0, 40 + 256);
	hfi_send(pair->a->port, &report);
	pair_settle(pair);
	ck_assert_uint_eq(expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS).src_qp, 1);
	pair_free(pair);
}

/* With 9B and with 16B packets. */
LOOP_TEST(multicast_reaches_each_attached_qp_once_but_none_on_the_sending_port, 2)
{
	struct pair *pair = pair_with_lids(IBV_QPT_UD, 0, _i);
	struct peer *peers[] = { pair->a, pair->b, peer_new(pair->rig, "host2", IBV_QPT_UD),
				 peer_new(pair->rig, "host2", IBV_QPT_UD) };
	struct ib_uverbs_qp_dest dest = { .is_global = true, .port_num = 1 };
	struct static_path group;

	for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
		peer_start(peers[i], IBV_QPS_RTS);
		peer_receive(peers[i], 4096, 100);
		peer_receive(peers[i], 8192, 100);
		ck_assert_int_eq(peers[i]->port->node->ops->join(peers[i]->port, mgid, &group), 0);
		dest.dlid = lid_to_16(group.dlid);
		ck_assert_int_eq(qp_attach(peers[i]->qp, mgid, dest.dlid), 0);
		ck_assert_int_eq(qp_attach(peers[i]->qp, mgid, dest.dlid), 0);
	}
	ck_assert_int_eq(object_destroy(&peers[3]->qp->object), -EBUSY);
	ck_assert_int_eq(qp_detach(peers[3]->qp, mgid, dest.dlid), 0);
	ck_assert_int_eq(qp_detach(peers[3]->qp, mgid, dest.dlid), -EINVAL);
	memcpy(dest.dgid, mgid, GID_SIZE);
	pair_settle(pair);
	send_to(pair->a, &dest, QPN_MASK, PEER_QKEY, 20);
	for (size_t i = 1; i < 3; i++) {
		ck_assert_uint_eq(
			expect_completion(peers[i]->receive_cq, 4096, IBV_WC_SUCCESS).wc_flags,
			IBV_WC_GRH);
		ck_assert_mem_eq(peers[i]->memory + 4096 + 24, mgid, GID_SIZE);
		ck_assert(pattern_matches(peers[i]->memory + 4096 + 40, 20, 4));
	}
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
		expect_empty(peers[i]->receive_cq);
	peer_free(peers[2]);
	peer_free(peers[3]);
	pair_free(pair);
}

TEST(attaching_has_the_drivers_limits)
{
	struct pair *pair = pair_connected(IBV_QPT_UD);
	struct peer *more[MAX_GROUP_MEMBERS];
	const uint8_t unicast[GID_SIZE] = { 0xfe, 0x80 };

	ck_assert_int_eq(qp_attach(pair->a->qp, unicast, 0xc000), -EINVAL);
	ck_assert_int_eq(qp_attach(pair->a->qp, mgid, 0xbfff), -EINVAL);
	ck_assert_int_eq(qp_attach(pair->a->qp, mgid, 0xffff), -EINVAL);
	ck_assert_int_eq(qp_attach(pair->a->qp, mgid, 0xc000), 0);
	ck_assert_int_eq(qp_attach(pair->a->qp, mgid, 0xc001), -EINVAL);
	for (int i = 0; i < MAX_GROUP_MEMBERS; i++) {
		more[i] = peer_new(pair->rig, "host0", IBV_QPT_UD);
		ck_assert_int_eq(qp_attach(more[i]->qp, mgid, 0xc000), -EINVAL);
		peer_start(more[i], IBV_QPS_INIT);
		ck_assert_int_eq(qp_attach(more[i]->qp, mgid, 0xc000), i < 15 ? 0 : -ENOMEM);
	}
	for (int i = 0; i < MAX_GROUP_MEMBERS; i++)
		peer_free(more[i]);
	pair_free(pair);
}
