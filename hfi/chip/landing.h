/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* While a context's client copies expected payload, the RHFs that follow it are kept from showing. */
#pragma once

#include "hfi/chip/receive.h"

extern const struct drop_reason drop_tid_unmapped;

/* Hands the writer's payload to its client. False if it is the device's to write. */
bool landing_start(const struct tid_writer *writer);
/* Calls rcv_show() once all payload before has landed. Only while `context->landing` is set. */
void landing_show_after(struct rcv_context *context, const struct packet *packet,
			struct rcv_posted posted);
/* Makes everything land and show now. */
void landing_finish(struct rcv_context *context);
