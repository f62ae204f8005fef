// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The messages of ARP and of IPv6 neighbour discovery, with IPoIB's addresses (RFC 4391, 9). */
#include <net/if_arp.h>
#include <netinet/icmp6.h>

#include "hfi/driver/ipoib/state.h"

#define ARP_FIELDS(F, t)              \
	F(t, hardware, 0, 0, 16)      \
	F(t, protocol, 2, 0, 16)      \
	F(t, link_size, 4, 0, 8)      \
	F(t, address_size, 5, 0, 8)   \
	F(t, operation, 6, 0, 16)     \
	F(t, sender_link, 8, 0, 160)  \
	F(t, sender, 28, 0, 32)       \
	F(t, target_link, 32, 0, 160) \
	F(t, target, 52, 0, 32)
WIRE_LAYOUT(arp, 56, ARP_FIELDS);

#define ND_FIELDS(F, t)          \
	F(t, solicited, 4, 1, 1) \
	F(t, overrides, 4, 2, 1) \
	F(t, target, 8, 0, 128)
WIRE_LAYOUT(nd, 24, ND_FIELDS);

#define ND_OPTION_FIELDS(F, t) \
	F(t, type, 0, 0, 8)    \
	F(t, units, 1, 0, 8)   \
	F(t, link_address, 4, 0, 160)
WIRE_LAYOUT(nd_option, 24, ND_OPTION_FIELDS);

#define ND_OPTION_UNIT 8
#define ND_HOP_LIMIT 255
#define ICMP_UNREACHABLE 3
#define ICMP_NO_HOST 1
#define QUOTED_MAX 512 /* bytes of a packet, in the error about it */

static struct destination *everyone(struct ipoib *ipoib)
{
	struct ip_address broadcast = ip_from_v4(INADDR_BROADCAST);

	return group_destination(ipoib, &broadcast);
}

/* A request if the target's link address is NULL. */
static void send_arp(struct ipoib *ipoib, struct destination *to, const struct ip_address *sender,
		     const struct ip_address *target, const uint8_t *target_link)
{
	uint8_t arp[arp_size] = {};

	arp_set_hardware(arp, ARPHRD_INFINIBAND);
	arp_set_protocol(arp, ETHERTYPE_IP);
	arp_set_link_size(arp, link_address_size);
	arp_set_address_size(arp, IPV4_ADDRESS_SIZE);
	arp_set_operation(arp, target_link ? ARPOP_REPLY : ARPOP_REQUEST);
	memcpy(arp + arp_sender_link_at, ipoib->address, link_address_size);
	arp_set_sender(arp, ip_v4(sender));
	if (target_link)
		memcpy(arp + arp_target_link_at, target_link, link_address_size);
	arp_set_target(arp, ip_v4(target));
	send_whole(ipoib, to, ETHERTYPE_ARP, arp, sizeof(arp));
}

static void send_nd(struct ipoib *ipoib, uint8_t type, const struct ip_address *from,
		    const struct ip_address *to, const struct ip_address *target)
{
	enum {
		length = nd_size + nd_option_size
	};
	uint8_t packet[ipv6_size + length] = {};
	uint8_t *nd = ip_begin(packet, from, to, IPPROTO_ICMPV6, length), *option = nd + nd_size;
	bool advert = type == ND_NEIGHBOR_ADVERT, multicast = ip_is_multicast(to);

	icmp_set_type(nd, type);
	nd_set_solicited(nd, advert && !multicast);
	nd_set_overrides(nd, advert);
	memcpy(nd + nd_target_at, target, sizeof(*target));
	nd_option_set_type(option, advert ? ND_OPT_TARGET_LINKADDR : ND_OPT_SOURCE_LINKADDR);
	nd_option_set_units(option, nd_option_size / ND_OPTION_UNIT);
	memcpy(option + nd_option_link_address_at, ipoib->address, link_address_size);
	icmp_set_checksum(nd,
			  ~inet_sum(nd, length, inet_pseudo_sum(packet, IPPROTO_ICMPV6, length)));
	send_whole(ipoib, multicast ? group_destination(ipoib, to) : neighbour_to_answer(ipoib, to),
		   ETHERTYPE_IPV6, packet, sizeof(packet));
}

void discovery_solicit(struct ipoib *ipoib, const struct ip_address *target)
{
	const struct ip_address *own = ipoib_source(ipoib, target);
	struct ip_address group = solicited_group(target);

	if (own && ip_is_v4(target))
		send_arp(ipoib, everyone(ipoib), own, target, NULL);
	else if (own)
		send_nd(ipoib, ND_NEIGHBOR_SOLICIT, own, &group, target);
}

void discovery_announce(struct ipoib *ipoib)
{
	struct ip_address all = all_hosts_group(false);

	for (size_t i = 0; i < ipoib->config.address_count; i++) {
		const struct ip_address *own = &ipoib->config.addresses[i].address;

		if (ip_is_v4(own))
			send_arp(ipoib, everyone(ipoib), own, own, NULL);
		else
			send_nd(ipoib, ND_NEIGHBOR_ADVERT, own, &all, own);
	}
}

/* QP0 and QP1 are no interface's, and a group is no neighbour. */
static bool is_unicast(const uint8_t *link_address)
{
	return link_address_qpn(link_address) > 1 &&
	       link_address_qpn(link_address) != IPOIB_MULTICAST_QPN &&
	       link_address[link_address_gid_at] != 0xff;
}

