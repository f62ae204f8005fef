// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Back-pressure across a cable between parts. The receiving part takes every packet from the
 * stream, so that a stall there holds up nothing behind it. It has a sender that stands in for all
 * who send to one destination by that cable. When that may not send, the other part is told to
 * stop: it then queues packets for this destination, which stops their own senders.
 */
#include <uthash.h>

#include "emu/model/fabric/egress.h"
#include "emu/model/udp/trunk.h"

/* In a forwarding loop, two parts could stop each other for ever. This outlasts a silent part. */
#define STOP_BEATS (SILENT_BEATS + 5)
#define STOPS_MAX 65536

struct destination {
	uint32_t dlid, sc;
};

/* In the receiving part. */
struct stand_in {
	struct destination destination;
	struct cable *cable;
	struct sender *sender;
	bool is_stopped;
	unsigned int beats; /* since it was */
	UT_hash_handle hh;
};

/* In the sending part. */
struct stop {
	struct destination destination;
	struct queue queue;
	UT_hash_handle hh;
};

static struct destination destination_of(const struct packet *packet)
{
	return (struct destination){ packet_dlid(packet), packet_sc(packet) };
}

static void tell(struct stand_in *stand_in, bool stop)
{
	struct trunk *trunk = stand_in->cable->trunk;
	uint8_t *record;

	if (stand_in->is_stopped == stop)
		return;
	stand_in->is_stopped = stop;
	stand_in->beats = 0;
	record = trunk_reserve(trunk, stop ? RECORD_STOP : RECORD_GO, stand_in->cable->port);
	if (!record)
		return;
	stop_record_set_dlid(record, stand_in->destination.dlid);
	stop_record_set_sc(record, stand_in->destination.sc);
	trunk_commit(trunk, record, stop_record_size);
}

static void wake(void *stand_in)
{
	tell(stand_in, false);
}

static struct stand_in *stand_in_for(struct cable *cable, struct destination destination)
{
	struct stand_in *stand_in;

	HASH_FIND(hh, cable->stand_ins, &destination, sizeof(destination), stand_in);
	if (stand_in)
		return stand_in;
	stand_in = xmalloc(sizeof(*stand_in));
	*stand_in = (struct stand_in){ destination, cable, sender_new(wake, stand_in) };
	HASH_ADD(hh, cable->stand_ins, destination, sizeof(destination), stand_in);
	return stand_in;
}

void stops_arrive(struct cable *cable, struct packet *packet)
{
	struct stand_in *stand_in = NULL;

	if (packet_sc(packet) != SC_MANAGEMENT) {
		stand_in = stand_in_for(cable, destination_of(packet));
		packet->sender = stand_in->sender;
	}
	link_arrive(cable->port, packet);
	if (stand_in && !sender_may_send(stand_in->sender))
		tell(stand_in, true);
}

static struct stop *find_stop(const struct cable *cable, struct destination destination)
{
	struct stop *stop;

	HASH_FIND(hh, cable->stops, &destination, sizeof(destination), stop);
	return stop;
}

bool stops_divert(struct link_carrier *carrier, const struct packet *packet)
{
	struct cable *cable = container_of(carrier, struct cable, carrier);
	struct stop *stop = find_stop(cable, destination_of(packet));

	if (stop && queue_is_overrun(&stop->queue))
		packet_drop(cable->port, &drop_cable_full, packet);
	else if (stop)
		queue_keep(&stop->queue, packet);
	return stop;
}

static void pass_on(struct cable *cable, struct stop *stop)
{
	for (; !queue_is_empty(&stop->queue); queue_release_first(&stop->queue))
		link_resume(cable->port, LINK_OUT, queue_first(&stop->queue));
}

enum record_result stops_hear(struct trunk *trunk, struct port *shadow, const uint8_t *record)
{
	if (!near_end(shadow) || record_length(record) != stop_record_size ||
	    stop_record_sc(record) == SC_MANAGEMENT)
		return RECORD_WRONG;

	struct cable *cable = cable_of(near_end(shadow));
	struct destination destination = { stop_record_dlid(record), stop_record_sc(record) };
	struct stop *stop = find_stop(cable, destination);

	if (record_kind(record) == RECORD_GO) {
		if (!stop)
			return RECORD_TAKEN;
		HASH_DEL(cable->stops, stop);
		pass_on(cable, stop);
		free(stop);
	} else if (!stop && HASH_COUNT(cable->stops) < STOPS_MAX) {
		stop = xcalloc(1, sizeof(*stop));
		stop->destination = destination;
		queue_init(&stop->queue, QUEUE_CREDITS);
		HASH_ADD(hh, cable->stops, destination, sizeof(destination), stop);
	}
	return RECORD_TAKEN;
}

void stops_discard(struct cable *cable)
{
	for (struct stop *stop = cable->stops; stop; stop = stop->hh.next)
		pass_on(cable, stop);
}

/* Keeps only the stand-ins whose packets still wait, and only while the session lasts. */
void stops_age(struct cable *cable)
{
	struct stand_in *stand_in, *next;

	HASH_ITER(hh, cable->stand_ins, stand_in, next) {
		if (stand_in->sender->holders == 1 || !cable->trunk->is_up) {
			HASH_DEL(cable->stand_ins, stand_in);
			sender_close(stand_in->sender);
			free(stand_in);
		} else if (++stand_in->beats >= STOP_BEATS) {
			tell(stand_in, false);
		}
	}
}

/* The link is down, so the stops hold no packets. */
void stops_forget(struct cable *cable)
{
	struct stop *stop = cable->stops;

	stops_age(cable);
	HASH_CLEAR(hh, cable->stops);
	for (struct stop *next; stop; stop = next) {
		next = stop->hh.next;
		free(stop);
	}
}
