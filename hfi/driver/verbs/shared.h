/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The memory that a verbs context shares with its client: tables, and after them every queue.
 *
 * Receive and completion queues have rdmavt's layout, and the hfi1verbs provider maps them. Send
 * queues and the tables are ours: they let the shim post a send and arm a CQ with no system call.
 * The tables are copies. The device keeps the originals and checks each request again, so a
 * client that scribbles here misleads only itself.
 */
#pragma once

#include <errno.h>
#include <rdma/ib_user_verbs.h>
#include <stdatomic.h>

#include "hfi/chip/errand_ring.h"
#include "hfi/chip/news.h"
#include "hfi/driver/verbs/opcode.h"

/* What a real hfi1 allows, with default module parameters. */
enum {
	MAX_PDS = 0xffff,
	MAX_AHS = 0xffff,
	MAX_MRS = 0x10000,
	MAX_CQS = 0x1ffff,
	MAX_CQ_ENTRIES = 0x2fffff,
	MAX_QPS = 0x8000,
	MAX_QP_REQUESTS = 0x3fff,
	MAX_QP_SGES = 96,
	MAX_SRQS = 1024,
	MAX_SRQ_REQUESTS = 0x1ffff,
	MAX_SRQ_SGES = 128,
	MAX_FETCHES_IN = 16,
	MAX_FETCHES_OUT = 255,
	MAX_GROUPS = 16384,
	MAX_GROUP_MEMBERS = 16,
	MAX_HANDLES = MAX_PDS + MAX_AHS + MAX_MRS + MAX_CQS + MAX_QPS + MAX_SRQS,
};

#define MAX_MESSAGE 0x80000000U
#define ADAPTER_PAGE 4096

/* Payload moves between clients and the fabric this much at a time, and never per packet. */
#define BURST_BYTES (256 * 1024)

/* Address space only: pages cost nothing until a queue uses them. */
#define SHARED_SIZE (sizeof(void *) < 8 ? UINT64_C(1) << 28 : UINT64_C(1) << 34)

/* The driver sends up to this much by PIO, before the call returns. So it may be copied then. */
#define PIO_THRESHOLD 256

enum object_kind {
	OBJECT_NONE,
	OBJECT_PD,
	OBJECT_MR,
	OBJECT_AH,
	OBJECT_CQ,
	OBJECT_SRQ,
	OBJECT_QP
};

/* Registered memory. A key's upper half is its index in a table of these. */
struct region {
	uint64_t start;
	uint64_t length;
	uint64_t iova; /* what peers call `start` */
	uint32_t key; /* 0 once invalidated */
	uint32_t domain; /* the PD's number; 0 for a free entry */
	uint32_t access;
	uint32_t handle; /* of its MR */
	bool indirect; /* its addresses alone do not reach it: see pinning.c */
};

#define KEY_INDEX_SHIFT 16

struct region_table {
	struct region *entries;
	uint32_t count;
};

/* NULL unless the key names a region of this PD. */
static inline const struct region *region_find(struct region_table regions, uint32_t domain,
					       uint32_t key)
{
	uint32_t index = key >> KEY_INDEX_SHIFT;

	if (!key || index >= regions.count || regions.entries[index].key != key)
		return NULL;
	return regions.entries[index].domain == domain ? &regions.entries[index] : NULL;
}

/* What decides whether a QP takes a request. */
struct send_rules {
	uint32_t domain;
	uint16_t max_requests;
	uint8_t max_sges;
	uint8_t qp_type;
	bool open; /* in its present state */
	bool may_fetch;
};

/* What decides whether an address handle takes one. */
struct address_rules {
	uint32_t domain;
	int32_t max_length; /* negative if nothing may be sent */
};

struct send_entry {
	struct ib_uverbs_send_wr request;
	uint64_t copied; /* the payload follows the QP's full number of SGEs */
	struct ib_uverbs_sge sges[];
};

struct shared_qp {
	struct send_rules rules;
	uint64_t queue; /* offset of the send entries */
	_Atomic uint32_t posted; /* the client's count, released after the entry is written */
	_Atomic uint32_t completed; /* the device's count, released when the entry is free */
	uint32_t fence_end; /* `posted` just after the last fenced request */
	_Atomic uint32_t lock; /* among posting threads */
	_Atomic uint32_t listed; /* in shared_tables.busy_qps; the device clears it */
	_Atomic uint32_t next_busy;
};

enum {
	ARMED_NOT,
	ARMED_SOLICITED,
	ARMED_ANY
};

/* The pages whose changes the client must report. */
struct shared_mr {
	uint64_t start, end;
	_Atomic int32_t runner; /* the process whose helper takes its atomics, or 0 */
	bool protected; /* the device has heard that of some already */
};

struct shared_object {
	_Alignas(64) uint32_t kind;
	union {
		struct shared_qp qp;
		struct address_rules ah;
		struct shared_mr mr;
		_Atomic uint32_t cq_armed; /* raised by the client, cleared by the device */
	};
};

#define STAGE_SLOTS 8

struct shared_tables {
	_Atomic uint32_t busy_qps; /* a stack of QPs with new requests, as handle + 1 */
	_Atomic uint32_t handle_count; /* every MR's handle is below it */
	_Alignas(64) struct news news;
	struct errand_ring errands;
	struct shared_object objects[MAX_HANDLES];
	struct region regions[MAX_MRS];
	_Alignas(ADAPTER_PAGE) uint8_t stage[STAGE_SLOTS][BURST_BYTES + ADAPTER_PAGE];
};

