// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A switch's partition enforcement, on the way to an adapter. */
#include "tests/unit/mad/core/client.h"

/* InfiniBand's matching rule: one partition, of which at least one side is a full member. */
static const struct {
	uint16_t packet, entry;
	bool passes;
} cases[] = {
	{ 0x8002, 0x8002, true },  { 0x0002, 0x8002, true },  { 0x8002, 0x0002, true },
	{ 0x0002, 0x0002, false }, { 0x8002, 0x8003, false },
};

LOOP_TEST(a_switch_lets_out_what_the_adapter_may_receive, ARRAY_SIZE(cases))
{
	struct rig *rig = rig_new_active(NULL, 0);
	struct mad_agent_params params = { .class = 9, .methods = { BIT(UMAD_METHOD_SEND) } };
	struct client *receiver = client_new(rig, "host2", params);
	struct port *sender = rig_port(rig, "host0", 1), *last_hop = rig_port(rig, "sw1", 1);
	struct mad_address to = address_of(rig, "host2", 1);
	uint8_t mad[MAD_SIZE_IB];

	to.pkey_index = 5;
	port_own_tables(sender)->pkeys[5] = cases[_i].packet;
	port_own_tables(last_hop)->pkeys[5] = cases[_i].entry;
	port_own_tables(receiver->agent->port)->pkeys[5] = cases[_i].entry;
	last_hop->enforce_outbound = true;
	client_request(receiver, mad, MAD_VERSION_IB, UMAD_METHOD_SEND);
	mad_post(sender, &to, mad, sizeof(mad));
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(receiver->received, cases[_i].passes);
	ck_assert_uint_eq(port_counter(last_hop, COUNTER_xmit_constraint_errors),
			  !cases[_i].passes);
	client_free(receiver);
	rig_free(rig);
}
