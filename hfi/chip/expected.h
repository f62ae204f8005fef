/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Expected receive: what hardware does with a KDETH packet that names a receive array entry. */
#pragma once

#include <stdatomic.h>

#include "hfi/chip/kdeth.h"
#include "hfi/chip/memory.h"

#define TID_FLOWS 32
#define TID_WRITER_SOURCES 32

/* A flow register. Its low bits are the PSN that is due: generation, then sequence. */
#define TID_FLOW_SEQUENCE_BITS 11
#define TID_FLOW_SEQUENCE (BIT(TID_FLOW_SEQUENCE_BITS) - 1)
#define TID_FLOW_PSN (BIT(31) - 1)
#define TID_FLOW_VALID BIT(32) /* without it nothing is checked or suppressed */
#define TID_FLOW_SUPPRESS_HEADERS BIT(33)
#define TID_FLOW_KEEP_AFTER_SEQUENCE_ERROR BIT(34)
#define TID_FLOW_KEEP_HEADER_ON_GENERATION_ERROR BIT(35)
#define TID_FLOW_KEEP_PAYLOAD_ON_GENERATION_ERROR BIT(36)
/*
 * Set after a packet of the flow's generation that was out of sequence or damaged. Until software
 * writes the register, the flow stands still and even the packet that is due is a sequence error.
 * libpsm2 restarts a flow from the register, so that must not pass an error that it has yet to read.
 * Software clears it by writing 1. In a register that is plain memory that 1 stays, so the chip
 * sets TID_FLOW_STALLED with it, which software writes as 0, and goes by that.
 */
#define TID_FLOW_SEQUENCE_MISMATCH BIT(37)
#define TID_FLOW_STALLED BIT(63)
/* Ours, for our TID RDMA: a packet out of sequence leaves its header, and stalls nothing. */
#define TID_FLOW_REPORT_GAPS BIT(62)

/* An entry of the receive array. */
struct tid_entry {
	struct client_memory *memory; /* NULL while an expected entry is invalid */
	uint64_t address;
	uint32_t pages; /* 0 while an eager entry is invalid */
};

static inline uint32_t tid_entry_bytes(const struct tid_entry *entry)
{
	return entry->pages * TID_PAGE;
}

/*
 * Payload on its way into memory, so that consecutive packets leave in one write. The chip passes it
 * on before any RHF, and a driver must flush it before it takes memory away. It starts zeroed.
 */
struct tid_writer {
	struct client_memory *memory; /* NULL while nothing waits */
	struct batch *batch; /* that holds the sources */
	struct iovec from[TID_WRITER_SOURCES];
	unsigned int sources;
	uint64_t to;
	size_t length;
	struct rcv_context *context;
	uint32_t slid;
	struct work settle; /* flushes once the sender has had its turn */
};

/* Writes what waits, or hands it to its client: see landing.h. */
void tid_pass_on(struct tid_writer *writer);
/* Writes what waits now. */
void tid_flush(struct tid_writer *writer);
/* Forgets what waits. */
void tid_discard(struct tid_writer *writer);

/*
 * Checks a packet against its flow register and its entries, places the payload and steps the
 * flow. `errors` has the packet's damage, and gains what is found here, which is also reported as
 * a drop. Says whether the header is to be queued.
 */
bool tid_receive(struct rcv_context *context, const struct packet *packet, uint64_t *errors);
