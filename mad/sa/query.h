/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Questions to the subnet administrator. They take InfiniBand's form, which is the only one that
 * opafm and opensm accept for paths and multicast membership.
 */
#pragma once

#include <infiniband/umad_sa.h>

#include "mad/core/agent.h"

#define SA_RECORD_MAX 64
#define SA_SELECTOR_EXACTLY 2

#define SA_HEADER(F, t)                 \
	F(t, component_mask, 48, 0, 64) \
	F(t, record, 56, 0, 1600)
WIRE_LAYOUT(sa, MAD_SIZE_IB, SA_HEADER);

struct sa_question {
	uint8_t method;
	uint16_t attribute;
	uint64_t component_mask;
	uint8_t record[SA_RECORD_MAX];
	uint32_t timeout_ms; /* of all attempts together */
};

/* Embed it, zeroed but for `done`. */
struct sa_query {
	/* `error` is 0, -ETIMEDOUT, or -EINVAL for any refusal; `record` then means nothing. */
	void (*done)(struct sa_query *query, int error, const uint8_t *record);
	struct port *port; /* NULL unless it is under way */
	struct mad_agent *agent;
	uint64_t tid;
	struct work delivery;
	int error;
	uint8_t record[SA_RECORD_MAX];
};

/* Gives 0, or -EAGAIN while no manager has claimed the port. */
int sa_ask(struct sa_query *query, struct port *port, const struct sa_question *question);

/* Has `done` called, in due course, with an answer that did not take asking. */
void sa_answer(struct sa_query *query, struct port *port, int error, const uint8_t *record);

/* `done` will not be called. Harmless on a query that is not under way. */
void sa_cancel(struct sa_query *query);