struct operation {
	uint32_t traits;
	uint32_t qp_types;
	enum ibv_wc_opcode completion;
};

/* NULL unless a user may post this opcode. */
static inline const struct operation *find_operation(uint32_t opcode, uint8_t qp_type)
{
	static const struct operation operations[] = {
		[IBV_WR_SEND] = { OP_SEND, FOR_ALL, IBV_WC_SEND },
		[IBV_WR_SEND_WITH_IMM] = { OP_SEND | OP_IMMEDIATE, FOR_ALL, IBV_WC_SEND },
		[IBV_WR_SEND_WITH_INV] = { OP_SEND | OP_INVALIDATE, FOR_RC, IBV_WC_SEND },
		[IBV_WR_RDMA_WRITE] = { OP_WRITE, FOR_CONNECTED, IBV_WC_RDMA_WRITE },
		[IBV_WR_RDMA_WRITE_WITH_IMM] = { OP_WRITE | OP_IMMEDIATE, FOR_CONNECTED,
						 IBV_WC_RDMA_WRITE },
		[IBV_WR_RDMA_READ] = { OP_READ, FOR_RC, IBV_WC_RDMA_READ },
		[IBV_WR_ATOMIC_CMP_AND_SWP] = { OP_COMPARE_SWAP, FOR_RC, IBV_WC_COMP_SWAP },
		[IBV_WR_ATOMIC_FETCH_AND_ADD] = { OP_FETCH_ADD, FOR_RC, IBV_WC_FETCH_ADD },
	};

	if (opcode >= ARRAY_SIZE(operations) || !(operations[opcode].qp_types >> qp_type % 32 & 1))
		return NULL;
	return &operations[opcode];
}

/* Whether the bytes lie in a region of this PD that allows all of `access`. */
static inline bool region_covers(struct region_table regions, uint32_t domain,
				 const struct ib_uverbs_sge *sge, uint32_t access)
{
	const struct region *region = region_find(regions, domain, sge->lkey);

	return region && (region->access & access) == access && sge->length <= region->length &&
	       sge->addr - region->start <= region->length - sge->length;
}

/* The total length of a list, or -EINVAL. As in rdmavt, empty elements are not looked at. */
static inline int64_t check_sges(struct region_table regions, uint32_t domain,
				 const struct ib_uverbs_sge *sges, uint32_t count, uint32_t access)
{
	int64_t length = 0;

	for (const struct ib_uverbs_sge *sge = sges; sge < sges + count; sge++) {
		if (sge->length && !region_covers(regions, domain, sge, access))
			return -EINVAL;
		length += sge->length;
	}
	return length;
}

static inline bool holds_atomic_result(const struct ib_uverbs_sge *sges, uint32_t count)
{
	return count && sges->length >= sizeof(uint64_t) && sges->addr % sizeof(uint64_t) == 0;
}

/* The length of a request's message, or -EINVAL. `ah` matters for UD, and may be NULL. */
static inline int64_t check_send(const struct send_rules *rules, struct region_table regions,
				 const struct address_rules *ah,
				 const struct ib_uverbs_send_wr *request,
				 const struct ib_uverbs_sge *sges)
{
	const struct operation *operation = find_operation(request->opcode, rules->qp_type);
	int64_t length, max_length = MAX_MESSAGE;

	if (!rules->open || !operation || request->num_sge > rules->max_sges)
		return -EINVAL;
	if (operation->traits & OP_FETCH && !rules->may_fetch)
		return -EINVAL;
	if (operation->traits & OP_ATOMIC && !holds_atomic_result(sges, request->num_sge))
		return -EINVAL;
	if (rules->qp_type == IBV_QPT_UD)
		max_length = ah && ah->domain == rules->domain ? ah->max_length : -1;
	length = check_sges(regions, rules->domain, sges, request->num_sge,
			    operation->traits & OP_FETCH ? IBV_ACCESS_LOCAL_WRITE : 0);
	return length > max_length ? -EINVAL : length;
}

/* The smallest power of two that is at least `count`. */
static inline uint32_t ring_slots(uint32_t count)
{
	return count < 2 ? 1 : 2U << (31 - __builtin_clz(count - 1));
}

static inline size_t send_copy_offset(const struct send_rules *rules)
{
	return sizeof(struct send_entry) + rules->max_sges * sizeof(struct ib_uverbs_sge);
}

static inline size_t send_queue_size(const struct send_rules *rules)
{
	return ring_slots(rules->max_requests) * (send_copy_offset(rules) + PIO_THRESHOLD);
}

static inline struct send_entry *send_entry_at(void *queue, const struct send_rules *rules,
					       uint32_t count)
{
	size_t slot = count & (ring_slots(rules->max_requests) - 1);

	return (void *)((uint8_t *)queue + slot * (send_copy_offset(rules) + PIO_THRESHOLD));
}

/* NULL unless the handle names an object of this kind. */
static inline struct shared_object *shared_find(struct shared_tables *tables, uint32_t handle,
						enum object_kind kind)
{
	if (handle >= MAX_HANDLES || tables->objects[handle].kind != kind)
		return NULL;
	return &tables->objects[handle];
}
