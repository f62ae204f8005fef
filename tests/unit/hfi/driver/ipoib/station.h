/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A host with an IPoIB interface. Packets are built with libc's structures, and not our layouts. */
#pragma once

#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

#include "hfi/driver/ipoib/ipoib.h"
#include "tests/unit/rig.h"

struct frame {
	size_t length; /* of the IP packet */
	struct virtio_net_hdr offload;
	uint8_t bytes[IP_PACKET_MAX + 64];
};

struct station {
	struct ipoib ipoib;
	struct fabric *fabric;
	unsigned int received;
	bool refuses;
	struct frame last;
};

/* hostN gets 10.0.0.(N + 1)/24 and fd00::(N + 1)/64. It lives until it is closed, or the rig goes. */
struct station *station_new(struct rig *rig, unsigned int host, uint16_t child_pkey, uint16_t mtu);
void station_close(struct station *station);
/* Sets it up again, with a group and a default gateway unless they are NULL. */
void station_configure(struct station *station, const char *group, const char *gateway);

struct ip_address ip_named(const char *text);

/* `length` bytes of this protocol, all of them zero. Valid until the next call. */
struct frame *frame_to(const struct station *from, const char *to, uint8_t protocol, size_t length);
void station_post(struct station *station, const struct frame *frame);
/* Sends 100 bytes, and lets the fabric settle. */
void station_say(struct station *station, const char *to);

/* A datagram for the interface, as if from `from`; for its broadcast group with `global`. */
void station_packet(struct packet *packet, const struct station *from, const struct station *to,
		    bool global, const void *payload, size_t length);
