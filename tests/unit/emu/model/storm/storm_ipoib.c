// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's IP hosts. */
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/hfi/driver/ipoib/station.h"

#define RECEIVER "10.0.0.4"
#define PAYLOAD 2000
#define BURST_MAX 150 /* datagrams: more than a queue has credits for */

struct storm_ipoib {
	struct station *sender, *receiver;
	uint64_t posted, received;
};

void ip_start(struct storm *storm)
{
	struct storm_ipoib *ip = storm->ip = xcalloc(1, sizeof(*ip));

	ip->sender = station_new(storm->rig, 0, 0, IPOIB_MTU_DEFAULT);
	ip->receiver = station_new(storm->rig, 3, 0, IPOIB_MTU_DEFAULT);
}

static void post(struct storm_ipoib *ip)
{
	struct frame *frame = frame_to(ip->sender, RECEIVER, IPPROTO_UDP, PAYLOAD);

	memset(frame->bytes + frame->length - PAYLOAD, 0x5a, PAYLOAD);
	station_post(ip->sender, frame);
	ip->posted++;
}

static void collect(struct storm_ipoib *ip)
{
	const struct frame *last = &ip->receiver->last;

	for (size_t i = 0; ip->receiver->received && i < PAYLOAD; i++)
		if (last->bytes[sizeof(struct iphdr) + i] != 0x5a)
			ck_abort_msg("an IP payload is wrong");
	ip->received += ip->receiver->received;
	ip->receiver->received = 0;
}

void ip_send(struct storm *storm)
{
	collect(storm->ip);
	for (uint64_t left = draw(storm, 4) ? 1 : draw(storm, BURST_MAX); left; left--)
		post(storm->ip);
}

/* With whatever waits in its queues, or for a neighbour. */
void ip_replace_interface(struct storm *storm)
{
	struct storm_ipoib *ip = storm->ip;
	bool receives = draw(storm, 2);
	struct station **station = receives ? &ip->receiver : &ip->sender;

	collect(ip);
	station_close(*station);
	fabric_advance(storm->rig->fabric, draw(storm, NS_PER_MS));
	*station = station_new(storm->rig, receives ? 3 : 0, 0, IPOIB_MTU_DEFAULT);
}

void ip_expect_service(struct storm *storm)
{
	struct storm_ipoib *ip = storm->ip;

	collect(ip);
	ck_assert(ip->received || storm->manager_is_alone);
	post(ip);
	fabric_advance(storm->rig->fabric, 10 * NS_PER_S);
	ck_assert_uint_eq(ip->receiver->received, 1);
	collect(ip);
}

void ip_finish(struct storm *storm)
{
	station_close(storm->ip->sender);
	station_close(storm->ip->receiver);
}

/* The trace does not say which of the packets that an adapter dropped were ARP's. */
void ip_end(struct storm *storm)
{
	struct storm_ipoib *ip = storm->ip;
	const struct pair_tally *pair = &storm->pairs[1][4];

	ck_assert_uint_le(pair->left - pair->others_left, ip->posted);
	ck_assert_uint_ge(pair->left - pair->others_left + pair->dropped_leaving +
				  storm->pairs[1][0].dropped_leaving,
			  ip->posted);
	ck_assert_uint_le(ip->received + pair->dropped_arriving, pair->arrived);
	ck_assert_uint_ge(ip->received + pair->dropped_arriving,
			  pair->arrived - pair->others_arrived);
	free(ip);
}
