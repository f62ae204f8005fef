/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Two PCI adapters back to back, each with memory and as much of a driver as a test needs. */
#pragma once

#include "hfi/chip/send.h"
#include "hfi/pci/registers.h"
#include "tests/unit/rig.h"

/* Where a started board keeps things. Context 0 takes VL15 and 16B, and context 1 the QPs. */
#define BOARD_RAM 0x40000
#define CREDITS_AT 0x100
#define TAIL_AT 0x200
#define QUEUE_AT(context) (0x1000 + 0x1000 * (context))
#define RING_AT 0x8000
#define DATA_AT 0x9000
#define EAGER_AT(context) (0x10000 + 0x8000 * (context))
#define EXPECTED_AT 0x30000

#define QUEUE_ENTRIES 32
#define RING_ENTRIES 64
#define PIO_BLOCKS 128
#define LINUX_CHECKS 0x2ec3f7 /* those of a kernel context */
#define LINUX_CONTEXT 0x17d /* enabled, with 4 KiB buffers, and waiting when they are full */

struct board {
	struct pci_bus bus;
	struct pci *pci;
	struct port *port;
	unsigned int interrupts[PCI_VECTORS];
	unsigned int next_block, next_descriptor;
	_Alignas(8) uint8_t ram[BOARD_RAM];
};

struct boards {
	struct rig *rig;
	struct board a, b; /* with LIDs 1 and 2 */
};

/* As after power-on. */
struct boards *boards_new(void);
/* Both started, and Active. */
struct boards *boards_new_active(void);
void boards_free(struct boards *boards);

uint64_t board_read(struct board *board, uint32_t offset);
void board_write(struct board *board, uint32_t offset, uint64_t value);
#define GET_AT(board, name, n) board_read(board, R_##name + (n)*R_##name##_STRIDE)
#define SET_AT(board, name, n, value) board_write(board, R_##name + (n)*R_##name##_STRIDE, value)
#define GET(board, name) GET_AT(board, name, 0)
#define SET(board, name, value) SET_AT(board, name, 0, value)

/* What a probe does, in steps: everything but SDMA and the link, and then engine 0. */
void board_set_up(struct board *board, uint16_t lid);
void board_start_engine(struct board *board);
void board_start_sender(struct board *board);
/* Gives the 8051's data. */
uint64_t board_command(struct board *board, uint8_t command, uint64_t data);
uint32_t board_ram_word(struct board *board, unsigned int word);
void board_poll(struct board *board);
/* From Offline to Active. */
void boards_train(struct boards *boards);

/* Whether that source of interrupts was raised. Clears it. */
bool board_took(struct board *board, unsigned int source);

/* A PBC and a packet, as a driver hands them over. */
struct outgoing {
	size_t length;
	uint8_t bytes[pbc_size + PACKET_WIRE_MAX];
};

struct outgoing outgoing_of(const struct packet *packet);
/* A UD SEND to QP 2 whose payload counts up from 1. What `route` leaves out goes from a to b. */
struct outgoing outgoing_datagram(struct packet_route route, size_t length);
void board_pio(struct board *board, const struct outgoing *outgoing);
/* Puts a descriptor in the ring with the right generation, and moves the tail. */
void board_post(struct board *board, uint64_t first_word, uint64_t second_word);
void board_sdma(struct board *board, const struct outgoing *outgoing);

static inline uint64_t board_rhf(const struct board *board, unsigned int context,
				 unsigned int entry)
{
	return wire_load(board->ram + QUEUE_AT(context) + (entry + 1) * 128 - RHF_SIZE, RHF_SIZE);
}

#define expect_drops(boards, reason, count) \
	ck_assert_uint_eq(rig_trace_count((boards)->rig, "reason=" reason " "), count)
