// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Packet captures. The fabric never waits for a reader: packets that find no room are counted. */
#include <poll.h>

#include "emu/common/topo/output.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/tracing/tracing.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/chip/send.h"
#include "hfi/chip/steer.h"
#include "hfi/events/dbg.h"
#include "mad/core/mad.h"
#include "trace/pcap.h"

#define BUFFER_SIZE (32 << 20)
#define WRITE_SIZE (256 << 10)

/* A port, or all of a node's. */
struct place {
	const struct node *node;
	const struct port *port;
};

struct capture {
	struct fabric_tap tap;
	struct daemon *daemon;
	char *path;
	struct place *places;
	size_t place_count;
	bool as_infiniband;
	uint64_t limit; /* of packets */
	uint64_t packets;
	uint64_t lost;
	uint64_t lost_told;
	int error;
	bool tapping;
	bool stopped; /* nobody will ask about it again */
	bool watching;
	struct watch watch; /* its fd is -1 once the file is closed */
	struct work flush;
	uint8_t *buffer;
	size_t start, end;
	TAILQ_ENTRY(capture) link;
};

static void watch_for(struct capture *capture, short events)
{
	if (capture->watching && capture->watch.events != events) {
		capture->watch.events = events;
		daemon_watch(capture->daemon, &capture->watch);
	}
}

static void stop_tapping(struct capture *capture)
{
	/* The link stays usable, for the fabric may be walking the list. */
	if (capture->tapping)
		LIST_REMOVE(&capture->tap, link);
	capture->tapping = false;
}

static void close_file(struct capture *capture)
{
	stop_tapping(capture);
	daemon_close_watch(capture->daemon, &capture->watch);
	capture->watching = false;
}

static void capture_free(struct capture *capture)
{
	close_file(capture);
	model_cancel(capture->daemon->model, &capture->flush);
	TAILQ_REMOVE(&capture->daemon->tracing->captures, capture, link);
	free(capture->buffer);
	free(capture->places);
	free(capture->path);
	free(capture);
}

static void write_out(struct capture *capture)
{
	while (capture->start < capture->end && !capture->error) {
		ssize_t written = write(capture->watch.fd, capture->buffer + capture->start,
					capture->end - capture->start);

		if (written >= 0) {
			capture->start += written;
		} else if (errno == EAGAIN) {
			watch_for(capture, POLLOUT);
			return;
		} else if (errno != EINTR) {
			capture->error = errno;
			if (errno != EPIPE)
				daemon_log("the capture to %s ends: %m", capture->path);
		}
	}
	capture->start = capture->end = 0;
	watch_for(capture, 0);
}

/* May free the capture. */
static void flush(struct capture *capture)
{
	write_out(capture);
	if (capture->error || (!capture->tapping && !capture->end))
		close_file(capture);
	if (capture->watch.fd < 0 && (capture->stopped || capture->error == EPIPE))
		capture_free(capture);
}

static void flush_later(struct work *work)
{
	flush(container_of(work, struct capture, flush));
}

static void pipe_ready(struct watch *watch, short revents)
{
	struct capture *capture = container_of(watch, struct capture, watch);

	if (revents & (POLLERR | POLLHUP))
		capture->error = EPIPE;
	flush(capture);
}

/* Whether the packet begins its way here, or comes from a part of the fabric that we do not see. */
static bool is_first_sight(const struct port *port, enum link_direction direction,
			   const struct packet *packet)
{
	if (direction == LINK_IN)
		return port->end->carrier;
	return !node_is_switch(port->node) || packet_dlid(packet) == LID_PERMISSIVE ||
	       packet_slid(packet) == LID_PERMISSIVE ||
	       packet_slid(packet) == port->node->ports->lid;
}

static bool is_wanted(const struct capture *capture, const struct port *port,
		      enum link_direction direction, const struct packet *packet)
{
	for (size_t i = 0; i < capture->place_count; i++)
		if (capture->places[i].node == port->node &&
		    (!capture->places[i].port || capture->places[i].port == port))
			return true;
	return !capture->place_count && is_first_sight(port, direction, packet);
}

