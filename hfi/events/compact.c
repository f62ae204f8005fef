// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* In the compact view, a packet's arrival has a line only if the adapter flagged an error. */
#include <inttypes.h>

#include "trace/text.h"

static void print_errors(FILE *out, const struct trace_record *record, void *state)
{
	uint64_t errors = trace_record_number(record, "eflags");

	if (errors)
		fprintf(out, "error      packet for context %" PRIu64 " with RHF flags %#" PRIx64,
			trace_record_number(record, "ctxt"), errors);
}

REGISTER(trace_printers, struct trace_printer, arrivals) = { "hfi1_rx:hfi1_r*", true,
							     .print = print_errors };
