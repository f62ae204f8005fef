// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Link training through the 8051, and the cable's memory over I2C. */
#include "mad/sma/cable.h"
#include "tests/unit/hfi/pci/board.h"

#define IDLE_SMA BIT(2)
#define VERIFY_CAP BIT(6)
#define LINK_UP BIT(7)
#define GOING_DOWN BIT(8)
#define DOWNGRADED BIT(9)

static uint8_t physical(struct board *board)
{
	return GET(board, DC8051_STS_CUR_STATE);
}

static uint64_t messages(struct board *board)
{
	return board_took(board, 250) ? GET(board, DC8051_DBG_ERR_INFO) : 0;
}

static unsigned int logical(struct board *board)
{
	return GET(board, DCC_CFG_PORT_CONFIG) >> 48;
}

TEST(training_takes_the_driver_through_its_phases_but_not_before_its_probe_ends)
{
	struct boards *boards = boards_new();
	struct board *a = &boards->a, *b = &boards->b;

	board_set_up(a, 1);
	board_set_up(b, 2);
	board_start_engine(b);
	ck_assert_uint_eq(physical(a), 0x90);
	board_poll(a);
	board_poll(b);
	fabric_advance(boards->rig->fabric, NS_PER_S);
	ck_assert_uint_eq(physical(a), 0x20);
	ck_assert_uint_eq(b->port->state, PORT_DOWN);

	board_start_engine(a);
	fabric_advance(boards->rig->fabric, NS_PER_MS);
	ck_assert_uint_eq(physical(a), 0x46);
	ck_assert_uint_eq(messages(a), VERIFY_CAP);
	ck_assert_uint_eq(logical(a), PORT_DOWN);
	ck_assert_uint_eq(board_ram_word(a, 0x11), 0x20008); /* 25 Gb/s, 4x */
	board_command(a, 3, 0x50);
	ck_assert_uint_eq(messages(a), LINK_UP);
	ck_assert_uint_eq(logical(a), PORT_INIT);
	ck_assert_uint_eq(GET(a, DC8051_STS_REMOTE_GUID), b->port->node->guid);

	SET(a, DCC_CFG_PORT_CONFIG, (uint64_t)PORT_ACTIVE << 48);
	ck_assert_uint_eq(logical(a), PORT_INIT);
	boards_free(boards);
}

TEST(a_driver_without_sdma_gets_its_link_too)
{
	struct boards *boards = boards_new();

	board_poll(&boards->a);
	board_poll(&boards->b);
	fabric_advance(boards->rig->fabric, 60 * NS_PER_S);
	ck_assert_uint_eq(physical(&boards->a), 0x46);
	boards_free(boards);
}

TEST(no_idle_message_is_lost_to_a_slow_driver)
{
	struct boards *boards = boards_new_active();
	struct board *a = &boards->a, *b = &boards->b;

	a->port->state = PORT_ARMED;
	board_command(a, 4, 0x103);
	a->port->state = PORT_ACTIVE;
	board_command(a, 4, 0x203);
	for (uint64_t expected = 0x100; expected <= 0x200; expected += 0x100) {
		ck_assert_uint_eq(messages(b), IDLE_SMA);
		ck_assert_uint_eq(board_command(b, 6, 3), expected);
	}
	ck_assert_uint_eq(messages(b), 0);
	boards_free(boards);
}

LOOP_TEST(a_lost_link_is_reported_with_its_cause_and_waits_for_the_driver, 2)
{
	struct boards *boards = boards_new_active();
	struct board *a = &boards->a, *b = &boards->b;

	if (_i) {
		board_command(b, 3, 0x90);
	} else {
		link_hold(a->port, HOLD_UNPLUGGED);
		link_release(a->port, HOLD_UNPLUGGED);
		ck_assert_uint_eq(board_ram_word(b, 0x16), 0x0a);
	}
	fabric_advance(boards->rig->fabric, NS_PER_S);
	ck_assert_uint_eq(messages(a), GOING_DOWN);
	ck_assert_uint_eq(board_ram_word(a, 0x16), _i ? 0x0b : 0x0a);
	ck_assert_uint_eq(physical(a), 0x90);
	ck_assert(board_took(a, 248));
	ck_assert_uint_eq(a->port->state, PORT_DOWN);
	ck_assert_uint_eq(a->port->tables->pkeys[2], 0xffff); /* as the driver's register has it */
	boards_train(boards);
	ck_assert_uint_eq(logical(a), PORT_ACTIVE);
	boards_free(boards);
}

