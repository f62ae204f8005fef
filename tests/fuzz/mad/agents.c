// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Any run of SMPs and PMA queries, straight into the agents of an adapter and a switch. */
#include "mad/core/responder.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

enum {
	TO_SWITCH = 1,
	AS_OPA = 2,
	AS_SET = 4,
	TO_PMA = 8,
	DIRECTED = 16,
	WAIT = 32,
	RAW = 64
};

static void read_request(struct fuzz_input *input, uint8_t choice, uint8_t *mad)
{
	uint8_t smp_class =
		choice & DIRECTED ? UMAD_CLASS_SUBN_DIRECTED_ROUTE : UMAD_CLASS_SUBN_LID_ROUTED;

	mad_set_class_version(mad, choice & AS_OPA ? MAD_VERSION_OPA : MAD_VERSION_IB);
	mad_set_method(mad, choice & AS_SET ? UMAD_METHOD_SET : UMAD_METHOD_GET);
	mad_set_attribute(mad, fuzz_number(input, 2));
	mad_set_modifier(mad, fuzz_number(input, 4));
	if (choice & RAW)
		fuzz_take(input, mad, smp_size);
	mad_set_base_version(mad, choice & AS_OPA ? MAD_VERSION_OPA : MAD_VERSION_IB);
	mad_set_class(mad, choice & TO_PMA ? UMAD_CLASS_PERF_MGMT : smp_class);

	size_t offset = choice & TO_PMA && choice & AS_OPA ? mad_size : smp_data_offset(mad);

	fuzz_take(input, mad + offset, fuzz_number(input, 2) % (mad_max_size(mad) - offset + 1));
}

FUZZ_TARGET(sma_and_pma)
{
	struct fuzz_input input = { data, size };
	struct rig *rig = rig_new_active(NULL, 0);

	while (input.size) {
		uint8_t choice = fuzz_number(&input, 1);
		struct port *arrival = rig_port(rig, choice & TO_SWITCH ? "sw0" : "host1", 1);
		struct mad_address from = { .lid = 1 };
		struct mad_query query = { end_port(arrival), arrival, &from };

		/* Exactly as long as promised, so that a sanitizer sees any step beyond it. */
		query.length = choice & AS_OPA ? MAD_SIZE_OPA : MAD_SIZE_IB;
		query.mad = xcalloc(1, query.length);
		read_request(&input, choice, query.mad);
		(choice & TO_PMA ? pma_respond : sma_respond)(&query);
		if (query.length > mad_max_size(query.mad))
			abort();
		free(query.mad);
		fabric_advance(rig->fabric, choice & WAIT ? NS_PER_S : 0);
	}
	rig_free(rig);
}
