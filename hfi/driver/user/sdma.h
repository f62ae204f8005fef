/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A user SDMA request: a header template, payload vectors and, if expected, the TIDs to fill. */
#pragma once

#include "hfi/driver/user/context.h"

#define SDMA_PAYLOAD_VECTORS 8
#define SDMA_TID_WORDS 1024

/* What the engine reports of a request that it gave up; the completion holds the negative. */
#define SDMA_ABORTED 2

/* How far a request has got. */
struct sdma_cursor {
	uint32_t packets;
	uint32_t bytes;
	uint32_t tid_index;
	uint32_t tid_offset;
};

struct sdma_request {
	STAILQ_ENTRY(sdma_request) link;
	struct sdma_req_info info;
	uint8_t template[pbc_size + USER_HEADER_SIZE];
	struct sdma_vector vectors[SDMA_PAYLOAD_VECTORS];
	uint8_t *kept[SDMA_PAYLOAD_VECTORS]; /* copies of those whose pages have been unmapped */
	uint32_t vector_count;
	uint32_t length;
	struct sdma_cursor cursor;
	uint32_t tid_count; /* 0 if eager */
	uint32_t tids[];
};

struct sdma_queue {
	STAILQ_HEAD(, sdma_request) requests;
	bool slot_taken[USER_SDMA_SLOTS];
	uint32_t taken; /* the call that the requests came with */
	bool owes_answer;
	struct lease *leases[SDMA_STAGES]; /* the queue holds that call's while it has requests */
};

static inline struct lease **sdma_lease(const struct user_file *file, uint32_t call)
{
	return &file->sdma->leases[call % SDMA_STAGES];
}

/* An event about one request. */
#define trace_request(file, request, event, ...) \
	trace_file(file, event, .comp_idx = (request)->info.comp_idx, __VA_ARGS__)

/* The bytes of a vector if they are in the stage of the current call, or NULL. */
const uint8_t *sdma_staged(const struct user_file *file, const struct sdma_vector *vector);
/* Reads a payload vector, whose pages the driver has pinned. Gives 0 or -EFAULT. */
int sdma_read_payload(const struct user_file *file, const struct sdma_request *request,
		      unsigned int index, uint64_t offset, void *to, size_t length);
/* The pages are about to go, so requests that have yet to read them take a copy. */
void sdma_keep_payload(struct user_file *file, uint64_t start, uint64_t end);

/* Gives 0 if every packet of the request can be made, or the driver's errno. */
int sdma_check_packets(const struct sdma_request *request);

/*
 * Sends some of the packets that are left. Gives 0, -EFAULT if the payload has gone, or
 * SDMA_ABORTED if hardware would not send it.
 */
int sdma_send_packets(struct user_file *file, struct sdma_request *request);
