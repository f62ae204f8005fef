/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Multicast membership. A port stays in a group until the last of its members has left. */
#pragma once

#include "mad/sa/path.h"

#define MEMBER_RECORD(F, t)           \
	F(t, mgid, 0, 0, 128)         \
	F(t, port_gid, 16, 0, 128)    \
	F(t, qkey, 32, 0, 32)         \
	F(t, mlid, 36, 0, 16)         \
	F(t, mtu_selector, 38, 0, 2)  \
	F(t, mtu, 38, 2, 6)           \
	F(t, traffic_class, 39, 0, 8) \
	F(t, pkey, 40, 0, 16)         \
	F(t, rate_selector, 42, 0, 2) \
	F(t, rate, 42, 2, 6)          \
	F(t, sl, 44, 0, 4)            \
	F(t, flow_label, 44, 4, 20)   \
	F(t, hop_limit, 47, 0, 8)     \
	F(t, join_state, 48, 4, 4)
WIRE_LAYOUT(member_record, 52, MEMBER_RECORD);

/* The start of a link-local MGID that the SA chose. */
#define MGID_ASSIGNED UINT64_C(0xff12a01b00000000)

#define QKEY_IPOIB 0xb1b /* customary for the broadcast group */

enum join_state {
	JOIN_FULL = 1,
	JOIN_SEND_ONLY = 8
};

struct member;

struct join_request {
	uint8_t mgid[GID_SIZE]; /* all zeros asks for a new group */
	uint32_t qkey;
	uint16_t pkey;
	enum join_state state;
	/* If not NULL, a group whose MTU, rate, SL and GRH this one must have. Read only at once. */
	const struct path *like;
	bool must_exist; /* then a manager's group may be unlike that, and have any Q_Key */
	/*
	 * Called with 0 and the path to the group, or with a negative errno. After 0, -ENETRESET
	 * follows if the port loses the membership. It may not leave.
	 */
	void (*notify)(void *owner, int error, const struct path *group);
	void *owner;
};

/* Creates the group if it need not exist. The member must leave, even after an error. */
struct member *sa_join(struct port *port, const struct join_request *request);
void sa_leave(struct member *member);