/* What is Omni-Path's own stays in its own type of record, where Wireshark can decode it. */
static bool is_plain_infiniband(const struct packet *packet)
{
	if (packet->bypass || packet_is_kdeth(packet))
		return false;
	return packet_qpn(packet) > 1 || !packet->payload_length || !mad_is_opa(packet->payload);
}

static uint64_t pbc_of(const struct packet *packet, size_t length)
{
	uint8_t pbc[pbc_size] = { 0 };

	pbc_set_dwords(pbc, (pbc_size + length) / 4);
	pbc_set_bypass(pbc, packet->bypass);
	pbc_set_sc_high(pbc, packet->sc_high);
	return wire_load(pbc, pbc_size);
}

static uint64_t rhf_of(const struct packet *packet, size_t length)
{
	return rhf_make_dwords(length / 4) | rhf_make_type(packet_type(packet)) |
	       rhf_make_sc_high(packet->sc_high) | packet->errors;
}

static void record(struct capture *capture, struct port *port, bool inbound,
		   const struct packet *packet)
{
	uint8_t bytes[PACKET_WIRE_MAX];
	size_t length = packet_to_wire(packet, bytes);
	bool plain = capture->as_infiniband && is_plain_infiniband(packet);
	struct pcap_packet entry = {
		.type = plain ? ERF_INFINIBAND : ERF_OPA_SNOOP,
		.time = trace_time_of_day_ns(),
		.lost = capture->lost - capture->lost_told,
		.port = port->number,
		.inbound = inbound,
		.flags = inbound ? rhf_of(packet, length) : pbc_of(packet, length),
		.bytes = bytes,
		.length = length,
	};

	capture->end += pcap_put_packet(capture->buffer + capture->end, &entry);
	capture->lost_told = capture->lost;
	if (!node_is_switch(port->node))
		hfi1_dbg(&port->node->task, SNOOP, "captured %zu bytes %s port %u", length,
			 inbound ? "entering" : "leaving", port->number);
}

static bool make_room(struct capture *capture)
{
	if (capture->end - capture->start >= WRITE_SIZE && !capture->watch.events)
		write_out(capture);
	if (capture->start >= BUFFER_SIZE / 2) {
		memcpy(capture->buffer, capture->buffer + capture->start,
		       capture->end - capture->start);
		capture->end -= capture->start;
		capture->start = 0;
	}
	return capture->end + PACKET_WIRE_MAX + PCAP_OVERHEAD_MAX <= BUFFER_SIZE;
}

static void see(struct fabric_tap *tap, struct port *port, enum link_direction direction,
		const struct packet *packet)
{
	struct capture *capture = container_of(tap, struct capture, tap);

	if (!is_wanted(capture, port, direction, packet) ||
	    daemon_foreign_node(capture->daemon, fabric_node_index(port->node)))
		return;
	if (!make_room(capture)) {
		capture->lost++;
		return;
	}
	record(capture, port, direction == LINK_IN, packet);
	if (++capture->packets == capture->limit)
		stop_tapping(capture);
	if (!capture->watch.events)
		model_defer(capture->daemon->model, &capture->flush);
}

/* A pipe must have its reader already. Returns NULL and sets errno on failure. */
static struct capture *capture_new(struct daemon *daemon, const char *path, const char *erf)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE);
	struct stat status;

	if (fd < 0)
		return NULL;

	struct capture *capture = xmalloc(sizeof(*capture));

	*capture = (struct capture){
		.tap.see = see,
		.daemon = daemon,
		.path = xstrdup(path),
		.as_infiniband = erf && strcmp(erf, "21") == 0,
		.tapping = true,
		.watching = fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode),
		.watch = { fd, 0, pipe_ready },
		.flush.run = flush_later,
		.buffer = xmalloc(BUFFER_SIZE),
	};
	TAILQ_INSERT_TAIL(&daemon->tracing->captures, capture, link);
	LIST_INSERT_HEAD(&daemon->fabric->taps, &capture->tap, link);
	if (capture->watching)
		daemon_watch(daemon, &capture->watch);
	capture->end = pcap_put_file_header(capture->buffer);
	write_out(capture);
	return capture;
}

