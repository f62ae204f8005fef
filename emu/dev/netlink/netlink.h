/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* RDMA netlink's client NLDEV, as in Linux 6.1's nldev.c, for a user without CAP_NET_ADMIN. */
#pragma once

#include <errno.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "emu/daemon/daemon.h"

#define NLDEV(name) RDMA_NLDEV_ATTR_##name
#define ANSWER_SIZE 8192 /* libmnl's buffer at most */
#define ANSWER_FULL 3072 /* a dump goes on in the next message, and so each stays within a page */

/* The asker sets the members down to `context`. */
struct nldev_query {
	struct daemon *daemon;
	uint32_t host;
	uint32_t port_id;
	void (*send)(void *context, const struct nlmsghdr *message);
	void *context;

	const struct nlmsghdr *request;
	const struct nlattr *attributes[NLDEV(MAX)];
	bool dump;
	struct node *node; /* the adapter that the request names, if any */
	struct port *port; /* likewise */
	struct nlmsghdr *answer; /* being written */
	_Alignas(struct nlmsghdr) uint8_t buffer[ANSWER_SIZE];
};

/* requests.c */

/* Answers each message of a datagram. */
void nldev_receive(struct nldev_query *query, const void *datagram, size_t size);

/* With a node, the answer starts with its index and name. */
void answer_begin(struct nldev_query *query, struct node *node);
void answer_send(struct nldev_query *query);

#define PUT(type, name, value) mnl_attr_put_##type(query->answer, NLDEV(name), value)

/* Each gives 0 or a negative errno. */

/* devices.c */
int nldev_device(struct nldev_query *query);
int nldev_port(struct nldev_query *query);
int nldev_character_device(struct nldev_query *query);
int nldev_system(struct nldev_query *query);
int nldev_statistics(struct nldev_query *query);
int nldev_counter_names(struct nldev_query *query);

/* resources.c */
int nldev_resource_summary(struct nldev_query *query);
int nldev_resources(struct nldev_query *query);

struct listing;

/* If the request asks for this one, starts its entry and returns true. `port` is 0 for none. */
bool entry_begin(struct listing *listing, uint32_t number, uint8_t port);
/* A `pid` of 0 stands for the kernel. */
void entry_end(struct listing *listing, pid_t pid);

/* cm_ids.c */
void list_cm_ids(struct listing *listing, struct nldev_query *query);
