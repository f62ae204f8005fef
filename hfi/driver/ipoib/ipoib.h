/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * IPoIB in datagram mode (RFC 4391), with hfi1's acceleration. An interface takes and gives IP
 * packets. It does ARP and neighbour discovery itself, since a TUN device has no link address.
 */
#pragma once

#include <linux/virtio_net.h>
#include <sys/uio.h>

#include "hfi/driver/ipoib/inet.h"
#include "hfi/driver/kernel.h"
#include "mad/sa/path.h"

#define IPOIB_HEADER_SIZE 4
#define IPOIB_MTU_DEFAULT 2044

#define LINK_ADDRESS_FIELDS(F, t) \
	F(t, qpn, 1, 0, 24)       \
	F(t, gid, 4, 0, 128)
WIRE_LAYOUT(link_address, 20, LINK_ADDRESS_FIELDS);

#define LINK_ADDRESS_TEXT_SIZE (3 * link_address_size)

struct ipoib;

/* What an interface needs of its host. All run in deferred work or timers. */
struct ipoib_ops {
	/* An IP packet in pieces, of which the first is a struct virtio_net_hdr. False refuses it. */
	bool (*deliver)(struct ipoib *ipoib, const struct iovec *pieces, int count, bool unicast);
	/* The carrier, the group's MTU, the P_Key or the link address is different. */
	void (*changed)(struct ipoib *ipoib);
	/* The driver is being detached: call ipoib_close(). */
	void (*removed)(struct ipoib *ipoib);
};

struct ip_prefix {
	struct ip_address address;
	uint8_t bits;
};

struct ip_route {
	struct ip_prefix to;
	struct ip_address gateway; /* all zeros for none */
};

/* The host's settings of an interface. The lists come from malloc(). */
struct ipoib_config {
	bool up;
	uint32_t index; /* the scope of its link-local addresses */
	struct ip_prefix *addresses;
	struct ip_route *routes; /* besides those to the addresses' own networks */
	struct ip_address *groups; /* besides those that every host is in */
	size_t address_count, route_count, group_count;
};

/* Embed it, set the first group, zero the rest, and open it. */
struct ipoib {
	const struct ipoib_ops *ops;
	struct port *port;
	uint16_t child_pkey; /* 0 for a parent, which follows index 0 of the port's table */
	uint16_t static_mtu; /* of the broadcast group, where no manager has one */

	struct ipoib_config config;
	bool carrier;
	bool awaits_first_answer; /* of the SA, to the broadcast join */
	uint16_t mtu; /* the broadcast group's, less the header */
	uint16_t pkey; /* with the full member's bit */
	uint8_t address[link_address_size];

	struct ipoib_adapter *adapter;
	struct ipoib *next; /* of the adapter's */
	struct port_listener listener;
	struct work review;
	bool must_restart;
	uint16_t wire_pkey; /* as in the port's table, or 0 */
	uint32_t last_lid; /* with which it had a carrier */
	struct ipoib_group *broadcast; /* NULL while the interface cannot run */
	struct ipoib_group *groups; /* by MGID */
	struct ipoib_neighbour *neighbours; /* by address */
	struct ipoib_queue **queues;
};

/* The port's chip must have our driver. The interface is down until it is configured. */
void ipoib_open(struct ipoib *ipoib);
void ipoib_close(struct ipoib *ipoib);
/* The first of an adapter's interfaces, in the order of their opening; or NULL. */
struct ipoib *ipoib_first(struct node *node);

/* Takes over the lists. */
void ipoib_configure(struct ipoib *ipoib, const struct ipoib_config *config);

/* Takes what a TUN device gives: a struct virtio_net_hdr, and an IP packet. */
void ipoib_send(struct ipoib *ipoib, const uint8_t *frame, size_t length);

/* The broadcast group's, or 0 while the interface is no member. */
uint32_t ipoib_broadcast_lid(const struct ipoib *ipoib);
/* fe80::, and the port's GUID. */
struct ip_prefix ipoib_link_local(const struct ipoib *ipoib);
void ipoib_broadcast_address(const struct ipoib *ipoib, uint8_t address[link_address_size]);
const char *link_address_text(const uint8_t *address, char text[LINK_ADDRESS_TEXT_SIZE]);

bool ipoib_owns(const struct ipoib *ipoib, const struct ip_address *address);
/* The length of the longest prefix that leads there, or -1. Sets the next hop. */
int ipoib_route(const struct ipoib *ipoib, const struct ip_address *to, struct ip_address *hop);
/* The own address that suits a destination best, or NULL if it has none of that family. */
const struct ip_address *ipoib_source(const struct ipoib *ipoib, const struct ip_address *to);

/* Finding an address's GID, for the RDMA CM. Embed it, zeroed but for `done`. */
struct ipoib_lookup {
	/* With 0 and the GID, -ETIMEDOUT or -ENODEV. */
	void (*done)(struct ipoib_lookup *lookup, int error, const uint8_t *gid);
	struct ipoib_neighbour *neighbour; /* NULL unless it is under way */
	struct timer timeout;
	LIST_ENTRY(ipoib_lookup) link;
};

/* `done` may be called at once. */
void ipoib_look_up(struct ipoib *ipoib, struct ipoib_lookup *lookup, const struct ip_address *to,
		   uint32_t timeout_ms);
/* `done` will not be called. Harmless on a lookup that is not under way. */
void ipoib_cancel(struct ipoib_lookup *lookup);

/* A neighbour or a group, for listing. */
struct ipoib_peer {
	struct ip_address address;
	const char *state;
	const uint8_t *gid; /* or NULL */
	uint32_t qpn;
	uint32_t lid; /* or 0 */
};

typedef void ipoib_visitor(const struct ipoib *ipoib, const struct ipoib_peer *peer, void *context);

void ipoib_visit_neighbours(const struct ipoib *ipoib, ipoib_visitor *visit, void *context);
void ipoib_visit_groups(const struct ipoib *ipoib, ipoib_visitor *visit, void *context);

/* For kernel_dispatch(): whether an interface has taken the packet, or a copy of a multicast. */
bool ipoib_receive(struct hfi_client *client, const struct hfi_received *received);
