/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* IP addresses, the headers that IPoIB looks into, and the Internet checksum. */
#pragma once

#include <netinet/in.h>

#include "mad/node/address.h"

#define IPV4_FIELDS(F, t)                                     \
	F(t, version, 0, 0, 4)                                \
	F(t, words, 0, 4, 4)                                  \
	F(t, length, 2, 0, 16)                                \
	F(t, id, 4, 0, 16)                                    \
	F(t, fragment, 6, 2, 14) /* "more", and the offset */ \
	F(t, hop_limit, 8, 0, 8)                              \
	F(t, protocol, 9, 0, 8)                               \
	F(t, checksum, 10, 0, 16)                             \
	F(t, source, 12, 0, 32)                               \
	F(t, destination, 16, 0, 32)
WIRE_LAYOUT(ipv4, 20, IPV4_FIELDS);

#define IPV6_FIELDS(F, t)              \
	F(t, version, 0, 0, 4)         \
	F(t, payload_length, 4, 0, 16) \
	F(t, protocol, 6, 0, 8)        \
	F(t, hop_limit, 7, 0, 8)       \
	F(t, source, 8, 0, 128)        \
	F(t, destination, 24, 0, 128)
WIRE_LAYOUT(ipv6, 40, IPV6_FIELDS);

enum {
	TCP_FLAG_FINISH = 0x01,
	TCP_FLAG_PUSH = 0x08,
	TCP_FLAG_ACKNOWLEDGE = 0x10,
	TCP_FLAG_WINDOW_REDUCED = 0x80
};

#define TCP_FIELDS(F, t)         \
	F(t, sequence, 4, 0, 32) \
	F(t, words, 12, 0, 4)    \
	F(t, flags, 13, 0, 8)    \
	F(t, checksum, 16, 0, 16)
WIRE_LAYOUT(tcp, 20, TCP_FIELDS);

#define ICMP_FIELDS(F, t)   \
	F(t, type, 0, 0, 8) \
	F(t, code, 1, 0, 8) \
	F(t, checksum, 2, 0, 16)
WIRE_LAYOUT(icmp, 8, ICMP_FIELDS);

#define IP_PACKET_MAX 65535
#define IP_ADDRESS_BITS 128
#define IPV4_MAPPED_BITS 96
#define IPV4_ADDRESS_SIZE 4

/* An IPv4 address is held as ::ffff:a.b.c.d, and its prefixes count those first 96 bits too. */
struct ip_address {
	uint8_t bytes[16];
};

struct ip_address ip_from_v4(uint32_t address);
struct ip_address ip_from_v6(const void *bytes);

static inline uint32_t ip_v4(const struct ip_address *address)
{
	return gid_lid(address->bytes);
}

static inline bool ip_is_v4(const struct ip_address *address)
{
	return !gid_prefix(address->bytes) && gid_interface_id(address->bytes) >> 32 == 0xffff;
}

static inline bool ip_equal(const struct ip_address *a, const struct ip_address *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline bool ip_is_multicast(const struct ip_address *address)
{
	return ip_is_v4(address) ? IN_MULTICAST(ip_v4(address)) : address->bytes[0] == 0xff;
}

static inline bool ip_is_link_local(const struct ip_address *address)
{
	return gid_prefix(address->bytes) == GID_DEFAULT_PREFIX;
}

bool ip_is_unspecified(const struct ip_address *address);
/* Whether they are of one family, and start with the same `bits`. */
bool ip_shares_prefix(const struct ip_address *a, const struct ip_address *b, unsigned int bits);
const char *ip_text(const struct ip_address *address, char text[INET6_ADDRSTRLEN]);

/* The multicast GID of a group, or of INADDR_BROADCAST (RFC 4391, section 4). */
void ip_to_mgid(const struct ip_address *group, uint16_t pkey, uint8_t *mgid);

/* What the fixed header of a sound packet says. */
struct ip_packet {
	const uint8_t *bytes;
	uint32_t length; /* by the header, so without what may follow the packet */
	uint8_t header_length;
	uint8_t protocol;
	bool is_v4, is_fragment;
	struct ip_address source, destination;
};

/* False if the bytes do not start with a whole IPv4 or IPv6 packet. */
bool ip_parse(struct ip_packet *packet, const uint8_t *bytes, size_t length);
/* Writes a header for `length` bytes of payload, and returns where those go. */
uint8_t *ip_begin(uint8_t *bytes, const struct ip_address *source,
		  const struct ip_address *destination, uint8_t protocol, size_t length);
/* Sets the length of the whole packet in its header, and mends IPv4's checksum. */
void ip_set_length(uint8_t *bytes, size_t length);

/* The one's complement sum of 16-bit words, added to `sum`. A checksum is its complement. */
uint16_t inet_sum(const void *bytes, size_t length, uint32_t sum);
/* That of the pseudo-header of the packet at `bytes`, for `length` bytes of this protocol. */
uint16_t inet_pseudo_sum(const uint8_t *bytes, uint8_t protocol, size_t length);
/* Whether the checksum of the TCP or ICMPv6 that follows the fixed header is right. */
bool ip_payload_is_intact(const struct ip_packet *packet);
