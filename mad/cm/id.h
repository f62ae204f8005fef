/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the files of the connection manager share. */
#pragma once

#include <uthash.h>

#include "mad/cm/cm.h"
#include "mad/cm/messages.h"

/* Times are exponents, of 4.096 us * 2^n. These three are those of Linux's RDMA CM. */
#define CM_RESPONSE_TIMEOUT 20
#define CM_SERVICE_TIMEOUT 24 /* what an MRA asks for */
#define CM_MAX_RETRIES 15

#define CM_STATES(X)     \
	X(NONE)          \
	X(IDLE)          \
	X(REQ_SENT)      \
	X(REQ_RCVD)      \
	X(REP_SENT)      \
	X(REP_RCVD)      \
	X(ESTABLISHED)   \
	X(DREQ_SENT)     \
	X(DREQ_RCVD)     \
	X(TIMEWAIT)      \
	X(SIDR_REQ_SENT) \
	X(SIDR_REQ_RCVD)

/* First the messages, in the order of their attribute IDs; then what happens on this side. */
#define CM_INPUTS(X)  \
	X(NOTHING)    \
	X(REQ)        \
	X(MRA)        \
	X(REJ)        \
	X(REP)        \
	X(RTU)        \
	X(DREQ)       \
	X(DREP)       \
	X(SIDR_REQ)   \
	X(SIDR_REP)   \
	X(CONNECT)    \
	X(LOOK_UP)    \
	X(ACCEPT)     \
	X(CONFIRM)    \
	X(REJECT)     \
	X(DISCONNECT) \
	X(DATA)       \
	X(TIMEOUT)    \
	X(CLOSE)

#define CM_ENUMERATOR(name) CM_##name,
enum cm_state {
	CM_STATES(CM_ENUMERATOR) CM_STATE_COUNT
};
enum cm_input {
	CM_INPUTS(CM_ENUMERATOR) CM_INPUT_COUNT
};

extern const char *const cm_state_names[CM_STATE_COUNT];

/* The ways in which a message names an id. */
enum cm_key_kind {
	BY_LOCAL_ID,
	BY_REMOTE_ID,
	BY_REMOTE_QPN,
	BY_LOOKUP,
	CM_KEY_KINDS
};

struct cm_key {
	uint64_t peer; /* its GUID; for a lookup, its LID */
	uint32_t number;
	uint32_t kind;
};

struct cm_entry {
	struct cm_key key;
	struct cm_id *id; /* NULL while not in the index */
	UT_hash_handle hh;
};

/* Of one port. */
struct cm {
	struct port *port;
	struct mad_agent *agent;
	struct cm_listener *listener;
	struct cm_entry *index;
	TAILQ_HEAD(, held_request) held;
	unsigned int held_count;
};

struct cm_id {
	struct cm *cm;
	cm_handler *handler;
	void *owner;
	enum cm_state state;
	enum cm_transport transport;
	bool active; /* this side asked */
	uint32_t local_id, remote_id;
	uint32_t psn; /* the first that this side expects */
	uint64_t tid;
	struct path path;
	struct mad_address peer;
	struct cm_offer local, remote; /* without their private data */
	uint8_t ack_timeout;
	struct cm_entry entries[CM_KEY_KINDS];

	struct timer timer;
	uint64_t timeout;
	uint8_t max_retries, retries_left;
	uint8_t awaiting[MAD_SIZE_IB]; /* the message to send again */
};

static inline uint64_t cm_duration(uint8_t exponent)
{
	return UINT64_C(4096) << MIN(exponent, 31);
}

/* id.c */
struct cm_id *cm_id_new(struct cm *cm);
void cm_id_free(struct cm_id *id);
struct cm_id *cm_find(struct cm *cm, enum cm_key_kind kind, uint64_t peer, uint32_t number);
void cm_index(struct cm_id *id, enum cm_key_kind kind, uint64_t peer, uint32_t number);
void cm_unindex(struct cm_id *id, enum cm_key_kind kind);

/* receive.c */
struct cm *cm_of(struct port *port);

/*
 * machine.c. Applies the rule for an input, or gives -EINVAL if the state has none. `details` go
 * into the message that the rule sends, or the event that it reports, and may be NULL.
 */
int cm_step(struct cm_id *id, enum cm_input input, const struct cm_event *details);
void cm_timer_fired(struct timer *timer);

/* format.c */
bool cm_format(const struct cm_id *id, enum cm_input message, const struct cm_event *details,
	       uint8_t mad[MAD_SIZE_IB]);
struct cm_event cm_parse(enum cm_input message, const uint8_t *mad);
struct path cm_parse_path(const uint8_t *req);
enum cm_input cm_message_of(const uint8_t *mad);