TEST(failed_lanes_and_the_links_quality_reach_the_driver)
{
	struct boards *boards = boards_new_active();
	struct board *a = &boards->a;

	port_limit_lanes(a->port, 2);
	a->port->link_quality = 3;
	ck_assert_uint_eq(messages(a), DOWNGRADED);
	ck_assert_uint_eq(board_ram_word(a, 0x06) & 0xff, 0x3);
	ck_assert_uint_eq(board_ram_word(a, 0x0c) >> 16, 0x3);
	ck_assert_uint_eq(board_ram_word(a, 0x14) >> 24, 3);
	boards_free(boards);
}

/* An I2C master, from the bus's specification. */
static bool set_lines(struct board *board, bool clock, bool data)
{
	SET(board, ASIC_QSFP1_OE, (clock ? 0 : 1) | (data ? 0 : 2));
	return GET(board, ASIC_QSFP1_IN) & 2;
}

static bool move_bit(struct board *board, bool bit)
{
	set_lines(board, false, bit);

	bool seen = set_lines(board, true, bit);

	set_lines(board, false, bit);
	return seen;
}

static uint8_t move_byte(struct board *board, uint8_t byte)
{
	uint8_t seen = 0;

	for (int bit = 7; bit >= 0; bit--)
		seen = seen << 1 | move_bit(board, byte >> bit & 1);
	return seen;
}

static bool is_acknowledged(struct board *board, uint8_t byte)
{
	move_byte(board, byte);
	return !move_bit(board, true);
}

static bool call_device(struct board *board, uint8_t address)
{
	set_lines(board, false, true);
	set_lines(board, true, true);
	set_lines(board, true, false);
	set_lines(board, false, false);
	return is_acknowledged(board, address);
}

static void read_cable(struct board *board, uint8_t offset, uint8_t *to, size_t length)
{
	ck_assert(call_device(board, 0xa0) && is_acknowledged(board, offset));
	ck_assert(call_device(board, 0xa1));
	while (length--) {
		*to++ = move_byte(board, 0xff);
		move_bit(board, !length);
	}
	ck_assert(set_lines(board, true, true));
}

TEST(the_module_gives_the_cables_memory_at_its_own_address_only)
{
	struct boards *boards = boards_new();
	uint8_t seen[CABLE_MEMORY_SIZE], expected[CABLE_MEMORY_SIZE];

	memcpy(port_own_cable_info(boards->a.port) + 20, "A cable vendor", 14);
	cable_read_memory(boards->a.port, expected);
	read_cable(&boards->a, 0, seen, sizeof(seen));
	ck_assert_mem_eq(seen, expected, sizeof(seen));
	read_cable(&boards->a, 148, seen, 14);
	ck_assert_mem_eq(seen, "A cable vendor", 14);
	ck_assert(!call_device(&boards->a, 0xa2));
	boards_free(boards);
}

TEST(a_driver_that_has_read_another_cable_has_to_start_over)
{
	struct boards *boards = boards_new_active();
	struct board *a = &boards->a;
	uint8_t byte;

	board_command(a, 3, 0x90);
	a->port->cable_serial++;
	read_cable(a, 0, &byte, 1);
	boards_train(boards);
	ck_assert_uint_eq(physical(a), 0x90);
	read_cable(a, 0, &byte, 1);
	boards_train(boards);
	ck_assert_uint_eq(logical(a), PORT_ACTIVE);
	boards_free(boards);
}
