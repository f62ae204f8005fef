/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The SMA's attributes. Each registers its Omni-Path and InfiniBand forms. The dispatcher checks
 * method, M_Key, node type and length, walks the blocks that the modifier selects, and answers a
 * Set by running the getter.
 */
#pragma once

#include "mad/core/responder.h"

#define MAD_OK UMAD_STATUS_SUCCESS
#define MAD_INVALID UMAD_STATUS_INVALID_ATTR_VALUE
#define MAD_UNSUPPORTED UMAD_STATUS_ATTR_NOT_SUPPORTED

/* One leading bit marks a collective LID, after the four that mark a multicast one. */
#define MULTICAST_LID_MASKS (1 << 3 | 4)

/* One attribute of a request: a whole SMP, or a segment of an Aggregate. */
struct smp {
	const struct mad_query *query;
	uint16_t attribute;
	uint32_t modifier;
	bool is_set;
	bool only_looks; /* for the trace: a getter must change nothing */
	bool reregister; /* was asked for, and is echoed */

	/* What the modifier selects. The first two move on with each block. */
	struct port *port;
	uint32_t block;
	uint32_t count;
	uint32_t repeat; /* a Set applies its one block this many times, if not 0 */
	bool by_port; /* successive blocks are ports; else they belong to one port */
	uint16_t size; /* of a block */
};

struct sma_form {
	uint16_t size;
	/* Reads the modifier and says whether it is valid. NULL takes 0 only. */
	bool (*select)(struct smp *smp);
	/* `data` starts zeroed. NULL if the dialect lacks the attribute. */
	void (*get)(const struct smp *smp, uint8_t *data);
	uint16_t (*set)(struct smp *smp, const uint8_t *data);
	bool shows_when_refused; /* else an hfi1 answers a refused Set with no data */
	bool (*is_absent)(const struct port *port); /* for an attribute that some ports lack */
};

enum sma_scope {
	ANY_NODE,
	SWITCHES,
	ADAPTERS_AND_ENHANCED_PORT0
};

struct sma_attribute {
	uint16_t id;
	enum sma_scope scope;
	struct sma_form opa;
	struct sma_form ib;
};

#define SMA_ATTRIBUTE(name) REGISTER(sma_attributes, struct sma_attribute, name)

static inline uint32_t modifier_bits(const struct smp *smp, unsigned int low, unsigned int width)
{
	return smp->modifier >> low & wire_mask(width);
}

/* The top byte of an Omni-Path modifier. */
static inline uint32_t modifier_count(const struct smp *smp)
{
	return modifier_bits(smp, 24, 8);
}

static inline struct node *smp_node(const struct smp *smp)
{
	return smp->query->port->node;
}

static inline bool smp_is_opa(const struct smp *smp)
{
	return mad_is_opa(smp->query->mad);
}

/* Whether the request is one that Linux's driver would answer. */
static inline bool smp_is_for_hfi1(const struct smp *smp)
{
	return smp_is_opa(smp) && !node_is_switch(smp_node(smp));
}

/* An adapter takes any number in Omni-Path's form, and 0 in InfiniBand's, for the arrival port. */
bool select_port_number(struct smp *smp, uint32_t number);
/* `count` blocks from `first`, of `limit`; `all` repeats one block to the end. */
bool select_range(struct smp *smp, uint32_t first, uint32_t count, uint32_t limit, bool all);

bool select_any(struct smp *smp);
/* Count, "all" in bit 8, and first port. */
bool select_opa_ports(struct smp *smp);
bool select_ib_port(struct smp *smp);

/* Applies the M_Key rules to a request for this end port. False means that it was discarded. */
bool mkey_admits(struct port *port, const struct mad_query *query);
/* The key as PortInfo shows it to this request. */
uint64_t mkey_shown(const struct smp *smp);
