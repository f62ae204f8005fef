/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Descriptors whose calls libc makes past the shim. The program holds one end of a SOCK_SEQPACKET
 * pair, and the daemon answers at the other.
 */
#pragma once

/* The only call of these devices. It carries the daemon's end, and a uint32_t for the device. */
#define CONVERSATION_BEGIN 0

#define NETLINK_DEVICE "rdma_netlink" /* the number is the socket's port ID */
#define DESCRIPTION_DEVICE "node_desc" /* the file's name is the adapter's */
