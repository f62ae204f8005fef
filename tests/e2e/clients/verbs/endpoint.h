/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* RC QPs in loopback, through stock libibverbs alone. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>

#include "trace/base/util.h"

#define CHECK(condition)                                                                         \
	do {                                                                                     \
		if (!(condition)) {                                                              \
			printf("%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno); \
			exit(1);                                                                 \
		}                                                                                \
	} while (0)

#define MEMORY_SIZE (2 << 20)
#define DEPTH 64

struct endpoint {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	uint8_t *memory;
	uint16_t lid;
};

struct endpoint open_endpoint(void);
struct ibv_mr *register_memory(const struct endpoint *endpoint, void *memory, size_t size);
struct ibv_cq *new_cq(const struct endpoint *endpoint, int size, struct ibv_comp_channel *channel);
/* Connected to itself. `srq` may be NULL. */
struct ibv_qp *new_qp(const struct endpoint *endpoint, struct ibv_cq *cq, struct ibv_srq *srq);

/* Signalled. Receives and remote accesses use the second half of the memory. */
int post(const struct endpoint *endpoint, struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint64_t id,
	 uint32_t length);
void post_receive(const struct endpoint *endpoint, struct ibv_qp *qp, uint64_t id);
struct ibv_wc await_completion(struct ibv_cq *cq);
/* The type of the next asynchronous event, which it acknowledges. */
enum ibv_event_type await_event(const struct endpoint *endpoint);
enum ibv_qp_state state_of(struct ibv_qp *qp);
