/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tools/fault/sample.h"

#include "trace/base/monotonic.h"
#include "trace/format.h"

static struct port_sample read_port(struct json_object *row)
{
	return (struct port_sample){
		.name = member_text(row, "name"),
		.peer = member_text(row, "peer"),
		.state = member_text(row, "state"),
		.trouble = member_text(row, "trouble"),
		.place = member_number(row, "node") << 8 | member_number(row, "port"),
		.xmit_data = member_number(row, "xmit_data"),
		.rcv_data = member_number(row, "rcv_data"),
		.packets = member_number(row, "xmit_packets") + member_number(row, "rcv_packets"),
		.errors = member_number(row, "errors"),
	};
}

/* A counter that has fallen was cleared in between. */
static double rate(uint64_t now, uint64_t before, double seconds)
{
	return (now >= before ? now - before : now) / seconds;
}

static void find_rates(struct port_sample *ports, size_t count, const struct sample *last,
		       double seconds)
{
	static const struct port_sample idle;
	size_t next = 0;

	for (struct port_sample *port = ports; port < ports + count; port++) {
		while (next < last->port_count && last->ports[next].place < port->place)
			next++;

		bool was_there = next < last->port_count && last->ports[next].place == port->place;
		const struct port_sample *before = was_there ? &last->ports[next] : &idle;

		port->xmit_rate = rate(port->xmit_data, before->xmit_data, seconds);
		port->rcv_rate = rate(port->rcv_data, before->rcv_data, seconds);
		port->packet_rate = rate(port->packets, before->packets, seconds);
		port->error_rate = rate(port->errors, before->errors, seconds);
	}
}

static void note_drop(struct sample *sample, const struct trace_record *record)
{
	struct drop_sample drop = {
		.time = record->time,
		.count = 1,
		.slid = trace_record_number(record, "slid"),
		.dlid = trace_record_number(record, "dlid"),
	};
	size_t length, i = 0;
	const uint8_t *text = trace_record_bytes(record, "node", &length);

	snprintf(drop.where, sizeof(drop.where), "%.*s/%u", (int)length, text,
		 (unsigned int)trace_record_number(record, "port"));
	text = trace_record_bytes(record, "reason", &length);
	snprintf(drop.reason, sizeof(drop.reason), "%.*s", (int)length, text);
	while (i < sample->drop_count && (strcmp(sample->drops[i].where, drop.where) != 0 ||
					  strcmp(sample->drops[i].reason, drop.reason) != 0))
		i++;
	if (i < sample->drop_count)
		drop.count += sample->drops[i].count;
	else if (sample->drop_count < LATEST_DROPS)
		sample->drop_count++;
	memmove(sample->drops + 1, sample->drops, MIN(i, LATEST_DROPS - 1) * sizeof(drop));
	sample->drops[0] = drop;
}

static void read_drops(struct sample *sample)
{
	trace_reader_fill(sample->reader);
	for (const struct trace_record *record; (record = trace_reader_next(sample->reader));)
		if (!strcmp(record->format->name, "drop") &&
		    !strcmp(record->format->system, "softhfi"))
			note_drop(sample, record);
}

int sample_take(struct sample *sample, char **error)
{
	struct json_object *reply;

	json_object_put(sample->status);
	sample->status = NULL;

	int status = request_try(request_new("status", NULL), &sample->status, error) ?:
			     request_try(request_new("ports", NULL), &reply, error);

	if (status)
		return status;

	size_t count = json_object_array_length(reply);
	struct port_sample *ports = xcalloc(count, sizeof(*ports));
	uint64_t now = monotonic_ns();

	for (size_t i = 0; i < count; i++)
		ports[i] = read_port(json_object_array_get_idx(reply, i));
	if (sample->reply)
		find_rates(ports, count, sample, (double)(now - sample->time) / NS_PER_S);
	json_object_put(sample->reply);
	free(sample->ports);
	sample->reply = reply;
	sample->ports = ports;
	sample->port_count = count;
	sample->time = now;
	read_drops(sample);
	return STATUS_OK;
}

void sample_destroy(struct sample *sample)
{
	json_object_put(sample->status);
	json_object_put(sample->reply);
	free(sample->ports);
	trace_reader_free(sample->reader);
}

/* What a port is ranked by, the weightiest first. All zero leaves it out. */
struct rank {
	double by[3];
};

typedef struct rank ranking(const struct port_sample *port);

static struct rank business(const struct port_sample *port)
{
	return (struct rank){ { port->xmit_rate + port->rcv_rate,
				(double)port->xmit_data + port->rcv_data } };
}

static struct rank sickness(const struct port_sample *port)
{
	return (struct rank){ { strcmp(port->state, "Active") != 0, port->error_rate,
				port->trouble ? 1.0 + port->errors : 0 } };
}

static int worst_first(const void *a, const void *b, void *context)
{
	const struct port_sample *one = *(const void *const *)a, *other = *(const void *const *)b;
	ranking *rank_of = *(ranking **)context;
	struct rank first = rank_of(one), second = rank_of(other);

	for (size_t i = 0; i < ARRAY_SIZE(first.by); i++)
		if (first.by[i] != second.by[i])
			return first.by[i] > second.by[i] ? -1 : 1;
	return (one->place > other->place) - (one->place < other->place);
}

static const struct port_sample **ranked(const struct sample *sample, ranking *rank_of)
{
	const struct port_sample **order = xcalloc(sample->port_count + 1, sizeof(*order));
	size_t count = 0;

	for (size_t i = 0; i < sample->port_count; i++) {
		struct rank rank = rank_of(&sample->ports[i]);

		if (rank.by[0] + rank.by[1] + rank.by[2] > 0)
			order[count++] = &sample->ports[i];
	}
	qsort_r(order, count, sizeof(*order), worst_first, &rank_of);
	return order;
}

const struct port_sample **sample_busiest(const struct sample *sample)
{
	return ranked(sample, business);
}

const struct port_sample **sample_sickest(const struct sample *sample)
{
	return ranked(sample, sickness);
}
