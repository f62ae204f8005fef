// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A QP with work of its own gets any transport headers at all from its peer's port. */
#include <assert.h>

#include "tests/fuzz/fuzz.h"
#include "tests/unit/hfi/driver/verbs/peer.h"

#define OPEN_AT 65536 /* a region whose IOVA is 0; the rest of the memory must stay blank */
#define OPEN_SIZE 32768

static void inject(struct peer *from, struct peer *to, struct fuzz_input *input)
{
	static uint8_t payload[8192 + 8];
	size_t extension = fuzz_number(input, 1) % 10 * 4;
	struct packet packet;
	struct route route;
	uint8_t *bth;

	address_route(&from->qp->address, from->port->node, 0, &route);
	bth = packet_begin(&packet, &route.link);
	packet_extend(&packet, extension);
	fuzz_take(input, bth, bth_size + extension);
	bth_set_pkey(bth, route.link.pkey);
	bth_set_qpn(bth, to->qp->qpn);
	memset(payload, 0xaa, sizeof(payload));
	packet_finish(&packet, payload, fuzz_number(input, 2) % sizeof(payload), NULL);
	hfi_send(from->port, &packet);
}

static void post_own_work(struct peer *peer, struct peer *other, uint8_t choice)
{
	uint32_t length = (choice & 0x30) * 50 + 8;

	if (choice & 0x80)
		peer_receive(peer, OPEN_AT, length);
	else
		peer_transfer(peer, other, (choice >> 1) % 8, OPEN_AT, length);
}

FUZZ_TARGET(verbs_packets)
{
	struct fuzz_input input = { data, size };
	enum ibv_qp_type type = IBV_QPT_RC + fuzz_number(&input, 1) % 3;
	struct rig *rig = rig_new_active("pair", 0);
	struct peer *victim = peer_new(rig, "host0", type), *other = peer_new(rig, "host1", type);
	struct ib_uverbs_reg_mr open = { 0,	    (uintptr_t)victim->memory + OPEN_AT,
					 OPEN_SIZE, 0,
					 0,	    ACCESS_ALL };
	struct noise silence = { .loss = 100 };

	object_destroy(&victim->mr->object);
	mr_create(victim->pd, &open, &victim->mr);
	peers_connect(victim, other);
	noise_start(&silence, victim->port);
	while (input.size) {
		uint8_t choice = fuzz_number(&input, 1);

		if (choice & 1)
			post_own_work(victim, other, choice);
		else
			inject(other, victim, &input);
		if (choice & 0x40)
			fabric_advance(rig->fabric, choice & 2 ? 100 * NS_PER_MS : 0);
	}
	fabric_settle(rig->fabric);
	assert(is_blank(victim->memory, OPEN_AT));
	assert(is_blank(victim->memory + OPEN_AT + OPEN_SIZE, OPEN_AT));
	noise_stop(&silence);
	peer_free(victim);
	peer_free(other);
	rig_free(rig);
}
