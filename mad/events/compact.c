// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The compact view of MADs: a line where one is sent, and one at each node that receives it. The
 * kernel splits a hop over several events, so each line draws on the event before it too.
 */
#include <inttypes.h>

#include "mad/core/mad.h"
#include "mad/events/names.h"
#include "trace/text.h"

struct header {
	int32_t pid; /* 0 if none has been seen */
	uint8_t class, class_version, method;
	uint16_t status, attribute;
	uint32_t modifier;
	uint64_t tid;
};

struct route {
	int32_t pid;
	uint8_t hop_pointer, hop_count;
	uint8_t path[SMP_PATH_SIZE];
};

struct recent {
	struct header received;
	struct route outgoing;
};

static struct header header_of(const struct trace_record *record)
{
	bool is_umad = trace_format_field(record->format, "mad_status");

	return (struct header){
		.pid = record->pid,
		.class = trace_record_number(record, "mgmt_class"),
		.class_version = trace_record_number(record, "class_version"),
		.method = trace_record_number(record, "method"),
		.status = be16toh(trace_record_number(record, is_umad ? "mad_status" : "status")),
		.attribute = be16toh(trace_record_number(record, "attr_id")),
		.modifier = be32toh(trace_record_number(record, "attr_mod")),
		.tid = be64toh(trace_record_number(record, "tid")),
	};
}

static struct route route_of(const struct trace_record *record)
{
	struct route route = { record->pid, trace_record_number(record, "hop_ptr"),
			       trace_record_number(record, "hop_cnt") };
	size_t length;
	const uint8_t *path = trace_record_bytes(record, "initial_path", &length);

	memcpy(route.path, path, MIN(length, sizeof(route.path)));
	return route;
}

static void print_name(FILE *out, const char *name, const char *kind, unsigned int number)
{
	if (name)
		fputs(name, out);
	else
		fprintf(out, "%s0x%x", kind, number);
}

static void print_header(FILE *out, const char *verb, const struct header *header)
{
	bool directed = header->class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
	unsigned int status = header->status & (directed ? 0x7fff : 0xffff);

	fprintf(out, "%-9s", verb);
	print_name(out, mad_class_name(header->class), "Class", header->class);
	print_name(out, mad_method_name(header->method), "Method", header->method);
	fputc('(', out);
	print_name(out, mad_attribute_name(header->class, header->class_version, header->attribute),
		   "", header->attribute);
	fprintf(out, ") tid %#" PRIx32, (uint32_t)header->tid);
	if (header->modifier)
		fprintf(out, " modifier %#" PRIx32, header->modifier);
	if (status)
		fprintf(out, " status %#x", status);
}

static void print_path(FILE *out, const struct route *route)
{
	fputs(" path 0", out);
	for (unsigned int hop = 1; hop <= route->hop_count && hop < SMP_PATH_SIZE; hop++)
		fprintf(out, ",%u", route->path[hop]);
}

static void print_received(FILE *out, const struct trace_record *record, struct recent *recent)
{
	recent->received = header_of(record);
	if (recent->received.class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	print_header(out, "receive", &recent->received);
	fprintf(out, " from lid %" PRIu64, trace_record_number(record, "slid"));
}

static void print_hop(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct route route = route_of(record);
	char verb[16];

	snprintf(verb, sizeof(verb), "hop %u/%u", route.hop_pointer, route.hop_count);
	if (recent->received.pid == record->pid)
		print_header(out, verb, &recent->received);
	else
		fprintf(out, "%-9sSMP", verb);
	print_path(out, &route);
}

static void note_outgoing(FILE *out, const struct trace_record *record, struct recent *recent)
{
	recent->outgoing = route_of(record);
}

/* Forwarding an SMP or answering a MAD needs no line beyond that of receiving it. */
static void print_sent(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct header header = header_of(record);

	if (header.pid == recent->received.pid && header.tid == recent->received.tid)
		return;
	print_header(out, "send", &header);
	if (header.class != UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		fprintf(out, " to lid %" PRIu64, trace_record_number(record, "dlid"));
	else if (recent->outgoing.pid == record->pid)
		print_path(out, &recent->outgoing);
}

static void print_timeout(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct header header = header_of(record);

	print_header(out, "timeout", &header);
}

static void print_compact(FILE *out, const struct trace_record *record, void *state)
{
	static const struct {
		const char *event;
		void (*print)(FILE *out, const struct trace_record *record, struct recent *recent);
	} lines[] = {
		{ "ib_mad_recv_done_handler", print_received },
		{ "ib_mad_handle_opa_smi", print_hop },
		{ "ib_mad_handle_ib_smi", print_hop },
		{ "ib_mad_handle_out_opa_smi", note_outgoing },
		{ "ib_mad_handle_out_ib_smi", note_outgoing },
		{ "ib_mad_ib_send_mad", print_sent },
		{ "ib_umad_read_send", print_timeout },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		if (strcmp(record->format->name, lines[i].event) == 0)
			lines[i].print(out, record, state);
}

REGISTER(trace_printers, struct trace_printer, mads) = { "ib_*mad:", true, sizeof(struct recent),
							 print_compact };
