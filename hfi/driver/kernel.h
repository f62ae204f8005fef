/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Our imitation of Linux's driver, as a chip sees it: how packets are steered, and to whom. */
#pragma once

#include "hfi/chip/hfi.h"
#include "mad/core/datagram.h"

/* Context 0 takes VL15, multicast and errors; the others share the QPs. User contexts follow. */
#define HFI_KERNEL_CONTEXTS 3
#define HFI_CONTROL_CONTEXT 0
/* An adapter with an IPoIB interface gives it the last contexts. */
#define NETDEV_CONTEXTS 8
#define FIRST_NETDEV_CONTEXT (RECEIVE_CONTEXTS - NETDEV_CONTEXTS)
#define KERNEL_EAGER_BUFFERS 32
#define KERNEL_JOB_KEY 32 /* of TID RDMA */

/* A packet that a kernel context has read from its queue. */
struct hfi_received {
	struct hfi *hfi;
	struct port *port;
	struct packet packet;
	uint64_t rhf;
	bool ipoib_has_copy; /* of a multicast, which then needs no other taker */
};

/*
 * A part of the driver that takes packets. Its owner embeds it, and attaches it when first used;
 * packets for a missing client are dropped. Hooks may be NULL.
 */
struct hfi_client {
	/* Users and IPoIB: their context of a number from HFI_KERNEL_CONTEXTS up, or NULL. */
	struct rcv_context *(*context)(struct hfi_client *client, struct port *port,
				       unsigned int number);
	/* Verbs only, from deferred work: a sound packet for a QP above 1, or any KDETH entry. */
	void (*receive)(struct hfi_client *client, const struct hfi_received *received);
	/* Verbs and IPoIB: write out what was gathered, as payloads last only until now. */
	void (*flush)(struct hfi_client *client);
	/* The driver is being detached. */
	void (*destroy)(struct hfi_client *client);
};

/* What the drivers of a fabric share. It starts zeroed. */
struct kernel_shared {
	struct steering steering;
	struct tid_entry eager[KERNEL_EAGER_BUFFERS];
	void *spare_blocks[16]; /* that kernel contexts borrow while packets wait */
	unsigned int spare_count;
};

struct kernel {
	struct hfi_driver driver;
	struct hfi *hfi;
	struct kernel_shared *shared;
	struct hfi_client *verbs;
	struct hfi_client *user;
	struct hfi_client *ipoib;
	uint32_t descriptors_traced;
	struct kernel_context *contexts[]; /* by port, then number; each NULL until used */
};

void kernel_attach(struct hfi *hfi, struct kernel_shared *shared);
/* NULL if the chip has another driver, or none. */
struct kernel *kernel_of(const struct hfi *hfi);

/* Makes the context on first use. */
struct rcv_context *kernel_context(struct kernel *kernel, struct port *port, unsigned int number);
/* The same for one that the caller keeps in `slot`, and frees. */
struct rcv_context *kernel_context_in(struct kernel_context **slot, struct kernel *kernel,
				      struct port *port, unsigned int number);

/* The `counter_cleared` and `send` of an adapter's port operations. */
void hfi_log_cleared(struct port *port, enum counter counter, uint64_t old);
void hfi_send_mad(struct port *port, const struct mad_datagram *datagram);

/* Hands a packet that has been read from a queue to the MAD layer, IPoIB or verbs. */
void kernel_dispatch(struct kernel *kernel, struct hfi_received *received);

/* kernel_context.c */
void kernel_context_free(struct kernel_context *context);
void kernel_shared_destroy(struct kernel_shared *shared);
