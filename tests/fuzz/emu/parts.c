// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/fuzz/emu/parts.h"

#include <libdeflate.h>

#include "emu/model/fault/fault.h"

#define WINDOW (64 << 10)

struct datagram {
	uint32_t from, to;
	size_t size;
	TAILQ_ENTRY(datagram) link;
	uint8_t bytes[];
};

static struct test_part *part_of(struct network *network)
{
	return container_of(network, struct test_part, network);
}

static bool happens(struct parts *parts, unsigned int percent)
{
	return (unsigned int)rand_r(&parts->seed) % 100 < percent;
}

static void send_datagram(struct network *network, uint32_t to, const uint8_t *header,
			  size_t header_size, const uint8_t *data, size_t size)
{
	struct parts *parts = part_of(network)->parts;

	if (header_size + size > parts->datagram_size)
		abort();
	if (part_of(network)->is_cut_off || part_of(network)->is_mute ||
	    parts->part[to].is_cut_off || happens(parts, parts->lost))
		return;
	do {
		struct datagram *datagram = xmalloc(sizeof(*datagram) + header_size + size);

		*datagram =
			(struct datagram){ part_of(network) - parts->part, to, header_size + size };
		memcpy(datagram->bytes, header, header_size);
		if (size)
			memcpy(datagram->bytes + header_size, data, size);
		if (happens(parts, parts->damaged))
			datagram->bytes[rand_r(&parts->seed) % datagram->size] ^= 0x10;
		if (happens(parts, parts->overtaking))
			TAILQ_INSERT_HEAD(&parts->in_flight, datagram, link);
		else
			TAILQ_INSERT_TAIL(&parts->in_flight, datagram, link);
	} while (happens(parts, parts->repeated));
}

static void flush(struct network *network)
{
}

static uint32_t datagram_size(struct network *network, uint32_t part)
{
	return part_of(network)->parts->datagram_size;
}

static void announce(struct network *network, uint32_t part, const char *state)
{
}

struct parts *parts_new(unsigned int seed)
{
	struct parts *parts = xcalloc(1, sizeof(*parts));

	TAILQ_INIT(&parts->in_flight);
	parts->datagram_size = 1472;
	parts->seed = seed;
	return parts;
}

void parts_start(struct parts *parts, uint32_t index, const char *topology, const char *placement)
{
	struct test_part *part = &parts->part[index];
	struct text text;
	char *error;

	*part = (struct test_part){ { send_datagram, flush, datagram_size, announce, WINDOW },
				    parts,
				    rig_new_active(topology, 1) };
	text_decode(&text, placement, strlen(placement));
	part->placement = must_have(placement_parse("test", &text, part->rig->topology, &error));
	text_free(&text);
	faults_new(part->rig->fabric);
	part->cables = cables_new(part->rig->fabric, part->placement, index, &part->network, 0,
				  ++parts->runs << 32);
}

void parts_stop(struct parts *parts, uint32_t index, bool goodbye)
{
	struct test_part *part = &parts->part[index];

	part->is_cut_off = !goodbye;
	cables_free(part->cables);
	placement_free(part->placement);
	faults_free(part->rig->fabric->faults);
	rig_free(part->rig);
	*part = (struct test_part){ 0 };
}

/* Returns whether there were any. */
static bool deliver_datagrams(struct parts *parts)
{
	bool any = !TAILQ_EMPTY(&parts->in_flight);

	for (struct datagram *datagram; (datagram = TAILQ_FIRST(&parts->in_flight));
	     free(datagram)) {
		TAILQ_REMOVE(&parts->in_flight, datagram, link);
		if (parts->part[datagram->to].rig)
			cables_receive(parts->part[datagram->to].cables, datagram->from,
				       datagram->bytes, datagram->size);
	}
	return any;
}

#define for_each_running(all, each)                                                             \
	for (struct test_part *each = (all)->part; each < (all)->part + MAX_TEST_PARTS; each++) \
		if (each->rig)

void parts_advance(struct parts *parts, uint64_t duration)
{
	for (uint64_t step = 0;; duration -= step) {
		do {
			for_each_running(parts, part)
				fabric_advance(part->rig->fabric, step);
			step = 0;
		} while (deliver_datagrams(parts));
		if (!duration)
			return;
		step = duration;
		for_each_running(parts, part)
			step = MIN(step, model_next_deadline(&part->rig->fabric->model) -
						 part->rig->fabric->model.now);
	}
}

void parts_free(struct parts *parts)
{
	for_each_running(parts, part)
		parts_stop(parts, part - parts->part, true);
	deliver_datagrams(parts);
	free(parts);
}

void frame_seal(uint8_t *frame, size_t size)
{
	frame_set_crc(frame,
		      libdeflate_crc32(0, frame + frame_version_at, size - frame_version_at));
}
