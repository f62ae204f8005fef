/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The calls between the two halves of /dev/infiniband/uverbsN. */
#pragma once

#include <errno.h>
#include <rdma/ib_user_verbs.h>

#include "trace/base/util.h"

#define UVERBS_MAJOR 231
#define UVERBS_FIRST_MINOR 192

enum uverbs_op {
	/*
	 * What was written [, a completion channel] -> the response [, a descriptor whose number
	 * belongs in its first word]
	 */
	UVERBS_COMMAND,
	/* -> uint64_t bytes in use, and the memory of hfi/driver/verbs/shared.h */
	UVERBS_SHARE,
	/* uint64_t guard [, /proc/self/mem]: of another process than the opener, to register memory */
	UVERBS_JOIN,
	UVERBS_CHANGE_MEMORY, /* memory_change */
	UVERBS_STAGE, /* see stage.h */
};

/* What the headers of a written command say. */
struct uverbs_frame {
	uint32_t number;
	const void *request;
	size_t request_size;
	uint64_t response; /* its address in the client */
	size_t room;
};

static inline int read_extended_frame(struct uverbs_frame *frame,
				      const struct ib_uverbs_cmd_hdr *header)
{
	const struct ib_uverbs_ex_cmd_hdr *more = frame->request;

	if (frame->request_size < sizeof(*more) || more->cmd_hdr_reserved ||
	    frame->request_size !=
		    sizeof(*more) + 8 * (header->in_words + more->provider_in_words) ||
	    !more->response != !(header->out_words || more->provider_out_words))
		return -EINVAL;
	*frame = (struct uverbs_frame){ header->command, more + 1, 8 * header->in_words,
					more->response, 8 * header->out_words };
	return 0;
}

static inline int uverbs_read_frame(struct uverbs_frame *frame, const void *written, size_t size)
{
	const size_t srq_request = sizeof(struct ib_uverbs_modify_srq);
	const struct ib_uverbs_cmd_hdr *header = written;
	size_t address_at = 0;

	if (size < sizeof(*header) ||
	    header->command & ~(IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_CMD_COMMAND_MASK))
		return -EINVAL;
	*frame = (struct uverbs_frame){ header->command, header + 1, size - sizeof(*header), 0,
					4 * header->out_words };
	if (header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED)
		return read_extended_frame(frame, header);
	if (4U * header->in_words != size)
		return -EINVAL;
	/* It has no response, so rdmavt takes an address for the new queue's offset. */
	if (header->command == IB_USER_VERBS_CMD_MODIFY_SRQ) {
		address_at = srq_request;
		frame->room = frame->request_size >= srq_request + 8 ? sizeof(uint64_t) : 0;
	}
	if (frame->room && frame->request_size >= address_at + sizeof(frame->response))
		memcpy(&frame->response, (const uint8_t *)frame->request + address_at,
		       sizeof(frame->response));
	return 0;
}
