/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The addresses that the RDMA CM takes: IPv4, IPv6 and AF_IB. */
#pragma once

#include "emu/abi/rdma_cm.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/driver/ipoib/inet.h"

/* Needs the byte swaps above. */
#include <infiniband/ib.h>

union address {
	sa_family_t family;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_ib ib;
};

/* What starts the private data of a request between IP addresses (InfiniBand annex A11). */
#define IP_CM_HEADER(F, t)        \
	F(t, version, 0, 0, 8)    \
	F(t, ip_version, 1, 0, 4) \
	F(t, port, 2, 0, 16)      \
	F(t, source, 4, 0, 128)   \
	F(t, destination, 20, 0, 128)
WIRE_LAYOUT(ip_cm, 36, IP_CM_HEADER);

/* 0 for another family. */
size_t address_size(sa_family_t family);

/* Fails for another family, or one whose addresses are larger than `room`. */
bool address_read(union address *address, const void *bytes, size_t room);

/* These are for IPv4 and IPv6. Setting keeps the family and the port. */
struct ip_address address_ip(const union address *address);
void address_set_ip(union address *address, const struct ip_address *ip);
void address_set_scope(union address *address, uint32_t interface); /* if it is link-local */

/* Unspecified or loopback: it names no adapter. */
bool address_is_any(const union address *address);
bool address_is_multicast(const union address *address);
bool address_equal(const union address *a, const union address *b);
void address_set_loopback(union address *address);

uint16_t address_port(const union address *address);
void address_set_port(union address *address, uint16_t port);

/* "127.77.0.1:7174", "[::1]:7174" */
#define ADDRESS_TEXT_SIZE (INET6_ADDRSTRLEN + sizeof("[]:65535"))
const char *address_text(const union address *address, char text[ADDRESS_TEXT_SIZE]);

void ip_cm_write(uint8_t *header, const union address *source, const union address *destination);
bool ip_cm_read(const uint8_t *header, union address *source, union address *destination);

/* The host whose ib0 has the address, which may be beyond the topology; or -1. */
int64_t ib0_host(const union address *address);

/* The first cabled port of the host's first adapter. Of another daemon's, only the GUID holds. */
struct port *ib0_port(const struct fabric *fabric, uint32_t host);
uint16_t ib0_pkey(const struct port *port);

/* The multicast GID that IPoIB, or with `own_space` the RDMA CM, derives from an address. */
void address_to_mgid(const union address *address, uint16_t pkey, bool own_space, uint8_t *mgid);
