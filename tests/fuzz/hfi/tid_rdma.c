// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Damages and repeats the packets of TID RDMA transfers. No byte may land outside the region. */
#include "hfi/driver/tidrdma/state.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/hfi/driver/verbs/peer.h"

#define LENGTH (SEGMENT_BYTES + 3 * TID_PAGE)
#define REGION_AT SEGMENT_BYTES
#define REGION_SIZE (2 * LENGTH)

enum {
	LOSE = 1,
	REPEAT = 2,
	CHANGE_HEADER = 4,
	CHANGE_WORDS = 8
};

struct meddler {
	struct link_filter filter;
	struct fuzz_input input;
};

/* One byte of input for each packet, and two more for each change. */
static bool meddle(struct link_filter *filter, struct port *port, enum link_direction direction,
		   const struct packet *packet)
{
	struct fuzz_input *input = &container_of(filter, struct meddler, filter)->input;
	uint8_t choice = fuzz_number(input, 1), words[SEGMENT_PAGES * tid_word_size];
	struct packet changed = *packet;

	if (choice & CHANGE_HEADER) {
		size_t at = lrh_size + fuzz_number(input, 1) % (packet->header_length - lrh_size);

		changed.header[at] ^= fuzz_number(input, 1);
	}
	if (choice & CHANGE_WORDS && packet->payload_length - 1 < sizeof(words)) {
		size_t at = fuzz_number(input, 1) % packet->payload_length;

		changed.payload = memcpy(words, packet->payload, packet->payload_length);
		changed.batch = NULL;
		words[at] ^= fuzz_number(input, 1);
	}
	if (!(choice & LOSE))
		link_resume(port, direction, &changed);
	if (choice & REPEAT)
		link_resume(port, direction, packet);
	return false;
}

FUZZ_TARGET(tid_rdma_packets)
{
	struct meddler meddler = { { meddle }, { data, size } };
	struct rig *rig = rig_new_active("pair", 0);
	struct peer *peers[] = { peer_new(rig, "host0", IBV_QPT_RC),
				 peer_new(rig, "host1", IBV_QPT_RC) };

	for (int side = 0; side < 2; side++) {
		struct peer *peer = peers[side];

		peer->qp->verbs->tid_rdma = true;
		qp_reset(peer->qp);
		peer->settings.path_mtu = IBV_MTU_4096 + 1;
		object_destroy(&peer->mr->object);
		peer->mr = peer_register(peer, peer->pd, REGION_AT, REGION_SIZE, ACCESS_ALL);
		memset(peer->memory + REGION_AT, 1 + side, REGION_SIZE);
	}
	peers_connect(peers[0], peers[1]);
	peer_transfer(peers[0], peers[1], IBV_WR_RDMA_WRITE, REGION_AT, 0);
	fabric_settle(rig->fabric);

	peers[0]->port->end->filter = &meddler.filter;
	peer_transfer(peers[0], peers[1], IBV_WR_RDMA_WRITE, REGION_AT, LENGTH);
	peer_transfer(peers[0], peers[1], IBV_WR_RDMA_READ, REGION_AT + LENGTH, LENGTH);
	fabric_advance(rig->fabric, 10 * NS_PER_S);
	peers[0]->port->end->filter = NULL;

	for (int side = 0; side < 2; side++) {
		if (!is_blank(peers[side]->memory, REGION_AT) ||
		    !is_blank(peers[side]->memory + REGION_AT + REGION_SIZE, SEGMENT_BYTES))
			abort();
		peer_free(peers[side]);
	}
	rig_free(rig);
}