/* A description may hold a slash, so the whole name is tried as a node first. */
static bool find_place(struct request *request, const char *name, struct place *place)
{
	const struct topology *topology = request->daemon->topology;
	int node = topology_find_node(topology, name, NULL);
	struct topo_end end = { node };
	char *error = NULL;

	if (node < 0 && strchr(name, '/'))
		topology_find_port(topology, name, &end, &error);
	else if (node < 0)
		topology_find_node(topology, name, &error);
	if (request_reject(request, error))
		return false;

	const char *part = daemon_foreign_node(request->daemon, end.node);

	place->node = request->daemon->fabric->nodes[end.node];
	place->port = node < 0 ? &place->node->ports[end.port] : NULL;
	return !part ||
	       request_refuse(request, "%s is served by part %s; capture there", name, part);
}

static void handle_start(struct request *request)
{
	struct json_object *names = json_object_object_get(request->arguments, "places");
	size_t count =
		json_object_is_type(names, json_type_array) ? json_object_array_length(names) : 0;
	struct place *places = xcalloc(count, sizeof(*places));
	const char *path = request_string(request, "path");
	const char *erf = request_has(request, "erf") ? request_string(request, "erf") : NULL;
	struct capture *capture = NULL;
	uint64_t limit = 0;

	if (request_has(request, "count"))
		request_number(request, "count", UINT64_MAX, &limit);
	for (size_t i = 0; i < count; i++)
		find_place(request,
			   json_object_get_string(json_object_array_get_idx(names, i)) ?: "",
			   &places[i]);
	if (!request->status && !(capture = capture_new(request->daemon, path, erf)))
		request_refuse(request, "cannot write %s: %m", path);
	if (!capture) {
		free(places);
		return;
	}
	capture->places = places;
	capture->place_count = count;
	capture->limit = limit;
}

REGISTER(control_commands, struct control_command, capture_start) = { "capture start",
								      handle_start };

/* What is buffered still goes out, and then the file is closed. */
static void handle_stop(struct request *request)
{
	const char *path = request_string(request, "path");
	struct capture *capture;

	if (!path)
		return;
	TAILQ_FOREACH(capture, &request->daemon->tracing->captures, link)
		if (!capture->stopped && strcmp(capture->path, path) == 0)
			break;
	if (!capture) {
		request_refuse(request, "nothing is being captured to %s", path);
		return;
	}
	stop_tapping(capture);
	write_out(capture);
	capture->stopped = true;
	if (capture->error)
		request_refuse(request, "cannot write %s: %s", path, strerror(capture->error));
	result_number(request, "packets", capture->packets);
	result_number(request, "lost", capture->lost);
	flush(capture);
}

REGISTER(control_commands, struct control_command, capture_stop) = { "capture stop", handle_stop };

static int check_output(const struct options *options, const char *path)
{
	for (size_t i = 0; i < options->count; i++)
		if (options->values[i].text != path)
			input_note_path(options->values[i].text);

	return daemon_fail_with(STATUS_BAD_INPUT, output_refusal(path, "pcap"));
}

static int start(struct daemon *daemon)
{
	const char *path = options_get(&daemon->options, "pcap");
	const char *erf = options_get(&daemon->options, "erf");

	TAILQ_INIT(&daemon->tracing->captures);
	if (erf && !path)
		return daemon_fail(STATUS_BAD_INPUT, "--erf goes with --pcap FILE");
	if (path && check_output(&daemon->options, path))
		return STATUS_BAD_INPUT;
	if (path && !capture_new(daemon, path, erf))
		return daemon_fail(STATUS_BAD_INPUT, "cannot write %s: %m", path);
	return 0;
}

static void stop(struct daemon *daemon)
{
	TAILQ_FOREACH_SAFE(capture, &daemon->tracing->captures, link) {
		write_out(capture);
		capture_free(capture);
	}
}

DAEMON_HOOK(capture) = { PHASE_NODES, start, stop };
