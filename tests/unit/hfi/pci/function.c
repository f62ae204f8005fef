// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Accesses, interrupts, counters, resets and freezes. */
#include <linux/pci_regs.h>

#include "emu/model/fault/fault.h"
#include "tests/unit/hfi/pci/board.h"

static void send_one(struct boards *boards)
{
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 32);

	board_pio(&boards->a, &outgoing);
}

TEST(a_register_without_meaning_stores_and_a_fixed_one_does_not)
{
	struct boards *boards = boards_new();
	struct board *a = &boards->a;
	uint16_t half = 0xbeef;

	board_write(a, 0x20, 0x1122334455667788);
	ck_assert(pci_write(a->pci, 0x22, 2, &half));
	ck_assert_uint_eq(board_read(a, 0x20), 0x11223344beef7788);
	ck_assert(pci_read(a->pci, 0x26, 2, &half));
	ck_assert_uint_eq(half, 0x1122);
	SET(a, RCV_CONTEXTS, 3);
	ck_assert_uint_eq(GET(a, RCV_CONTEXTS), 160);
	ck_assert(!pci_read(a->pci, 0x21, 2, &half));
	ck_assert(!pci_read(a->pci, 0, 3, &half));
	ck_assert(!pci_write(a->pci, PCI_BAR_SIZE, 2, &half));
	ck_assert(!pci_read_config(a->pci, PCI_CONFIG_SIZE - 1, 2, &half));
	boards_free(boards);
}

TEST(a_vector_is_sent_once_until_one_of_its_sources_is_cleared)
{
	struct boards *boards = boards_new();
	struct board *a = &boards->a;

	SET_AT(a, CCE_INT_MAP, 8, 0x0707);
	SET_AT(a, CCE_INT_FORCE, 1, 3);
	ck_assert_uint_eq(a->interrupts[7], 0);
	SET_AT(a, CCE_INT_MASK, 1, 3);
	SET_AT(a, CCE_INT_FORCE, 1, 3);
	ck_assert_uint_eq(a->interrupts[7], 1);
	ck_assert(board_took(a, 64));
	ck_assert_uint_eq(a->interrupts[7], 2);
	ck_assert(board_took(a, 65));
	ck_assert_uint_eq(a->interrupts[7], 2);
	boards_free(boards);
}

TEST(the_counter_registers_are_the_ports_counters)
{
	struct boards *boards = boards_new_active();
	struct board *a = &boards->a, *b = &boards->b;

	send_one(boards);
	send_one(boards);
	ck_assert_uint_eq(board_read(a, 0x6001a0), 2);
	ck_assert_uint_eq(board_read(a, 0x600190), 2 * 64 / FLIT_SIZE);
	ck_assert_uint_eq(board_read(b, 0x6001f8), 2); /* VL0 */
	ck_assert_uint_eq(board_read(b, 0x6001f8 + 8 * 8), 0); /* VL15 */
	board_write(a, 0x6001a0, 0);
	ck_assert_uint_eq(port_counter(a->port, COUNTER_xmit_packets), 0);

	/* While the link is up, the driver reaches the LCB's through the 8051. */
	port_move_counter(a->port, COUNTER_local_link_integrity_errors, BIT(50) + 7);
	ck_assert_uint_eq(board_command(a, 7, 0x358 / 8), 7);
	ck_assert_uint_eq(GET(a, DC8051_CFG_EXT_DEV_1), BIT(16 + 2));
	board_command(a, 8, 0x358 / 8);
	ck_assert_uint_eq(port_counter(a->port, COUNTER_local_link_integrity_errors), 0);
	boards_free(boards);
}

