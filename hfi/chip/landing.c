// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/landing.h"

#include <utlist.h>

#include "hfi/chip/errands.h"
#include "mad/core/drop.h"

/* In a context's list, whose first is always payload that has not landed. */
struct landing {
	struct landing *prev, *next;
	struct rcv_context *context;
	bool awaited;
	union {
		struct {
			struct placing placing;
			uint32_t slid;
		};
		struct {
			struct rcv_posted posted;
			struct packet header;
		};
	};
};

static struct landing *append(struct rcv_context *context, bool awaited)
{
	struct landing *landing = xmalloc(sizeof(*landing));

	landing->context = context;
	landing->awaited = awaited;
	DL_APPEND(context->landing, landing);
	return landing;
}

static void discard(struct rcv_context *context, struct landing *landing)
{
	DL_DELETE(context->landing, landing);
	free(landing);
}

static void landed(struct placing *placing, int error)
{
	struct landing *landing = container_of(placing, struct landing, placing);
	struct rcv_context *context = landing->context;

	if (error)
		port_drop(context->port, &drop_tid_unmapped, landing->slid, context->port->lid);
	discard(context, landing);
	while ((landing = context->landing) && !landing->awaited) {
		rcv_show(context, &landing->header, landing->posted);
		discard(context, landing);
	}
}

bool landing_start(const struct tid_writer *writer)
{
	struct errands *errands = writer->memory->errands;
	struct landing *landing;

	if (!batch_is_staged(writer->batch) || writer->sources > 1 || !errands_take_copy(errands) ||
	    (writer->length < ERRAND_MIN_BYTES && !errands->copies))
		return false;
	landing = append(writer->context, true);
	landing->slid = writer->slid;
	landing->placing.landed = landed;
	placing_start(errands, &landing->placing, writer->memory, writer->to, writer->from[0],
		      writer->batch);
	return true;
}

void landing_show_after(struct rcv_context *context, const struct packet *packet,
			struct rcv_posted posted)
{
	struct landing *landing = append(context, false);

	landing->posted = posted;
	landing->header = *packet;
	landing->header.payload = NULL;
	landing->header.batch = NULL;
	landing->header.sender = NULL;
}

void landing_finish(struct rcv_context *context)
{
	while (context->landing)
		errands_recall_copies(context->landing->placing.memory->errands);
}
