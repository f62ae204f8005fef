/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the files of hfi/driver/verbs/ share below the level of a QP. */
#pragma once

#include <uthash.h>

#include "hfi/driver/verbs/verbs.h"
#include "mad/core/drop.h"

/* A list of pieces of a client's registered memory. */
struct buffer {
	const struct ib_uverbs_sge *sges;
	uint32_t count;
	uint32_t domain;
};

/* An acknowledgement that must not go before some payload has landed. */
struct late_ack {
	bool wanted;
	uint32_t psn;
};

/* Payload that has arrived for one QP, and waits to be written out in one go. */
struct scatter {
	struct inlet *inlet; /* NULL while empty */
	bool for_client; /* to copy, if it grows large enough */
	struct late_ack ack;
	struct batch *batch;
	struct iovec local;
	struct iovec remote[MAX_SRQ_SGES + 1];
	size_t remote_count;
};

/* An adapter's verbs state, made when its first context is opened. */
struct verbs {
	struct hfi_client client;
	struct hfi *hfi;
	struct model *model;
	struct port_listener listener;
	uint32_t object_counts[OBJECT_QP + 1];
	uint32_t objects_made[OBJECT_QP + 1];
	uint32_t contexts_opened;
	uint32_t last_domain;

	struct region_table regions;
	uint32_t next_region;
	uint8_t key_generation;

	struct qp *qps; /* by number */
	uint32_t last_qpn;
	uint32_t rc_qps;
	uint64_t last_wqe_serial;
	struct group *groups; /* by MGID */

	/* The send engine gives the QPs that have something to send a turn each. */
	TAILQ_HEAD(, qp) ready;
	struct work engine;
	uint32_t budget; /* left in this run, in packets of up to ADAPTER_PAGE bytes */
	uint32_t waiting_qps; /* for credit */
	struct batch *batch;
	size_t batch_used;
	struct batch *sending; /* held until the packets of its burst are made */

	struct scatter scatter;

	bool tid_rdma; /* for QPs made or reset from now on */
	struct tid_context *tid_contexts[HFI_KERNEL_CONTEXTS]; /* each NULL until used */
};

struct verbs *verbs_of(struct hfi *hfi);

/* Fires an event of hfi1, or of rdmavt, each of which names the device in its own way. */
#define trace_hfi1(verbs, event, ...) \
	trace(&(verbs)->hfi->node.task, event, .dev = (verbs)->hfi->pci_name, __VA_ARGS__)
#define trace_rvt(verbs, event, ...) \
	trace(&(verbs)->hfi->node.task, event, .dev = (verbs)->hfi->name, __VA_ARGS__)

/* context.c */

/* Zeroed, with a handle; NULL at the adapter's limit. Undo it with object_destroy(). */
void *object_new(struct context *context, enum object_kind kind, size_t size);

static inline struct shared_object *object_shared(const struct object *object)
{
	return &object->context->tables->objects[object->handle];
}

static inline void object_event(struct object *object, enum ibv_event_type type)
{
	object->context->ops->event(object, type);
}

bool queue_allocate(struct context *context, struct queue_memory *memory, size_t size);
void queue_free(struct context *context, struct queue_memory *memory);

/* What object_destroy() does for each kind. */
void mr_release(struct object *object);
void ah_release(struct object *object);
void cq_release(struct object *object);
void srq_release(struct object *object);
void qp_release(struct object *object);

/* pinning.c */

void mr_pin(struct mr *mr);
void mr_unpin(struct mr *mr);
bool buffer_has_indirect_region(const struct context *context, const struct buffer *buffer);
/* The region of a buffer that has one piece. NULL if it, or any of those pages, has gone. */
const struct mr *buffer_present_region(const struct context *context, const struct buffer *buffer);

/* If so, its addresses must not be used but through the two functions below. */
static inline bool buffer_is_indirect(const struct context *context, const struct buffer *buffer)
{
	return unlikely(context->indirect_regions) && buffer_has_indirect_region(context, buffer);
}