/* A sender of 0.0.0.0 asks whether the address is free, and cannot be reached by its own. */
bool discovery_take_arp(struct ipoib *ipoib, const uint8_t *arp, size_t length, uint32_t slid)
{
	const uint8_t *link_address = arp + arp_sender_link_at;

	if (length < arp_size || arp_hardware(arp) != ARPHRD_INFINIBAND ||
	    arp_protocol(arp) != ETHERTYPE_IP || arp_link_size(arp) != link_address_size ||
	    arp_address_size(arp) != IPV4_ADDRESS_SIZE || !is_unicast(link_address) ||
	    (arp_operation(arp) != ARPOP_REQUEST && arp_operation(arp) != ARPOP_REPLY))
		return false;

	struct ip_address sender = ip_from_v4(arp_sender(arp)),
			  target = ip_from_v4(arp_target(arp));
	bool asks_us = arp_operation(arp) == ARPOP_REQUEST && ipoib_owns(ipoib, &target);
	bool probes = ip_is_unspecified(&sender);

	if (!probes)
		neighbour_learn(ipoib, &sender, link_address, slid, asks_us);
	if (asks_us)
		send_arp(ipoib, probes ? everyone(ipoib) : neighbour_to_answer(ipoib, &sender),
			 &target, &sender, link_address);
	return true;
}

bool is_neighbour_discovery(const struct ip_packet *packet)
{
	const uint8_t *icmp = packet->bytes + ipv6_size;

	return !packet->is_v4 && packet->protocol == IPPROTO_ICMPV6 && packet->length > ipv6_size &&
	       (icmp_type(icmp) == ND_NEIGHBOR_SOLICIT || icmp_type(icmp) == ND_NEIGHBOR_ADVERT);
}

/* Leaves `link_address` alone if there is no option of this type. False if one is malformed. */
static bool find_link_address(const uint8_t *option, size_t length, uint8_t type,
			      const uint8_t **link_address)
{
	for (size_t size; length; option += size, length -= size) {
		size = length < ND_OPTION_UNIT ? 0 : nd_option_units(option) * ND_OPTION_UNIT;
		if (!size || size > length)
			return false;
		if (nd_option_type(option) != type)
			continue;
		*link_address = option + nd_option_link_address_at;
		if (size != nd_option_size || !is_unicast(*link_address))
			return false;
	}
	return true;
}

/* The checks are those of RFC 4861, 7.1. */
bool discovery_take_ipv6(struct ipoib *ipoib, const struct ip_packet *packet, uint32_t slid)
{
	const uint8_t *nd = packet->bytes + ipv6_size, *link_address = NULL;
	size_t length = packet->length - ipv6_size;
	bool advert = icmp_type(nd) == ND_NEIGHBOR_ADVERT;

	if (length < nd_size || icmp_code(nd) || ipv6_hop_limit(packet->bytes) != ND_HOP_LIMIT ||
	    ip_is_multicast(&packet->source) || !ip_payload_is_intact(packet) ||
	    !find_link_address(nd + nd_size, length - nd_size,
			       advert ? ND_OPT_TARGET_LINKADDR : ND_OPT_SOURCE_LINKADDR,
			       &link_address))
		return false;

	struct ip_address target = ip_from_v6(nd + nd_target_at), all = all_hosts_group(false);
	bool probes = ip_is_unspecified(&packet->source);

	if (ip_is_multicast(&target) || ip_is_v4(&target))
		return false;
	if (advert && link_address)
		neighbour_learn(ipoib, &target, link_address, slid, false);
	if (advert || !ipoib_owns(ipoib, &target))
		return true;
	if (link_address && !probes)
		neighbour_learn(ipoib, &packet->source, link_address, slid, true);
	send_nd(ipoib, ND_NEIGHBOR_ADVERT, &target, probes ? &all : &packet->source, &target);
	return true;
}

/* The error seems to come from the hop, since a host refuses its own address from outside. */
void discovery_report_failure(struct ipoib *ipoib, const struct ip_address *hop,
			      const struct datagram *datagram)
{
	uint8_t error[ipv6_size + icmp_size + QUOTED_MAX] = {};
	struct ip_packet lost;

	if (!ip_parse(&lost, datagram->bytes + IPOIB_HEADER_SIZE,
		      datagram->length - IPOIB_HEADER_SIZE) ||
	    lost.is_v4 != ip_is_v4(hop) || is_neighbour_discovery(&lost))
		return;

	size_t length = icmp_size + MIN(lost.length, QUOTED_MAX);
	uint8_t protocol = lost.is_v4 ? IPPROTO_ICMP : IPPROTO_ICMPV6;
	uint8_t *icmp = ip_begin(error, hop, &lost.source, protocol, length);

	icmp_set_type(icmp, lost.is_v4 ? ICMP_UNREACHABLE : ICMP6_DST_UNREACH);
	icmp_set_code(icmp, lost.is_v4 ? ICMP_NO_HOST : ICMP6_DST_UNREACH_ADDR);
	memcpy(icmp + icmp_size, lost.bytes, length - icmp_size);
	icmp_set_checksum(
		icmp,
		~inet_sum(icmp, length, lost.is_v4 ? 0 : inet_pseudo_sum(error, protocol, length)));
	deliver_packet(ipoib, error, icmp + length - error, true);
}
