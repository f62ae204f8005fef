/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The verbs of one adapter, as rdmavt and hfi1 offer them to user space. Attributes come in the
 * kernel's own structures, and functions that can fail give 0 or the driver's negative errno.
 */
#pragma once

#include "hfi/chip/errands.h"
#include "hfi/chip/memory_change.h"
#include "hfi/driver/kernel.h"
#include "hfi/driver/verbs/shared.h"

#define HFI_PART_ID 0x24f0
#define QKEY_CONTROLLED 0x80000000U /* in a request, it stands for the QP's own Q_Key */
#define HFI_REVISION 0x11
#define HFI_FIRMWARE_MAJOR 1
#define HFI_FIRMWARE_MINOR 27
#define GIDS_PER_PORT 5

struct context;
struct qp;

/* The first member of everything that has a handle. */
struct object {
	struct context *context;
	uint64_t user_handle; /* what its events carry */
	uint32_t handle;
	uint32_t number; /* among those of its kind on the adapter */
	uint32_t users; /* other objects that rely on it */
	uint32_t events; /* asynchronous ones, for the context's owner to count */
	enum object_kind kind;
};

struct pd {
	struct object object;
	uint32_t domain; /* unique on the adapter */
};

struct mr {
	struct object object;
	struct pd *pd;
	uint32_t key;
	struct client_memory *memory; /* of the process that registered it */
	uint64_t start, end;
	struct memory_change *holes; /* what has been unmapped since */
	uint32_t hole_count;
	bool protected; /* mprotect() has taken some access away */
	bool indirect;
};

/* Where a QP or an address handle leads. */
struct address {
	struct ib_uverbs_qp_dest given;
	uint32_t dlid; /* all of it, which may have come in a GID */
};

struct ah {
	struct object object;
	struct pd *pd;
	struct address address;
	struct address_rules rules;
};

/* A piece of the context's shared memory. */
struct queue_memory {
	void *base; /* NULL if there is none */
	uint64_t offset;
	uint8_t order; /* of its size */
};

struct cq {
	struct object object;
	struct queue_memory memory;
	uint32_t capacity;
	uint32_t head;
	uint32_t seen_tail;
	bool overrun; /* for good */
	/* These two are for the context's owner. */
	void *channel;
	uint32_t notifications;
};

struct rq {
	struct queue_memory memory;
	uint32_t capacity;
	uint32_t max_sges;
	uint32_t tail;
};

struct srq {
	struct object object;
	struct pd *pd;
	struct rq rq;
	uint32_t limit;
};

struct context_ops {
	void (*event)(struct object *object, enum ibv_event_type type);
	/* An armed CQ has had a completion. */
	void (*notify)(struct cq *cq);
	/* Makes whole pages of the shared memory zero again. */
	void (*discard)(void *pages, size_t size);
	/* There is something new that a thread may be polling for. */
	void (*announce)(struct context *context);
	struct errands_ops errands;
	/* Whether no thread of the process can run. */
	bool (*is_halted)(pid_t pid);
};

/* A stack of numbers that are free for reuse. */
struct spares {
	uint32_t *numbers;
	uint32_t count;
};

/* A part of the shared memory's stage, for one piece of a message. */
struct stage_slot {
	struct errand errand; /* its order says where the piece lies, whoever copies it */
	enum {
		SLOT_EMPTY,
		SLOT_ORDERED,
		SLOT_FILLED
	} state;
	struct qp *qp; /* or NULL */
	uint64_t serial; /* of the message; 0 once only packets hold the lease */
	uint32_t start;
	uint32_t taken_at; /* in the context's bursts */
	struct lease *lease; /* NULL while the slot is free */
};

/* One client's objects. Its owner sets the first members, and zeroes the rest. */
struct context {
	const struct context_ops *ops;
	struct client_memory *memory;
	struct shared_tables *tables; /* the start of SHARED_SIZE zeroed bytes */
	pid_t pid;
	size_t page_size; /* queues are mapped, so they start at multiples of it */
	struct batch *tables_holder; /* keeps `tables` mapped; without it, nothing is staged */

	struct verbs *verbs;
	uint32_t number; /* among the adapter's contexts */
	bool owner_died; /* its memory has gone, and its file is about to */
	uint32_t indirect_regions;
	struct object **objects; /* by handle */
	uint32_t handle_count;
	struct spares spare_handles;
	uint64_t shared_used;
	struct spares spare_queues[35]; /* by order */
	struct stage_slot slots[STAGE_SLOTS];
	uint32_t bursts;
	struct errands errands;
};

void context_open(struct context *context, struct hfi *hfi);
/* Destroys whatever objects are left. */
void context_close(struct context *context);
/* Takes in posted sends and finished errands, and says whether there were any. */
bool context_serve(struct context *context);

/* Notes what is about to happen to the pages of one of the context's processes. */
void context_change_memory(struct context *context, const struct client_memory *memory,
			   const struct memory_change *change);

/* NULL unless the handle names an object of this kind. */
void *context_find(const struct context *context, uint32_t handle, enum object_kind kind);
/* Why context_find() gave NULL: -ENOENT if the handle names nothing, and else -EINVAL. */
int context_handle_error(const struct context *context, uint32_t handle);
/* -EBUSY while another object relies on it. */
int object_destroy(struct object *object);

int pd_create(struct context *context, struct pd **created);
/* `memory` is that of the registering process, and lasts as long as the context. */
int mr_create_in(struct pd *pd, struct client_memory *memory,
		 const struct ib_uverbs_reg_mr *request, struct mr **created);

int ah_create(struct pd *pd, const struct ib_uverbs_qp_dest *given, struct ah **created);

int cq_create(struct context *context, uint32_t capacity, struct cq **created);
int cq_resize(struct cq *cq, uint32_t capacity);

int srq_create(struct pd *pd, const struct ib_uverbs_create_srq *request, struct srq **created);
int srq_modify(struct srq *srq, const struct ib_uverbs_modify_srq *request);

int qp_create(struct context *context, const struct ib_uverbs_create_qp *request,
	      struct qp **created);
int qp_modify(struct qp *qp, const struct ib_uverbs_modify_qp *request);
void qp_query(const struct qp *qp, struct ib_uverbs_query_qp_resp *answer);
int qp_attach(struct qp *qp, const uint8_t *mgid, uint16_t mlid);
int qp_detach(struct qp *qp, const uint8_t *mgid, uint16_t mlid);

/* An adapter's QPs, oldest first: pass NULL to begin. */
struct qp *hfi_next_qp(const struct hfi *hfi, const struct qp *qp);

/* The interface ID in a port's GID table: its GUID, then its LID in GID form, then 0 for none. */
uint64_t port_gid_id(const struct port *port, unsigned int index);

/* NULL if the adapter has no such port. */
static inline struct port *adapter_port(const struct node *node, uint32_t number)
{
	return number && number <= node->port_count ? &node->ports[number] : NULL;
}
