/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The adapter: what joins its ports to its receive contexts, verbs and the MAD layer. */
#pragma once

#include "hfi/chip/rcv.h"
#include "mad/core/datagram.h"

/* Context 0 takes VL15, multicast and errors; the others share the QPs. User contexts follow. */
#define HFI_KERNEL_CONTEXTS 3
#define HFI_CONTROL_CONTEXT 0

enum send_result {
	SEND_DONE, /* delivered, or dropped and counted */
	SEND_CONGESTED, /* taken too, but now waiting somewhere: pause before sending more */
};

struct hfi;

/* A packet that a kernel context has read from its queue. */
struct hfi_received {
	struct hfi *hfi;
	struct port *port;
	struct packet packet;
	uint64_t rhf;
	uint8_t context;
};

/*
 * What sits on the adapter and takes packets. Its owner embeds it, and attaches it when first
 * used; packets for a missing client are dropped. Hooks may be NULL.
 */
struct hfi_client {
	/*
	 * KDETH packets, as hardware sees them: called inside the sender's hfi_send(), so it must
	 * not send. The user client gets those for user contexts; the verbs client gets the rest
	 * (TID RDMA), and passes their headers on with hfi_post_kernel().
	 */
	enum send_result (*arrive)(struct hfi_client *client, struct port *port,
				   const struct packet *packet);
	/* Verbs only, from deferred work: a sound packet for a QP above 1, or any KDETH entry. */
	void (*receive)(struct hfi_client *client, const struct hfi_received *received);
	/* Verbs only: write out what was gathered, as received payloads last only until now. */
	void (*flush)(struct hfi_client *client);
	/* The fabric is being freed. */
	void (*destroy)(struct hfi_client *client);
};

/* Spare storage that kernel contexts borrow while packets wait. */
struct hfi_pool {
	void *blocks[16];
	unsigned int count;
};

/* What all adapters of a fabric share. */
struct hfi_shared {
	enum send_result (*transmit)(struct port *port, const struct packet *packet);
	struct hfi_pool pool;
};

struct hfi {
	struct node node; /* first, so that freeing the node frees the adapter */
	struct hfi_shared *shared;
	struct kernel_context *contexts[HFI_KERNEL_CONTEXTS]; /* each NULL until used */
	struct hfi_client *verbs;
	struct hfi_client *user;
	char pci_name[sizeof("0000:00:00.0")]; /* `dev` of hfi1 events */
	char name[32]; /* hfi1_0: `dev` of rvt events */
};

/* `hfi->node` has been through node_init(). */
void hfi_init(struct hfi *hfi, struct hfi_shared *shared);
/* Destroys the clients, which may still send. hfi_destroy() then frees the rest. */
void hfi_stop(struct hfi *hfi);
void hfi_destroy(struct hfi *hfi);
void hfi_pool_destroy(struct hfi_pool *pool);

static inline struct hfi *hfi_of(struct node *node)
{
	return container_of(node, struct hfi, node);
}

/* Puts a well-formed packet on the wire. Before this returns it has crossed the fabric. */
enum send_result hfi_send(struct port *port, const struct packet *packet);
/* The same, except that a packet for the port's own LID turns back inside the adapter. */
enum send_result hfi_send_or_loop(struct port *port, const struct packet *packet);

/* Takes a packet from the wire, or a multicast one that the sender loops back, and steers it. */
enum send_result hfi_arrive(struct port *port, const struct packet *packet);
/* The QP map ignores a QPN's lowest bit. */
static inline unsigned int hfi_context_for_qp(uint32_t qpn)
{
	return 1 + (qpn >> 1) % (HFI_KERNEL_CONTEXTS - 1);
}

/* The receive context, kernel or user, that a well-formed packet is steered to. */
unsigned int hfi_context_for(const struct packet *packet);
/* Queues a packet on a kernel context. `flags` has the RHF's type and any errors. */
enum send_result hfi_post_kernel(struct port *port, unsigned int context,
				 const struct packet *packet, uint64_t flags);

/* The `counter_cleared` and `send` of an adapter's port operations. */
void hfi_log_cleared(struct port *port, enum counter counter, uint64_t old);
void hfi_send_mad(struct port *port, const struct mad_datagram *datagram);
