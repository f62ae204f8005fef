// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Takes a header apart into the fields of the header events. */
#include "hfi/events/ibhdrs.h"

#include "hfi/chip/headers.h"
#include "hfi/chip/rhf.h"
#include "hfi/events/opcodes.h"

#define HEADER_MAX (lrh16_size + grh_size + bth_size + IBHDR_EXTENSION_MAX)
#define MANAGEMENT_HLEN 16 /* as the driver reports it */

/* What the driver prints but the model has no use for. */
#define LRH16_EXTRA(F, t) F(t, rc, 4, 25, 3) F(t, age, 12, 16, 8)
WIRE_LAYOUT_LE(traced_lrh16, lrh16_size, LRH16_EXTRA);

/* The input event's fields, which include all of the output events'. */
typedef struct trace_args_input_ibhdr decoded;

/* The driver reads a 16B packet's pad count and migration bit from their 9B places, too. */
static void decode_bth(decoded *fields, const uint8_t *bth)
{
	fields->opcode = bth_opcode(bth);
	fields->se = bth_solicited(bth);
	fields->mig = bth_migrated(bth);
	fields->pad = bth_pad(bth);
	fields->tver = bth_version(bth);
	fields->qpn = bth_qpn(bth);
	fields->ack = bth_ack_request(bth);
	fields->psn = bth_psn(bth);
	fields->ehdrs = bth + bth_size;
	fields->ehdrs_count = ibhdr_opcodes[fields->opcode].length;
}

static void decode_9b(decoded *fields, const uint8_t *lrh, bool fifth_sc_bit)
{
	const uint8_t *bth = lrh + lrh_size + (lrh_next(lrh) == LNH_GRH ? grh_size : 0);

	fields->sc = lrh_sc(lrh) | fifth_sc_bit << 4;
	fields->lver = lrh_version(lrh);
	fields->sl = lrh_sl(lrh);
	fields->lnh = lrh_next(lrh);
	fields->dlid = lrh_dlid(lrh);
	fields->len = lrh_dwords(lrh);
	fields->slid = lrh_slid(lrh);
	fields->pkey = bth_pkey(bth);
	fields->fecn = bth_fecn(bth);
	fields->becn = bth_becn(bth);
	decode_bth(fields, bth);
}

static void decode_16b(decoded *fields, const uint8_t *lrh)
{
	static const uint8_t nothing[MANAGEMENT_HLEN];
	const uint8_t *next = lrh + lrh16_size;

	fields->slid = lrh16_slid_high(lrh) << 20 | lrh16_slid_low(lrh);
	fields->dlid = lrh16_dlid_high(lrh) << 20 | lrh16_dlid_low(lrh);
	fields->len = lrh16_flits(lrh);
	fields->becn = lrh16_becn(lrh);
	fields->fecn = lrh16_fecn(lrh);
	fields->sc = lrh16_sc(lrh);
	fields->rc = traced_lrh16_rc(lrh);
	fields->l4 = lrh16_l4(lrh);
	fields->pkey = lrh16_pkey(lrh);
	fields->entropy = lrh16_entropy(lrh);
	fields->age = traced_lrh16_age(lrh);
	if (fields->l4 != L4_MANAGEMENT) {
		decode_bth(fields, next + (fields->l4 == L4_GRH ? grh_size : 0));
		return;
	}
	fields->opcode = OPCODE_UD_SEND_ONLY;
	fields->dest_qpn = mgmt16_destination_qpn(next);
	fields->src_qpn = mgmt16_source_qpn(next);
	fields->ehdrs = nothing;
	fields->ehdrs_count = sizeof(nothing);
}

static void decode(decoded *fields, uint8_t copy[HEADER_MAX], const void *header, size_t length,
		   bool is_16b, bool fifth_sc_bit)
{
	memcpy(copy, header, MIN(length, HEADER_MAX));
	fields->l2 = lrh16_l2(copy);
	if (is_16b)
		decode_16b(fields, copy);
	else
		decode_9b(fields, copy, fifth_sc_bit);
}

void ibhdr_record_input(const struct trace_task *task, const char *dev, const void *header,
			size_t length, uint64_t rhf)
{
	decoded fields = { .dev = dev, .etype = rhf_type(rhf) };
	uint8_t copy[HEADER_MAX] = { 0 };

	decode(&fields, copy, header, length, fields.etype == RHF_BYPASS, rhf_sc_high(rhf));
	trace_fire_input_ibhdr(task, &fields);
}

#define COPY(kind, type, name) .name = fields.name,

void ibhdr_record_output(const struct trace_task *task, const struct trace_event *event,
			 const char *dev, const void *header, size_t length, bool is_16b,
			 unsigned int sc)
{
	decoded fields = { 0 };
	uint8_t copy[HEADER_MAX] = { 0 };

	decode(&fields, copy, header, length, is_16b, sc & BIT(4));

	struct trace_args_output_ibhdr output = { .dev = dev,
						  .hdr_type = is_16b,
						  .ehdrs_count = fields.ehdrs_count,
						  IBHDR_CONGESTION(COPY) IBHDR_REST(COPY) };

	trace_emit_output_ibhdr(task, event, &output);
}
