// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What PIO and SDMA have in common: a PBC and a header become a packet. */
#include "hfi/driver/user/context.h"

const char *egress_objection(const struct port *port, const uint8_t *pbc)
{
	const uint8_t *lrh = pbc + pbc_size;
	unsigned int sc = lrh_sc(lrh) | pbc_sc_high(pbc) << 4;

	if (pbc_bypass(pbc))
		return "bypass packet";
	if (lrh_next(lrh) != LNH_BTH)
		return "no BTH after the LRH";
	if (bth_opcode(lrh + lrh_size) < KDETH_OPCODE_MIN)
		return "not a user opcode";
	if (pbc_vl(pbc) >= DATA_VLS || pbc_vl(pbc) != port->tables->sc_to_vl[sc])
		return "SC and VL disagree";
	return NULL;
}

void egress_send(struct user_context *context, const uint8_t *pbc, const uint8_t *payload,
		 uint32_t length)
{
	struct packet packet = {
		.header_length = MIN(lrh_dwords(pbc + pbc_size) * 4 - ICRC_SIZE, USER_HEADER_SIZE),
		.sc_high = pbc_sc_high(pbc),
		.payload = payload,
		.payload_length = length,
	};

	memcpy(packet.header, pbc + pbc_size, USER_HEADER_SIZE);
	context->sent++;
	context->send.congested =
		hfi_send_or_loop(context->adapter->port, &packet) == SEND_CONGESTED;
}

bool egress_is_stalled(const struct user_context *context)
{
	return context->send.congested && context_hfi(context)->node.model->stalled_cables;
}

bool user_is_stalled(const struct user_file *file)
{
	return file->context && egress_is_stalled(file->context);
}
