// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/events/opcodes.h"

#define CONNECTED(F, transport, base)                                              \
	F(base + 0, transport##_SEND_FIRST, 0, 0)                                  \
	F(base + 1, transport##_SEND_MIDDLE, 0, 0)                                 \
	F(base + 2, transport##_SEND_LAST, 0, 0)                                   \
	F(base + 3, transport##_SEND_LAST_WITH_IMMEDIATE, 4, PART_IMMEDIATE)       \
	F(base + 4, transport##_SEND_ONLY, 0, 0)                                   \
	F(base + 5, transport##_SEND_ONLY_WITH_IMMEDIATE, 4, PART_IMMEDIATE)       \
	F(base + 6, transport##_RDMA_WRITE_FIRST, 16, PART_RETH)                   \
	F(base + 7, transport##_RDMA_WRITE_MIDDLE, 0, 0)                           \
	F(base + 8, transport##_RDMA_WRITE_LAST, 0, 0)                             \
	F(base + 9, transport##_RDMA_WRITE_LAST_WITH_IMMEDIATE, 4, PART_IMMEDIATE) \
	F(base + 10, transport##_RDMA_WRITE_ONLY, 16, PART_RETH)                   \
	F(base + 11, transport##_RDMA_WRITE_ONLY_WITH_IMMEDIATE, 20,               \
	  PART_RETH | PART_RETH_IMMEDIATE)

#define FLOW (PART_FLOW_QP | PART_VERBS_QP)

/* Opcode, name, bytes after the BTH, and the parts of those that the driver prints. */
#define OPCODES(F)                                                                            \
	CONNECTED(F, RC, 0x00)                                                                \
	F(0x0c, RC_RDMA_READ_REQUEST, 16, PART_RETH)                                          \
	F(0x0d, RC_RDMA_READ_RESPONSE_FIRST, 4, PART_AETH)                                    \
	F(0x0e, RC_RDMA_READ_RESPONSE_MIDDLE, 0, 0)                                           \
	F(0x0f, RC_RDMA_READ_RESPONSE_LAST, 4, PART_AETH)                                     \
	F(0x10, RC_RDMA_READ_RESPONSE_ONLY, 4, PART_AETH)                                     \
	F(0x11, RC_ACKNOWLEDGE, 4, PART_AETH)                                                 \
	F(0x12, RC_ATOMIC_ACKNOWLEDGE, 12, PART_AETH | PART_ATOMIC_ACK)                       \
	F(0x13, RC_COMPARE_SWAP, 28, PART_ATOMIC)                                             \
	F(0x14, RC_FETCH_ADD, 28, PART_ATOMIC)                                                \
	F(0x16, RC_SEND_LAST_WITH_INVALIDATE, 4, PART_IETH)                                   \
	F(0x17, RC_SEND_ONLY_WITH_INVALIDATE, 4, PART_IETH)                                   \
	CONNECTED(F, UC, 0x20)                                                                \
	F(0x64, UD_SEND_ONLY, 8, PART_DETH | PART_ENTROPY)                                    \
	F(0x65, UD_SEND_ONLY_WITH_IMMEDIATE, 12, PART_DETH)                                   \
	F(0x80, CNP, 0, 0)                                                                    \
	F(0xe0, TID_RDMA_WRITE_REQ, 36, PART_KDETH | PART_KDETH_RETH | PART_ORIGINAL_QP)      \
	F(0xe1, TID_RDMA_WRITE_RESP, 36, PART_KDETH | PART_KDETH_AETH | PART_FLOW_PSN | FLOW) \
	F(0xe2, TID_RDMA_WRITE_DATA, 36, PART_KDETH_DATA | PART_VERBS_QP)                     \
	F(0xe3, TID_RDMA_WRITE_DATA_LAST, 36, PART_KDETH_DATA | PART_VERBS_QP)                \
	F(0xe4, TID_RDMA_READ_REQ, 36, PART_KDETH | PART_KDETH_RETH | PART_FLOW_PSN | FLOW)   \
	F(0xe5, TID_RDMA_READ_RESP, 36, PART_KDETH_DATA | PART_KDETH_AETH | PART_VERBS_QP)    \
	F(0xe6, TID_RDMA_RESYNC, 36, PART_KDETH | PART_VERBS_QP)                              \
	F(0xe7, TID_RDMA_ACK, 36, PART_KDETH | PART_KDETH_AETH | PART_ACK_PSNS | FLOW)

#define LAYOUT(opcode, name, length, parts) [opcode] = { length, parts },
#define NAME(opcode, name, length, parts) [opcode] = #name,

const struct ibhdr_opcode ibhdr_opcodes[256] = { OPCODES(LAYOUT) };
const char *const ibhdr_opcode_names[256] = { OPCODES(NAME) };
