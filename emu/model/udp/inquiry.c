// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/udp/inquiry.h"

#include "emu/model/udp/trunk.h"

/* These, and a trunk's one question at a time, keep an answer within the stream's spare room. */
#define HOPS_PER_ANSWER 256
#define TEXT_MAX 200

static struct trunk *trunk_to(struct cables *cables, const struct port *port)
{
	return &cables->trunks[cables_part_of(cables, port->node)];
}

static bool is_our_turn(const struct cables *cables, const struct path *path)
{
	return path->phase != PATH_ENDED &&
	       (!cables || cables_part_of(cables, path_position(path)->node) == cables->own);
}

/* Returns the record's new length. */
static size_t put_text(uint8_t *record, size_t length, const char *text)
{
	return length + sprintf((char *)record + length, "%.*s", TEXT_MAX, text) + 1;
}

/* Gives NULL if the record has no text at `offset`. */
static const char *text_at(const uint8_t *record, size_t offset)
{
	size_t length = record_length(record);

	return offset < length && !record[length - 1] ? (const char *)record + offset : NULL;
}

static void tell_path(struct trunk *trunk, enum record_kind kind, const struct path *path)
{
	const struct path_query *query = &path->query;
	const struct packet_label *label = &path->walk.label;
	uint8_t *record = trunk_reserve(trunk, kind, path->stop ?: path->walk.port);
	size_t length = path_record_size;

	if (!record)
		return;
	path_record_set_from_node(record, fabric_node_index(query->from->node));
	path_record_set_from_port(record, query->from->number);
	path_record_set_to_node(record, fabric_node_index(query->to->node));
	path_record_set_to_port(record, query->to->number);
	path_record_set_payload_length(record, query->payload_length);
	path_record_set_given_pkey(record, query->pkey);
	path_record_set_sl(record, query->sl);
	path_record_set_retries(record, query->retries);
	path_record_set_slid(record, label->slid);
	path_record_set_dlid(record, label->dlid);
	path_record_set_pkey(record, label->pkey);
	path_record_set_sc(record, label->sc);
	path_record_set_switches(record, path->walk.hops);
	path_record_set_phase(record, path->phase);
	path_record_set_verdict(record, path->verdict);
	if (path->stop)
		length =
			put_text(record, put_text(record, length, path->reason), path->explanation);
	trunk_commit(trunk, record, length);
}

/* Takes over how far the path has come. Changes nothing if that makes no sense. */
static bool hear_progress(struct path *path, struct port *port, const uint8_t *record)
{
	enum path_phase phase = path_record_phase(record);

	if (phase > PATH_ENDED || (phase == PATH_ENTER && !port->number))
		return false;
	path->phase = phase;
	path->walk = (struct walk){ port,
				    WALK_ENTER,
				    { .dlid = path_record_dlid(record),
				      .slid = path_record_slid(record),
				      .payload_length = path->query.payload_length,
				      .pkey = path_record_pkey(record),
				      .sc = path_record_sc(record) },
				    path_record_switches(record) };
	return true;
}

static void tell_hop(struct trunk *trunk, const struct path_hop *hop)
{
	uint8_t *record = trunk_reserve(trunk, RECORD_HOP, hop->out);

	if (!record)
		return;
	hop_record_set_in_node(record, fabric_node_index(hop->in->node));
	hop_record_set_in_port(record, hop->in->number);
	hop_record_set_lane_mbps(record, hop->rate.lane_mbps);
	hop_record_set_lanes(record, hop->rate.lanes);
	hop_record_set_vl(record, hop->vl);
	trunk_commit(trunk, record, hop_record_size);
}

static bool hear_hop(struct path *path, struct port *out, const uint8_t *record)
{
	if (record_length(record) != hop_record_size)
		return false;

	struct path_hop hop = { out,
				port_numbered(fabric_of(out->node), hop_record_in_node(record),
					      hop_record_in_port(record)),
				{ hop_record_lane_mbps(record), hop_record_lanes(record) },
				hop_record_vl(record) };

	if (hop.in)
		APPEND(path->hops, path->hop_count, hop);
	return hop.in;
}

static void tell_fault(struct trunk *trunk, const struct path_fault *fault)
{
	uint8_t *record = trunk_reserve(trunk, RECORD_FAULT, fault->key.port);

	if (!record)
		return;
	fault_record_set_id(record, fault->key.id);
	fault_record_set_kind(record, fault->kind);
	trunk_commit(trunk, record, put_text(record, fault_record_size, fault->text));
}

static bool hear_fault(struct path *path, const struct port *port, const uint8_t *record)
{
	const char *text = text_at(record, fault_record_size);

	if (!text || fault_record_kind(record) >= FAULT_KIND_COUNT)
		return false;
	path_add_fault(path, (struct path_fault_key){ port, fault_record_id(record) },
		       fault_record_kind(record), text);
	return true;
}

static struct port *end_port_numbered(const struct fabric *fabric, uint32_t node, uint8_t number)
{
	struct port *port = port_numbered(fabric, node, number ?: 1);

	return port ? end_port(port) : NULL;
}

