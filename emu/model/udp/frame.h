/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What two parts send each other. All cables between them share one stream of records, which
 * datagrams carry in pieces of any size, so a packet may be larger than the network's MTU.
 */
#pragma once

#include "hfi/chip/packet.h"

#define FRAME_MAGIC 0x53484649 /* "SHFI" */
#define FRAME_VERSION 3
#define DATAGRAM_MAX 65000
#define DATAGRAM_MIN 512 /* what any network is taken to carry */

enum frame_kind {
	FRAME_HELLO = 1,
	FRAME_DATA,
	FRAME_PROBE /* data that wants an answer */,
	FRAME_BYE
};

/* Up to `version`, this stays the same in every version. The CRC-32 covers what follows it. */
#define FRAME(F, t)             \
	F(t, magic, 0, 0, 32)   \
	F(t, crc, 4, 0, 32)     \
	F(t, version, 8, 0, 16) \
	F(t, kind, 10, 0, 8)    \
	F(t, core, 12, 0, 32)   \
	F(t, sender, 16, 0, 64) \
	F(t, receiver, 24, 0, 64)
WIRE_LAYOUT(frame, 32, FRAME);

/* `sender` and `receiver` above are session numbers; a part that starts over takes a new one. */
#define HELLO(F, t)                \
	F(t, topology, 32, 0, 32)  \
	F(t, placement, 36, 0, 32) \
	F(t, options, 40, 0, 32)   \
	F(t, datagram_size, 44, 0, 32)
WIRE_LAYOUT(hello, 48, HELLO);

/* Positions in the two streams: see struct stream_report. The bytes at `offset` follow. */
#define DATA(F, t)                \
	F(t, offset, 32, 0, 64)   \
	F(t, received, 40, 0, 64) \
	F(t, gap_end, 48, 0, 64)  \
	F(t, credit, 56, 0, 64)
WIRE_LAYOUT(data_frame, 64, DATA);

enum record_kind {
	RECORD_PACKET = 1,
	RECORD_LINK, /* who this end is, and whether it holds the link down: if not, it trains anew */
	RECORD_ARMED,
	RECORD_ACTIVE,
	RECORD_ROLE_TAKEN,
	RECORD_ROLE_ENDED,
	RECORD_STOP, /* send this port no more for a destination, until RECORD_GO: see stops.c */
	RECORD_GO,
	RECORD_QUESTION, /* how does this path go on in your part? See inquiry.h */
	RECORD_HOP, /* these two, if there are any, come before the answer */
	RECORD_FAULT,
	RECORD_ANSWER,
};

/* Every record is about a port. Before RECORD_QUESTION, it is one of the sender's. */
#define RECORD(F, t)           \
	F(t, length, 0, 0, 16) \
	F(t, kind, 2, 0, 8)    \
	F(t, port, 3, 0, 8)    \
	F(t, node, 4, 0, 32)
WIRE_LAYOUT(record, 8, RECORD);

/* The packet follows, from its LRH to its ICRC and tail. */
#define PACKET_RECORD(F, t)          \
	F(t, header_length, 8, 0, 8) \
	F(t, hops, 12, 0, 32)        \
	F(t, bypass, 10, 0, 1)       \
	F(t, sc_high, 10, 1, 1)      \
	F(t, errors, 10, 6, 10) /* injected ones, other than of the ICRC */
WIRE_LAYOUT(packet_record, 16, PACKET_RECORD);

#define LINK_RECORD(F, t)              \
	F(t, guid, 8, 0, 64)           \
	F(t, neighbor_guid, 16, 0, 64) \
	F(t, lane_mbps, 24, 0, 32)     \
	F(t, lanes, 28, 0, 8)          \
	F(t, neighbor_port, 29, 0, 8)  \
	F(t, held, 30, 0, 1)
WIRE_LAYOUT(link_record, 32, LINK_RECORD);

/* A port's role is that of a multicast group's member or, with an MGID of zero, of a manager. */
#define ROLE_RECORD(F, t) F(t, mgid, 8, 0, 128)
WIRE_LAYOUT(role_record, 24, ROLE_RECORD);

#define STOP_RECORD(F, t) F(t, dlid, 8, 0, 32) F(t, sc, 12, 0, 8)
WIRE_LAYOUT(stop_record, 16, STOP_RECORD);

/*
 * A question or an answer: a path's query, and how far it has come. If the packet stops at the
 * record's port, the reason and the explanation follow, each with a NUL.
 */
#define PATH_RECORD(F, t)               \
	F(t, from_node, 8, 0, 32)       \
	F(t, to_node, 12, 0, 32)        \
	F(t, from_port, 16, 0, 8)       \
	F(t, to_port, 17, 0, 8)         \
	F(t, given_pkey, 18, 0, 16)     \
	F(t, payload_length, 20, 0, 32) \
	F(t, retries, 24, 0, 1)         \
	F(t, sl, 24, 3, 5)              \
	F(t, sc, 25, 3, 5)              \
	F(t, phase, 26, 0, 8)           \
	F(t, verdict, 27, 0, 8)         \
	F(t, slid, 28, 0, 32)           \
	F(t, dlid, 32, 0, 32)           \
	F(t, switches, 36, 0, 32)       \
	F(t, pkey, 40, 0, 16)
WIRE_LAYOUT(path_record, 42, PATH_RECORD);

#define HOP_RECORD(F, t)        \
	F(t, in_node, 8, 0, 32) \
	F(t, in_port, 12, 0, 8) \
	F(t, vl, 13, 0, 8)      \
	F(t, lanes, 14, 0, 8)   \
	F(t, lane_mbps, 16, 0, 32)
WIRE_LAYOUT(hop_record, 20, HOP_RECORD);

/* Its settings follow, with a NUL. */
#define FAULT_RECORD(F, t) F(t, id, 8, 0, 32) F(t, kind, 12, 0, 8)
WIRE_LAYOUT(fault_record, 16, FAULT_RECORD);

#define RECORD_MAX (packet_record_size + PACKET_WIRE_MAX)
