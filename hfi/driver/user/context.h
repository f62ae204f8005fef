/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the parts of the user driver share. Others may read it, to show it. */
#pragma once

#include "hfi/chip/send.h"
#include "hfi/driver/user/user.h"
#include "hfi/events/dbg.h"

#define USER_HARDWARE_VERSION 0x03020711
#define USER_VERSION (HFI1_USER_SWMAJOR << HFI1_SWMAJOR_SHIFT | HFI1_USER_SWMINOR)

/* LRH, BTH and nine words of KDETH go to the header queue. */
#define USER_HEADER_SIZE (lrh_size + bth_size + KDETH_HEADER_SIZE)

#define USER_PIO_MAX_BYTES (pbc_size + USER_HEADER_SIZE + MTU_MAX)

/* What the driver lets no user send, whether by PIO or by SDMA. */
#define USER_CHECKS \
	(CHECK_NO_16B | CHECK_NO_RAW | CHECK_NO_GRH | CHECK_OPCODE | CHECK_VL | CHECK_VL_MAPPING)

enum send_state {
	SEND_RUNNING,
	SEND_HALTED, /* by a bad packet */
	SEND_FROZEN, /* by the loss of the link, which stops receiving too */
};

struct send_context {
	enum send_state state;
	uint64_t poison; /* fills every word that the client has yet to write */
	uint32_t consumed; /* blocks */
	uint64_t stalled_since; /* of the packet at the head, or TIME_NEVER */
	struct sender *sender; /* of PIO and SDMA */
	bool has_pkey;
	uint16_t pkey;
};

/* Owns the storage. SDMA packets have leases on it, for a mailbox's stage or for `bounce`. */
struct staging {
	const struct user_ops *ops;
	struct user_storage storage;
	uint8_t bounce[USER_BOUNCE_SIZE + USER_PAGE]; /* for what is not in one piece elsewhere */
	struct batch batch;
};

struct user_context {
	struct user_adapter *adapter;
	struct user_storage storage;
	struct user_memory *memory;
	struct hfi1_user_info info; /* what sharers must agree on */
	struct user_file *files[HFI1_MAX_SHARED_CTXTS];
	uint8_t number;
	uint16_t job_key;
	int poll_type;

	struct send_context send;
	struct staging *staging;
	struct lease *bounce_lease;

	struct rcv_context rcv;
	struct tid_entry eager[USER_EAGER_BUFFERS];
	struct tid_array tids;
	struct user_file *tid_owners[TID_ENTRIES];

	uint64_t sent; /* packets */
};

struct user_tids {
	unsigned int limit;
	unsigned int used;
	unsigned int invalid_count;
	uint32_t invalid[TID_ENTRIES]; /* TID words that TID_INVAL_READ has yet to report */
};

union ioctl_argument {
	struct hfi1_user_info user;
	struct hfi1_ctxt_info context;
	struct hfi1_base_info base;
	struct hfi1_tid_info tids;
	unsigned long events;
	int number;
	uint16_t pkey;
};

#define for_each_sharer(context, file)                                  \
	for (struct user_file * file, **slot_ = (context)->files;       \
	     slot_ < (context)->files + HFI1_MAX_SHARED_CTXTS; slot_++) \
		if ((file = *slot_))

static inline struct hfi *context_hfi(const struct user_context *context)
{
	return context->adapter->hfi;
}

static inline struct trace_task *context_task(const struct user_context *context)
{
	return &context_hfi(context)->node.task;
}

/* An event that starts with the device, the context and the subcontext. */
#define trace_file(file, event, ...)                                                       \
	trace(context_task((file)->context), event, .dev = (file)->adapter->hfi->pci_name, \
	      .ctxt = (file)->context->number, .subctxt = (file)->subcontext, __VA_ARGS__)

static inline unsigned int context_processes(const struct user_context *context)
{
	return MAX(context->info.subctxt_cnt, 1);
}

static inline struct user_process_memory *process_memory(const struct user_file *file)
{
	return &file->context->memory->processes[file->subcontext];
}

/* context.c */
int context_assign(struct user_file *file, const struct hfi1_user_info *info);
int context_reset(struct user_context *context);
void context_freeze(struct user_context *context);
void context_raise(struct user_context *context, uint64_t events);
void context_show_status(struct user_context *context);

/* mappings.c */
size_t mappings_size(const struct user_context *context);
void mappings_describe(const struct user_file *file, struct hfi1_base_info *info);

/* egress.c: why this PBC and header fail one of the `enabled` checks, or NULL. */
const char *egress_objection(const struct user_context *context, uint32_t enabled,
			     const uint8_t *pbc);
void egress_open(struct user_context *context);
void egress_close(struct user_context *context);
/* `pbc` is followed by the header. `batch` may be NULL. */
void egress_send(struct user_context *context, const uint8_t *pbc, const uint8_t *payload,
		 uint32_t length, struct batch *batch);

/* pio.c */
void pio_start(struct user_context *context);
bool pio_serve(struct user_context *context);

/* sdma.c */
void sdma_open(struct user_file *file);
void sdma_close(struct user_file *file);
bool sdma_serve(struct user_file *file);
void sdma_abort(struct user_file *file);

/* receive.c */
void receive_open(struct user_context *context);
void receive_start(struct user_context *context);
void receive_stop(struct user_context *context);

/* tids.c */
void tids_open(struct user_file *file);
void tids_close(struct user_file *file);
int tids_update(struct user_file *file, union ioctl_argument *argument);
int tids_free(struct user_file *file, union ioctl_argument *argument);
int tids_read_invalid(struct user_file *file, union ioctl_argument *argument);
