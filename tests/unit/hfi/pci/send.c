// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Send contexts and SDMA engines, used well and badly. */
#include "tests/unit/hfi/pci/board.h"

#define FIRST BIT(63)
#define LAST BIT(62)
#define BYTES(count) ((uint64_t)(count) << 48)

static uint64_t arrived(struct boards *boards)
{
	return port_counter(boards->b.port, COUNTER_rcv_packets);
}

static uint64_t credits(const struct board *board)
{
	return wire_load(board->ram + CREDITS_AT, 8);
}

TEST(a_packet_leaves_with_its_last_byte_and_credits_return_at_the_threshold)
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 64);
	struct board *a = &boards->a;

	SET(a, SEND_CTXT_CREDIT_CTRL, BIT(17) | 4);
	for (size_t at = 128; at--;) {
		ck_assert_uint_eq(arrived(boards), 0);
		pci_write(a->pci, R_PIO + (at < 64 ? BIT(24) : 0) + at, 1, outgoing.bytes + at);
	}
	ck_assert_uint_eq(arrived(boards), 1);
	ck_assert_uint_eq(credits(a), 0);
	ck_assert_uint_eq(GET(a, SEND_CTXT_CREDIT_STATUS), UINT64_C(2) << 32);
	a->next_block = 2;
	board_pio(a, &outgoing);
	ck_assert_uint_eq(credits(a) & 0xfff, 4);
	ck_assert(board_took(a, 576));
	board_pio(a, &outgoing);
	SET(a, SEND_CTXT_CREDIT_FORCE, 1);
	ck_assert_uint_eq(credits(a) & 0xfff, 6);
	boards_free(boards);
}

TEST(packets_wrap_round_the_buffer_and_the_ring)
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 250);
	struct board *b = &boards->b;

	for (unsigned int i = 0; i < 400; i++) {
		(i % 2 ? board_pio : board_sdma)(&boards->a, &outgoing);

		uint64_t rhf = board_rhf(b, 1, i % QUEUE_ENTRIES);

		ck_assert_uint_eq(rhf_sequence(rhf), i % RCV_SEQUENCE_MAX + 1);
		ck_assert_mem_eq(b->ram + EAGER_AT(1) + rhf_eager_index(rhf) * TID_PAGE +
					 rhf_eager_offset(rhf) * RCV_EAGER_UNIT,
				 outgoing.bytes + pbc_size + 28, 250);
		SET_AT(b, RCV_EGR_INDEX_HEAD, 1, rhf_eager_index(rhf));
		SET_AT(b, RCV_HDR_HEAD, 1, (i + 1) % QUEUE_ENTRIES * 32);
	}
	ck_assert(board_took(&boards->a, 224));
	boards_free(boards);
}

static const struct {
	struct packet_route route;
	size_t length;
	uint8_t vl;
	uint32_t check;
} disallowed[] = {
	{ { .slid = 9 }, 8, 0, CHECK_SLID },
	{ { 0 }, 4500, 0, CHECK_LONG },
	{ { .bypass = true }, 4500, 0, CHECK_LONG_16B },
	{ { 0 }, 8, 15, CHECK_VL_MAPPING },
};

LOOP_TEST(a_failed_check_halts_a_context_and_costs_an_engine_the_packet, ARRAY_SIZE(disallowed))
{
	struct boards *boards = boards_new_active();
	struct outgoing bad = outgoing_datagram(disallowed[_i].route, disallowed[_i].length);
	struct outgoing good = outgoing_datagram((struct packet_route){ 0 }, 8);
	struct board *a = &boards->a;

	pbc_set_vl(bad.bytes, disallowed[_i].vl);
	board_pio(a, &bad);
	board_pio(a, &good);
	ck_assert(board_took(a, 32));
	ck_assert_uint_eq(GET(a, SEND_CTXT_STATUS), 1);
	ck_assert_uint_eq(GET(a, SEND_CTXT_ERR_STATUS), 2);
	ck_assert_uint_eq(GET(a, SEND_EGRESS_ERR_INFO), disallowed[_i].check);
	ck_assert(credits(a) & BIT(11));
	board_sdma(a, &bad);
	ck_assert(board_took(a, 6));
	ck_assert_uint_eq(GET(a, SEND_EGRESS_ERR_STATUS), BIT(16));
	expect_drops(boards, "send_check", 2);
	ck_assert_uint_eq(arrived(boards), 0);

	board_start_sender(a);
	board_pio(a, &good);
	board_sdma(a, &good);
	ck_assert_uint_eq(arrived(boards), 2);
	boards_free(boards);
}

