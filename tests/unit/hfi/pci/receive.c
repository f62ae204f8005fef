// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From the receive side's registers to what lands in memory. */
#include "tests/unit/hfi/pci/board.h"

static void send_datagram(struct boards *boards, struct packet_route route, size_t length)
{
	struct outgoing outgoing = outgoing_datagram(route, length);

	board_pio(&boards->a, &outgoing);
}

#define SEND(length, ...) send_datagram(boards, (struct packet_route){ __VA_ARGS__ }, length)

static void send_expected(struct boards *boards, uint32_t psn, uint16_t job_key)
{
	struct packet packet;
	uint8_t *bth = packet_begin(&packet, &(struct packet_route){ 2, 1, PKEY_DEFAULT });
	uint8_t *kdeth = packet_extend(&packet, KDETH_HEADER_SIZE);

	bth_set_opcode(bth, KDETH_OPCODE_MIN);
	bth_set_qpn(bth, KDETH_QP_PREFIX << 16 | 1);
	bth_set_psn(bth, psn);
	kdeth_set_version(kdeth, KDETH_VERSION);
	kdeth_set_job_key(kdeth, job_key);
	kdeth_set_interrupt(kdeth, true);
	kdeth_aim(kdeth, tid_word_make(0, 1), 8 * psn);
	packet_finish(&packet, "expected", 8, NULL);

	struct outgoing outgoing = outgoing_of(&packet);

	board_pio(&boards->a, &outgoing);
}

TEST(a_packet_leaves_its_header_payload_tail_and_an_interrupt)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;

	SEND(5);

	uint64_t rhf = board_rhf(b, 1, 0);

	ck_assert_uint_eq(rhf_type(rhf), RHF_IB);
	ck_assert_uint_eq(rhf & RHF_ERRORS, 0);
	ck_assert_uint_eq(rhf_dwords(rhf), (28 + 8 + 4) / 4);
	ck_assert_uint_eq(lrh_slid(b->ram + QUEUE_AT(1) + rhf_header_offset(rhf) * 4), 1);
	ck_assert_mem_eq(b->ram + EAGER_AT(1), "\1\2\3\4\5", 6);
	ck_assert_uint_eq(wire_load(b->ram + TAIL_AT + 8, 8), 32);
	ck_assert_uint_eq(GET_AT(b, RCV_HDR_TAIL, 1), 32);
	ck_assert(board_took(b, 256 + 1));
	SEND(5, .sc = SC_MANAGEMENT);
	ck_assert(board_took(b, 256));
	boards_free(boards);
}

TEST(a_16b_packet_has_only_its_link_header_queued)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;

	SEND(5, .bypass = true);

	uint64_t rhf = board_rhf(b, 0, 0);

	ck_assert_uint_eq(rhf_type(rhf), RHF_BYPASS);
	ck_assert_uint_eq(rhf & RHF_ERRORS, 0);
	ck_assert_uint_eq(rhf_header_offset(rhf) * 4, 128 - RHF_SIZE - lrh16_size);
	ck_assert_uint_eq(bth_opcode(b->ram + EAGER_AT(0)), OPCODE_UD_SEND_ONLY);
	ck_assert_mem_eq(b->ram + EAGER_AT(0) + bth_size + deth_size, "\1\2\3\4\5", 6);
	boards_free(boards);
}

TEST(a_lid_beyond_the_register_is_the_drivers_to_check_and_is_learnt_from_its_packets)
{
	struct boards *boards = boards_new_active();
	struct outgoing back =
		outgoing_datagram((struct packet_route){ 1, 0x12345, .bypass = true }, 8);

	SEND(8, .dlid = 0x12345, .bypass = true);
	expect_drops(boards, "wrong_dlid", 1);
	SET(&boards->b, DCC_CFG_PORT_CONFIG1, 0xffff0000);
	SEND(8, .dlid = 0x12345, .bypass = true);
	ck_assert_uint_ne(board_rhf(&boards->b, 0, 0), 0);
	board_pio(&boards->b, &back);
	ck_assert_uint_eq(boards->b.port->lid, 0x12345);
	boards_free(boards);
}

TEST(pkeys_are_checked_against_the_registers_once_that_is_enabled)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;

	SEND(8, .pkey = 0x8002);
	expect_drops(boards, "adapter_pkey", 1);
	SET_AT(b, RCV_PARTITION_KEY, 3, UINT64_C(0x8002) << 48);
	SEND(8, .pkey = 0x8002);
	SET(b, RCV_CTRL, 0x13);
	SEND(8, .pkey = 0x8003);
	ck_assert_uint_eq(rhf_sequence(board_rhf(b, 1, 1)), 2);
	boards_free(boards);
}

