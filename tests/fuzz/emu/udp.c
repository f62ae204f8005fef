// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/udp/inquiry.h"
#include "tests/fuzz/emu/parts.h"
#include "tests/fuzz/fuzz.h"

FUZZ_TARGET(placements)
{
	char *error = NULL;
	struct topology *topology = must_have(topology_load("fattree:4,leaf=2,adapters=2", &error));
	struct text text;

	if (!text_decode(&text, data, size))
		placement_free(placement_parse("fuzz", &text, topology, &error));
	text_free(&text);
	free(error);
	topology_free(topology);
}

/* With `in_session`, it gets past the checksum and the session numbers, and to the right offset. */
static void inject_datagram(struct parts *parts, struct fuzz_input *input, bool in_session)
{
	const struct trunk *trunk = &parts->part[0].cables->trunks[1];
	size_t size = fuzz_number(input, 1);
	uint8_t *frame = xmalloc(size);

	fuzz_take(input, frame, size);
	if (in_session && size >= frame_size) {
		frame_set_magic(frame, FRAME_MAGIC);
		frame_set_version(frame, FRAME_VERSION);
		frame_set_sender(frame, frame_sender(frame) ^ trunk->peer_session);
		frame_set_receiver(frame, frame_receiver(frame) ^ trunk->session);
		if (size >= data_frame_size)
			data_frame_set_offset(frame,
					      data_frame_offset(frame) + trunk->stream.received);
		frame_seal(frame, size);
	}
	cables_receive(parts->part[0].cables, 1, frame, size);
	free(frame);
}

static void inject_record(struct parts *parts, struct fuzz_input *input)
{
	struct test_part *sender = &parts->part[1];
	struct trunk *trunk = &sender->cables->trunks[0];
	uint8_t *record = trunk_reserve(trunk, RECORD_PACKET, rig_port(sender->rig, "sw1", 47));
	size_t length = record_size + fuzz_number(input, 1);

	if (!record)
		return;
	fuzz_take(input, record + record_kind_at, length - record_kind_at);
	trunk_commit(trunk, record, length);
}

static void ignore_path(void *owner)
{
}

/* Until time first passes, this question is open, and injected records may answer it. */
static void ask_about_path(struct inquiry *inquiry, const struct test_part *part)
{
	*inquiry = (struct inquiry){ .done = ignore_path };
	inquiry_begin(inquiry, part->cables,
		      &(struct path_query){ rig_port(part->rig, "host0", 1),
					    rig_port(part->rig, "host2", 1) });
}

FUZZ_TARGET(udp_frames)
{
	struct fuzz_input input = { data, size };
	struct parts *parts = parts_new(1);
	struct inquiry inquiry;

	parts_start(parts, 0, NULL, TWO_PARTS);
	parts_start(parts, 1, NULL, TWO_PARTS);
	parts_advance(parts, 0);
	ask_about_path(&inquiry, &parts->part[0]);
	for (int steps = 0; input.size && steps < 64; steps++) {
		unsigned int choice = fuzz_number(&input, 1) % 4;

		if (choice < 2)
			inject_datagram(parts, &input, choice);
		else if (choice == 2)
			inject_record(parts, &input);
		else
			parts_advance(parts, fuzz_number(&input, 1) * NS_PER_MS);
	}
	parts_advance(parts, NS_PER_MS);
	inquiry_destroy(&inquiry);
	parts_free(parts);
}
