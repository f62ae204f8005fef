/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Paths: their record, how they are resolved, and the addresses that follow from them. */
#pragma once

#include <rdma/ib_user_verbs.h>

#include "mad/sa/query.h"

#define PATH_RECORD(F, t)                 \
	F(t, service_id, 0, 0, 64)        \
	F(t, dgid, 8, 0, 128)             \
	F(t, sgid, 24, 0, 128)            \
	F(t, dlid, 40, 0, 16)             \
	F(t, slid, 42, 0, 16)             \
	F(t, flow_label, 44, 4, 20)       \
	F(t, hop_limit, 47, 0, 8)         \
	F(t, traffic_class, 48, 0, 8)     \
	F(t, reversible, 49, 0, 1)        \
	F(t, path_count, 49, 1, 7)        \
	F(t, pkey, 50, 0, 16)             \
	F(t, qos_class, 52, 0, 12)        \
	F(t, sl, 53, 4, 4)                \
	F(t, mtu_selector, 54, 0, 2)      \
	F(t, mtu, 54, 2, 6)               \
	F(t, rate_selector, 55, 0, 2)     \
	F(t, rate, 55, 2, 6)              \
	F(t, lifetime_selector, 56, 0, 2) \
	F(t, lifetime, 56, 2, 6)
WIRE_LAYOUT(path_record, 64, PATH_RECORD);

/* A reversible path, or the one to a multicast group. MTU, rate and lifetime are codes. */
struct path {
	uint64_t service_id;
	uint8_t sgid[GID_SIZE], dgid[GID_SIZE];
	uint32_t slid, dlid;
	uint32_t flow_label;
	uint32_t qkey; /* of a group */
	uint16_t pkey;
	uint8_t sl;
	uint8_t mtu;
	uint8_t rate;
	uint8_t lifetime;
	uint8_t hop_limit;
	uint8_t traffic_class;
};

/* What a path record, a member record and the CM's REQ all say of a path. */
#define PATH_PROPERTIES(X, ...)                \
	X(__VA_ARGS__, pkey, pkey)             \
	X(__VA_ARGS__, sl, sl)                 \
	X(__VA_ARGS__, mtu, mtu)               \
	X(__VA_ARGS__, rate, rate)             \
	X(__VA_ARGS__, flow_label, flow_label) \
	X(__VA_ARGS__, hop_limit, hop_limit)   \
	X(__VA_ARGS__, traffic_class, traffic_class)

/*
 * Records and CM messages have 16 bits for a LID. Where either end's is extended, both travel in
 * the GIDs instead, and the LIDs read 0. These convert a path to that form, and back.
 */
struct path path_narrowed(const struct path *path);
void path_widen(struct path *path);

void path_pack(const struct path *path, uint8_t record[path_record_size]);
struct path path_unpack(const uint8_t record[path_record_size]);

/*
 * Asks for a path with the GIDs, P_Key and service ID of `wanted`, and its traffic class unless
 * `qos_class` is 0 or more. With PATH_FOR_DATAGRAMS there, it names no service and need not be
 * reversible. The query ends with a path record. Gives 0 or a negative errno.
 */
#define PATH_FOR_DATAGRAMS (-2)
int path_resolve(struct sa_query *query, struct port *port, const struct path *wanted,
		 int qos_class, uint32_t timeout_ms);

/* Fills in what a fabric without a manager says of a path or group. */
void path_set_static(struct path *path, const struct port *port, const struct static_path *found);

/* The address that a MAD takes along the path. False if the port is not in its partition. */
bool path_mad_address(const struct path *path, const struct port *port, struct mad_address *to);

/* The same for a queue pair, as user space sees it. */
struct ib_uverbs_ah_attr path_user_address(const struct path *path, const struct port *port);

/* The index of the port's key for a partition, full if there is one; or -1. */
int partition_index(const struct port *port, uint16_t pkey);

/* Whether the GID is the port's, by its GUID or by its LID. */
bool port_has_gid(const struct port *port, const uint8_t *gid);
