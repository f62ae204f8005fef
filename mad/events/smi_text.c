// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The SMI events fill most traces, and libtraceevent spends a printf() on each byte of a path. */
#include <inttypes.h>

#include "mad/core/mad.h"
#include "trace/text.h"

static void print_path(FILE *out, const struct trace_record *record, const char *name)
{
	static const char digits[] = "0123456789abcdef";
	char text[3 * SMP_PATH_SIZE], *end = text;
	size_t length;
	const uint8_t *path = trace_record_bytes(record, name, &length);

	for (size_t i = 0; i < MIN(length, SMP_PATH_SIZE); i++) {
		*end++ = digits[path[i] >> 4];
		*end++ = digits[path[i] & 15];
		*end++ = ' ';
	}
	fprintf(out, "%s %.*s", name, (int)(end - text), text);
}

static void print_lid(FILE *out, const struct trace_record *record, const char *name)
{
	uint32_t lid = trace_record_number(record, name);

	if (strstr(record->format->name, "_opa_"))
		fprintf(out, "%s 0x%08x ", name, be32toh(lid));
	else
		fprintf(out, "%s 0x%04x ", name, be16toh(lid));
}

static void print_smi(FILE *out, const struct trace_record *record, void *state)
{
	fprintf(out, "OPA SMP: hop_ptr %" PRIu64 " hop_cnt %" PRIu64 " mkey 0x%016" PRIx64 " ",
		trace_record_number(record, "hop_ptr"), trace_record_number(record, "hop_cnt"),
		be64toh(trace_record_number(record, "mkey")));
	print_lid(out, record, "dr_slid");
	print_lid(out, record, "dr_dlid");
	print_path(out, record, "initial_path");
	print_path(out, record, "return_path");
}

REGISTER(trace_printers, struct trace_printer, smi) = { "ib_mad:*_smi", .print = print_smi };
