// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A working adapter whose driver goes wild. After a reset it must work again. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/hfi/pci/board.h"

#define MAX_STEPS 256

#define R(name, ...) { __VA_ARGS__ },
static const struct pci_register named[] = { PCI_REGISTERS(R) };
#undef R

static uint32_t pick_register(struct fuzz_input *input)
{
	const struct pci_register *row = &named[fuzz_number(input, 1) % ARRAY_SIZE(named)];

	return row->offset + fuzz_number(input, 2) % row->count * row->stride;
}

static void access_anywhere(struct board *board, struct fuzz_input *input)
{
	uint64_t offset = fuzz_number(input, 4), value = fuzz_number(input, 8);
	size_t size = fuzz_number(input, 1) % 9;

	pci_write(board->pci, offset, size, &value);
	pci_read(board->pci, offset, size, &value);
}

static void write_config(struct board *board, struct fuzz_input *input)
{
	uint64_t offset = fuzz_number(input, 2), value = fuzz_number(input, 4);

	pci_write_config(board->pci, offset, sizeof(uint32_t), &value);
}

/* A sound packet, but for some of its PBC and headers. */
static void send_packet(struct board *board, struct fuzz_input *input, bool by_pio)
{
	struct packet_route route = { 3 - board->port->lid % 3, board->port->lid };
	uint8_t noise[64];

	route.bypass = fuzz_number(input, 1) % 2;

	struct outgoing outgoing = outgoing_datagram(route, fuzz_number(input, 2) % 5000);
	size_t noisy = fuzz_take(input, noise, fuzz_number(input, 1) % sizeof(noise));

	for (size_t i = 0; i < noisy; i++)
		outgoing.bytes[i] ^= noise[i];
	(by_pio ? board_pio : board_sdma)(board, &outgoing);
}

static void take_step(struct boards *boards, struct fuzz_input *input)
{
	struct board *wild = &boards->a;
	unsigned int choice = fuzz_number(input, 1) % 12;
	uint32_t offset = choice < 3 ? pick_register(input) : 0;
	uint64_t word;

	switch (choice) {
	case 0:
		board_read(wild, offset);
		break;
	case 1:
		board_write(wild, offset, fuzz_number(input, 8));
		break;
	case 2:
		board_write(wild, offset,
			    board_read(wild, offset) ^ BIT(fuzz_number(input, 1) % 64));
		break;
	case 3:
		access_anywhere(wild, input);
		break;
	case 4:
		write_config(wild, input);
		break;
	case 5:
	case 6:
		send_packet(wild, input, choice == 5);
		break;
	case 7:
		send_packet(&boards->b, input, true);
		break;
	case 8:
		word = fuzz_number(input, 8);
		board_post(wild, word, fuzz_number(input, 2));
		break;
	case 9:
		word = fuzz_number(input, 1);
		board_command(wild, word % 10, fuzz_number(input, 6));
		break;
	case 10:
		boards_train(boards);
		break;
	default:
		fabric_advance(boards->rig->fabric, BIT(fuzz_number(input, 1) % 36));
	}
}

static void restart(struct board *board, uint16_t lid)
{
	pci_reset(board->pci);
	memset(board->ram, 0, sizeof(board->ram));
	board_set_up(board, lid);
	board_start_engine(board);
}

FUZZ_TARGET(pci_registers)
{
	struct fuzz_input input = { data, size };
	struct boards *boards = boards_new_active();
	struct outgoing outgoing = outgoing_datagram((struct packet_route){ 0 }, 8);

	for (int steps = 0; input.size && steps < MAX_STEPS; steps++)
		take_step(boards, &input);
	restart(&boards->a, 1);
	restart(&boards->b, 2);
	boards_train(boards);
	board_pio(&boards->a, &outgoing);
	board_sdma(&boards->a, &outgoing);
	if (rhf_sequence(board_rhf(&boards->b, 1, 1)) != 2)
		abort();
	boards_free(boards);
}