TEST(without_checks_bytes_that_are_no_packet_are_dropped_and_test_bits_damage)
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ .slid = 9 }, 8);
	struct board *a = &boards->a;

	SET(a, SEND_CTXT_CHECK_ENABLE, 0);
	pbc_set_bad_icrc(outgoing.bytes, true);
	board_pio(a, &outgoing);
	ck_assert(board_rhf(&boards->b, 1, 0) & RHF_ICRC_ERROR);
	for (unsigned int dwords = 0; dwords < 7; dwords++) {
		pbc_set_dwords(outgoing.bytes, dwords);
		board_pio(a, &outgoing);
	}
	expect_drops(boards, "send_garbled", 7);
	boards_free(boards);
}

TEST(sending_on_a_link_that_is_down_is_reported_for_the_drivers_count)
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 8);

	link_hold(boards->a.port, HOLD_UNPLUGGED);
	board_pio(&boards->a, &outgoing);
	ck_assert_uint_eq(GET(&boards->a, SEND_EGRESS_ERR_STATUS), 0x10);
	expect_drops(boards, "port_down", 1);
	boards_free(boards);
}

static const struct {
	uint32_t at, bytes;
	uint64_t pbc, error;
} wrong_writes[] = {
	{ 0, 64, 16, 0x1 }, /* a first block at an ordinary address */
	{ 64, 72, 0, 0x8 }, /* over a block that has yet to leave */
	{ BIT(24), 64, 0xfff, 0x8 }, /* longer than the buffer */
	{ PIO_BLOCKS * 64, 8, 0, 0x10 },
};

LOOP_TEST(a_wrong_write_halts_the_context, ARRAY_SIZE(wrong_writes))
{
	struct boards *boards = boards_new_active();

	for (uint32_t i = 0; i < wrong_writes[_i].bytes; i += 8)
		board_write(&boards->a, R_PIO + wrong_writes[_i].at + i % 64, wrong_writes[_i].pbc);
	ck_assert_uint_eq(GET(&boards->a, SEND_CTXT_ERR_STATUS), wrong_writes[_i].error);
	ck_assert_uint_eq(arrived(boards), 0);
	boards_free(boards);
}

TEST(packets_wait_while_sending_is_disabled_and_a_halt_counts_those_it_loses)
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 8);
	struct board *a = &boards->a;

	SET(a, SEND_CTRL, 0);
	board_pio(a, &outgoing);
	board_sdma(a, &outgoing);
	ck_assert_uint_eq(arrived(boards), 0);
	SET(a, SEND_CTRL, 5);
	ck_assert_uint_eq(GET(a, SEND_CTRL), 1);
	fabric_settle(boards->rig->fabric);
	ck_assert_uint_eq(arrived(boards), 2);

	SET(a, SEND_CTRL, 0);
	board_pio(a, &outgoing);
	ck_assert(pci_halt_context(a->pci, 0));
	ck_assert(!pci_halt_context(a->pci, 0) && !pci_halt_context(a->pci, 1));
	expect_drops(boards, "send_stopped", 1);
	boards_free(boards);
}

static const struct {
	uint64_t words[2][2], error;
} wrong_descriptors[] = {
	{ { { FIRST | LAST | BYTES(42) | DATA_AT } }, 0x1 },
	{ { { FIRST | LAST | BYTES(44) | DATA_AT, 1 << 2 } }, 0x2 },
	{ { { FIRST | BYTES(8000) | DATA_AT }, { BYTES(8000) | DATA_AT } }, 0x4 },
	{ { { LAST | BYTES(44) | DATA_AT } }, 0x10 },
	{ { { FIRST | BYTES(4) | DATA_AT }, { FIRST | BYTES(4) | DATA_AT } }, 0x10 },
	{ { { FIRST | LAST | BYTES(44) | (BOARD_RAM - 40) } }, 0x20 },
	{ { { FIRST | LAST | BYTES(40) | DATA_AT } }, 0x80 },
	{ { { FIRST | LAST | BYTES(44) | DATA_AT, 5 << 13 } }, 0x400 },
};

