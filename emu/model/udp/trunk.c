// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A session with another part: greeting, heartbeat, and moving the stream through datagrams. */
#include "emu/model/udp/trunk.h"

#include "emu/model/udp/events.h"
#include "hfi/chip/crc.h"

#define HEARTBEAT_NS (200 * NS_PER_MS)
#define LATE_REPORT_NS (2 * NS_PER_MS)
#define FIRST_PROBE_NS (5 * NS_PER_MS)
#define PROBE_DOUBLINGS 5

/* Data leaves this much credit unused, so that management packets and other records go at once. */
#define MANAGEMENT_CREDIT 4096
/* Beyond this backlog, only those other records are taken. */
#define PACKET_BACKLOG (STREAM_OUT_SIZE / 4 * 3)

#define BURST DATAGRAM_MAX
#define RECORDS_PER_TURN 32

const char *const datagram_drop_names[] = {
#define F(name) #name,
	DATAGRAM_DROPS(F)
#undef F
};

static struct model *model_of(const struct trunk *trunk)
{
	return &trunk->cables->fabric->model;
}

static void set_state(struct trunk *trunk, const char *state)
{
	struct network *network = trunk->cables->network;

	if (state != trunk->state)
		network->announce(network, trunk->part, state);
	trunk->state = state;
}

static void visit_cables(struct trunk *trunk, void (*visit)(struct cable *cable))
{
	for (size_t i = 0; i < trunk->cables->crossing_count; i++)
		if (trunk->cables->crossing[i].trunk == trunk)
			visit(&trunk->cables->crossing[i]);
}

static uint32_t frame_checksum(const uint8_t *header, size_t size)
{
	return crc32_add(0, header + frame_version_at, size - frame_version_at);
}

static void send_frame(struct trunk *trunk, enum frame_kind kind, uint8_t *header,
		       size_t header_size, const uint8_t *data, size_t size)
{
	struct network *network = trunk->cables->network;
	uint32_t crc;

	frame_set_magic(header, FRAME_MAGIC);
	frame_set_version(header, FRAME_VERSION);
	frame_set_kind(header, kind);
	frame_set_core(header, network->core);
	frame_set_sender(header, trunk->session);
	frame_set_receiver(header, trunk->peer_session);
	crc = frame_checksum(header, header_size);
	frame_set_crc(header, crc32_add(crc, data, size));
	network->send(network, trunk->part, header, header_size, data, size);
	trunk->sent++;
}

static void flush(struct trunk *trunk)
{
	trunk->cables->network->flush(trunk->cables->network);
}

static uint32_t own_datagram_size(const struct trunk *trunk)
{
	return trunk->cables->network->datagram_size(trunk->cables->network, trunk->part);
}

static void send_hello(struct trunk *trunk, enum frame_kind kind)
{
	const struct digests *digests = &trunk->cables->digests;
	uint8_t hello[hello_size] = { 0 };

	hello_set_topology(hello, digests->topology);
	hello_set_placement(hello, digests->placement);
	hello_set_options(hello, digests->options);
	/* Several must fit the window, or one could not travel while the last is acknowledged. */
	hello_set_datagram_size(hello,
				MIN(own_datagram_size(trunk), trunk->cables->network->window / 4));
	send_frame(trunk, kind, hello, sizeof(hello), NULL, 0);
	flush(trunk);
}

static void send_piece(struct trunk *trunk, enum frame_kind kind, struct span piece)
{
	uint8_t header[data_frame_size] = { 0 };

	trunk->reported = stream_report(&trunk->stream);
	trunk->owes_report = false;
	timer_stop(model_of(trunk), &trunk->late_report);
	data_frame_set_offset(header, piece.start);
	data_frame_set_received(header, trunk->reported.received);
	data_frame_set_gap_end(header, trunk->reported.gap_end);
	data_frame_set_credit(header, trunk->reported.credit);
	send_frame(trunk, kind, header, sizeof(header), stream_piece(&trunk->stream, piece),
		   piece.end - piece.start);
}

