// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Agents on two hosts send each other, and the fabric, any MADs at all, while time passes. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/mad/core/client.h"

#define ALL_METHODS                    \
	{                              \
		UINT64_MAX, UINT64_MAX \
	}

static const struct {
	const char *host;
	struct mad_agent_params params;
} roles[] = {
	{ "host0", { .class = 3, .class_version = 2, .rmpp_version = 1, .methods = ALL_METHODS } },
	{ "host2", { .class = 3, .class_version = 2, .methods = ALL_METHODS } },
	{ "host2", { .class = 0x32, .oui = 1, .rmpp_version = 1, .methods = ALL_METHODS } },
	{ "host0", { .class = 0x81, .class_version = 1, .unique_tids = true } },
};

FUZZ_TARGET(mads_and_rmpp)
{
	struct fuzz_input input = { data, size };
	struct rig *rig = rig_new_active(NULL, 0);
	struct client *clients[ARRAY_SIZE(roles)];

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		clients[i] = client_new(rig, roles[i].host, roles[i].params);
	while (input.size) {
		uint8_t choice = fuzz_number(&input, 1), mad[3 * MAD_SIZE_OPA] = { 0 };
		struct client *client = clients[choice % ARRAY_SIZE(roles)];
		struct mad_message message = {
			.address = { .qpn = client->agent->params.qpn,
				     .qkey = MAD_QKEY_GSI,
				     .pkey_index = INDEX_FULL },
			.data = mad,
			.timeout_ms = choice & 0x30,
			.retries = choice >> 6,
		};

		message.address.lid = lid_from_16((int8_t)fuzz_number(&input, 1));
		message.length = mad_size + fuzz_number(&input, 2) % (sizeof(mad) - mad_size);
		fuzz_take(&input, mad, fuzz_number(&input, 1));
		mad_send(client->agent, &message);
		fabric_advance(rig->fabric, (choice & 0xc) == 0xc ? 11 * NS_PER_S : NS_PER_MS);
	}
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		client_free(clients[i]);
	rig_free(rig);
}
