/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tools/fault/sample.h"

#include "trace/base/monotonic.h"
#include "trace/format.h"

/* Stands for a port that the daemon left out. */
static const struct port_sample idle;

static struct port_sample read_port(struct json_object *row)
{
	return (struct port_sample){
		.name = member_text(row, "name"),
		.peer = member_text(row, "peer"),
		.state = member_text(row, "state"),
		.trouble = member_text(row, "trouble"),
		.place = member_number(row, "node") << 8 | member_number(row, "port"),
		.peer_place =
			member_number(row, "peer_node") << 8 | member_number(row, "peer_port"),
		.is_first_end = json_object_get_boolean(json_object_object_get(row, "first_end")),
		.wait = member_number(row, "xmit_wait"),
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
	size_t next = 0;

	for (struct port_sample *port = ports; port < ports + count; port++) {
		while (next < last->port_count && last->ports[next].place < port->place)
			next++;

		bool was_there = next < last->port_count && last->ports[next].place == port->place;
		const struct port_sample *before = was_there ? &last->ports[next] : &idle;

		port->xmit_rate = rate(port->xmit_data, before->xmit_data, seconds);
		port->rcv_rate = rate(port->rcv_data, before->rcv_data, seconds);
		port->packet_rate = rate(port->packets, before->packets, seconds);
		port->wait_rate = rate(port->wait, before->wait, seconds);
		port->error_rate = rate(port->errors, before->errors, seconds);
	}
}

/* What something is ranked by, the weightiest first. All zero leaves it out. */
struct rank {
	double by[3];
};

static int higher_first(struct rank first, struct rank second)
{
	for (size_t i = 0; i < ARRAY_SIZE(first.by); i++)
		if (first.by[i] != second.by[i])
			return first.by[i] > second.by[i] ? -1 : 1;
	return 0;
}

static struct rank port_sickness(const struct port_sample *port)
{
	return (struct rank){ { port->state && strcmp(port->state, "Active") != 0, port->error_rate,
				port->trouble ? 1.0 + port->errors : 0 } };
}

static int by_place(const void *place, const void *port)
{
	uint64_t one = *(const uint64_t *)place, other = ((const struct port_sample *)port)->place;

	return (one > other) - (one < other);
}

/* What one end sent, the other received, unless it was lost or that end is in another part. */
static struct link_sample link_of(const struct port_sample *near, const struct port_sample *far)
{
	return (struct link_sample){
		.name = near->name ?: far->peer,
		.peer = far->name ?: near->peer,
		.sicker = higher_first(port_sickness(near), port_sickness(far)) > 0 ? far : near,
		.out_rate = MAX(near->xmit_rate, far->rcv_rate),
		.in_rate = MAX(near->rcv_rate, far->xmit_rate),
		.packet_rate = MAX(near->packet_rate, far->packet_rate),
		.total = (double)MAX(near->xmit_data, far->rcv_data) +
			 MAX(near->rcv_data, far->xmit_data),
		.out_wait_rate = near->wait_rate,
		.in_wait_rate = far->wait_rate,
		.errors = (double)near->errors + far->errors,
		.error_rate = near->error_rate + far->error_rate,
	};
}

static void pair_ports(struct sample *sample)
{
	free(sample->links);
	sample->links = xcalloc(sample->port_count, sizeof(*sample->links));
	sample->link_count = 0;
	for (size_t i = 0; i < sample->port_count; i++) {
		const struct port_sample *port = &sample->ports[i];
		const struct port_sample *peer =
			bsearch(&port->peer_place, sample->ports, sample->port_count, sizeof(*peer),
				by_place);

		if (port->is_first_end)
			sample->links[sample->link_count++] = link_of(port, peer ?: &idle);
		else if (!peer)
			sample->links[sample->link_count++] = link_of(&idle, port);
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
	pair_ports(sample);
	read_drops(sample);
	return STATUS_OK;
}

void sample_destroy(struct sample *sample)
{
	json_object_put(sample->status);
	json_object_put(sample->reply);
	free(sample->ports);
	free(sample->links);
	trace_reader_free(sample->reader);
}

typedef struct rank ranking(const struct link_sample *link);

#define RANKING(name, first)                                                                    \
	static struct rank name(const struct link_sample *link)                                 \
	{                                                                                       \
		return (struct rank){ { first, link->out_rate + link->in_rate, link->total } }; \
	}
RANKING(by_traffic, 0)
RANKING(by_out, link->out_rate)
RANKING(by_in, link->in_rate)
RANKING(by_packets, link->packet_rate)
RANKING(by_wait, MAX(link->out_wait_rate, link->in_wait_rate))
RANKING(by_total, link->total)

/* Links of equal rank are in order of name. */
static struct rank by_name(const struct link_sample *link)
{
	return (struct rank){ { link->total > 0 } };
}

static struct rank by_sickness(const struct link_sample *link)
{
	return port_sickness(link->sicker);
}

static const struct {
	const char *name;
	ranking *rank_of;
} orders[] = {
	{ "traffic", by_traffic }, { "out", by_out },	{ "in", by_in },
	{ "packets", by_packets }, { "wait", by_wait }, { "total", by_total },
	{ "name", by_name },
};

const char *sample_order_name(size_t order)
{
	return order < ARRAY_SIZE(orders) ? orders[order].name : NULL;
}

static int worst_first(const void *a, const void *b, void *context)
{
	const struct link_sample *one = *(const void *const *)a, *other = *(const void *const *)b;
	ranking *rank_of = *(ranking **)context;

	return higher_first(rank_of(one), rank_of(other)) ?: strverscmp(one->name, other->name);
}

static const struct link_sample **ranked(const struct sample *sample, const char *filter,
					 ranking *rank_of)
{
	const struct link_sample **order = xcalloc(sample->link_count + 1, sizeof(*order));
	size_t count = 0;

	for (const struct link_sample *link = sample->links;
	     link < sample->links + sample->link_count; link++)
		if (higher_first(rank_of(link), (struct rank){ 0 }) &&
		    (strcasestr(link->name, filter) || strcasestr(link->peer, filter)))
			order[count++] = link;
	qsort_r(order, count, sizeof(*order), worst_first, &rank_of);
	return order;
}

const struct link_sample **sample_busiest(const struct sample *sample, const char *filter,
					  size_t order)
{
	return ranked(sample, filter, orders[order].rank_of);
}

const struct link_sample **sample_sickest(const struct sample *sample, const char *filter)
{
	return ranked(sample, filter, by_sickness);
}
