/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Joins this daemon's part of a fabric to the others. Every daemon builds the whole fabric; the
 * nodes of other parts are shadows, which get no packets but mirror what link training and static
 * routing need to know. This does no I/O, so that it also runs on a virtual clock.
 */
#pragma once

#include "emu/model/fabric/fabric.h"
#include "emu/model/udp/placement.h"
#include "emu/model/udp/stream.h"

struct network {
	/* Queues a datagram. `header` is copied, and `data` lasts until the next `flush`. */
	void (*send)(struct network *network, uint32_t part, const uint8_t *header,
		     size_t header_size, const uint8_t *data, size_t size);
	void (*flush)(struct network *network);
	/* The largest datagram that reaches a part in one piece. */
	uint32_t (*datagram_size)(struct network *network, uint32_t part);
	/* The state of a trunk has changed. */
	void (*announce)(struct network *network, uint32_t part, const char *state);
	uint32_t window; /* bytes from each part that it can hold for us */
	uint32_t core; /* names the machine and CPU that we run on, or is 0; see neighbors.h */
};

#define DATAGRAM_DROPS(F) F(stranger) F(short) F(oversized) F(damaged) F(stale)

enum datagram_drop {
#define F(name) DATAGRAM_##name,
	DATAGRAM_DROPS(F)
#undef F
	DATAGRAM_DROP_COUNT
};

extern const char *const datagram_drop_names[DATAGRAM_DROP_COUNT];

/* See ROLE_RECORD. */
struct role {
	struct port *port;
	uint8_t mgid[GID_SIZE];
	TAILQ_ENTRY(role) link;
};

/* All that passes between us and one other part. Our own part's holds what is nobody else's. */
struct trunk {
	struct cables *cables;
	uint32_t part;
	const char *state; /* "up", or why not */
	bool is_up;
	uint64_t session, peer_session;
	uint32_t datagram_size;
	uint32_t peer_core;
	struct stream stream;

	struct stream_report reported; /* what the peer last heard from us */
	bool owes_report;
	bool broken; /* must start over, once that is safe */
	unsigned int silent_beats, probes;
	struct work transmit, deliver;
	struct timer heartbeat, probe, late_report;
	TAILQ_HEAD(, cable) waiting; /* for credit */

	TAILQ_HEAD(, inquiry) inquiries; /* that wait for this part, which is asked one at a time */
	bool awaits_answer;
	struct inquiry *asking; /* NULL if the one that asked has been abandoned */

	TAILQ_HEAD(, role) roles;
	size_t role_count;
	uint64_t sent, received, replayed, dropped[DATAGRAM_DROP_COUNT]; /* datagrams */
};

struct digests {
	uint32_t topology, placement, options;
};

struct cables {
	struct fabric *fabric;
	const struct placement_file *placement;
	uint32_t own;
	struct network *network;
	struct digests digests;
	struct trace_task task;
	struct trunk *trunks; /* by part */
	struct cable *crossing;
	size_t crossing_count;
	uint64_t packets_out, packets_in;
	bool is_paused; /* see inquiries_pause() */
	struct port_listener listener;
	struct port_ops adapter_ops; /* of our own adapters, whose joins we pass on */
	const struct port_ops *plain_ops; /* an adapter's, as the fabric set them */
};

/*
 * Cuts the cables that leave part `own`, and starts calling the other parts. `options` stands for
 * whatever else they must agree on. `session` must differ from any earlier run's by a wide margin.
 */
struct cables *cables_new(struct fabric *fabric, const struct placement_file *placement,
			  uint32_t own, struct network *network, uint32_t options,
			  uint64_t session);
/* Says goodbye. Afterwards the fabric must be freed without running again. */
void cables_free(struct cables *cables);

/* Takes a datagram of `size` bytes, of which at most DATAGRAM_MAX are there. `part` may be -1. */
void cables_receive(struct cables *cables, int part, const uint8_t *bytes, size_t size);

static inline uint32_t cables_part_of(const struct cables *cables, const struct node *node)
{
	return cables->placement->part_of[fabric_node_index(node)];
}
