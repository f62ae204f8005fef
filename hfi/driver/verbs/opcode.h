/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The one opcode table: what each packet of RC, UC and UD is, and which headers it has. */
#pragma once

#include <infiniband/verbs.h>

#include "trace/base/util.h"

enum trait {
	/* The kind of message. */
	OP_SEND = 1 << 0,
	OP_WRITE = 1 << 1,
	OP_READ = 1 << 2,
	OP_COMPARE_SWAP = 1 << 3,
	OP_FETCH_ADD = 1 << 4,
	OP_READ_RESPONSE = 1 << 5,
	OP_ACK = 1 << 6,
	OP_ATOMIC_ACK = 1 << 7,
	/* The packet's place in it. */
	OP_FIRST = 1 << 8,
	OP_LAST = 1 << 9,
	/* What its last packet carries. */
	OP_IMMEDIATE = 1 << 10,
	OP_INVALIDATE = 1 << 11,
	/* Headers that follow from the above. */
	OP_DETH = 1 << 12,
	OP_RETH = 1 << 13,
	OP_AETH = 1 << 14,

	OP_ONLY = OP_FIRST | OP_LAST,
	OP_ATOMIC = OP_COMPARE_SWAP | OP_FETCH_ADD,
	OP_FETCH = OP_READ | OP_ATOMIC, /* answered with data */
	OP_RESPONSE = OP_READ_RESPONSE | OP_ACK | OP_ATOMIC_ACK,
	OP_KIND = OP_SEND | OP_WRITE | OP_FETCH | OP_RESPONSE,
	OP_NOTE = OP_IMMEDIATE | OP_INVALIDATE,
};

/* Sets of QP types. */
enum {
	FOR_RC = 1 << IBV_QPT_RC,
	FOR_CONNECTED = FOR_RC | 1 << IBV_QPT_UC,
	FOR_ALL = FOR_CONNECTED | 1 << IBV_QPT_UD,
};

/* An AETH's syndrome: a class, and a credit count, an RNR time or a reason. */
enum {
	SYNDROME_CLASS = 0x60,
	SYNDROME_VALUE = 0x1f,
	SYNDROME_ACK = 0x00,
	SYNDROME_RNR = 0x20,
	NAK_SEQUENCE = 0x60,
	NAK_INVALID_REQUEST = 0x61,
	NAK_REMOTE_ACCESS = 0x62,
	NAK_REMOTE_OPERATION = 0x63,
	CREDITS_UNLIMITED = 0x1f,
};

/* A packet's transport headers, decoded. Fields that its opcode lacks are ignored, or zero. */
struct transport {
	uint32_t traits;
	uint8_t qp_type;
	bool solicited;
	bool migrated;
	bool extended; /* the sender speaks OPFN */
	bool ack_request;
	uint8_t syndrome;
	uint32_t qpn;
	uint32_t psn;
	uint32_t msn;
	uint32_t qkey;
	uint32_t source_qpn;
	uint32_t note; /* immediate data or a key to invalidate, as a completion holds it */
	uint32_t rkey;
	uint32_t length;
	uint64_t address;
	uint64_t operand; /* to swap in, or to add */
	uint64_t compare;
	uint64_t original; /* what an atomic operation found */
};

struct packet;

struct packet_route;

/* Writes all of a packet's headers. */
void transport_encode(const struct transport *transport, struct packet *packet,
		      const struct packet_route *route);
/* False if the opcode is unknown, or its headers are not all there. */
bool transport_decode(struct transport *transport, const struct packet *packet);

/* An hfi1 takes 24-bit starting PSNs from its users, and counts on through 31 bits. */
#define PSN_USER_MASK 0xffffffU
#define PSN_MASK 0x7fffffffU
#define MSN_MASK 0xffffffU
#define QPN_MASK 0xffffffU

static inline uint32_t psn_add(uint32_t psn, int32_t count)
{
	return (psn + count) & PSN_MASK;
}

/* Negative if `psn` comes before `other`. */
static inline int32_t psn_diff(uint32_t psn, uint32_t other)
{
	return (int32_t)((psn - other) << 1) / 2;
}

static inline int32_t msn_diff(uint32_t msn, uint32_t other)
{
	return (int32_t)((msn - other) << 8) / 256;
}

/* The AETH's two scales run 0, 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on. */
static inline uint32_t aeth_scale(unsigned int code)
{
	return code < 2 ? code : (2U + code % 2) << (code / 2 - 1);
}
