/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The driver's hfi1_ibhdrs events, decoded from the bytes of a header:
 *
 *	trace_input_ibhdr(&node->task, dev, header, length, rhf);
 *	trace_output_ibhdr(&node->task, pio_output_ibhdr, dev, header, length, is_16b, sc);
 *
 * `header` starts at the LRH, and bytes beyond `length` read as zero. The RHF gives the packet's
 * type and the fifth bit of a 9B packet's SC; on output `sc` gives that bit.
 */
#pragma once

#include "trace/kernel.h"

#define IBHDR_CONGESTION(F) \
	F(INT, u8, ack)     \
	F(INT, u8, age)     \
	F(INT, bool, becn)  \
	F(INT, bool, fecn)
#define IBHDR_REST(F)         \
	F(INT, u8, l4)        \
	F(INT, u8, lnh)       \
	F(INT, u8, lver)      \
	F(INT, u8, mig)       \
	F(INT, u8, opcode)    \
	F(INT, u8, pad)       \
	F(INT, u8, rc)        \
	F(INT, u8, sc)        \
	F(INT, u8, se)        \
	F(INT, u8, sl)        \
	F(INT, u8, tver)      \
	F(INT, u16, entropy)  \
	F(INT, u16, len)      \
	F(INT, u16, pkey)     \
	F(INT, u32, dlid)     \
	F(INT, u32, psn)      \
	F(INT, u32, qpn)      \
	F(INT, u32, slid)     \
	F(INT, u32, dest_qpn) \
	F(INT, u32, src_qpn)  \
	F(DYNAMIC, u8, ehdrs)
#define INPUT_IBHDR_FIELDS(F) \
	F(STRING, dev) F(INT, u8, etype) IBHDR_CONGESTION(F) F(INT, u8, l2) IBHDR_REST(F)
#define OUTPUT_IBHDR_FIELDS(F) F(STRING, dev) F(INT, u8, hdr_type) IBHDR_CONGESTION(F) IBHDR_REST(F)

void ibhdr_print_input_format(FILE *out);
void ibhdr_print_output_format(FILE *out);

TRACE_GENERATED_CLASS(input_ibhdr, INPUT_IBHDR_FIELDS, ibhdr_print_input_format);
TRACE_GENERATED_CLASS(output_ibhdr, OUTPUT_IBHDR_FIELDS, ibhdr_print_output_format);
TRACE_EVENT(hfi1_ibhdrs, input_ibhdr, input_ibhdr);
TRACE_EVENT(hfi1_ibhdrs, pio_output_ibhdr, output_ibhdr);
TRACE_EVENT(hfi1_ibhdrs, sdma_output_ibhdr, output_ibhdr);
TRACE_EVENT(hfi1_ibhdrs, ack_output_ibhdr, output_ibhdr);

#define trace_input_ibhdr(task, ...)                           \
	do {                                                   \
		if (trace_enabled(task, input_ibhdr))          \
			ibhdr_record_input(task, __VA_ARGS__); \
	} while (0)

#define trace_output_ibhdr(task, event, ...)                                          \
	do {                                                                          \
		if (trace_enabled(task, event))                                       \
			ibhdr_record_output(task, &trace_event_##event, __VA_ARGS__); \
	} while (0)

void ibhdr_record_input(const struct trace_task *task, const char *dev, const void *header,
			size_t length, uint64_t rhf);
void ibhdr_record_output(const struct trace_task *task, const struct trace_event *event,
			 const char *dev, const void *header, size_t length, bool is_16b,
			 unsigned int sc);
