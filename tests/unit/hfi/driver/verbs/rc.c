// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* RC with nothing amiss: packets, bursts and flow control, as in rdmavt and hfi1. */
#include "tests/unit/hfi/driver/verbs/pair.h"

TEST(a_message_is_cut_at_the_mtu)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	rig_trace_enable(pair->rig, "hfi1_ibhdrs");
	pattern_fill(pair->a->memory, 3073, 1);
	peer_receive(pair->b, 0, 4096);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND_WITH_IMM, 0, 3073);
	pair_settle(pair);
	/* Each shows once on its way out and once on its way in. */
	expect_traced(pair, 2, "RC_SEND_FIRST");
	expect_traced(pair, 4, "RC_SEND_MIDDLE");
	expect_traced(pair, 2, "RC_SEND_LAST_WITH_IMMEDIATE");
	expect_traced(pair, 2, "RC_ACKNOWLEDGE");
	expect_traced(pair, 4, "sdma_output_ibhdr");
	expect_traced(pair, 1, "ack_output_ibhdr");

	struct ib_uverbs_wc completion = expect_completion(pair->b->receive_cq, 0, IBV_WC_SUCCESS);

	ck_assert_uint_eq(completion.byte_len, 3073);
	ck_assert_uint_eq(completion.wc_flags, IBV_WC_WITH_IMM);
	ck_assert_uint_eq(completion.slid, pair->a->port->lid);
	ck_assert(pattern_matches(pair->b->memory, 3073, 1));
	pair_free(pair);
}

/* The bytes are worked out from the header diagrams of InfiniBand. */
TEST(headers_have_the_standard_layout)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct ib_uverbs_send_wr request = { 1, 1, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_SEND_SOLICITED };
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 5);
	const uint8_t expected[] = {
		0x00, 0x02, 0x00, 0x03, 0x00, 0x0d, 0x00, 0x01, /* LRH */
		0x0b, 0xf0, 0x80, 0x01, 0x00, 0x00, 0x00, 0x02, 0x80, 0xab, 0xcd, 0xef, /* BTH */
		0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x08, /* RETH */
		0x0a, 0x0b, 0x0c, 0x0d, 0x00, 0x00, 0x00, 0x05, 0xde, 0xad, 0xbe, 0xef,
	};

	pair->a->settings.sq_psn = 0xabcdef;
	peers_connect(pair->a, pair->b);
	request.wr.rdma.remote_addr = 0x0102030405060708;
	request.wr.rdma.rkey = 0x0a0b0c0d;
	request.ex.imm_data = htobe32(0xdeadbeef);
	peer_post(pair->a, &request, &sge);
	pair_settle(pair);
	ck_assert_uint_eq(pair->from_a.last.header_length, sizeof(expected));
	ck_assert_mem_eq(pair->from_a.last.header, expected, sizeof(expected));
	/* An acknowledgement of that PSN that says "remote access error". */
	ck_assert_mem_eq(pair->from_b.last.header + 8,
			 "\x11\x40\x80\x01\0\0\0\x02\0\xab\xcd\xef\x62\0\0\0", 16);
	pair_free(pair);
}

TEST(payload_moves_in_bursts_and_not_by_packet)
{
	struct pair *pair = pair_new(IBV_QPT_RC);

	pair->a->settings.path_mtu = pair->b->settings.path_mtu = IBV_MTU_4096;
	peers_connect(pair->a, pair->b);
	pattern_fill(pair->a->memory, 1 << 20, 2);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 0, 1 << 20);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->b->memory, 1 << 20, 2));
	ck_assert_uint_eq(pair->from_a.seen, 256);
	ck_assert_uint_eq(pair->a->copies, (1 << 20) / BURST_BYTES);
	ck_assert_uint_eq(pair->b->copies, (1 << 20) / BURST_BYTES);
	pair_free(pair);
}

TEST(credits_hold_sends_back_but_for_one)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	for (size_t i = 0; i < 5; i++)
		peer_receive(pair->b, 8 * i, 8);
	for (size_t i = 0; i < 20; i++)
		peer_transfer(pair->a, pair->b, IBV_WR_SEND, 8 * i, 8);
	pair_settle(pair);
	ck_assert_uint_eq(pair->from_a.seen, 5 + 1);
	pair_free(pair);
}

