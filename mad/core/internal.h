/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Shared by the files of mad/core. */
#pragma once

#include <uthash.h>

#include "mad/core/agent.h"
#include "mad/core/datagram.h"
#include "mad/core/drop.h"
#include "mad/core/smi.h"

struct mad_port {
	TAILQ_HEAD(, mad_agent) agents;
	LIST_HEAD(, parcel) parcels;
	LIST_HEAD(, running_service) services;
	unsigned int late_replies; /* among the parcels */
};

/* A message that awaits its response, or whose RMPP segments are not all acknowledged. */
struct mad_send {
	uint64_t tid;
	UT_hash_handle hh; /* in use for the oldest send with this TID */
	struct mad_send *prev, *next; /* the sends with this TID, oldest first */
	struct mad_agent *agent;
	struct mad_message message;
	struct timer timeout;
	uint32_t retries_left;
	struct {
		struct work more;
		uint32_t count; /* of segments; 0 without RMPP */
		uint32_t sent;
		uint32_t acknowledged;
		uint32_t window_end;
	} rmpp;
	uint8_t data[];
};

static inline struct model *agent_model(const struct mad_agent *agent)
{
	return agent->port->node->model;
}

static inline void agent_drop(struct mad_agent *agent, const struct drop_reason *reason,
			      const struct mad_message *message)
{
	port_drop(agent->port, reason, message->address.lid, agent->port->lid);
}

/* agent.c */
struct mad_port *mad_port_of(struct port *port);
struct mad_agent *agent_for(struct port *port, const uint8_t *mad);

/* service.c */
bool services_start_for(struct port *port, uint8_t class);
void services_stop(struct mad_port *mad_port);

/* send.c */
struct mad_send *send_answered_by(struct mad_agent *agent, const struct mad_message *response);
void send_free(struct mad_send *send);
void send_fail(struct mad_send *send, int error);
void sends_free_all(struct mad_agent *agent);

/* transmit.c */
struct transmission {
	struct port *port;
	const struct mad_address *to;
	uint8_t *mad; /* at least MAD_SIZE_IB bytes; a directed route's pointer moves */
	size_t length;
	const struct mad_send *send; /* if it is pending */
	const struct mad_agent *agent; /* NULL for the node's own */
};

/* Gives 0 or -EINVAL. */
int mad_transmit(const struct transmission *transmission);
/* Sends on a directed-route SMP for which smi_receive() said so. */
void smp_forward(struct port *port, const struct mad_datagram *arrived, const uint8_t *smp,
		 struct smi_verdict verdict);
void smi_drop(struct port *port, enum smi_action action, uint32_t slid, uint32_t dlid);

/* parcel.c: copies of MADs that wait for deferred work or for a timer. */
void parcel_for_self(struct port *port, const struct mad_address *from, const uint8_t *mad,
		     size_t length);
void parcel_reply_late(struct port *port, const struct mad_address *to, const uint8_t *mad,
		       size_t length, bool to_self);
void parcels_free_all(struct mad_port *mad_port);

/* receive.c: `mad` has room for MAD_SIZE_OPA bytes. */
void receive_from_self(struct port *port, const struct mad_address *from, uint8_t *mad,
		       size_t length);
void send_reply(struct port *port, const struct mad_address *to, uint8_t *mad, size_t length,
		bool to_self);
void deliver_whole(struct mad_agent *agent, struct mad_message *message);

/* keys.c */
extern const struct drop_reason drop_mad_pkey;
bool follows_ib_rules(const struct port *port, const uint8_t *mad);
uint16_t key_for_sending(const struct port *port, const uint8_t *mad, uint16_t index);
/* If not, it counts the discard. */
bool key_admits_local_smp(struct port *port, const uint8_t *mad, uint16_t index);
bool key_is_refused_by_pma(const struct port *port, const uint8_t *mad, uint16_t pkey);
/* The index to report for a datagram's P_Key, or -1 if the key does not allow this MAD. */
int key_for_receiving(const struct port *port, const struct mad_datagram *datagram, bool local);
uint16_t key_for_reply(const struct port *port, const uint8_t *mad, uint16_t request_index);

/* rmpp_send.c */
void rmpp_send_start(struct mad_send *send);
void rmpp_send_again(struct mad_send *send);
/* Takes an ACK, STOP or ABORT. Gives the status to abort with, or 0. */
uint8_t rmpp_send_steer(struct mad_agent *agent, const struct mad_message *message);
void rmpp_send_abort(struct mad_agent *agent, const struct mad_message *cause);

/* rmpp_receive.c */
void rmpp_receive(struct mad_agent *agent, const struct mad_message *message);
/* Answers the sender of `cause` with a packet that has no data. */
void rmpp_answer(struct mad_agent *agent, const struct mad_message *cause, uint8_t type,
		 uint8_t status, uint32_t segment, uint32_t window_end);
/* The first window of a response, which the requester may widen in a two-sided transfer. */
uint32_t *rmpp_response_window(struct mad_agent *agent, const struct mad_message *message);
void rmpp_free_all(struct mad_agent *agent);

enum {
	RMPP_NO_RESOURCES = 1,
	RMPP_TOO_LONG = 118, /* in time; the lowest status of an ABORT */
	RMPP_BAD_SEGMENT = 120,
	RMPP_BAD_TYPE = 121,
	RMPP_WINDOW_TOO_SMALL = 122,
	RMPP_SEGMENT_TOO_BIG = 123,
	RMPP_BAD_STATUS = 124,
	RMPP_BAD_VERSION = 125,
	RMPP_STATUS_MAX = 127,
};

static inline bool mad_is_rmpp(const uint8_t *mad)
{
	return class_rmpp_header_size(mad_class(mad)) && rmpp_active(mad);
}

/* Copies a MAD into MAD_SIZE_OPA bytes of room, zero-filled up to MAD_SIZE_IB. */
static inline void mad_copy(uint8_t *room, const uint8_t *mad, size_t length)
{
	memcpy(room, mad, length);
	if (length < MAD_SIZE_IB)
		memset(room + length, 0, MAD_SIZE_IB - length);
}
