/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The memory that a user context shares with its processes: the regions that they map through
 * the device, and a mailbox each for the shim. The daemon trusts nothing that it reads here.
 */
#pragma once

/* The kernel header would drag in its umad structures, whose names libibumad uses too. */
#define IB_USER_MAD_H
#include <rdma/hfi/hfi1_user.h>
#include <stdatomic.h>

#include "hfi/chip/errand_ring.h"
#include "hfi/chip/news.h"

#define USER_PAGE 4096
#define USER_PIO_BLOCK 64
#define USER_PIO_CREDITS 1024
#define USER_QUEUE_ENTRIES 2048
#define USER_QUEUE_ENTRY_SIZE 128
#define USER_EAGER_BUFFERS 16
#define USER_EAGER_SIZE 65536
#define USER_SDMA_SLOTS 128

#define USER_CREDIT_COUNTER (BIT(11) - 1) /* blocks consumed */
#define USER_CREDIT_HALTED BIT(11)
#define USER_PBC_DWORDS (BIT(12) - 1) /* zero in a block that awaits a packet */

#define SDMA_MAX_VECTORS 1024 /* of one writev() */
#define SDMA_STAGES 4
#define SDMA_STAGE_SIZE (512 * 1024)

/* Where the bytes of a vector are, if not at an offset in the stage. */
#define SDMA_IN_PLACE UINT64_MAX
#define SDMA_UNREADABLE (UINT64_MAX - 1)

/*
 * How far to move a buffer that payload passes through, so that it lies half a page from its source.
 * On AMD's Zen a copy is four times slower if its target is a few bytes further into a page.
 */
static inline size_t copy_displacement(uint64_t source, uint64_t buffer)
{
	return (source - buffer + USER_PAGE / 2) % USER_PAGE;
}

struct sdma_vector {
	uint64_t address;
	uint64_t length;
	uint64_t staged;
};

/*
 * One writev(). The caller copies what fits into a stage, describes it in `vectors`, raises
 * `posted` and waits for `answered`. Call n uses stage n % SDMA_STAGES. It is taken when all
 * packets of call n - 1 have left, and answered when no receiver needs the next stage any more.
 */
struct sdma_mailbox {
	_Atomic uint32_t posted;
	_Atomic uint32_t count;
	_Alignas(64) _Atomic uint32_t answered;
	_Atomic int32_t result;
	_Alignas(64) struct sdma_vector vectors[SDMA_MAX_VECTORS];
	_Alignas(USER_PAGE) uint8_t stages[SDMA_STAGES][SDMA_STAGE_SIZE];
};

struct user_process_memory {
	_Alignas(USER_PAGE) struct hfi1_sdma_comp_entry completions[USER_SDMA_SLOTS];
	_Alignas(USER_PAGE) struct errand_ring errands;
	_Alignas(USER_PAGE) struct sdma_mailbox mailbox;
};

struct user_queues {
	uint8_t headers[USER_QUEUE_ENTRIES * USER_QUEUE_ENTRY_SIZE];
	uint8_t eager[USER_EAGER_BUFFERS * USER_EAGER_SIZE];
};

/* By which the daemon and the shim take turns on the CPUs. Nothing but speed depends on them. */
struct user_hints {
	_Atomic uint32_t holding; /* packets wait for a head register to move */
	struct news news;
};

/* A shared context is followed by the library's own header queues, and then its eager buffers. */
struct user_memory {
	_Alignas(USER_PAGE) _Atomic uint64_t credits;
	_Alignas(64) struct user_hints hints;
	_Alignas(USER_PAGE) _Atomic uint64_t registers[USER_PAGE / 8]; /* enum hfi1_ureg */
	_Alignas(USER_PAGE) _Atomic uint64_t events[HFI1_MAX_SHARED_CTXTS];
	_Alignas(USER_PAGE) _Atomic uint64_t device_status;
	_Atomic uint64_t port_status;
	_Alignas(USER_PAGE) uint8_t shared_registers[USER_PAGE];
	uint64_t pio[USER_PIO_CREDITS][USER_PIO_BLOCK / 8];
	struct user_queues queues;
	struct user_process_memory processes[];
};