LOOP_TEST(a_wrong_descriptor_halts_the_engine_until_it_is_restarted, ARRAY_SIZE(wrong_descriptors))
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 8);
	struct board *a = &boards->a;

	memcpy(a->ram + DATA_AT, outgoing.bytes, outgoing.length);
	for (int i = 0; i < 2; i++)
		board_post(a, wrong_descriptors[_i].words[i][0], wrong_descriptors[_i].words[i][1]);
	ck_assert_uint_eq(GET(a, SEND_DMA_ENG_ERR_STATUS), wrong_descriptors[_i].error);
	ck_assert(board_took(a, 16) && GET(a, SEND_DMA_STATUS) & BIT(56));
	ck_assert(!pci_fail_engine(a->pci, 0));
	ck_assert_uint_eq(arrived(boards), 0);
	board_start_engine(a);
	board_sdma(a, &outgoing);
	ck_assert_uint_eq(arrived(boards), 1);
	boards_free(boards);
}

/* Of 16 bits, in the datagram's last dword of header, which holds its source QP. */
#define EDIT(shift, value) (BIT(31) | (shift) << 24 | 8 << 16 | (value))

LOOP_TEST(a_packet_can_start_with_an_edited_copy_of_a_stored_header, 3)
{
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 8);
	struct board *a = &boards->a;
	const uint64_t entry = 7 << 8, header = 36;
	const uint8_t *got = boards->b.ram + QUEUE_AT(1);

	memcpy(a->ram + DATA_AT, outgoing.bytes, outgoing.length);
	board_post(a, FIRST | LAST | BYTES(outgoing.length) | DATA_AT, 1 << 13 | entry);
	board_post(a, FIRST, EDIT(0, 0x1100) << 32 | (2 + _i) << 13 | entry | header / 4 << 4);
	for (int i = 1; i <= _i; i++)
		board_post(a, 0, EDIT(16, 0x2200 + i) << 32 | 0xf);
	board_post(a, LAST | BYTES(8) | (DATA_AT + header), 0);
	ck_assert_uint_eq(arrived(boards), 2);

	const uint8_t *first = memmem(got, 128, outgoing.bytes + pbc_size, header - pbc_size);

	ck_assert_ptr_nonnull(first);
	ck_assert_mem_eq(first + 128, first, 24);
	ck_assert_uint_eq(wire_load(first + 128 + 24, 2), 0x1100);
	ck_assert_uint_eq(wire_load(first + 128 + 26, 2),
			  _i ? 0x2200u + _i : wire_load(first + 26, 2));
	boards_free(boards);
}

TEST(clearing_the_details_of_an_overrun_does_not_set_them)
{
	struct boards *boards = boards_new_active();

	SET(&boards->a, RCV_ERR_INFO, 0x20);
	ck_assert_uint_eq(GET(&boards->a, RCV_ERR_INFO), 0);
	boards_free(boards);
}

TEST(a_tail_that_the_head_could_never_reach_halts_the_engine)
{
	struct boards *boards = boards_new_active();

	SET(&boards->a, SEND_DMA_TAIL, RING_ENTRIES);
	ck_assert_uint_eq(GET(&boards->a, SEND_DMA_ENG_ERR_STATUS), 0x8);
	boards_free(boards);
}

TEST(a_long_ring_is_run_in_turns)
{
	struct boards *boards = boards_new_active();
	struct board *a = &boards->a;

	SET(a, SEND_DMA_BASE_ADDR, EXPECTED_AT);
	SET(a, SEND_DMA_LEN_GEN, 4096);
	wire_store(a->ram + EXPECTED_AT, 8, FIRST); /* the rest are empty */
	SET(a, SEND_DMA_TAIL, 4095);
	ck_assert_uint_lt(GET(a, SEND_DMA_HEAD), 4095);
	ck_assert(board_took(a, 208));
	fabric_settle(boards->rig->fabric);
	ck_assert_uint_eq(GET(a, SEND_DMA_HEAD), 4095);
	boards_free(boards);
}