static bool answer(struct trunk *trunk, struct port *port, const uint8_t *question)
{
	const struct fabric *fabric = trunk->cables->fabric;

	if (record_length(question) != path_record_size)
		return false;

	struct path path = { {
		.from = end_port_numbered(fabric, path_record_from_node(question),
					  path_record_from_port(question)),
		.to = end_port_numbered(fabric, path_record_to_node(question),
					path_record_to_port(question)),
		.payload_length = path_record_payload_length(question),
		.pkey = path_record_given_pkey(question),
		.sl = path_record_sl(question),
		.retries = path_record_retries(question),
	} };

	if (!path.query.from || !path.query.to || !hear_progress(&path, port, question) ||
	    !is_our_turn(trunk->cables, &path))
		return false;
	while (is_our_turn(trunk->cables, &path) && path.hop_count < HOPS_PER_ANSWER)
		path_step(&path);
	for (size_t i = 0; i < path.hop_count; i++)
		tell_hop(trunk, &path.hops[i]);
	for (const struct path_fault *fault = path.faults; fault; fault = fault->hh.next)
		tell_fault(trunk, fault);
	tell_path(trunk, RECORD_ANSWER, &path);
	path_destroy(&path);
	return true;
}

static void ask_next(struct trunk *trunk)
{
	if (trunk->awaits_answer || TAILQ_EMPTY(&trunk->inquiries))
		return;
	trunk->awaits_answer = true;
	trunk->asking = TAILQ_FIRST(&trunk->inquiries);
	tell_path(trunk, RECORD_QUESTION, &trunk->asking->path);
}

static void stop_waiting(struct inquiry *inquiry)
{
	struct trunk *trunk = inquiry->trunk;

	TAILQ_REMOVE(&trunk->inquiries, inquiry, link);
	if (trunk->asking == inquiry)
		trunk->asking = NULL;
	inquiry->trunk = NULL;
}

static void advance(struct inquiry *inquiry, struct cables *cables)
{
	struct path *path = &inquiry->path;

	while (is_our_turn(cables, path))
		path_step(path);
	if (path->phase != PATH_ENDED) {
		struct trunk *trunk = trunk_to(cables, path_position(path));

		if (trunk->is_up && !cables->is_paused) {
			inquiry->trunk = trunk;
			TAILQ_INSERT_TAIL(&trunk->inquiries, inquiry, link);
			ask_next(trunk);
			return;
		}
		path_stop(path, path_position(path), PATH_NOT_ACTIVE, drop_port_down.name,
			  "part %s cannot be asked: %s", cables->placement->parts[trunk->part].name,
			  cables->is_paused ? "this part is paused" : trunk->state);
	}
	path_finish(path);
	inquiry->done(inquiry->owner);
}

static bool hear_answer(struct path *path, struct port *port, const uint8_t *record)
{
	if (record_length(record) < path_record_size)
		return false;
	if (path_record_verdict(record) == PATH_ARRIVES)
		return hear_progress(path, port, record);

	const char *reason = text_at(record, path_record_size);
	const char *explanation =
		reason ? text_at(record, path_record_size + strlen(reason) + 1) : NULL;

	if (!explanation || !hear_progress(path, port, record))
		return false;
	path_stop(path, port, path_record_verdict(record), reason, "%s", explanation);
	return true;
}

static bool take(struct trunk *trunk, struct port *port, const uint8_t *record)
{
	struct inquiry *inquiry = trunk->asking;

	if (record_kind(record) == RECORD_QUESTION)
		return answer(trunk, port, record);
	if (!trunk->awaits_answer)
		return false;
	if (record_kind(record) == RECORD_HOP)
		return !inquiry || hear_hop(&inquiry->path, port, record);
	if (record_kind(record) == RECORD_FAULT)
		return !inquiry || hear_fault(&inquiry->path, port, record);
	if (record_kind(record) != RECORD_ANSWER ||
	    (inquiry && !hear_answer(&inquiry->path, port, record)))
		return false;
	trunk->awaits_answer = false;
	if (inquiry) {
		stop_waiting(inquiry);
		advance(inquiry, trunk->cables);
	}
	ask_next(trunk);
	return true;
}

enum record_result inquiries_hear(struct trunk *trunk, struct port *port, const uint8_t *record)
{
	return take(trunk, port, record) ? RECORD_TAKEN : RECORD_WRONG;
}

static void end_inquiries(struct trunk *trunk)
{
	for (struct inquiry *inquiry; (inquiry = TAILQ_FIRST(&trunk->inquiries));) {
		stop_waiting(inquiry);
		advance(inquiry, trunk->cables);
	}
}

void inquiries_give_up(struct trunk *trunk)
{
	trunk->awaits_answer = false;
	end_inquiries(trunk);
}

void inquiries_pause(struct cables *cables, bool paused)
{
	cables->is_paused = paused;
	if (paused)
		for_each_trunk(cables, trunk)
			end_inquiries(trunk);
}

void inquiry_begin(struct inquiry *inquiry, struct cables *cables, const struct path_query *query)
{
	path_begin(&inquiry->path, query);
	advance(inquiry, cables);
}

void inquiry_destroy(struct inquiry *inquiry)
{
	if (inquiry->trunk)
		stop_waiting(inquiry);
	path_destroy(&inquiry->path);
}
