// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An interface's own addresses, and its routes. */
#include "hfi/driver/ipoib/state.h"

#define LINK_LOCAL_BITS 64
#define GUID_UNIVERSAL (UINT64_C(2) << 56)
#define IPV6_LINK_GROUPS UINT64_C(0xff02000000000000)
#define SOLICITED_GROUPS UINT64_C(0x1ff000000)

struct ip_prefix ipoib_link_local(const struct ipoib *ipoib)
{
	struct ip_prefix own = { .bits = LINK_LOCAL_BITS };

	gid_make(own.address.bytes, GID_DEFAULT_PREFIX, ipoib->port->guid | GUID_UNIVERSAL);
	return own;
}

void ipoib_broadcast_address(const struct ipoib *ipoib, uint8_t address[link_address_size])
{
	struct ip_address everyone = ip_from_v4(INADDR_BROADCAST);

	*address = 0;
	link_address_set_qpn(address, IPOIB_MULTICAST_QPN);
	ip_to_mgid(&everyone, ipoib->pkey, address + link_address_gid_at);
}

const char *link_address_text(const uint8_t *address, char text[LINK_ADDRESS_TEXT_SIZE])
{
	char *end = text;

	for (int i = 0; i < link_address_size; i++)
		end += sprintf(end, i ? ":%02x" : "%02x", address[i]);
	return text;
}

struct ip_address solicited_group(const struct ip_address *address)
{
	struct ip_address group;

	gid_make(group.bytes, IPV6_LINK_GROUPS,
		 SOLICITED_GROUPS | (gid_interface_id(address->bytes) & 0xffffff));
	return group;
}

struct ip_address all_hosts_group(bool v4)
{
	struct ip_address group = ip_from_v4(INADDR_ALLHOSTS_GROUP);

	if (!v4)
		gid_make(group.bytes, IPV6_LINK_GROUPS, 1);
	return group;
}

#define for_each_address(ipoib, own)                                  \
	for (const struct ip_prefix *own = (ipoib)->config.addresses; \
	     own && own < (ipoib)->config.addresses + (ipoib)->config.address_count; own++)

bool ipoib_owns(const struct ipoib *ipoib, const struct ip_address *address)
{
	for_each_address(ipoib, own)
		if (ip_equal(&own->address, address))
			return true;
	return false;
}

static bool contains(const struct ip_prefix *prefix, const struct ip_address *address)
{
	return ip_shares_prefix(&prefix->address, address, prefix->bits);
}

/* A network of two addresses has no broadcast (RFC 3021). */
bool ipoib_is_broadcast(const struct ipoib *ipoib, const struct ip_address *address)
{
	if (!ip_is_v4(address))
		return false;
	for_each_address(ipoib, own) {
		unsigned int host_bits = IP_ADDRESS_BITS - own->bits;

		if (host_bits > 1 && contains(own, address) &&
		    !(~ip_v4(address) & wire_mask(host_bits)))
			return true;
	}
	return ip_v4(address) == INADDR_BROADCAST;
}

int ipoib_route(const struct ipoib *ipoib, const struct ip_address *to, struct ip_address *hop)
{
	int longest = -1;

	*hop = *to;
	for_each_address(ipoib, own)
		if (own->bits > longest && contains(own, to))
			longest = own->bits;
	for (size_t i = 0; i < ipoib->config.route_count; i++) {
		const struct ip_route *route = &ipoib->config.routes[i];

		if (route->to.bits > longest && contains(&route->to, to)) {
			longest = route->to.bits;
			*hop = ip_is_unspecified(&route->gateway) ? *to : route->gateway;
		}
	}
	return longest;
}

const struct ip_address *ipoib_source(const struct ipoib *ipoib, const struct ip_address *to)
{
	const struct ip_address *best = NULL;

	for_each_address(ipoib, own) {
		if (contains(own, to))
			return &own->address;
		if (ip_is_v4(&own->address) == ip_is_v4(to) && (!best || ip_is_link_local(best)))
			best = &own->address;
	}
	return best;
}
