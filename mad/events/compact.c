// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The compact view of MADs: a line where one is sent, and one at each node that receives it. The
 * kernel splits a hop over several events, so each line draws on the event before it too.
 */
#include "mad/events/compact.h"

#include <inttypes.h>

#include "mad/core/mad.h"
#include "mad/events/changes.h"
#include "mad/events/exchanges.h"
#include "mad/events/names.h"
#include "trace/text.h"

#define KERNEL_EVENTS "ib_*mad:"
#define OWN_EVENTS "softhfi_mad:"
#define FLIGHTS_MAX 256
#define FLIGHT_OVERDUE (20 * NS_PER_MS) /* between two hops; it was probably dropped */
#define RETURNING 0x8000 /* in a directed SMP's status */

struct route {
	int32_t pid;
	uint8_t hop_pointer, hop_count;
	uint8_t path[SMP_PATH_SIZE];
	bool returning;
};

/* A directed SMP on its way. A switch's events hold no header, so it is known by its route. */
struct flight {
	struct mad_summary header;
	struct route route; /* with the hop pointer that the next node will see */
	uint64_t time;
};

/* What softhfi_mad's events tell of the MAD in the next event. */
struct details {
	int32_t pid;
	uint64_t tid;
	struct rmpp_summary rmpp;
	bool is_notice;
	uint16_t trap;
	uint32_t issuer;
};

struct recent {
	struct mad_summary subject; /* of the latest event */
	struct details details;
	struct exchanges exchanges;
	struct mad_summary written; /* by a program */
	struct mad_summary received;
	struct route outgoing;
	struct mad_summary arrived; /* the last directed SMP to reach a node */
	int32_t arrived_at;
	bool answer_assumed; /* the newest flight is a guess at its answer */
	bool just_received;
	struct flight flights[FLIGHTS_MAX]; /* oldest first */
	size_t flight_count;
};

static struct mad_summary header_of(const struct trace_record *record)
{
	bool is_umad = trace_format_field(record->format, "mad_status");

