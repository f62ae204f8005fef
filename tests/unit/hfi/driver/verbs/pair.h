/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Two peers on different switches, each with a filter on what it sends. */
#pragma once

#include "emu/model/routing/routing.h"
#include "tests/unit/hfi/driver/verbs/peer.h"

#define ACK_TIMEOUT (4096 << 14) /* nanoseconds, for the peers' setting */

struct pair {
	struct rig *rig;
	struct peer *a, *b;
	struct noise from_a, from_b;
};

/* Not yet connected. */
static inline struct pair *pair_with_lids(enum ibv_qp_type type, uint64_t seed, bool extended)
{
	struct pair *pair = xcalloc(1, sizeof(*pair));

	pair->rig = rig_new(NULL, seed);
	routing_install(pair->rig->fabric, extended);
	fabric_settle(pair->rig->fabric);
	pair->a = peer_new(pair->rig, "host0", type);
	pair->b = peer_new(pair->rig, "host2", type);
	noise_start(&pair->from_a, pair->a->port);
	noise_start(&pair->from_b, pair->b->port);
	return pair;
}

static inline struct pair *pair_new(enum ibv_qp_type type)
{
	return pair_with_lids(type, 0, false);
}

static inline struct pair *pair_connected(enum ibv_qp_type type)
{
	struct pair *pair = pair_new(type);

	peers_connect(pair->a, pair->b);
	return pair;
}

static inline void pair_free(struct pair *pair)
{
	noise_stop(&pair->from_a);
	noise_stop(&pair->from_b);
	peer_free(pair->a);
	peer_free(pair->b);
	rig_free(pair->rig);
	free(pair);
}

/* Runs whatever can happen in no time. */
static inline void pair_settle(struct pair *pair)
{
	fabric_settle(pair->rig->fabric);
}

static inline void pair_advance(struct pair *pair, uint64_t duration)
{
	fabric_advance(pair->rig->fabric, duration);
}

/* Gives the next completion, which must be this one. */
#define expect_completion(cq, id, wanted)                              \
	({                                                             \
		struct ib_uverbs_wc polled_ = { 0 };                   \
                                                                       \
		ck_assert_msg(cq_poll(cq, &polled_), "no completion"); \
		ck_assert_uint_eq(polled_.wr_id, id);                  \
		ck_assert_uint_eq(polled_.status, wanted);             \
		polled_;                                               \
	})

#define expect_empty(cq) ck_assert(!cq_poll(cq, &(struct ib_uverbs_wc){ 0 }))
#define expect_traced(pair, count, text) \
	ck_assert_uint_eq(rig_trace_count((pair)->rig, text), count)
