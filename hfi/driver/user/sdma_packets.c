// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Header generation: how the driver cuts an SDMA request into packets. */
#include <errno.h>

#include "hfi/driver/descriptors.h"
#include "hfi/driver/user/sdma.h"
#include "hfi/events/sdma.h"
#include "mad/core/drop.h"

/* A turn ends after this many packets, so that other processes get theirs. */
#define TURN_PACKETS 64
/* A payload this small keeps its header: see user_sdma_send_pkts() in Linux. */
#define UNSUPPRESSED_BYTES 32

/* The most that the driver gives an engine as one packet, with its PBC. */
#define ENGINE_PACKET_MAX 16383

/* The last word of the header counts the bytes of the transfer that came before. */
#define TEMPLATE_FIELDS(F, t) F(t, transfer_offset, 60, 0, 32)
WIRE_LAYOUT_LE(template, pbc_size + USER_HEADER_SIZE, TEMPLATE_FIELDS);

DROP_REASON(sdma_source_lid, xmit_discards, "An SDMA request's source LID was not the port's.");

/* The first packet has the template's length, which cannot say less than a dword. */
static int64_t first_length(const struct sdma_request *request)
{
	if (request->length < 4)
		return request->length;
	return (int64_t)lrh_dwords(request->template + pbc_size) * 4 - USER_HEADER_SIZE - ICRC_SIZE;
}

/* Steps to the next TID if this one is full, and returns the room left. */
static uint32_t tid_room(const struct sdma_request *request, struct sdma_cursor *cursor)
{
	if (cursor->tid_offset == tid_word_bytes(request->tids[cursor->tid_index])) {
		if (cursor->tid_index + 1 == request->tid_count)
			return 0;
		cursor->tid_index++;
		cursor->tid_offset = 0;
	}
	return tid_word_bytes(request->tids[cursor->tid_index]) - cursor->tid_offset;
}

static uint32_t next_length(const struct sdma_request *request, struct sdma_cursor *cursor)
{
	uint32_t length = MIN(request->length - cursor->bytes, request->info.fragsize);
	uint32_t room;

	if (!cursor->packets)
		return first_length(request);
	room = request->tid_count ? tid_room(request, cursor) : length;
	return MIN(length, room);
}

static void advance(struct sdma_cursor *cursor, uint32_t length)
{
	cursor->packets++;
	cursor->bytes += length;
	cursor->tid_offset += length;
}

static bool template_fits_first_tid(const struct sdma_request *request, uint32_t length)
{
	const uint8_t *kdeth = request->template + pbc_size + lrh_size + bth_size;
	const uint32_t *word = request->tids;

	return kdeth_byte_offset(kdeth) + length <= tid_word_bytes(*word) &&
	       kdeth_control(kdeth) == tid_word_control(word) &&
	       kdeth_pair(kdeth) == tid_word_pair(word);
}

static int check_size(uint32_t length)
{
	if (length + pbc_size + USER_HEADER_SIZE > ENGINE_PACKET_MAX)
		return -EMSGSIZE;
	return length > MTU_MAX ? -EINVAL : 0;
}

/* The driver finds these faults as it goes, within the call; we look before sending anything. */
int sdma_check_packets(const struct sdma_request *request)
{
	struct sdma_cursor cursor = request->cursor;
	int64_t first = first_length(request);

	if (request->info.fragsize % USER_PIO_BLOCK || first < 0 ||
	    first > request->info.fragsize ||
	    (request->tid_count && !template_fits_first_tid(request, first)))
		return -EINVAL;
	if (first > ROUND_UP(request->length, 4))
		return -EFAULT;
	while (request->length && cursor.packets < request->info.npkts) {
		uint32_t length = next_length(request, &cursor);
		int error = check_size(length);

		if (!length || cursor.bytes >= request->length)
			return -EFAULT;
		if (error)
			return error;
		advance(&cursor, length);
	}
	return 0;
}

static void continue_header(struct user_file *file, const struct sdma_request *request,
			    uint8_t *pbc, uint32_t length)
{
	const struct sdma_cursor *cursor = &request->cursor;
	uint8_t *bth = pbc + pbc_size + lrh_size, *kdeth = bth + bth_size;
	bool last = cursor->packets + 1 == request->info.npkts;

	if (last)
		bth_set_ack_request(bth, true);
	template_set_transfer_offset(pbc, template_transfer_offset(pbc) + cursor->bytes);
	if (!request->tid_count) {
		bth_set_psn(bth, bth_psn(bth) + cursor->packets);
		return;
	}
	kdeth_bth_set_sequence(bth, kdeth_bth_sequence(bth) + cursor->packets);
	kdeth_aim(kdeth, request->tids[cursor->tid_index], cursor->tid_offset);
	if (last || length <= UNSUPPRESSED_BYTES)
		kdeth_set_suppress_header(kdeth, false);
	trace_request(file, request, hfi1_sdma_user_tid_info, .tidoffset = cursor->tid_offset,
		      .units = kdeth_offset(kdeth), .shift = kdeth_large_offset(kdeth));
}

