/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The connection manager: sets up connections and looks up datagram services by MADs on QP1. It
 * says what attributes a queue pair needs, and never touches one.
 */
#pragma once

#include "mad/sa/path.h"

/* The first two have the values of a REQ's transport field. */
enum cm_transport {
	CM_RC,
	CM_UC,
	CM_UD
};

enum cm_reject_reason {
	CM_REJECT_TIMEOUT = 4,
	CM_REJECT_NO_SERVICE = 8,
	CM_REJECT_TRANSPORT = 9,
	CM_REJECT_STALE = 10,
	CM_REJECT_GID = 12,
	CM_REJECT_MTU = 26,
	CM_REJECT_CONSUMER = 28,
	CM_REJECT_VENDOR_OPTION = 35,
};

enum cm_lookup_status {
	CM_LOOKUP_FOUND,
	CM_LOOKUP_NO_SERVICE,
	CM_LOOKUP_REJECTED
};

/* What one side tells the other. A received one has `resources` and `depth` swapped. */
struct cm_offer {
	uint32_t qpn;
	uint32_t qkey;
	uint32_t psn; /* received only: the CM chooses ours */
	uint8_t resources; /* RDMA reads and atomics that it serves at once */
	uint8_t depth; /* and that it issues */
	uint8_t retry_count;
	uint8_t rnr_retry_count;
	bool flow_control;
	bool srq;
	uint32_t vendor_id; /* these two are "enhanced connection establishment" */
	uint32_t vendor_options;
	const uint8_t *private_data;
	size_t private_size;
};

enum cm_event_type {
	CM_EVENT_NONE,
	CM_EVENT_REPLY, /* answer it with cm_confirm() or cm_reject() */
	CM_EVENT_ESTABLISHED,
	CM_EVENT_REJECTED,
	CM_EVENT_UNREACHABLE,
	CM_EVENT_DISCONNECTED,
	CM_EVENT_TIMEWAIT_EXIT,
	CM_EVENT_LOOKED_UP,
};

struct cm_event {
	enum cm_event_type type;
	int status; /* a reject reason, a lookup status, or -ETIMEDOUT */
	struct cm_offer offer;
};

/* One connection or lookup. */
struct cm_id;

/* It may call any function below but cm_close(). */
typedef void cm_handler(void *owner, const struct cm_event *event);

struct cm_request {
	struct port *port;
	enum cm_transport transport;
	struct path path; /* of a lookup, only the service ID, the P_Key and the LIDs */
	struct cm_offer offer;
};

enum cm_verdict {
	CM_TAKEN, /* by cm_adopt(); answer it later with cm_accept() or cm_reject() */
	CM_NO_SERVICE,
	CM_REFUSED,
	CM_BUSY, /* says nothing, so that the peer tries again */
};

struct cm_listener {
	enum cm_verdict (*request)(struct cm_listener *listener, struct cm_id *id,
				   const struct cm_request *request);
};

/* A port has one listener for all services, who calls this for each that it starts. */
void cm_listen(struct port *port, struct cm_listener *listener, uint64_t service_id);
void cm_adopt(struct cm_id *id, cm_handler *handler, void *owner);

/*
 * These give 0, or -EINVAL in the wrong state or for too much private data. cm_connect() sends a
 * REQ, or for CM_UD a SIDR_REQ, and gives -ENOENT if the port is not in the path's partition.
 */
int cm_connect(const struct cm_request *request, cm_handler *handler, void *owner,
	       struct cm_id **id);
int cm_accept(struct cm_id *id, const struct cm_offer *offer);
int cm_confirm(struct cm_id *id);
int cm_reject(struct cm_id *id, enum cm_reject_reason reason, const struct cm_offer *offer);
int cm_disconnect(struct cm_id *id); /* starts it, or answers the peer's */

/* Data has arrived before the RTU. Gives -EISCONN if that came first after all. */
int cm_data_arrived(struct cm_id *id);

/* Fills in what a connection's queue pair needs to enter attributes->qp_state. */
int cm_qp_attributes(const struct cm_id *id, struct ib_uverbs_qp_attr *attributes);

const char *cm_state_name(const struct cm_id *id);
uint32_t cm_own_qpn(const struct cm_id *id); /* 0 until it has been offered */

/* Takes leave of the peer as the state demands, in one message, and frees the id. */
void cm_close(struct cm_id *id);