static void end_session(struct trunk *trunk, const char *why)
{
	bool was_up = trunk->is_up;

	set_state(trunk, why);
	trunk->is_up = trunk->broken = false;
	trunk->peer_session = 0;
	if (!was_up)
		return;
	trunk->session++;
	model_cancel(model_of(trunk), &trunk->transmit);
	model_cancel(model_of(trunk), &trunk->deliver);
	timer_stop(model_of(trunk), &trunk->probe);
	timer_stop(model_of(trunk), &trunk->late_report);
	stream_close(&trunk->stream);
	mirror_forget(trunk);
	visit_cables(trunk, stops_forget);
	inquiries_give_up(trunk);
}

static void report_now(struct trunk *trunk)
{
	trunk->owes_report = true;
	model_defer(model_of(trunk), &trunk->transmit);
}

static void begin_session(struct trunk *trunk)
{
	set_state(trunk, "up");
	trunk->is_up = true;
	trunk->probes = trunk->silent_beats = 0;
	stream_open(&trunk->stream, trunk->cables->network->window);
	report_now(trunk);
	mirror_greet(trunk);
}

static void await_acknowledgement(struct trunk *trunk)
{
	if (!stream_backlog(&trunk->stream))
		timer_stop(model_of(trunk), &trunk->probe);
	else if (!timer_running(&trunk->probe))
		timer_start(model_of(trunk), &trunk->probe,
			    FIRST_PROBE_NS << MIN(trunk->probes, PROBE_DOUBLINGS));
}

/* Goes on until less than `least` is left. */
static void send_pieces(struct trunk *trunk, size_t least)
{
	struct stream *stream = &trunk->stream;

	while (stream->written - stream->sent >= least) {
		uint64_t fresh = stream->sent;
		struct span piece =
			stream_next_piece(stream, trunk->datagram_size - data_frame_size);

		if (piece.start == piece.end && !trunk->owes_report)
			break;
		trunk->replayed += piece.start < fresh;
		send_piece(trunk, FRAME_DATA, piece);
	}
	flush(trunk);
}

static void transmit(struct work *work)
{
	struct trunk *trunk = container_of(work, struct trunk, transmit);

	if (trunk->broken) {
		end_session(trunk, "it fell too far behind");
		return;
	}
	send_pieces(trunk, 0);
	await_acknowledgement(trunk);
}

static void probe(struct timer *timer)
{
	struct trunk *trunk = container_of(timer, struct trunk, probe);

	send_piece(trunk, FRAME_PROBE,
		   stream_probe(&trunk->stream, trunk->datagram_size - data_frame_size));
	flush(trunk);
	trunk->replayed++;
	trunk->probes++;
	await_acknowledgement(trunk);
}

static void report_late(struct timer *timer)
{
	report_now(container_of(timer, struct trunk, late_report));
}

/* A report rides on our own data if there is any soon, unless the peer may be waiting for it. */
static void consider_report(struct trunk *trunk)
{
	struct stream_report now = stream_report(&trunk->stream), *told = &trunk->reported;

	if (now.credit - told->credit >= trunk->stream.window / 4 ||
	    (now.gap_end && (now.gap_end != told->gap_end || now.received != told->received)))
		report_now(trunk);
	else if (memcmp(&now, told, sizeof(now)) != 0 && !timer_running(&trunk->late_report))
		timer_start(model_of(trunk), &trunk->late_report, LATE_REPORT_NS);
}

static void heartbeat(struct timer *timer)
{
	struct trunk *trunk = container_of(timer, struct trunk, heartbeat);

	timer_start(model_of(trunk), timer, HEARTBEAT_NS);
	if (++trunk->silent_beats >= SILENT_BEATS && trunk->is_up)
		end_session(trunk, "it has gone silent");
	visit_cables(trunk, stops_age);
	if (trunk->is_up)
		report_now(trunk);
	else
		send_hello(trunk, FRAME_HELLO);
}

bool trunk_has_credit(const struct trunk *trunk, const struct packet *packet)
{
	const struct stream *stream = &trunk->stream;
	/* The LRH's length is not to be relied on. */
	size_t size = RECORD_MAX - MTU_MAX + packet->payload_length;

	if (!trunk->is_up || trunk->broken || stream_backlog(stream) > PACKET_BACKLOG)
		return false;
	return packet_sc(packet) == SC_MANAGEMENT ||
	       stream->written + size + MANAGEMENT_CREDIT <= stream->credit;
}