TEST(a_mapping_rule_picks_the_context)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;

	/* The opcode must be UD SEND, and the SL indexes the map from entry 8. */
	SET_AT(b, RCV_RSM_CFG, 1, (uint64_t)RHF_IB << 60 | UINT64_C(8) << 32 | BIT(1));
	SET_AT(b, RCV_RSM_SELECT, 1, UINT64_C(4) << 44 | UINT64_C(52) << 32 | (64 + 56));
	SET_AT(b, RCV_RSM_MATCH, 1, OPCODE_UD_SEND_ONLY << 8 | 0xff);
	SET_AT(b, RCV_RSM_MAP_TABLE, 1, 0x0100);
	SET(b, RCV_CTRL, 0x37);
	SEND(8, .sl = 0);
	ck_assert(board_took(b, 256) && !board_took(b, 257));
	SEND(8, .sl = 1);
	ck_assert(!board_took(b, 256) && board_took(b, 257));
	boards_free(boards);
}

TEST(expected_receive_follows_the_array_the_job_key_and_the_flow_register)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;
	uint32_t flow = R_RCV_HDR_TAIL + R_RCV_HDR_TAIL_STRIDE + FLOW_REGISTERS_AT;

	SET_AT(b, RCV_ARRAY, 24, BIT(63) | BIT(36) | EXPECTED_AT / TID_PAGE);
	SET_AT(b, RCV_ARRAY, 24, 0); /* as Linux pads its writes */
	SET_AT(b, RCV_KEY_CTRL, 1, BIT(33) | 77);
	board_write(b, flow, TID_FLOW_VALID | TID_FLOW_SEQUENCE_MISMATCH | TID_FLOW_STALLED);
	send_expected(boards, 0, 78);
	expect_drops(boards, "job_key", 1);
	send_expected(boards, 0, 77);
	ck_assert_mem_eq(b->ram + EXPECTED_AT, "expected", 8);
	ck_assert(board_took(b, 416 + 1));
	send_expected(boards, 5, 77);
	ck_assert_uint_eq(board_read(b, flow), TID_FLOW_VALID | TID_FLOW_SEQUENCE_MISMATCH | 1);

	board_write(b, flow, TID_FLOW_VALID);
	SET_AT(b, RCV_ARRAY, 24, BIT(63) | BIT(36) | BOARD_RAM / TID_PAGE);
	send_expected(boards, 0, 77);
	expect_drops(boards, "tid_unmapped", 1);
	boards_free(boards);
}

static unsigned int flood(struct boards *boards)
{
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 4096);
	struct board *a = &boards->a;
	unsigned int sent = 0;

	for (; GET(a, SEND_DMA_HEAD) == GET(a, SEND_DMA_TAIL) && sent < 1000; sent++)
		board_sdma(a, &outgoing);
	ck_assert_uint_lt(sent, 1000);
	return sent;
}

TEST(a_full_context_stops_the_sender_and_loses_nothing_while_it_is_read)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;
	unsigned int sent = flood(boards);

	for (unsigned int i = 0; i < sent; i++) {
		uint64_t rhf = board_rhf(b, 1, i % QUEUE_ENTRIES);

		ck_assert_uint_eq(rhf_sequence(rhf), i % RCV_SEQUENCE_MAX + 1);
		SET_AT(b, RCV_EGR_INDEX_HEAD, 1, rhf_eager_index(rhf));
		SET_AT(b, RCV_HDR_HEAD, 1, (i + 1) % QUEUE_ENTRIES * 32);
		fabric_advance(boards->rig->fabric, NS_PER_S);
	}
	ck_assert_uint_eq(rig_trace_count(boards->rig, "reason="), 0);
	ck_assert_uint_eq(GET(&boards->a, SEND_DMA_HEAD), GET(&boards->a, SEND_DMA_TAIL));
	boards_free(boards);
}

TEST(a_guest_that_hangs_does_not_stop_its_peers_for_good_and_then_costs_nothing)
{
	struct boards *boards = boards_new_active();

	flood(boards);
	fabric_advance(boards->rig->fabric, 10 * NS_PER_S);
	ck_assert_uint_eq(GET(&boards->a, SEND_DMA_HEAD), GET(&boards->a, SEND_DMA_TAIL));
	ck_assert_uint_gt(board_read(&boards->b, 0x1100158), 0); /* RcvHdrOvflCnt of context 1 */
	ck_assert_uint_eq(model_next_deadline(&boards->rig->fabric->model), TIME_NEVER);
	boards_free(boards);
}
