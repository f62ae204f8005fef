/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The interface through which programs find the host's RDMA address. It carries no IP traffic. */
#pragma once

#include <net/if.h>

#include "emu/abi/rdma_cm.h"

#define LOOPBACK_INDEX 1 /* in every network namespace */

struct ib0 {
	unsigned int flags; /* IFF_* */
	int speed; /* Mb/s, or -1 without a carrier */
	struct in_addr address, netmask, broadcast;
	uint8_t link_address[IB0_LINK_ADDRESS_SIZE];
	uint8_t link_broadcast[IB0_LINK_ADDRESS_SIZE];
};

/* False if this process is not a host with an adapter. Keeps errno. */
bool ib0_read(struct ib0 *ib0);

/* From a file of sysfs. False unless it holds an address of IPoIB. */
bool read_link_address(const char *path, uint8_t *address);

/* An option of SOL_SOCKET, or -1. Keeps errno. */
int socket_option(int fd, int option);
