// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/driver/ipoib/inet.h"

#include <arpa/inet.h>

#define HOP_LIMIT 255 /* as neighbour discovery demands */

#define MGID_FIELDS(F, t)          \
	F(t, start, 0, 0, 16)      \
	F(t, signature, 2, 0, 16)  \
	F(t, pkey, 4, 0, 16)       \
	F(t, ipv6_group, 6, 0, 80) \
	F(t, broadcast, 12, 0, 32) \
	F(t, ipv4_group, 12, 4, 28)
WIRE_LAYOUT(mgid, GID_SIZE, MGID_FIELDS);

#define MGID_LINK_LOCAL 0xff12
#define MGID_IPV4 0x401b
#define MGID_IPV6 0x601b

struct ip_address ip_from_v4(uint32_t address)
{
	struct ip_address mapped;

	gid_make(mapped.bytes, 0, UINT64_C(0xffff) << 32 | address);
	return mapped;
}

struct ip_address ip_from_v6(const void *bytes)
{
	struct ip_address address;

	memcpy(address.bytes, bytes, sizeof(address.bytes));
	return address;
}

bool ip_is_unspecified(const struct ip_address *address)
{
	return ip_is_v4(address) ? !ip_v4(address) : ip_equal(address, &(struct ip_address){});
}

bool ip_shares_prefix(const struct ip_address *a, const struct ip_address *b, unsigned int bits)
{
	unsigned int whole = bits / 8, rest = bits % 8;

	return ip_is_v4(a) == ip_is_v4(b) && !memcmp(a, b, whole) &&
	       (!rest || !((a->bytes[whole] ^ b->bytes[whole]) >> (8 - rest)));
}

const char *ip_text(const struct ip_address *address, char text[INET6_ADDRSTRLEN])
{
	if (ip_is_v4(address))
		return inet_ntop(AF_INET, address->bytes + IPV4_MAPPED_BITS / 8, text,
				 INET6_ADDRSTRLEN);
	return inet_ntop(AF_INET6, address->bytes, text, INET6_ADDRSTRLEN);
}

void ip_to_mgid(const struct ip_address *group, uint16_t pkey, uint8_t *mgid)
{
	memset(mgid, 0, GID_SIZE);
	mgid_set_start(mgid, MGID_LINK_LOCAL);
	mgid_set_signature(mgid, ip_is_v4(group) ? MGID_IPV4 : MGID_IPV6);
	mgid_set_pkey(mgid, pkey);
	if (!ip_is_v4(group))
		memcpy(mgid + mgid_ipv6_group_at, group->bytes + mgid_ipv6_group_at,
		       GID_SIZE - mgid_ipv6_group_at);
	else if (ip_v4(group) == INADDR_BROADCAST)
		mgid_set_broadcast(mgid, INADDR_BROADCAST);
	else
		mgid_set_ipv4_group(mgid, ip_v4(group));
}

bool ip_parse(struct ip_packet *packet, const uint8_t *bytes, size_t length)
{
	packet->bytes = bytes;
	if (length >= ipv4_size && ipv4_version(bytes) == 4) {
		packet->is_v4 = true;
		packet->length = ipv4_length(bytes);
		packet->header_length = ipv4_words(bytes) * 4;
		packet->protocol = ipv4_protocol(bytes);
		packet->is_fragment = ipv4_fragment(bytes);
		packet->source = ip_from_v4(ipv4_source(bytes));
		packet->destination = ip_from_v4(ipv4_destination(bytes));
	} else if (length >= ipv6_size && ipv6_version(bytes) == 6) {
		packet->is_v4 = false;
		packet->length = ipv6_size + ipv6_payload_length(bytes);
		packet->header_length = ipv6_size;
		packet->protocol = ipv6_protocol(bytes);
		packet->is_fragment = packet->protocol == IPPROTO_FRAGMENT;
		packet->source = ip_from_v6(bytes + ipv6_source_at);
		packet->destination = ip_from_v6(bytes + ipv6_destination_at);
	} else {
		return false;
	}
	return packet->header_length >= ipv4_size && packet->header_length <= packet->length &&
	       packet->length <= length && ip_is_v4(&packet->source) == packet->is_v4 &&
	       ip_is_v4(&packet->destination) == packet->is_v4;
}

