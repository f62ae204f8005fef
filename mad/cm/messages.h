/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* CM messages (InfiniBand volume 1, 12.6 to 12.11). Offsets count from the start of the MAD. */
#pragma once

#include <infiniband/umad_cm.h>

#include "mad/core/mad.h"

#define CM_CLASS_VERSION 2

/* Every message starts so, though a REQ and SIDR messages have only the first. */
#define CM_IDS(F, t)               \
	F(t, sender_id, 24, 0, 32) \
	F(t, receiver_id, 28, 0, 32)
WIRE_LAYOUT(cm, MAD_SIZE_IB, CM_IDS);

#define CM_REQ(F, t)                    \
	F(t, vendor_id, 29, 0, 24)      \
	F(t, service_id, 32, 0, 64)     \
	F(t, guid, 40, 0, 64)           \
	F(t, qpn, 56, 0, 24)            \
	F(t, resources, 59, 0, 8)       \
	F(t, depth, 63, 0, 8)           \
	F(t, remote_timeout, 67, 0, 5)  \
	F(t, transport, 67, 5, 2)       \
	F(t, flow_control, 67, 7, 1)    \
	F(t, psn, 68, 0, 24)            \
	F(t, local_timeout, 71, 0, 5)   \
	F(t, retry_count, 71, 5, 3)     \
	F(t, pkey, 72, 0, 16)           \
	F(t, mtu, 74, 0, 4)             \
	F(t, rnr_retry_count, 74, 5, 3) \
	F(t, max_retries, 75, 0, 4)     \
	F(t, srq, 75, 4, 1)             \
	F(t, sender_lid, 76, 0, 16)     \
	F(t, receiver_lid, 78, 0, 16)   \
	F(t, sender_gid, 80, 0, 128)    \
	F(t, receiver_gid, 96, 0, 128)  \
	F(t, flow_label, 112, 0, 20)    \
	F(t, rate, 115, 2, 6)           \
	F(t, traffic_class, 116, 0, 8)  \
	F(t, hop_limit, 117, 0, 8)      \
	F(t, sl, 118, 0, 4)             \
	F(t, subnet_local, 118, 4, 1)   \
	F(t, ack_timeout, 119, 0, 5)    \
	F(t, private_data, 164, 0, 736)
WIRE_LAYOUT(cm_req, MAD_SIZE_IB, CM_REQ);

/* What an MRA or a REJ answers. */
enum cm_subject {
	CM_SUBJECT_REQ,
	CM_SUBJECT_REP,
	CM_SUBJECT_OTHER
};

#define CM_MRA(F, t)            \
	F(t, subject, 32, 0, 2) \
	F(t, timeout, 33, 0, 5)
WIRE_LAYOUT(cm_mra, MAD_SIZE_IB, CM_MRA);

#define CM_REJ(F, t)               \
	F(t, subject, 32, 0, 2)    \
	F(t, info_size, 33, 0, 7)  \
	F(t, reason, 34, 0, 16)    \
	F(t, info_guid, 36, 0, 64) \
	F(t, private_data, 108, 0, 1184)
WIRE_LAYOUT(cm_rej, MAD_SIZE_IB, CM_REJ);

#define CM_REP(F, t)                    \
	F(t, qpn, 36, 0, 24)            \
	F(t, vendor_high, 39, 0, 8)     \
	F(t, vendor_middle, 43, 0, 8)   \
	F(t, psn, 44, 0, 24)            \
	F(t, vendor_low, 47, 0, 8)      \
	F(t, resources, 48, 0, 8)       \
	F(t, depth, 49, 0, 8)           \
	F(t, ack_delay, 50, 0, 5)       \
	F(t, flow_control, 50, 7, 1)    \
	F(t, rnr_retry_count, 51, 0, 3) \
	F(t, srq, 51, 3, 1)             \
	F(t, guid, 52, 0, 64)           \
	F(t, private_data, 60, 0, 1568)
WIRE_LAYOUT(cm_rep, MAD_SIZE_IB, CM_REP);

#define CM_DREQ(F, t) F(t, receiver_qpn, 32, 0, 24)
WIRE_LAYOUT(cm_dreq, MAD_SIZE_IB, CM_DREQ);

#define CM_SIDR_REQ(F, t)           \
	F(t, pkey, 28, 0, 16)       \
	F(t, service_id, 32, 0, 64) \
	F(t, private_data, 40, 0, 1728)
WIRE_LAYOUT(cm_sidr_req, MAD_SIZE_IB, CM_SIDR_REQ);

#define CM_SIDR_REP(F, t)            \
	F(t, request_id, 24, 0, 32)  \
	F(t, status, 28, 0, 8)       \
	F(t, vendor_high, 30, 0, 16) \
	F(t, qpn, 32, 0, 24)         \
	F(t, vendor_low, 35, 0, 8)   \
	F(t, service_id, 36, 0, 64)  \
	F(t, qkey, 44, 0, 32)        \
	F(t, private_data, 120, 0, 1088)
WIRE_LAYOUT(cm_sidr_rep, MAD_SIZE_IB, CM_SIDR_REP);
