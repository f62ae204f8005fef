/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* --cluster: the hosts' addresses, and how a process learns which host it is on. */
#pragma once

#include "trace/base/util.h"

/*
 * A client writes a host's number, in 32 bits, to this socket of the fabric directory. The answer
 * is a string: empty, with the host's namespaces attached, or else why there are none.
 */
#define CLUSTER_SOCKET "cluster"

#define CLUSTER_PROGRAMS "/etc/softhfi.bin" /* softhfi, its library and ssh */
#define CLUSTER_FOLDER "/etc/softhfi" /* each host has its own */
#define CLUSTER_HOST_LINK CLUSTER_FOLDER "/host" /* leads to hosts/N in the fabric directory */

/* Cuts that link's text down to the fabric directory. Returns the host's number, or -1. */
static inline int64_t cluster_split_link(char *text)
{
	char *number = strrchr(text, '/');
	char *hosts = number ? memrchr(text, '/', number - text) : NULL;

	if (!hosts)
		return -1;
	*hosts = '\0';
	return strtoul(number + 1, NULL, 10);
}

/* Addresses are in host order. Adapter U of each host is on the network 10.(77 + U).0.0. */
#define CLUSTER_MANAGEMENT_NETWORK 0x0a4c0000U /* 10.76.0.0 */
#define CLUSTER_IPOIB_NETWORK 0x0a4d0000U
#define CLUSTER_PREFIX_BITS 16
#define CLUSTER_NETMASK (UINT32_MAX << (32 - CLUSTER_PREFIX_BITS))
#define CLUSTER_HOSTS_MAX (~CLUSTER_NETMASK - 1)
#define CLUSTER_UNITS_MAX (256 - 77)

static inline uint32_t cluster_management_address(uint32_t host)
{
	return CLUSTER_MANAGEMENT_NETWORK + 1 + host;
}

static inline uint32_t cluster_ipoib_address(uint32_t host, uint32_t unit)
{
	return CLUSTER_IPOIB_NETWORK + (unit << (32 - CLUSTER_PREFIX_BITS)) + 1 + host;
}

/* The number that a host with the address would have, or -1. */
static inline int64_t cluster_management_host(uint32_t address)
{
	uint32_t host = address - cluster_management_address(0);

	return host < CLUSTER_HOSTS_MAX ? (int64_t)host : -1;
}