uint8_t *trunk_reserve(struct trunk *trunk, enum record_kind kind, const struct port *port)
{
	uint8_t *record;

	if (!trunk->is_up || trunk->broken)
		return NULL;
	model_defer(model_of(trunk), &trunk->transmit);
	record = stream_reserve(&trunk->stream);
	if (!record) {
		trunk->broken = true;
		return NULL;
	}
	memset(record, 0, link_record_size);
	record_set_kind(record, kind);
	record_set_node(record, fabric_node_index(port->node));
	record_set_port(record, port->number);
	return record;
}

void trunk_commit(struct trunk *trunk, uint8_t *record, size_t length)
{
	record_set_length(record, length);
	stream_commit(&trunk->stream, length);
	/* The peer can work on the start of a long burst while we make the rest. */
	if (trunk->stream.credit - trunk->stream.sent >= BURST &&
	    trunk->stream.written - trunk->stream.sent >= BURST)
		send_pieces(trunk, trunk->datagram_size);
}

static enum record_result take_record(struct trunk *trunk, const uint8_t *record)
{
	struct fabric *fabric = trunk->cables->fabric;
	struct node *node = record_node(record) < fabric->node_count ?
				    fabric->nodes[record_node(record)] :
				    NULL;

	if (!node || record_port(record) > node->port_count)
		return RECORD_WRONG;

	struct port *port = &node->ports[record_port(record)];

	if (record_kind(record) >= RECORD_QUESTION)
		return inquiries_hear(trunk, port, record);
	if (cables_part_of(trunk->cables, node) != trunk->part)
		return RECORD_WRONG;
	return (record_kind(record) == RECORD_PACKET ? cable_arrive : mirror_record)(trunk, port,
										     record);
}

static void deliver(struct work *work)
{
	struct trunk *trunk = container_of(work, struct trunk, deliver);
	struct stream *stream = &trunk->stream;
	enum record_result result = RECORD_TAKEN;
	const uint8_t *record;

	for (int turn = 1; result == RECORD_TAKEN && (record = stream_peek(stream, record_size));
	     turn++) {
		size_t length = record_length(record);

		if (length < record_size || length > RECORD_MAX) {
			result = RECORD_WRONG;
		} else if ((record = stream_peek(stream, length))) {
			result = take_record(trunk, record)	  ?:
					 turn == RECORDS_PER_TURN ? RECORD_SETTLE :
								    RECORD_TAKEN;
			stream->consumed += length;
		} else {
			break;
		}
	}
	if (result == RECORD_WRONG) {
		end_session(trunk, "it sent a record that does not fit this fabric");
		return;
	}
	if (result == RECORD_SETTLE)
		model_defer(model_of(trunk), work);
	consider_report(trunk);
}

static void drop(struct trunk *trunk, enum datagram_drop reason, size_t size)
{
	struct cables *cables = trunk->cables;

	trunk->dropped[reason]++;
	trace(&cables->task, datagram_drop, .reason = datagram_drop_names[reason], .size = size,
	      .part = reason == DATAGRAM_stranger ? "elsewhere" :
						    cables->placement->parts[trunk->part].name);
}

static const char *find_mismatch(const struct digests *digests, const uint8_t *hello)
{
	if (hello_topology(hello) != digests->topology)
		return "it has a different topology";
	if (hello_placement(hello) != digests->placement)
		return "it has a different placement";
	if (hello_options(hello) != digests->options)
		return "it differs in --extended-lids";
	return NULL;
}

static void hear_hello(struct trunk *trunk, const uint8_t *hello)
{
	const char *mismatch = find_mismatch(&trunk->cables->digests, hello);

	if (mismatch) {
		end_session(trunk, mismatch);
		return;
	}
	if (trunk->is_up && frame_sender(hello) == trunk->peer_session) {
		report_now(trunk);
		return;
	}
	if (trunk->is_up)
		end_session(trunk, "it has started over");
	trunk->peer_session = frame_sender(hello);
	trunk->datagram_size =
		MAX(MIN(own_datagram_size(trunk), hello_datagram_size(hello)), DATAGRAM_MIN);
	send_hello(trunk, FRAME_HELLO);
	if (frame_receiver(hello) == trunk->session)
		begin_session(trunk);
}

