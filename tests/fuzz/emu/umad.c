// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A write that the shim does not wait for is one that the MAD layer must accept. */
#include "emu/abi/umad.h"
#include "mad/core/agent.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

static void ignore(struct mad_agent *agent, const struct mad_message *message)
{
}

FUZZ_TARGET(routine_umad_writes)
{
	static const struct umad_shared shared = { .routine_agents = 1, .port = 1 };
	struct fuzz_input input = { data, size };
	struct mad_agent_params params = { ignore, .name = "fuzz",
					   .qpn = fuzz_number(&input, 1) % 2, .unique_tids = true };
	struct ib_user_mad_hdr header = { .sl = fuzz_number(&input, 1) };
	struct mad_message message = { .address.sl = header.sl, .timeout_ms = 1 };
	uint8_t mad[MAD_SIZE_OPA];
	struct mad_agent *agent;
	struct rig *rig;

	message.address.lid = lid_from_16(fuzz_number(&input, 2));
	message.address.pkey_index = fuzz_number(&input, 2);
	message.address.qpn = fuzz_number(&input, 1);
	message.length = fuzz_take(&input, mad, sizeof(mad));
	message.data = mad;
	if (message.length < rmpp_size || !umad_is_routine(&shared, &header, mad, message.length))
		return;
	rig = rig_new_active("star:2", 1);
	if (mad_agent_register(rig_port(rig, "host0", 1), &params, &agent) ||
	    mad_send(agent, &message))
		abort();
	fabric_advance(rig->fabric, 2 * NS_PER_MS);
	mad_agent_unregister(agent);
	rig_free(rig);
}
