/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A receive context, whoever reads it: a header queue, eager buffers and expected receive. */
#pragma once

#include "hfi/chip/expected.h"
#include "hfi/chip/queue.h"
#include "hfi/chip/rhf.h"

#define RCV_EAGER_UNIT 64
#define RCV_SEQUENCE_MAX 13

/* In the order of the hardware's page. The reader writes the two heads, and is not trusted. */
struct rcv_registers {
	_Atomic uint64_t tail, head; /* in dwords */
	_Atomic uint64_t eager_tail, eager_head;
	_Atomic uint64_t eager_offset; /* in RCV_EAGER_UNITs */
};

struct rcv_context {
	/* A driver sets these while the context is stopped. Any geometry is safe. */
	struct port *port;
	uint8_t number;
	struct client_memory *memory; /* has the queue, its tail and the eager buffers */
	struct rcv_registers *registers;
	uint64_t queue; /* entry_count entries, each ending in its RHF */
	uint32_t entry_count;
	uint32_t entry_size;
	const struct tid_entry *eager; /* its part of the receive array */
	uint32_t eager_count;
	uint32_t eager_size;
	/* After each header, perhaps inside the sender's hfi_send(): so it must not send. */
	void (*interrupt)(struct rcv_context *context, const struct packet *packet, uint64_t rhf);
	_Atomic uint32_t *holding; /* if not NULL, shows whether packets wait for a head to move */
	bool pushes_back; /* on the senders of packets that wait: see queue.h */

	/* These it may change at any time. */
	uint64_t tail_address; /* if not 0, where the tail register is copied to */
	const struct tid_entry *expected; /* its other part of the receive array */
	uint32_t expected_count;
	_Atomic uint64_t *flows; /* TID_FLOWS registers, or NULL to check no flow */
	bool one_packet_per_buffer;
	bool waits_for_queue, waits_for_eager; /* when that is full, instead of dropping */
	bool checks_job_key;
	uint16_t job_key;

	/* The chip's own. */
	bool enabled;
	uint8_t sequence; /* of the last entry; 0 at first */
	uint32_t tail; /* the next entry */
	uint32_t shown_tail; /* the first whose RHF does not show */
	struct landing *landing; /* what stands between the two: see landing.h */
	uint32_t eager_tail; /* the buffer being filled */
	uint32_t eager_used; /* bytes of it */
	uint64_t received; /* packets */
	struct queue waiting; /* for a head to move */
};

extern const struct drop_reason drop_context_closed;

/* Enables a stopped context, with empty queues and the RHF's sequence at its start. */
void rcv_start(struct rcv_context *context);
/* Disables it, and drops the packets that wait. */
void rcv_stop(struct rcv_context *context);
/* Call it when a head may have moved. Says whether a waiting packet went on. */
bool rcv_resume(struct rcv_context *context);

/* For hfi_arrive(): takes a packet that has been steered here, and has passed the checks. */
void rcv_accept(struct rcv_context *context, const struct packet *packet);

/* An entry of the header queue that lacks only its RHF. */
struct rcv_posted {
	void *rhf_at;
	uint64_t rhf;
};

/* Writes the RHF of the entry at `shown_tail`, and interrupts. */
void rcv_show(struct rcv_context *context, const struct packet *packet, struct rcv_posted posted);

/* The entry that the reader is at. The geometry must be sound. */
static inline uint32_t rcv_head(const struct rcv_context *context)
{
	return (uint32_t)context->registers->head / (context->entry_size / 4) %
	       context->entry_count;
}

/* The RHF errors that a packet has before it is placed. */
static inline uint64_t packet_damage(const struct packet *packet)
{
	return packet->errors | (packet_length_agrees(packet) ? 0 : RHF_LENGTH_ERROR);
}
