/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the files of the RDMA CM share. Their functions give 0 or the kernel's negative errno. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>
#include <uthash.h>

#include "emu/model/rdma_cm/address.h"
#include "emu/model/rdma_cm/ucma.h"
#include "hfi/driver/ipoib/ipoib.h"
#include "mad/cm/cm.h"

/* librdmacm's enum rdma_cm_event_type, whose header clashes with the kernel's. */
enum ucma_event_type {
	EVENT_ADDR_RESOLVED,
	EVENT_ADDR_ERROR,
	EVENT_ROUTE_RESOLVED,
	EVENT_ROUTE_ERROR,
	EVENT_CONNECT_REQUEST,
	EVENT_CONNECT_RESPONSE,
	EVENT_UNREACHABLE = 7,
	EVENT_REJECTED,
	EVENT_ESTABLISHED,
	EVENT_DISCONNECTED,
	EVENT_DEVICE_REMOVAL,
	EVENT_MULTICAST_JOIN,
	EVENT_MULTICAST_ERROR,
	EVENT_TIMEWAIT_EXIT = 15,
	EVENT_USER = 18,
	EVENT_INTERNAL,
};

enum ucma_state {
	ID_IDLE,
	ID_BOUND,
	ID_LISTENING,
	ID_ADDRESS_QUERY,
	ID_ADDRESS_RESOLVED,
	ID_ROUTE_QUERY,
	ID_ROUTE_RESOLVED,
	ID_CONNECTED, /* from the request on: the CM knows more */
	ID_DISCONNECTED,
	ID_REMOVED, /* its adapter has gone, and it only waits to be destroyed */
};

struct ucma {
	struct fabric *fabric;
	bool privileged;
	struct cm_listener listener;
	struct port_listener removals;
	struct ucma_id *ids; /* by number */
	struct ucma_group *groups; /* likewise */
	struct ucma_service *services;
	uint32_t last_number;
};

struct ucma_event {
	struct ucma_id *id; /* for a connection request, the listener */
	struct ucma_id *child;
	struct ucma_group *group;
	struct rdma_ucm_event_resp response;
	TAILQ_ENTRY(ucma_event) link;
};

struct ucma_file {
	struct ucma *ucma;
	uint32_t host;
	uint32_t ticket;
	uint32_t load; /* its ids, groups and events */
	bool signalled;
	void (*readable)(void *owner);
	void *owner;
	TAILQ_HEAD(, ucma_id) ids;
	TAILQ_HEAD(, ucma_event) events;
};

struct ucma_group {
	struct ucma_id *id;
	uint32_t number;
	uint64_t uid;
	uint32_t events_reported;
	struct member *member; /* NULL once its id is ID_REMOVED */
	TAILQ_ENTRY(ucma_group) link;
	UT_hash_handle hh;
};

struct ucma_id {
	struct ucma_file *file;
	uint32_t number;
	uint64_t uid; /* the program's name for it; an id without one gets no events */
	enum ucma_state state;
	uint16_t space;
	uint8_t qp_type;
	bool unannounced; /* its request is still queued, so the program cannot know it */
	uint32_t events_queued, events_reported;
	uint32_t backlog; /* how many more requests a listener may queue */

	union address source, destination;
	struct port *port; /* NULL until an address names one */
	struct path path; /* until there is a route, only its GIDs and P_Key */
	bool has_route;
	uint32_t qkey;

	uint8_t type_of_service;
	int16_t ack_timeout; /* -1 leaves it to the path */
	int8_t family_only; /* -1 leaves it to the family */
	bool reuse_address;

	struct ucma_service *service;
	struct ipoib_lookup lookup;
	struct sa_query route_query;
	struct cm_id *connection;
	TAILQ_HEAD(, ucma_group) groups;
	uint32_t group_count;
	TAILQ_ENTRY(ucma_id) file_link;
	LIST_ENTRY(ucma_id) service_link;
	UT_hash_handle hh;
};

static inline bool id_is_datagram(const struct ucma_id *id)
{
	return id->qp_type == IBV_QPT_UD;
}

/* Whether a wildcard address stands for its own family alone. */
static inline bool id_is_family_only(const struct ucma_id *id)
{
	return id->family_only < 0 ? id->source.family == AF_INET : id->family_only;
}

/* file.c */
uint32_t ucma_next_number(struct ucma *ucma);
bool file_is_full(const struct ucma_file *file);
struct ucma_id *id_new(struct ucma_file *file, uint16_t space, uint8_t qp_type);
struct ucma_id *id_find(struct ucma *ucma, uint32_t number);
void id_destroy(struct ucma_id *id);
void id_migrate(struct ucma_id *id, struct ucma_file *file);
/* Queues an event, for the caller to complete. */
struct ucma_event *event_post(struct ucma_id *id, enum ucma_event_type type, int status);
int event_take(struct ucma_file *file, struct rdma_ucm_event_resp *response);
void events_withdraw_group(struct ucma_group *group);

/* bind.c */
void id_attach(struct ucma_id *id, struct port *port);
struct port *host_next_port(const struct ucma_file *file, struct port *port);
uint64_t id_service(const struct ucma_id *id, const union address *address);
int id_bind(struct ucma_id *id, const union address *address);
void id_unbind(struct ucma_id *id);
int id_listen(struct ucma_id *id, int backlog);
/* The ids that a host has bound to a service, linked by `service_link`. */
struct ucma_id *service_first_id(struct ucma *ucma, uint32_t host, uint64_t service_id);

/* interfaces.c. These give NULL where no IPoIB interface fits, as always without any. */
struct ipoib *interface_with(const struct ucma *ucma, uint32_t host, const union address *address);
struct ipoib *interface_asked(const struct cm_request *request, const union address *address);
struct ipoib *interface_towards(const struct ucma_id *id);
/* An event follows. */
void interface_resolve(struct ipoib *ipoib, struct ucma_id *id, uint32_t timeout_ms);

/* resolve.c */
int id_resolve_address(struct ucma_id *id, const union address *source,
		       const union address *destination, uint32_t timeout_ms);
int id_resolve_route(struct ucma_id *id, uint32_t timeout_ms);
int id_set_route(struct ucma_id *id, const uint8_t *record);

/* connect.c */
enum cm_verdict ucma_take_request(struct cm_listener *listener, struct cm_id *connection,
				  const struct cm_request *request);
uint32_t id_qkey(struct ucma_id *id);
int id_connect(struct ucma_id *id, const struct rdma_ucm_connect *command);
int id_accept(struct ucma_id *id, const struct rdma_ucm_accept *command);
int id_reject(struct ucma_id *id, const struct rdma_ucm_reject *command);
int id_qp_attributes(struct ucma_id *id, struct ib_uverbs_qp_attr *attributes);

/* group.c */
int group_join(struct ucma_id *id, const union address *address, uint16_t flags, uint64_t uid,
	       uint32_t *number);
struct ucma_group *group_find(struct ucma *ucma, uint32_t number);
void group_leave(struct ucma_group *group);

/* query.c */
void id_describe_route(const struct ucma_id *id, struct rdma_ucm_query_route_resp *route);
void id_describe_addresses(const struct ucma_id *id, bool as_gids,
			   struct rdma_ucm_query_addr_resp *addresses);
