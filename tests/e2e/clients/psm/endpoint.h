/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A user context driven as libpsm2 drives it, for unit tests and real clients alike. It knows only
 * the kernel's header and the hardware's bit positions, and none of the emulator's layouts.
 */
#pragma once

#define IB_USER_MAD_H /* see hfi/driver/user/layout.h */
#include <rdma/hfi/hfi1_user.h>
#include <sys/uio.h>

#include "trace/base/util.h"

#define PAGE 4096
#define DEFAULT_PKEY 0x8001
#define VERSION (HFI1_USER_SWMAJOR << 16 | HFI1_USER_SWMINOR)

#define CREDIT_HALTED BIT(11)
#define KDETH_INTERRUPT BIT(28)
#define KDETH_SUPPRESS BIT(29)

#define FLOW_VALID BIT(32)
#define FLOW_SUPPRESS BIT(33)
#define FLOW_KEEP_AFTER_SEQUENCE BIT(34)
#define FLOW_KEEP_HEADER BIT(35)
#define FLOW_KEEP_PAYLOAD BIT(36)
#define FLOW_PSN(generation, sequence) ((generation) << 11 | (sequence))

#define ERROR_SEQUENCE BIT(57)
#define ERROR_GENERATION BIT(58)
#define ERROR_TID BIT(59)
#define ERROR_LENGTH BIT(60)

static inline uint32_t pages_of_tid(uint32_t word)
{
	return word & 0x7ff;
}

static inline uint32_t entry_of_tid(uint32_t word)
{
	return (word >> 22) * 2 + (word >> 20 & 3) - 1;
}

struct endpoint {
	/* The system calls. They return a negative errno, and `map` NULL. */
	int (*ioctl)(struct endpoint *endpoint, unsigned long request, void *argument);
	void *(*map)(struct endpoint *endpoint, uint64_t token, size_t size, int protection);
	int (*writev)(struct endpoint *endpoint, const struct iovec *vectors, int count);
	uint16_t lid;

	struct hfi1_ctxt_info context;
	struct hfi1_base_info base;
	volatile uint64_t *credits, *pio_start, *pio, *registers, *events;
	volatile struct hfi1_status *status;
	volatile struct hfi1_sdma_comp_entry *completions;
	const uint8_t *headers, *eager;
	uint32_t blocks_written, entries_read;
};

/* `user` may be NULL for a context of its own. */
int endpoint_open(struct endpoint *endpoint, const struct hfi1_user_info *user);
/* CTXT_RESET, and a fresh start of whatever that restarts. */
int endpoint_reset(struct endpoint *endpoint);

/* For an eager packet with this much payload. */
struct hfi1_pkt_header header_to(const struct endpoint *from, const struct endpoint *to,
				 size_t length);
/* Makes it an expected packet. */
void header_aim(struct hfi1_pkt_header *header, uint32_t tid, uint32_t offset, unsigned int flow,
		uint32_t psn);

/* Writes words `first` to `end` of a packet that starts at the next free block. */
void endpoint_write(struct endpoint *endpoint, const struct hfi1_pkt_header *header,
		    const void *payload, size_t length, size_t first, size_t end);
/* Writes the rest of it from word `first`. The caller sees to it that there are credits. */
void endpoint_finish(struct endpoint *endpoint, const struct hfi1_pkt_header *header,
		     const void *payload, size_t length, size_t first);

static inline void endpoint_send(struct endpoint *endpoint, const struct hfi1_pkt_header *header,
				 const void *payload, size_t length)
{
	endpoint_finish(endpoint, header, payload, length, 0);
}

struct arrival {
	uint64_t rhf;
	uint64_t errors;
	bool expected;
	uint32_t length; /* of the payload, padded */
	const uint8_t *payload; /* NULL unless it is in an eager buffer */
	struct hfi1_pkt_header header; /* without PBC */
};

/* Takes the next header, if there is one, and moves both head registers. */
bool endpoint_receive(struct endpoint *endpoint, struct arrival *arrival);

/* TID_UPDATE, TID_FREE and TID_INVAL_READ. They return the count of words or a negative errno. */
int endpoint_register(struct endpoint *endpoint, void *start, size_t length, uint32_t *tids);
int endpoint_free(struct endpoint *endpoint, const uint32_t *tids, size_t count);
int endpoint_invalid(struct endpoint *endpoint, uint32_t *tids);

struct sdma {
	struct {
		struct sdma_req_info info;
		struct hfi1_pkt_header header;
	} head;
	struct iovec vectors[12];
	int count;
};

/* Eager, in slot 0, with as many packets as the payload needs. */
void sdma_prepare(struct sdma *sdma, const struct endpoint *from, const struct endpoint *to,
		  const void *payload, size_t length, size_t fragment);
/* Makes it expected. `packets` depends on where the TIDs end. */
void sdma_aim(struct sdma *sdma, const uint32_t *tids, size_t count, uint32_t offset,
	      unsigned int flow, uint32_t psn, unsigned int packets);
int sdma_submit(struct endpoint *endpoint, const struct sdma *sdma);

/* Bytes that differ with position and seed. */
void fill_pattern(uint8_t *bytes, size_t length, uint32_t seed);
bool is_zero(const uint8_t *bytes, size_t length);
