// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/model/rdma_cm/address.h"

#include <arpa/inet.h>

#include "mad/core/pkey.h"
#include "mad/sa/multicast.h"

#define MGID_SCOPE (UINT64_C(0xf) << 48)
#define MGID_SPACE_AT 3 /* the second byte of IPoIB's signature */
#define MGID_RDMA_CM 0x01

size_t address_size(sa_family_t family)
{
	switch (family) {
	case AF_INET:
		return sizeof(struct sockaddr_in);
	case AF_INET6:
		return sizeof(struct sockaddr_in6);
	case AF_IB:
		return sizeof(struct sockaddr_ib);
	default:
		return 0;
	}
}

bool address_read(union address *address, const void *bytes, size_t room)
{
	memset(address, 0, sizeof(*address));
	memcpy(&address->family, bytes, sizeof(address->family));

	size_t size = address_size(address->family);

	if (!size || size > room)
		return false;
	memcpy(address, bytes, size);
	return true;
}

/* The part that names a host or a port. */
static uint8_t *host_part(const union address *address)
{
	if (address->family == AF_INET)
		return (uint8_t *)&address->v4.sin_addr;
	if (address->family == AF_INET6)
		return (uint8_t *)&address->v6.sin6_addr;
	return (uint8_t *)&address->ib.sib_addr;
}

static size_t host_size(const union address *address)
{
	return address->family == AF_INET ? sizeof(struct in_addr) : GID_SIZE;
}

static uint32_t ipv4(const union address *address)
{
	return ntohl(address->v4.sin_addr.s_addr);
}

/* The fabric has the loopback range from its network up. */
int64_t ib0_host(const union address *address)
{
	if (address->family != AF_INET || ipv4(address) < ib0_address(0) ||
	    ipv4(address) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
		return -1;
	return ipv4(address) - ib0_address(0);
}

struct ip_address address_ip(const union address *address)
{
	return address->family == AF_INET ? ip_from_v4(ipv4(address)) :
					    ip_from_v6(host_part(address));
}

void address_set_ip(union address *address, const struct ip_address *ip)
{
	memcpy(host_part(address), ip->bytes + sizeof(*ip) - host_size(address),
	       host_size(address));
}

void address_set_scope(union address *address, uint32_t interface)
{
	struct ip_address ip = address_ip(address);

	if (ip_is_link_local(&ip))
		address->v6.sin6_scope_id = interface;
}

bool address_is_any(const union address *address)
{
	if (address->family != AF_INET)
		return !gid_prefix(host_part(address)) && gid_interface_id(host_part(address)) <= 1;

	uint8_t network = ipv4(address) >> IN_CLASSA_NSHIFT;

	return !network || (network == IN_LOOPBACKNET && ib0_host(address) < 0);
}

bool address_is_multicast(const union address *address)
{
	return address->family == AF_INET ? IN_MULTICAST(ipv4(address)) :
					    *host_part(address) == 0xff;
}

bool address_equal(const union address *a, const union address *b)
{
	return a->family == b->family && !memcmp(host_part(a), host_part(b), host_size(a));
}

void address_set_loopback(union address *address)
{
	if (address->family == AF_INET)
		address->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	else
		gid_make(host_part(address), 0, 1);
}

/* The two IP families keep it in the same place. */
uint16_t address_port(const union address *address)
{
	if (address->family == AF_IB)
		return be64toh(address->ib.sib_sid & address->ib.sib_sid_mask);
	return ntohs(address->v4.sin_port);
}

void address_set_port(union address *address, uint16_t port)
{
	address->v4.sin_port = htons(port);
}

const char *address_text(const union address *address, char text[ADDRESS_TEXT_SIZE])
{
	bool v4 = address->family == AF_INET;
	char host[INET6_ADDRSTRLEN];

	inet_ntop(v4 ? AF_INET : AF_INET6, host_part(address), host, sizeof(host));
	snprintf(text, ADDRESS_TEXT_SIZE, v4 ? "%s:%u" : "[%s]:%u", host, address_port(address));
	return text;
}

/* An IPv4 address takes the end of its field. */
void ip_cm_write(uint8_t *header, const union address *source, const union address *destination)
{
	size_t size = host_size(source), skip = GID_SIZE - size;

	memset(header, 0, ip_cm_size);
	ip_cm_set_ip_version(header, source->family == AF_INET ? 4 : 6);
	ip_cm_set_port(header, address_port(source));
	memcpy(header + ip_cm_source_at + skip, host_part(source), size);
	memcpy(header + ip_cm_destination_at + skip, host_part(destination), size);
}

bool ip_cm_read(const uint8_t *header, union address *source, union address *destination)
{
	uint8_t version = ip_cm_ip_version(header);

	if (ip_cm_version(header) || (version != 4 && version != 6))
		return false;
	memset(source, 0, sizeof(*source));
	source->family = version == 4 ? AF_INET : AF_INET6;
	*destination = *source;

	size_t size = host_size(source), skip = GID_SIZE - size;

	address_set_port(source, ip_cm_port(header));
	memcpy(host_part(source), header + ip_cm_source_at + skip, size);
	memcpy(host_part(destination), header + ip_cm_destination_at + skip, size);
	return true;
}

struct port *ib0_port(const struct fabric *fabric, uint32_t host)
{
	struct node *adapter = fabric->nodes[fabric->topology->hosts[host].adapters[0]];

	return first_cabled_port(adapter) ?: &adapter->ports[1];
}

uint16_t ib0_pkey(const struct port *port)
{
	return pkey_at(port, 0) | PKEY_FULL_MEMBER;
}

static bool is_assigned_mgid(const uint8_t *gid)
{
	return (gid_prefix(gid) & ~MGID_SCOPE) >> 32 == (MGID_ASSIGNED & ~MGID_SCOPE) >> 32;
}

void address_to_mgid(const union address *address, uint16_t pkey, bool own_space, uint8_t *mgid)
{
	const uint8_t *group = host_part(address);
	bool v4 = address->family == AF_INET;

	memset(mgid, 0, GID_SIZE);
	if (address_is_any(address))
		return;
	if (address->family == AF_IB || (!v4 && is_assigned_mgid(group))) {
		memcpy(mgid, group, GID_SIZE);
		return;
	}

	struct ip_address ip = address_ip(address);

	ip_to_mgid(&ip, pkey, mgid);
	if (own_space)
		mgid[MGID_SPACE_AT] = MGID_RDMA_CM;
}