static bool hear_data(struct trunk *trunk, const uint8_t *frame, size_t size)
{
	struct stream_report report = { data_frame_received(frame), data_frame_gap_end(frame),
					data_frame_credit(frame) };
	struct stream *stream = &trunk->stream;
	uint64_t acknowledged = stream->acknowledged;

	if (!stream_hear(stream, &report))
		return false;
	trunk->peer_core = frame_core(frame);
	if (stream->acknowledged != acknowledged) {
		trunk->probes = 0;
		timer_stop(model_of(trunk), &trunk->probe);
		await_acknowledgement(trunk);
	}
	if (frame_kind(frame) == FRAME_PROBE)
		report_now(trunk);
	else if (stream->sent < stream->written || stream->replay.start < stream->replay.end)
		model_defer(model_of(trunk), &trunk->transmit);
	if (!stream_store(stream, data_frame_offset(frame), frame + data_frame_size,
			  size - data_frame_size))
		return false;
	model_defer(model_of(trunk), &trunk->deliver);
	cables_go_on(trunk);
	return true;
}

/* Returns why the frame is dropped, or DATAGRAM_DROP_COUNT. */
static enum datagram_drop hear_frame(struct trunk *trunk, const uint8_t *frame, size_t size)
{
	enum frame_kind kind = frame_kind(frame);
	bool in_session = trunk->peer_session && frame_sender(frame) == trunk->peer_session;

	if (kind < FRAME_HELLO || kind > FRAME_BYE || !frame_sender(frame))
		return DATAGRAM_damaged;
	if (size <
	    (kind == FRAME_DATA || kind == FRAME_PROBE ? (size_t)data_frame_size : hello_size))
		return DATAGRAM_short;
	if (kind == FRAME_HELLO) {
		hear_hello(trunk, frame);
	} else if (!in_session || frame_receiver(frame) != trunk->session) {
		return DATAGRAM_stale;
	} else if (kind == FRAME_BYE) {
		end_session(trunk, "it has stopped");
	} else {
		if (!trunk->is_up)
			begin_session(trunk);
		if (!hear_data(trunk, frame, size))
			return DATAGRAM_damaged;
	}
	return DATAGRAM_DROP_COUNT;
}

static enum datagram_drop hear_datagram(struct trunk *trunk, const uint8_t *bytes, size_t size)
{
	if (size > DATAGRAM_MAX)
		return DATAGRAM_oversized;
	if (size < frame_size)
		return DATAGRAM_short;
	if (frame_magic(bytes) != FRAME_MAGIC || frame_crc(bytes) != frame_checksum(bytes, size))
		return DATAGRAM_damaged;
	if (frame_version(bytes) == FRAME_VERSION)
		return hear_frame(trunk, bytes, size);
	end_session(trunk, "it speaks a different protocol version");
	return DATAGRAM_DROP_COUNT;
}

void cables_receive(struct cables *cables, int part, const uint8_t *bytes, size_t size)
{
	struct trunk *trunk = &cables->trunks[part < 0 ? cables->own : (uint32_t)part];
	enum datagram_drop reason =
		trunk->part == cables->own ? DATAGRAM_stranger : hear_datagram(trunk, bytes, size);

	if (reason != DATAGRAM_DROP_COUNT) {
		drop(trunk, reason, size);
		return;
	}
	trunk->received++;
	trunk->silent_beats = 0;
}

void trunk_start(struct trunk *trunk, uint64_t session)
{
	trunk->session = session;
	trunk->state = "it has not answered yet";
	trunk->transmit.run = transmit;
	trunk->deliver.run = deliver;
	trunk->heartbeat.fire = heartbeat;
	trunk->probe.fire = probe;
	trunk->late_report.fire = report_late;
	timer_start(model_of(trunk), &trunk->heartbeat, 0);
}

void trunk_stop(struct trunk *trunk)
{
	timer_stop(model_of(trunk), &trunk->heartbeat);
	if (!trunk->is_up)
		return;
	send_hello(trunk, FRAME_BYE);
	end_session(trunk, "we have stopped");
}