TEST(outstanding_reads_are_limited_and_a_fence_waits_for_them)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct ib_uverbs_send_wr fenced = peer_request(pair->b, IBV_WR_RDMA_WRITE, 99, 4096);
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 32);

	pair->a->settings.max_rd_atomic = 3;
	peers_connect(pair->a, pair->b);
	pattern_fill(pair->b->memory, 32, 5);
	pair->from_b.delay = 100;
	for (size_t i = 0; i < 4; i++)
		peer_transfer(pair->a, pair->b, IBV_WR_RDMA_READ, 8 * i, 8);
	fenced.send_flags |= IBV_SEND_FENCE;
	peer_post(pair->a, &fenced, &sge);
	pair_settle(pair);
	ck_assert_uint_eq(pair->from_a.seen, 3);
	pair_advance(pair, NS_PER_MS);
	ck_assert(pattern_matches(pair->b->memory + 4096, 32, 5));
	pair_free(pair);
}

TEST(two_qps_of_one_port_talk_inside_the_adapter)
{
	struct pair *pair = pair_new(IBV_QPT_RC);
	struct peer *neighbor = peer_new(pair->rig, "host0", IBV_QPT_RC);

	peers_connect(pair->a, neighbor);
	pattern_fill(neighbor->memory, 600000, 10);
	peer_transfer(pair->a, neighbor, IBV_WR_RDMA_READ, 0, 600000);
	pair_settle(pair);
	expect_completion(pair->a->send_cq, 0, IBV_WC_SUCCESS);
	ck_assert(pattern_matches(pair->a->memory, 600000, 10));
	ck_assert_uint_eq(pair->from_a.seen, 0);
	peer_free(neighbor);
	pair_free(pair);
}

TEST(many_senders_do_not_overflow_one_receiver)
{
	enum {
		SENDERS = 47,
		LENGTH = 300000
	};
	struct rig *rig = rig_new_active("star:48", 0);
	struct peer *senders[SENDERS], *receivers[SENDERS];

	for (int i = 0; i < SENDERS; i++) {
		senders[i] = peer_new(rig, rig->fabric->topology->hosts[i + 1].name, IBV_QPT_RC);
		receivers[i] = peer_new(rig, "host0", IBV_QPT_RC);
		peers_connect(senders[i], receivers[i]);
		peer_transfer(senders[i], receivers[i], IBV_WR_RDMA_WRITE, 0, LENGTH);
	}
	fabric_settle(rig->fabric);
	ck_assert_str_eq(rig_trace(rig), "");
	for (int i = 0; i < SENDERS; i++) {
		expect_completion(senders[i]->send_cq, 0, IBV_WC_SUCCESS);
		peer_free(senders[i]);
		peer_free(receivers[i]);
	}
	rig_free(rig);
}

/* As r_msn in hfi1_rc_rcv(). The MSN is the last 3 bytes of the AETH, after the LRH and the BTH. */
TEST(an_acknowledgement_counts_messages_and_not_packets)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);

	peer_receive(pair->b, 0, 3000);
	peer_transfer(pair->a, pair->b, IBV_WR_SEND, 0, 3000);
	peer_transfer(pair->a, pair->b, IBV_WR_RDMA_WRITE, 4096, 5000);
	pair_settle(pair);
	ck_assert_mem_eq(pair->from_b.last.header + 8 + 12 + 1, "\0\0\2", 3);
	pair_free(pair);
}

/* As hfi1_make_rc_req(). */
TEST(only_the_last_packet_of_a_message_is_solicited)
{
	struct pair *pair = pair_connected(IBV_QPT_RC);
	struct ib_uverbs_send_wr request = { 1, 1, IBV_WR_SEND, IBV_SEND_SOLICITED };
	struct ib_uverbs_sge sge = peer_sge(pair->a, 0, 3000);

	rig_trace_enable(pair->rig, "input_ibhdr");
	peer_receive(pair->b, 0, 3000);
	peer_post(pair->a, &request, &sge);
	pair_settle(pair);
	expect_traced(pair, 1, "RC_SEND_FIRST se:0");
	expect_traced(pair, 1, "RC_SEND_MIDDLE se:0");
	expect_traced(pair, 1, "RC_SEND_LAST se:1");
	pair_free(pair);
}