static void trace_header(struct user_file *file, const struct sdma_request *request,
			 const uint8_t *pbc)
{
#define LITTLE(word) wire_get_le(pbc + 4 * (word), 0, 32)
#define BIG(word) wire_get(pbc + 4 * (word), 0, 32)
	trace_file(file, hfi1_sdma_user_header, .req = request->info.comp_idx, .pbc0 = LITTLE(0),
		   .pbc1 = LITTLE(1), .lrh0 = BIG(2), .lrh1 = BIG(3), .bth0 = BIG(4),
		   .bth1 = BIG(5), .bth2 = BIG(6), .kdeth0 = LITTLE(7), .kdeth1 = LITTLE(8),
		   .kdeth2 = LITTLE(9), .kdeth3 = LITTLE(10), .kdeth4 = LITTLE(11),
		   .kdeth5 = LITTLE(12), .kdeth6 = LITTLE(13), .kdeth7 = LITTLE(14),
		   .kdeth8 = LITTLE(15),
		   .tidval = request->tid_count && request->cursor.packets ?
				     request->tids[request->cursor.tid_index] :
				     0);
#undef LITTLE
#undef BIG
}

static void make_header(struct user_file *file, const struct sdma_request *request, uint8_t *pbc,
			uint32_t length)
{
	uint32_t bytes = USER_HEADER_SIZE + ROUND_UP(length, 4);

	memcpy(pbc, request->template, sizeof(request->template));
	pbc_set_dwords(pbc, (pbc_size + bytes) / 4);
	lrh_set_dwords(pbc + pbc_size, (bytes + ICRC_SIZE) / 4);
	if (request->cursor.packets)
		continue_header(file, request, pbc, length);
	trace_header(file, request, pbc);
}

/* A stretch of a request's payload that lies in one piece in our memory. */
struct window {
	const uint8_t *bytes;
	uint32_t start, end;
	struct batch *batch; /* held */
};

/* Copies from the cursor on into the bounce buffer, and pads the last dword. */
static int gather(struct user_file *file, const struct sdma_request *request, struct window *window)
{
	struct user_context *context = file->context;
	uint8_t *bounce = context->staging->bounce;
	uint32_t skip = request->cursor.bytes, used = 0;

	bounce += copy_displacement(request->vectors->address + skip, (uintptr_t)bounce);
	for (unsigned int i = 0; i < request->vector_count; i++) {
		const struct sdma_vector *vector = &request->vectors[i];
		uint32_t from = MIN(skip, vector->length);
		uint32_t length = MIN(vector->length - from, USER_BOUNCE_SIZE - used);

		if (length && sdma_read_payload(file, request, i, from, bounce + used, length))
			return -EFAULT;
		skip -= from;
		used += length;
	}
	memset(bounce + used, 0, ROUND_UP(used, 4) - used);
	lease_start(&context->bounce_lease, &context->staging->batch, NULL, NULL, NULL);
	*window = (struct window){ bounce, request->cursor.bytes,
				   request->cursor.bytes + ROUND_UP(used, 4),
				   &context->bounce_lease->batch };
	return 0;
}

static int open_window(struct user_file *file, const struct sdma_request *request, uint32_t length,
		       struct window *window)
{
	uint32_t start = 0, at = request->cursor.bytes;

	for (unsigned int i = 0; i < request->vector_count; i++) {
		const struct sdma_vector *vector = &request->vectors[i];

		*window =
			(struct window){ sdma_staged(file, vector), start, start + vector->length };
		if (window->bytes && start <= at && at + length <= window->end) {
			window->batch = batch_hold(&(*sdma_lease(file, file->sdma->taken))->batch);
			return 0;
		}
		start = window->end;
	}
	return gather(file, request, window);
}

static void send_window(struct user_file *file, struct sdma_request *request,
			const struct window *window)
{
	struct sdma_cursor *cursor = &request->cursor;

	for (int i = 0; i < TURN_PACKETS && sender_may_send(file->context->send.sender); i++) {
		uint8_t pbc[sizeof(request->template)];
		uint32_t length;

		if (cursor->packets == request->info.npkts)
			return;
		length = next_length(request, cursor);
		if (cursor->bytes + ROUND_UP(length, 4) > window->end)
			return;
		trace_request(file, request, hfi1_sdma_user_compute_length, .value = length);
		make_header(file, request, pbc, length);
		trace_descriptors(file->adapter->hfi, USER_HEADER_SIZE, ROUND_UP(length, 4));
		egress_send(file->context, pbc, window->bytes + (cursor->bytes - window->start),
			    ROUND_UP(length, 4), window->batch);
		advance(cursor, length);
	}
}

int sdma_send_packets(struct user_file *file, struct sdma_request *request)
{
	const uint8_t *lrh = request->template + pbc_size;
	struct window window;

	if (egress_objection(file->context, CHECK_SLID, request->template)) {
		port_drop(file->adapter->port, &drop_sdma_source_lid, lrh_slid(lrh), lrh_dlid(lrh));
		return SDMA_ABORTED;
	}
	if (open_window(file, request, ROUND_UP(next_length(request, &request->cursor), 4),
			&window))
		return -EFAULT;
	send_window(file, request, &window);
	batch_drop(window.batch);
	return 0;
}
