// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Any bytes at all come out of a cable, at a switch or at an adapter. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

FUZZ_TARGET(packets)
{
	struct fuzz_input input = { data, size };
	struct rig *rig = rig_new_active(NULL, 0);

	rig_trace_enable(rig, "all");
	while (input.size) {
		uint8_t choice = fuzz_number(&input, 1), wire[PACKET_WIRE_MAX];
		struct packet packet = { .bypass = choice & 1, .sc_high = choice & 2 };

		packet.header_length = fuzz_number(&input, 1);

		size_t length = fuzz_take(&input, wire, fuzz_number(&input, 2) % sizeof(wire));

		if (!packet_from_wire(&packet, wire, length))
			continue;
		if (choice & 4) /* the fuzzer cannot guess an ICRC */
			packet.errors = 0;
		link_arrive(rig_port(rig, choice & 8 ? "sw0" : "host0", 1), &packet);
		fabric_advance(rig->fabric, NS_PER_MS);
	}
	rig_free(rig);
}