LOOP_TEST(a_reset_takes_the_link_down_and_the_driver_can_start_again, 2)
{
	struct boards *boards = boards_new_active();
	struct board *b = &boards->b;

	if (_i)
		pci_reset(b->pci);
	else
		pci_write_config(b->pci, 0x70 + PCI_EXP_DEVCTL, 2,
				 &(uint16_t){ htole16(PCI_EXP_DEVCTL_BCR_FLR) });
	ck_assert_uint_eq(boards->a.port->state, PORT_DOWN);
	ck_assert_uint_eq(b->port->lid, 0);
	ck_assert_uint_eq(GET(b, RCV_CTRL), 0);
	ck_assert(!pci_is_probed(b->pci));
	board_set_up(b, 2);
	board_start_engine(b);
	boards_train(boards);
	send_one(boards);
	ck_assert_uint_eq(rhf_sequence(board_rhf(b, 1, 0)), 1);
	boards_free(boards);
}

TEST(a_function_that_is_no_bus_master_touches_no_memory)
{
	struct boards *boards = boards_new_active();

	pci_write_config(boards->b.pci, PCI_COMMAND, 1, &(uint8_t){ 0 });
	send_one(boards);
	ck_assert_uint_eq(board_rhf(&boards->b, 1, 0), 0);
	ck_assert_uint_eq(boards->b.ram[EAGER_AT(1)], 0);
	boards_free(boards);
}

TEST(a_freeze_stops_both_directions_until_the_driver_has_set_them_up_again)
{
	struct boards *boards = boards_new_active();
	struct outgoing back = outgoing_datagram((struct packet_route){ 1, 2 }, 8);
	struct board *a = &boards->a, *b = &boards->b;

	board_sdma(b, &back);
	ck_assert(pci_freeze(b->pci));
	ck_assert(!pci_freeze(b->pci));
	ck_assert(board_took(b, 1));
	ck_assert_uint_eq(GET(b, CCE_STATUS), 0xf);
	ck_assert(wire_load(b->ram + CREDITS_AT, 8) & BIT(11));
	send_one(boards);
	expect_drops(boards, "context_closed", 1);
	board_pio(b, &back);
	board_sdma(b, &back);
	ck_assert_uint_eq(port_counter(a->port, COUNTER_rcv_packets), 1);

	/* The engine must not run its old descriptors again. */
	SET(b, CCE_CTRL, BIT(9));
	SET(b, SEND_DMA_LEN_GEN, BIT(18) | RING_ENTRIES);
	b->next_descriptor = 0;
	board_start_sender(b);
	board_pio(b, &back);
	board_sdma(b, &back);
	ck_assert_uint_eq(port_counter(a->port, COUNTER_rcv_packets), 3);
	send_one(boards);
	ck_assert_uint_ne(board_rhf(b, 1, 0), 0);
	boards_free(boards);
}

static const char *add_fault(struct faults *faults, const char *text)
{
	static char result[200];
	char *copy = xstrdup(text), *rest = copy, *error;
	const char *words[4];
	int count = 0;

	while (rest)
		words[count++] = strsep(&rest, " ");

	struct fault *fault = fault_add(faults, count, words, &error);

	snprintf(result, sizeof(result), "%s", fault ? "struck" : error);
	ck_assert(!fault || (fault->hits == 1 && fault_is_spent(fault)));
	free(error);
	free(copy);
	return result;
}

TEST(a_chip_error_strikes_what_is_running_or_is_refused)
{
	struct boards *boards = boards_new_active();
	struct faults *faults = faults_new(boards->rig->fabric);
	struct board *a = &boards->a;

	ck_assert_ptr_nonnull(strstr(add_fault(faults, "sdma host0 engine 1"), "no such SDMA"));
	ck_assert_ptr_nonnull(strstr(add_fault(faults, "halt host0 context 160"), "0 to 159"));
	ck_assert_ptr_nonnull(strstr(add_fault(faults, "slow host0"), "is a guest"));
	ck_assert(!board_took(a, 16) && !board_took(a, 32));
	ck_assert_str_eq(add_fault(faults, "sdma host0"), "struck");
	ck_assert_str_eq(add_fault(faults, "halt host0 context 0"), "struck");
	ck_assert_str_eq(add_fault(faults, "freeze host0"), "struck");
	ck_assert(board_took(a, 16) && board_took(a, 32) && board_took(a, 1));
	ck_assert_uint_eq(faults->count, 3);
	faults_free(faults);
	boards_free(boards);
}