	if (!trace_format_field(record->format, "attr_id"))
		return (struct mad_summary){ 0 };
	return (struct mad_summary){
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
	/* The last node notes its port in the return path, before the SMP turns round. */
	path = trace_record_bytes(record, "return_path", &length);
	route.returning = route.hop_count < length && path[route.hop_count];
	return route;
}

uint16_t mad_summary_status(const struct mad_summary *mad)
{
	return mad->status & ~(mad->class == UMAD_CLASS_SUBN_DIRECTED_ROUTE ? RETURNING : 0);
}

static void print_name(FILE *out, const char *name, const char *kind, unsigned int number)
{
	if (name)
		fputs(name, out);
	else
		fprintf(out, "%s0x%x", kind, number);
}

static void print_header(FILE *out, const char *verb, const struct mad_summary *header)
{
	unsigned int status = mad_summary_status(header);

	fprintf(out, "%-10s ", verb);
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

static struct details *details_for(struct recent *recent, const struct trace_record *record)
{
	uint64_t tid = be64toh(trace_record_number(record, "tid"));

	if (recent->details.pid != record->pid || recent->details.tid != tid)
		recent->details = (struct details){ record->pid, tid };
	return &recent->details;
}

static struct details take_details(struct recent *recent, const struct trace_record *record)
{
	struct details details = *details_for(recent, record);

	recent->details.pid = 0;
	return details;
}

static void note_rmpp(FILE *out, const struct trace_record *record, struct recent *recent)
{
	details_for(recent, record)->rmpp = (struct rmpp_summary){
		.type = trace_record_number(record, "type"),
		.status = trace_record_number(record, "rmpp_status"),
		.last = trace_record_number(record, "last"),
		.segment = trace_record_number(record, "segment"),
		.window = trace_record_number(record, "length_or_window"),
	};
}

static void note_notice(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct details *details = details_for(recent, record);

	details->is_notice = true;
	details->trap = trace_record_number(record, "number");
	details->issuer = trace_record_number(record, "issuer");
}

static void print_details(FILE *out, const struct details *details)
{
	const struct rmpp_summary *rmpp = &details->rmpp;

	if (rmpp->type == RMPP_DATA)
		fprintf(out, ": segment %u%s", rmpp->segment, rmpp->last ? ", the last" : "");
	else if (rmpp->type == RMPP_ACK)
		fprintf(out, ": ack %u, window to %u", rmpp->segment, rmpp->window);
	else if (rmpp->type == RMPP_STOP || rmpp->type == RMPP_ABORT)
		fprintf(out, ": %s, RMPP status %u", rmpp->type == RMPP_STOP ? "stop" : "abort",
			rmpp->status);
	if (details->is_notice)
		fprintf(out, ": trap %u (%s) of lid %u", details->trap,
			mad_trap_name(details->trap) ?: "unknown", details->issuer);
}

static void print_path(FILE *out, const struct route *route)
{
	fputs(" path 0", out);
	for (unsigned int hop = 1; hop <= route->hop_count && hop < SMP_PATH_SIZE; hop++)
		fprintf(out, ",%u", route->path[hop]);
}

static void remove_flight(struct recent *recent, struct flight *flight)
{
	struct flight *end = recent->flights + --recent->flight_count;

	memmove(flight, flight + 1, (end - flight) * sizeof(*flight));
}

static void add_flight(struct recent *recent, const struct mad_summary *header, struct route route,
		       uint64_t time)
{
	route.returning = header->status & RETURNING;
	route.hop_pointer += route.returning ? -1 : 1;
	if (!route.hop_pointer || route.hop_pointer > route.hop_count)
		return;
	if (recent->flight_count == FLIGHTS_MAX)
		remove_flight(recent, recent->flights);
	recent->flights[recent->flight_count++] = (struct flight){ *header, route, time };
}

/* Nodes serve packets in order, so the oldest SMP that fits is the one, unless it is overdue. */
static struct flight *find_flight(struct recent *recent, const struct route *route, uint64_t time)
{
	struct flight *found = NULL;

	for (struct flight *flight = recent->flights;
	     flight < recent->flights + recent->flight_count; flight++) {
		const struct route *known = &flight->route;

		if (known->hop_pointer != route->hop_pointer ||
		    known->hop_count != route->hop_count ||
		    memcmp(known->path, route->path, sizeof(route->path)) != 0)
			continue;
		if (!found || known->returning == route->returning)
			found = flight;
		if (known->returning == route->returning && time - flight->time < FLIGHT_OVERDUE)
			break;
	}
	return found;
}

static struct flight *find_by_header(struct recent *recent, const struct mad_summary *header)
{
	for (size_t i = 0; i < recent->flight_count; i++)
		if (recent->flights[i].header.tid == header->tid &&
		    recent->flights[i].header.method == header->method)
			return &recent->flights[i];
	return NULL;
}

static void print_hop(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct route route = route_of(record);
	bool has_header = recent->just_received && recent->received.pid == record->pid;
	struct flight *flight = has_header ? find_by_header(recent, &recent->received) :
					     find_flight(recent, &route, record->time);
	struct mad_summary header = has_header ? recent->received :
				    flight     ? flight->header :
						 (struct mad_summary){ 0 };
	char verb[16];

	if (flight)
		remove_flight(recent, flight);
	recent->subject = recent->arrived = header;
	recent->arrived_at = record->pid;
	if (header.pid ? header.status & RETURNING : route.returning)
		snprintf(verb, sizeof(verb), "back %d/%u", route.hop_count + 1 - route.hop_pointer,
			 route.hop_count);
	else
		snprintf(verb, sizeof(verb), "hop %u/%u", route.hop_pointer, route.hop_count);
	if (header.pid) {
		print_header(out, verb, &header);
		add_flight(recent, &header, route, record->time);
	} else {
		fprintf(out, "%-10s SMP", verb);
	}
	print_path(out, &route);
}

static void print_received(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct details details = take_details(recent, record);

	recent->received = recent->subject;
	exchange_received(&recent->exchanges, &recent->received, &details.rmpp);
	if (recent->received.class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	print_header(out, "receive", &recent->received);
	fprintf(out, " from lid %" PRIu64, trace_record_number(record, "slid"));
	print_details(out, &details);
}

static void note_written(FILE *out, const struct trace_record *record, struct recent *recent)
{
	recent->written = recent->subject;
}

static void note_outgoing(FILE *out, const struct trace_record *record, struct recent *recent)
{
	recent->outgoing = route_of(record);
	if (recent->written.pid == record->pid)
		recent->subject = recent->written;
	else if (recent->arrived_at == record->pid)
		recent->subject = recent->arrived;
	/* An SMP for the node itself is never sent. */
	if (!recent->outgoing.hop_count && recent->written.pid == record->pid) {
		exchange_sent(&recent->exchanges, &recent->written, &(struct rmpp_summary){ 0 });
		print_header(out, "local", &recent->written);
		print_path(out, &recent->outgoing);
	}
	recent->written.pid = 0;
	/* A switch answers without an event that has a header. */
	recent->answer_assumed = recent->arrived.pid && recent->outgoing.hop_count &&
				 recent->outgoing.hop_pointer == recent->outgoing.hop_count + 1;
	if (recent->answer_assumed) {
		recent->arrived.method = UMAD_METHOD_GET_RESP;
		recent->arrived.status = RETURNING;
		add_flight(recent, &recent->arrived, recent->outgoing, record->time);
	}
}

static void print_sent(FILE *out, const struct trace_record *record, struct recent *recent)
{
	struct mad_summary header = recent->subject;
	struct details details = take_details(recent, record);
	bool has_route = header.class == UMAD_CLASS_SUBN_DIRECTED_ROUTE &&
			 recent->outgoing.pid == record->pid;

	exchange_sent(&recent->exchanges, &header, &details.rmpp);
	if (has_route && recent->answer_assumed && recent->flight_count)
		recent->flight_count--;
	recent->answer_assumed = false;
	if (has_route)
		add_flight(recent, &header, recent->outgoing, record->time);
	/* An answer at once needs no line beyond that of the question's arrival. */
	if (header.pid == recent->received.pid && header.tid == recent->received.tid &&
	    header.method & UMAD_METHOD_RESP_MASK && !details.rmpp.type)
		return;
	print_header(out, "send", &header);
	if (has_route)
		print_path(out, &recent->outgoing);
	else
		fprintf(out, " to lid %" PRIu64, trace_record_number(record, "dlid"));
	print_details(out, &details);
}

static void print_timeout(FILE *out, const struct trace_record *record, struct recent *recent)
{
	recent->subject.timed_out = exchange_failed(&recent->exchanges, &recent->subject);
	if (recent->subject.timed_out)
		print_header(out, "timeout", &recent->subject);
}

static void print_change(FILE *out, const struct trace_record *record, struct recent *recent)
{
	print_header(out, "change", &recent->subject);
	mad_print_change(out, &recent->subject, record);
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
		{ "ib_umad_write", note_written },
		{ "ib_umad_read_send", print_timeout },
		{ "mad_change", print_change },
		{ "mad_rmpp", note_rmpp },
		{ "mad_notice", note_notice },
	};
	struct recent *recent = state;

	recent->subject = header_of(record);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		if (strcmp(record->format->name, lines[i].event) == 0)
			lines[i].print(out, record, recent);
	recent->just_received = strcmp(record->format->name, lines[0].event) == 0;
}

REGISTER(trace_printers, struct trace_printer, mads) = {
	.events = KERNEL_EVENTS,
	.more_events = OWN_EVENTS,
	.compact = true,
	.state_size = sizeof(struct recent),
	.print = print_compact,
};

struct mad_follower {
	struct recent recent;
	FILE *nowhere;
};

struct mad_follower *mad_follower_new(void)
{
	struct mad_follower *follower = xcalloc(1, sizeof(*follower));

	follower->nowhere = must_have(fopencookie(NULL, "w", (cookie_io_functions_t){ 0 }));
	return follower;
}

void mad_follower_free(struct mad_follower *follower)
{
	fclose(follower->nowhere);
	free(follower);
}

const struct mad_summary *mad_follow(struct mad_follower *follower,
				     const struct trace_record *record)
{
	const char *system = record->format->system, *name = record->format->name;

	if (!trace_name_matches(KERNEL_EVENTS, system, name) &&
	    !trace_name_matches(OWN_EVENTS, system, name))
		return NULL;
	print_compact(follower->nowhere, record, &follower->recent);
	return follower->recent.subject.pid ? &follower->recent.subject : NULL;
}
