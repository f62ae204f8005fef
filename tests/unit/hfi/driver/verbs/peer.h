/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A verbs client on the rig, with one QP. It uses its queues as the provider and the shim do. */
#pragma once

#include "hfi/driver/verbs/qp.h"
#include "tests/unit/hfi/driver/courier.h"
#include "tests/unit/rig.h"

#define PEER_MEMORY (8 << 20)
#define PEER_DEPTH 256
#define PEER_SGES 4
#define PEER_QKEY 0x11111111
#define ACCESS_ALL                                                                   \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct peer {
	struct context context;
	struct client_memory client_memory;
	struct rig *rig;
	struct port *port;
	struct pd *pd;
	struct cq *send_cq;
	struct cq *receive_cq;
	struct srq *srq;
	struct qp *qp;
	struct mr *mr;
	uint8_t *memory; /* PEER_MEMORY zeroed bytes, page-aligned, which `mr` covers */
	int fault; /* unless zero, what every copy to or from its memory gives */
	unsigned int copies;
	unsigned int events[IBV_EVENT_WQ_FATAL];
	unsigned int notifications;
	struct ib_uverbs_modify_qp settings; /* for peer_start() */
};

/* Its QP is in Reset. */
struct peer *peer_new(struct rig *rig, const char *host, enum ibv_qp_type type);
void peer_free(struct peer *peer);
/* Replaces the QP with one that takes its receives from a new SRQ. */
void peer_use_srq(struct peer *peer, uint32_t capacity);
struct mr *peer_register(struct peer *peer, struct pd *pd, size_t offset, size_t length,
			 uint32_t access);

/* Points the settings at another peer, by GID if a LID is extended. */
void peer_aim(struct peer *peer, const struct peer *other);
/* The attributes that the way into Init, RTR or RTS requires. */
uint32_t required_mask(enum ibv_qp_type type, enum ibv_qp_state state);
int peer_modify(struct peer *peer, enum ibv_qp_state state, uint32_t mask);
/* Takes the QP from Reset up to a state. */
void peer_start(struct peer *peer, enum ibv_qp_state state);
void peers_connect(struct peer *a, struct peer *b);

struct ib_uverbs_sge peer_sge(const struct peer *peer, size_t offset, uint32_t length);
/* A signalled request with one SGE, aimed at an offset in the other's memory. */
struct ib_uverbs_send_wr peer_request(const struct peer *other, enum ibv_wr_opcode opcode,
				      uint64_t id, size_t offset);
int peer_post(struct peer *peer, const struct ib_uverbs_send_wr *request,
	      const struct ib_uverbs_sge *sges);
/* Posts peer_request() with the same offset, which is also the ID, on both sides. */
int peer_transfer(struct peer *peer, const struct peer *other, enum ibv_wr_opcode opcode,
		  size_t offset, uint32_t length);
void peer_receive_into(struct peer *peer, uint64_t id, const struct ib_uverbs_sge *sges,
		       uint8_t count);
/* With the offset as its ID. */
void peer_receive(struct peer *peer, size_t offset, uint32_t length);
bool cq_poll(struct cq *cq, struct ib_uverbs_wc *completion);

static inline struct claim peer_claim(const struct peer *peer)
{
	return (struct claim){ &peer->context.tables->errands, peer->context.tables->stage[0] };
}

/* Offers to take copies, does all that wait, and tells the device. Gives their number. */
unsigned int peer_run_copies(struct peer *peer);

void pattern_fill(uint8_t *bytes, size_t length, uint64_t seed);
bool pattern_matches(const uint8_t *bytes, size_t length, uint64_t seed);
bool is_blank(const uint8_t *bytes, size_t length);

/* Spoils what leaves a port. Rates are percentages. */
struct noise {
	struct link_filter filter;
	struct port *port;
	unsigned int loss, duplication, delay;
	uint64_t max_delay;
	uint64_t drop_mask; /* also drops packet n, counting from 0, if bit n is set */
	unsigned int seen;
	struct packet last; /* its header only */
	LIST_HEAD(, late_packet) late;
};

void noise_start(struct noise *noise, struct port *port);
void noise_stop(struct noise *noise);

static inline int mr_create(struct pd *pd, const struct ib_uverbs_reg_mr *request,
			    struct mr **created)
{
	return mr_create_in(pd, pd->object.context->memory, request, created);
}
