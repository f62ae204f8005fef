/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Expected receive: what hardware does with a KDETH packet that names a receive array entry. */
#pragma once

#include <stdatomic.h>

#include "hfi/chip/array.h"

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
 * Hardware has this as bit 37, which software clears by writing 1. Our register is plain memory, so
 * we use a bit that software writes as 0.
 */
#define TID_FLOW_STALLED BIT(63)

/*
 * Payload on its way into a client. Consecutive packets leave in one write, so their payload must
 * last until tid_flush(), which must come before anyone can see a header or free an entry.
 */
struct tid_writer {
	struct client_memory *memory; /* NULL while nothing waits */
	bool gathers; /* its memories take a write from several sources */
	struct iovec from[TID_WRITER_SOURCES];
	unsigned int sources;
	uint64_t to;
	size_t length;
	struct port *port; /* to report a failure on */
	uint32_t slid;
};

void tid_flush(struct tid_writer *writer);

struct tid_verdict {
	bool post_header;
	uint64_t errors; /* for its RHF */
};

/*
 * Checks a packet against its flow register and its entries, places the payload and steps the
 * flow. `flows` may be memory that a client writes. Whatever is discarded is reported as a drop.
 */
struct tid_verdict tid_receive(const struct tid_array *array, _Atomic uint64_t *flows,
			       struct tid_writer *writer, struct port *port,
			       const struct packet *packet);

/*
 * After a packet of the flow's generation that was out of sequence or damaged. Until software
 * writes the register, the flow stands still and even the packet that is due is a sequence error.
 * libpsm2 restarts a flow from the register, so that must not pass an error that it has yet to read.
 */
void tid_stall(_Atomic uint64_t *flows, const struct packet *packet);