/* The last bytes land last. False as for buffer_read(), and for a read of unmapped pages. */
bool indirect_copy(struct context *context, const struct buffer *buffer, uint32_t offset,
		   struct iovec local, bool writes);
bool indirect_write_at(struct context *context, const struct buffer *buffer, uint64_t address,
		       struct iovec local);

/* memory.c */

/* Checks a peer's address and key, and turns them into an SGE. */
bool region_resolve(const struct verbs *verbs, const struct pd *pd,
		    const struct transport *transport, uint32_t access, struct ib_uverbs_sge *sge);
bool region_invalidate(const struct pd *pd, uint32_t key);

/* The address of these bytes of a buffer. False unless registered, direct and in one piece. */
bool buffer_locate(const struct context *context, const struct buffer *buffer, uint32_t offset,
		   uint32_t length, uint64_t *address);
/* Copy at once. False if a region has gone, or the client's memory faults. */
bool buffer_read(struct context *context, const struct buffer *buffer, uint32_t offset, void *to,
		 uint32_t length);
bool buffer_write(struct context *context, const struct buffer *buffer, uint32_t offset,
		  const void *from, uint32_t length);

/* Programs that poll on the end of a message rely on its last bytes landing last. */
#define ORDERED_TAIL 8

/* Copies to or from pieces that the caller has checked. */
bool context_copy(struct context *context, const struct iovec *local, const struct iovec *remote,
		  size_t count, bool writes);

enum scatter_end {
	END_NOT,
	END_REPORTED, /* of a message for which a completion follows */
	END_WATCHED, /* of one whose receiver may be polling on its last bytes */
};

/*
 * Writes a packet's payload together with its neighbours', at the latest when the message ends or
 * the receive queue is empty. If that fails it calls the inlet's `failed`.
 * Returns whether the QP still receives. The end of a message has landed on return.
 */
bool scatter_add(struct inlet *inlet, const struct buffer *buffer, uint32_t offset,
		 const struct packet *packet, enum scatter_end end);
/* Writes what waits, or hands it to the client. */
void scatter_flush(struct verbs *verbs);
/* Only the latter, and only for this inlet. */
void scatter_hand_over(struct inlet *inlet);
void scatter_forget(struct qp *qp);

/* address.c */

static inline struct port *address_port(const struct address *address, const struct node *node)
{
	return &node->ports[address->given.port_num];
}

int address_init(struct address *address, const struct node *node,
		 const struct ib_uverbs_qp_dest *given);
uint8_t address_sc(const struct address *address, const struct node *node);
/* The largest payload that its VL takes and that verbs can name, or 0. */
uint32_t address_mtu(const struct address *address, const struct node *node);
/* Whether a packet has come from there, to the GID that the address sends from. */
bool address_matches(const struct address *address, const struct port *port,
		     const struct packet *packet);

/* The way for one burst of packets, and the last that took it. */
struct route {
	struct port *port;
	struct packet_route link;
	struct global_route global;
	struct packet packet;
	bool holds_middle;
};

void address_route(const struct address *address, const struct node *node, uint16_t pkey_index,
		   struct route *route);

/* cq.c */

/* False if the CQ has overrun. */
bool cq_enter(struct cq *cq, const struct ib_uverbs_wc *completion, bool solicited);

/* rq.c */

/* A receive request that has left its queue. */
struct receive {
	uint64_t id;
	bool held;
	uint32_t sge_count;
	struct ib_uverbs_sge *sges;
};

bool rq_init(struct rq *rq, struct context *context, uint32_t capacity, uint32_t max_sges);
uint32_t rq_count(const struct rq *rq);
/* False if the queue is empty. */
bool rq_take(struct rq *rq, struct receive *receive);
bool srq_take(struct srq *srq, struct receive *receive);

/* multicast.c */

/* The members, or 0 if no QP is attached to this GID and LID. */
size_t group_members(const struct verbs *verbs, const uint8_t *mgid, uint32_t mlid,
		     struct qp *const **members);
void qp_detach_all(struct qp *qp);
