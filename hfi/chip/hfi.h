/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The adapter's chip: what joins its ports to the receive contexts that a driver has set up. */
#pragma once

#include "hfi/chip/receive.h"
#include "hfi/chip/steer.h"
#include "mad/node/node.h"

/* Whoever programs a chip embeds this. */
struct hfi_driver {
	const struct steering *steering;
	/* The port's context of a number below RECEIVE_CONTEXTS, or NULL. */
	struct rcv_context *(*context)(struct hfi_driver *driver, struct port *port,
				       unsigned int number);
	/* Stops its contexts, and frees itself. It may still send. */
	void (*detach)(struct hfi_driver *driver);
	/* Optional: the far end of the cable says that it is Armed, or Active. */
	void (*hear_neighbor)(struct hfi_driver *driver, bool active);
	/* The port lets in any DLID that only a 16B packet can have. */
	bool checks_extended_lids;
};

/* What all adapters of a fabric share. */
struct hfi_shared {
	void (*transmit)(struct port *port, const struct packet *packet);
	struct tid_writer writer;
};

struct hfi {
	struct node node; /* first, so that freeing the node frees the adapter */
	struct hfi_shared *shared;
	struct hfi_driver *driver; /* without one, every packet is dropped */
	char pci_name[sizeof("0000:00:00.0")]; /* `dev` of hfi1 events */
	char name[32]; /* hfi1_0: `dev` of rvt events */
};

/* `hfi->node` has been through node_init(). */
void hfi_init(struct hfi *hfi, struct hfi_shared *shared);
/* Ends the driver, if there is one. */
void hfi_detach(struct hfi *hfi);

static inline struct hfi *hfi_of(struct node *node)
{
	return container_of(node, struct hfi, node);
}

/* Puts a well-formed packet on the wire. On return it has crossed the fabric, or is queued. */
void hfi_send(struct port *port, const struct packet *packet);
/* The same, except that a packet for the port's own LID turns back inside the adapter. */
void hfi_send_or_loop(struct port *port, const struct packet *packet);

/* Takes a packet from the wire, or a multicast one that the sender loops back, and steers it. */
void hfi_arrive(struct port *port, const struct packet *packet);
/* The number of the receive context that a well-formed packet is steered to. */
unsigned int hfi_context_for(const struct hfi *hfi, const struct packet *packet);
