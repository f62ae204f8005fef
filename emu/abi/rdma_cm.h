/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the two halves of /dev/infiniband/rdma_cm and of ib0 agree on. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* Needs the socket addresses above. */
#include <rdma/rdma_user_cm.h>

#define UCMA_DEVICE "rdma_cm"
#define UCMA_MAJOR 10 /* a misc device */
#define UCMA_MINOR 58

enum ucma_op {
	/* What was written; for SET_OPTION, the value follows the command. */
	UCMA_OP_WRITE,
	/* Responds with the 32-bit number that stands for this file as MIGRATE_ID's `fd`. */
	UCMA_OP_TICKET,
};

#define UCMA_OPTION_MAX 4096

/* Later than Linux 6.1, so the machine's headers may lack it. The rest of the command is unused. */
#define UCMA_CMD_WRITE_EVENT (RDMA_USER_CM_CMD_JOIN_MCAST + 2)

struct rdma_ucm_own_event {
	uint32_t id, reserved, event, status;
	uint64_t argument;
};

/* A file counts as one pending item for as long as it has events. */
struct ucma_reply {
	uint64_t address; /* where the program wants the response */
	uint32_t size;
	uint32_t drained; /* the caller is to take that item */
	union ucma_response {
		uint32_t number;
		struct rdma_ucm_event_resp event;
		struct rdma_ucm_query_route_resp route;
		struct rdma_ucm_query_addr_resp addresses;
		struct ib_uverbs_qp_attr qp;
		struct {
			uint32_t count, reserved;
			struct ib_path_rec_data first;
		} paths;
	} response;
};

#define IB0_NAME "ib0"
#define IB0_INDEX 7700 /* unlikely to be a real interface's */
#define IB0_NETWORK 0x7f4d0000U /* 127.77.0.0 */
#define IB0_PREFIX_BITS 16
#define IB0_NETMASK (UINT32_MAX << (32 - IB0_PREFIX_BITS))
#define IB0_HOSTS_MAX (~IB0_NETMASK - 1)
#define IB0_MTU 2044
#define IB0_QUEUE_LENGTH 256
#define IB0_LINK_ADDRESS_SIZE 20

static inline uint32_t ib0_address(uint32_t host)
{
	return IB0_NETWORK + 1 + host;
}
