/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * MAD agents, with the rules of Linux's ib_mad: registration, retries, timeouts and RMPP.
 * Callbacks run from deferred work or timers, never from inside mad_send(), and may send, cancel
 * or unregister.
 */
#pragma once

#include "mad/core/mad.h"
#include "mad/node/node.h"

/* The longest message that RMPP sends or reassembles. */
#define MAD_MESSAGE_MAX (256U << 20)
/* The buffers of all that one agent is reassembling, each up to twice as long as its message. */
#define MAD_REASSEMBLY_MAX (4 * (size_t)MAD_MESSAGE_MAX)
/* The replies that a port with an injected delay holds back. */
#define MAD_LATE_REPLIES_MAX 8192

/* The other end of a MAD. A received address serves unchanged for the answer. */
struct mad_address {
	uint32_t lid; /* 32-bit: see lid_from_16() */
	uint32_t qpn;
	uint32_t qkey;
	uint16_t pkey_index;
	uint8_t sl;
	uint8_t path_bits;
	bool bypass; /* 16B, even where the LIDs do not demand it */
	bool global; /* the rest is a GRH's */
	uint8_t hop_limit;
	uint8_t traffic_class;
	uint32_t flow_label;
	uint8_t gid[GID_SIZE];
};

struct mad_message {
	struct mad_address address;
	/* Readable, zero-filled, up to MAD_SIZE_IB at least. An RMPP message has one header. */
	const uint8_t *data;
	size_t length;
	uint32_t timeout_ms; /* on sending; 0 expects no response */
	uint32_t retries;
	void *context; /* the sender's; a response carries its request's */
};

struct mad_agent;

struct mad_agent_params {
	/* The message's bytes last for the call only. */
	void (*receive)(struct mad_agent *agent, const struct mad_message *message);
	/* `message` is what was sent; `error` is ETIMEDOUT, or ECONNABORTED by RMPP. May be NULL. */
	void (*send_failed)(struct mad_agent *agent, const struct mad_message *message, int error);
	void *owner;
	const char *name; /* shown by `softhfi show agents`; must outlive the agent */
	int32_t pid; /* of a user's agent, likewise */
	uint8_t qpn; /* 0 or 1 */
	uint8_t class; /* 0 registers for responses only */
	uint8_t class_version;
	uint8_t rmpp_version;
	bool own_rmpp; /* the agent does RMPP itself */
	bool unique_tids; /* refuse a TID that is still pending, as umad does */
	uint32_t oui;
	uint64_t methods[2];
};

struct mad_agent {
	struct mad_agent_params params;
	struct port *port;
	uint32_t number; /* the upper half of its requests' TIDs */
	uint32_t last_tid;
	uint32_t pending_count;
	struct mad_send *pending; /* by TID */
	TAILQ_HEAD(rmpp_receive_list, rmpp_receive) reassemblies; /* newest first */
	uint32_t reassembly_count;
	size_t reassembly_bytes;
	TAILQ_ENTRY(mad_agent) link;
};

/* On an end port. Gives 0, or the kernel's -EINVAL or -ENOMEM. */
int mad_agent_register(struct port *port, const struct mad_agent_params *params,
		       struct mad_agent **agent);
/* Its pending sends end without a callback. */
void mad_agent_unregister(struct mad_agent *agent);
/* Walks a port's agents, starting from NULL. */
struct mad_agent *mad_agent_next(const struct port *port, const struct mad_agent *agent);

/*
 * Copies and sends a message of at least mad_size bytes, with its TID as it is: a response finds
 * the agent only if mad_tid_agent() is the agent's number. An InfiniBand MAD is padded to 256
 * bytes. Gives 0, or the kernel's -EINVAL or -ENOMEM.
 */
int mad_send(struct mad_agent *agent, const struct mad_message *message);
/* Ends, without a callback, the pending sends that have this TID and context. */
void mad_cancel(struct mad_agent *agent, uint64_t tid, const void *context);

static inline uint64_t mad_next_tid(struct mad_agent *agent)
{
	return (uint64_t)agent->number << 32 | ++agent->last_tid;
}

static inline bool mad_agent_uses_our_rmpp(const struct mad_agent_params *params)
{
	return params->rmpp_version && !params->own_rmpp;
}

/* Sends one MAD from the node itself, with no agent and no retry: a trap. */
void mad_post(struct port *port, const struct mad_address *to, const void *mad, size_t length);

void mad_port_destroy(struct port *port);
