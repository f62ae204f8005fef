/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the files of IPoIB share. */
#pragma once

#include <net/ethernet.h>
#include <uthash.h>

#include "hfi/chip/queue.h"
#include "hfi/driver/ipoib/ipoib.h"
#include "mad/core/drop.h"

#define IPOIB_QP_PREFIX 0x81
#define IPOIB_MULTICAST_QPN 0xffffff
#define IPOIB_QUEUES 16 /* one for each SDMA engine */
#define COALESCE_MAX 64 /* segments */
#define TCP_HEADERS_MAX (ipv6_size + 60)

#define IPOIB_HEADER_FIELDS(F, t) F(t, type, 0, 0, 16)
WIRE_LAYOUT(ipoib_header, IPOIB_HEADER_SIZE, IPOIB_HEADER_FIELDS);

/* Consecutive segments of one TCP connection, which the host gets as one packet. */
struct run {
	struct ipoib *ipoib; /* NULL while there is none */
	struct ip_packet first;
	uint32_t headers_length, segment_size, length;
	uint8_t last_flags;
	int count;
	struct iovec pieces[2 + COALESCE_MAX]; /* offload header, headers, each segment's data */
};

struct ipoib_adapter {
	struct hfi_client client;
	struct kernel *kernel;
	struct steering steering;
	struct ipoib *interfaces;
	uint16_t last_qp;
	struct run run;
	struct kernel_context *contexts[]; /* by port, then number; each NULL until used */
};

/* A packet's payload: IPoIB's header, and then ARP or IP. */
struct datagram {
	struct batch *batch;
	const uint8_t *bytes;
	uint32_t length;
	uint8_t queue;
	uint8_t entropy;
	bool more_follow;
	STAILQ_ENTRY(datagram) link;
};

/* Where datagrams go, and those that wait until that is known. */
struct destination {
	bool known;
	struct path path;
	uint32_t qpn;
	STAILQ_HEAD(, datagram) waiting;
	uint32_t waiting_count;
};

struct ipoib_group {
	uint8_t mgid[GID_SIZE];
	struct ip_address address;
	struct ipoib *ipoib;
	bool receives; /* or else it is joined only to send */
	bool wanted; /* by the latest configuration; if it only sends, of late */
	bool failed;
	struct member *member;
	struct destination destination;
	struct timer timer;
	uint64_t retry_delay;
	UT_hash_handle hh;
};

extern const struct drop_reason drop_ipoib_malformed, drop_ipoib_unresolved;

static inline struct model *ipoib_model(const struct ipoib *ipoib)
{
	return ipoib->port->node->model;
}

static inline uint32_t ipoib_qpn(const struct ipoib *ipoib)
{
	return link_address_qpn(ipoib->address);
}

/* For what has no packet yet. */
static inline void ipoib_drop(const struct ipoib *ipoib, const struct drop_reason *reason)
{
	port_drop(ipoib->port, reason, ipoib->port->lid, 0);
}

/* interface.c. This has groups and neighbours forgotten, and the groups joined again, soon. */
void interface_restart(struct ipoib *ipoib);
/* The SA has answered the broadcast join. */
void interface_broadcast_changed(struct ipoib *ipoib);

/* addresses.c */
bool ipoib_is_broadcast(const struct ipoib *ipoib, const struct ip_address *address);
struct ip_address solicited_group(const struct ip_address *address);
struct ip_address all_hosts_group(bool v4);

/* groups.c */
void groups_start(struct ipoib *ipoib);
/* Joins and leaves as the configuration says. The broadcast group must be known. */
void groups_review(struct ipoib *ipoib);
void groups_stop(struct ipoib *ipoib);
/* Joins to send, if need be. NULL if it cannot. */
struct destination *group_destination(struct ipoib *ipoib, const struct ip_address *address);
bool groups_receive(const struct ipoib *ipoib, const uint8_t *mgid, uint32_t mlid);

/* neighbours.c. This asks for the neighbour, if need be; NULL if there are too many. */
struct destination *neighbour_destination(struct ipoib *ipoib, const struct ip_address *address);
struct destination *neighbour_to_answer(struct ipoib *ipoib, const struct ip_address *address);
/* Takes note of what a neighbour has said of itself. Only with `create` may it be a new one. */
void neighbour_learn(struct ipoib *ipoib, const struct ip_address *address,
		     const uint8_t *link_address, uint32_t lid, bool create);
/* Forgets all, and asks again for those that a lookup waits for. */
void neighbours_flush(struct ipoib *ipoib);
void neighbours_close(struct ipoib *ipoib);

/* discovery.c */
void discovery_solicit(struct ipoib *ipoib, const struct ip_address *target);
void discovery_announce(struct ipoib *ipoib);
/* These return false if the message is malformed. */
bool discovery_take_arp(struct ipoib *ipoib, const uint8_t *arp, size_t length, uint32_t slid);
bool discovery_take_ipv6(struct ipoib *ipoib, const struct ip_packet *packet, uint32_t slid);
bool is_neighbour_discovery(const struct ip_packet *packet);
/* Tells the host, as its own stack would, that nobody has the datagram's next hop. */
void discovery_report_failure(struct ipoib *ipoib, const struct ip_address *hop,
			      const struct datagram *datagram);

/* transmit.c */
void destination_init(struct destination *destination);
/* Without a destination, the datagram is dropped. */
void destination_send(struct ipoib *ipoib, struct destination *destination,
		      const struct datagram *datagram);
/* Sends what waits, or drops it if the destination is not known. */
void destination_flush(struct ipoib *ipoib, struct destination *destination);
void queues_close(struct ipoib *ipoib);

/* segment.c: sends bytes of this EtherType as they are. */
void send_whole(struct ipoib *ipoib, struct destination *destination, uint16_t type,
		const uint8_t *bytes, size_t length);

/* receive.c. The adapter's part is made on first use, and lasts as long as the driver. */
struct ipoib_adapter *ipoib_adapter_get(struct hfi *hfi);

/* coalesce.c. The packet must last until run_flush(). */
void run_add(struct run *run, struct ipoib *ipoib, const struct ip_packet *packet, bool unicast);
void run_flush(struct run *run);
void deliver_packet(struct ipoib *ipoib, const uint8_t *bytes, size_t length, bool unicast);