uint8_t *ip_begin(uint8_t *bytes, const struct ip_address *source,
		  const struct ip_address *destination, uint8_t protocol, size_t length)
{
	size_t header_length = ip_is_v4(source) ? ipv4_size : ipv6_size;

	memset(bytes, 0, header_length);
	if (ip_is_v4(source)) {
		ipv4_set_version(bytes, 4);
		ipv4_set_words(bytes, ipv4_size / 4);
		ipv4_set_hop_limit(bytes, HOP_LIMIT);
		ipv4_set_protocol(bytes, protocol);
		ipv4_set_source(bytes, ip_v4(source));
		ipv4_set_destination(bytes, ip_v4(destination));
	} else {
		ipv6_set_version(bytes, 6);
		ipv6_set_hop_limit(bytes, HOP_LIMIT);
		ipv6_set_protocol(bytes, protocol);
		memcpy(bytes + ipv6_source_at, source, sizeof(*source));
		memcpy(bytes + ipv6_destination_at, destination, sizeof(*destination));
	}
	ip_set_length(bytes, header_length + length);
	return bytes + header_length;
}

void ip_set_length(uint8_t *bytes, size_t length)
{
	if (ipv4_version(bytes) != 4) {
		ipv6_set_payload_length(bytes, length - ipv6_size);
		return;
	}
	ipv4_set_length(bytes, length);
	ipv4_set_checksum(bytes, 0);
	ipv4_set_checksum(bytes, ~inet_sum(bytes, (size_t)ipv4_words(bytes) * 4, 0));
}

static uint16_t fold(uint64_t sum)
{
	sum = (sum >> 32) + (uint32_t)sum;
	while (sum >> 16)
		sum = (sum >> 16) + (uint16_t)sum;
	return sum;
}

typedef uint64_t lanes __attribute__((vector_size(16), aligned(1), may_alias));

/*
 * The sum is the same in any byte order and word size (RFC 1071). Whole lanes are added, and may
 * overflow; with the sum of their upper halves, that of the lower ones follows.
 */
uint16_t inet_sum(const void *bytes, size_t length, uint32_t sum)
{
	lanes whole = {}, upper = {};
	const lanes *at = bytes;
	uint64_t total = 0;

	for (; length >= 4 * sizeof(*at); at += 4, length -= 4 * sizeof(*at)) {
		whole += (at[0] + at[1]) + (at[2] + at[3]);
		upper += ((at[0] >> 32) + (at[1] >> 32)) + ((at[2] >> 32) + (at[3] >> 32));
	}
	whole += upper - (upper << 32);

	const uint8_t *rest = (const uint8_t *)at;
	uint32_t word = 0;

	for (; length >= sizeof(word); rest += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, rest, sizeof(word));
		total += word;
	}
	word = htole32(wire_load(rest, length));
	return fold((uint64_t)be16toh(fold(total + word + whole[0] + whole[1])) + sum);
}

uint16_t inet_pseudo_sum(const uint8_t *bytes, uint8_t protocol, size_t length)
{
	if (ipv4_version(bytes) == 4)
		return inet_sum(bytes + ipv4_source_at, ipv4_size - ipv4_source_at,
				protocol + length);
	return inet_sum(bytes + ipv6_source_at, ipv6_size - ipv6_source_at, protocol + length);
}

bool ip_payload_is_intact(const struct ip_packet *packet)
{
	size_t length = packet->length - packet->header_length;

	return inet_sum(packet->bytes + packet->header_length, length,
			inet_pseudo_sum(packet->bytes, packet->protocol, length)) == UINT16_MAX;
}
