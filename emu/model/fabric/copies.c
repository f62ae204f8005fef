// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/fabric/copies.h"

#include <uthash.h>

/* Without a loop a packet needs about one, but faults may duplicate it on the way. */
#define COPIES_PER_NODE 16
#define PACKETS_REMEMBERED 16384
#define PAYLOAD_COMPARED 16 /* up to a MAD's TID, since its BTH may repeat */

/* What all copies of a packet have in common. Switches change the LRH's SC. */
struct identity {
	const void *maker;
	uint32_t slid, dlid;
	uint8_t transport[bth_size + 8]; /* with a datagram's source QP */
	uint8_t payload[PAYLOAD_COMPARED];
};

struct copy_count {
	struct identity identity;
	unsigned int fewest_hops;
	uint64_t left;
	UT_hash_handle hh;
};

static void identify(struct identity *identity, const void *maker, const struct packet *packet)
{
	const uint8_t *transport = packet_bth(packet);
	size_t transport_size = packet->header + packet->header_length - transport;

	memset(identity, 0, sizeof(*identity));
	identity->maker = maker;
	identity->slid = packet_slid(packet);
	identity->dlid = packet_dlid(packet);
	memcpy(identity->transport, transport, MIN(transport_size, sizeof(identity->transport)));
	if (!packet->errors && packet->payload_length)
		memcpy(identity->payload, packet->payload,
		       MIN(packet->payload_length, PAYLOAD_COMPARED));
}

static void forget_oldest(struct fabric *fabric)
{
	struct copy_count *oldest = fabric->copy_counts;

	HASH_DEL(fabric->copy_counts, oldest);
	free(oldest);
}

static struct copy_count *count_for(struct fabric *fabric, const struct identity *identity)
{
	struct copy_count *count;

	HASH_FIND(hh, fabric->copy_counts, identity, sizeof(*identity), count);
	if (count)
		return count;
	count = xcalloc(1, sizeof(*count));
	memcpy(&count->identity, identity, sizeof(*identity));
	count->fewest_hops = UINT_MAX;
	HASH_ADD(hh, fabric->copy_counts, identity, sizeof(*identity), count);
	if (HASH_COUNT(fabric->copy_counts) > PACKETS_REMEMBERED)
		forget_oldest(fabric);
	return count;
}

bool copies_allow(struct fabric *fabric, const void *maker, const struct packet *packet,
		  unsigned int hops, unsigned int count)
{
	struct identity identity;
	struct copy_count *copies;

	identify(&identity, maker, packet);
	copies = count_for(fabric, &identity);
	/* What comes round again has come further, so this is another packet that looks the same. */
	if (hops <= copies->fewest_hops) {
		copies->fewest_hops = hops;
		copies->left += COPIES_PER_NODE * fabric->node_count;
	}
	if (copies->left < count)
		return false;
	copies->left -= count;
	return true;
}

void copies_free(struct fabric *fabric)
{
	struct copy_count *count = fabric->copy_counts;

	HASH_CLEAR(hh, fabric->copy_counts);
	while (count) {
		struct copy_count *next = count->hh.next;

		free(count);
		count = next;
	}
}
