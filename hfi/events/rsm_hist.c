// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* ctxt_rsm_hist, which like the kernel's counts the records printed before it. */
#include "trace/text.h"

struct histogram {
	unsigned long packets;
	unsigned long by_context[255];
};

static void print_histogram(FILE *out, const struct trace_record *record, void *state)
{
	struct histogram *histogram = state;
	uint64_t context = trace_record_number(record, "ctxt");

	fprintf(out, "packet[%lu]", histogram->packets++);
	for (size_t i = 0; i < ARRAY_SIZE(histogram->by_context); i++)
		if (histogram->by_context[i])
			fprintf(out, "(%zu:%lu)", i, histogram->by_context[i]);
	if (context < ARRAY_SIZE(histogram->by_context))
		histogram->by_context[context]++;
}

REGISTER(trace_printers, struct trace_printer, rsm_hist) = {
	.events = "ctxt_rsm_hist",
	.state_size = sizeof(struct histogram),
	.print = print_histogram,
};
