// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What PIO and SDMA have in common: a PBC and a header become a packet. */
#include "hfi/driver/user/context.h"

const char *egress_objection(const struct user_context *context, uint32_t enabled,
			     const uint8_t *pbc)
{
	const struct port *port = context->adapter->port;
	struct send_checks checks = {
		.enabled = enabled,
		.longest = USER_PIO_MAX_BYTES,
		.slid = port->lid ?: LID_PERMISSIVE, /* which no 9B header can have */
		.slid_mask = UINT32_MAX << port->lmc,
		.job_key = context->job_key,
		.job_key_mask = UINT16_MAX,
		.pkey = context->send.pkey,
		.barred_vls = (uint16_t)(UINT16_MAX << DATA_VLS),
		.opcode = KDETH_OPCODE_MIN,
		.opcode_mask = KDETH_OPCODE_MIN,
	};

	return send_objection(&checks, port, pbc, pbc_size + USER_HEADER_SIZE);
}

static void wake(void *owner)
{
	struct user_context *context = owner;

	for_each_sharer(context, file)
		context->adapter->driver->ops->wake(file);
}

static void release_staging(struct batch *batch)
{
	struct staging *staging = container_of(batch, struct staging, batch);

	staging->ops->release(&staging->storage);
	free(staging);
}

void egress_open(struct user_context *context)
{
	context->send.sender = sender_new(wake, context);
	context->staging = xmalloc(sizeof(*context->staging));
	context->staging->ops = context->adapter->driver->ops;
	context->staging->storage = context->storage;
	context->staging->batch = (struct batch){ 1, release_staging };
}

void egress_close(struct user_context *context)
{
	sender_close(context->send.sender);
	lease_abandon(&context->bounce_lease);
	batch_drop(&context->staging->batch);
}

void egress_send(struct user_context *context, const uint8_t *pbc, const uint8_t *payload,
		 uint32_t length, struct batch *batch)
{
	struct packet packet = {
		.header_length = MIN(lrh_dwords(pbc + pbc_size) * 4 - ICRC_SIZE, USER_HEADER_SIZE),
		.sc_high = pbc_sc_high(pbc),
		.payload = payload,
		.payload_length = length,
		.batch = batch,
		.sender = context->send.sender,
	};

	memcpy(packet.header, pbc + pbc_size, USER_HEADER_SIZE);
	context->sent++;
	hfi_send_or_loop(context->adapter->port, &packet);
}
