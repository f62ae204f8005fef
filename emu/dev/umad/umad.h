/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's half of /dev/infiniband/umadN and issmN, after Linux's user_mad.c. */
#pragma once

#include "emu/abi/umad.h"
#include "emu/daemon/device.h"
#include "mad/core/agent.h"

/* Sends of one agent that may await an answer, and their bytes were all as long as the last. */
#define UMAD_PENDING_MAX 65536
#define UMAD_PENDING_MAX_BYTES (4 * (size_t)MAD_MESSAGE_MAX)
#define UMAD_UNREAD_MAX (1 << 19)

struct umad_agent {
	struct umad *umad;
	struct mad_agent *agent; /* NULL while the number is free */
};

STAILQ_HEAD(umad_messages, umad_message);

struct umad {
	struct device_file *file;
	struct port *port;
	struct shared_memory memory;
	struct umad_shared *shared;
	char program[16];

	struct umad_agent agents[UMAD_AGENTS];
	uint32_t routine_agents;
	uint32_t header_size;
	bool ever_registered;

	/* The indices that we own, or have accepted from the client. */
	uint32_t write_tail, read_head, read_tail;
	struct umad_messages backlog; /* waits for a slot */
	struct umad_messages long_messages; /* whose start is in a slot */
	uint32_t held_count; /* in those two lists */
	size_t held_bytes;
	struct timer look; /* for reads, which meanwhile need not wake us */
};

/* No timeout is dropped, so what bounds them is that such a client may send no more. */
static inline bool reads_too_little(const struct umad *umad)
{
	return umad->held_count >= UMAD_UNREAD_MAX;
}

/* The host's ports are numbered across its adapters. NULL if the file names none. */
struct port *umad_port(const struct device_file *file);

/* ib_umad numbers the ports of all the host's adapters in one series. */
unsigned int umad_number(const struct daemon *daemon, const struct port *port);

/* Runs one of the ioctls. */
int umad_control(struct umad *umad, struct device_call *call);
void umad_unregister_all(struct umad *umad);
/* Tells the client which agents it may write to without waiting. */
void umad_publish_agent(struct umad *umad, uint32_t id);

/* Sends what the client has written, and returns whether there was anything. */
bool umad_serve_writes(struct umad *umad);
int umad_write_long(struct umad *umad, struct device_call *call);

/* An agent's callbacks. */
void umad_receive(struct mad_agent *agent, const struct mad_message *message);
void umad_send_failed(struct mad_agent *agent, const struct mad_message *message, int error);
/* Notes what the client has read, and returns whether there was anything. */
bool umad_serve_reads(struct umad *umad);
int umad_read_long(struct umad *umad, struct device_call *call);
void umad_start_reads(struct umad *umad);
void umad_stop_reads(struct umad *umad);

/* A timeout returns the header as it was written; these parts of it ride in the context. */
static inline void *umad_context(const struct ib_user_mad_hdr *header)
{
	return (void *)((uintptr_t)header->qkey << 32 | header->length);
}

#define umad_trace(umad, event, header, mad)                                                      \
	trace(&(umad)->port->node->task, event, .dev_index = (umad)->port->node->unit,            \
	      .port_num = (umad)->port->number, .id = (header)->id, .status = (header)->status,   \
	      .timeout_ms = (header)->timeout_ms, .retires = (header)->retries,                   \
	      .length = (header)->length, .qpn = be32toh((header)->qpn),                          \
	      .qkey = be32toh((header)->qkey), .lid = be16toh((header)->lid), .sl = (header)->sl, \
	      .path_bits = (header)->path_bits, .grh_present = (header)->grh_present,             \
	      .gid_index = (header)->gid_index, .hop_limit = (header)->hop_limit,                 \
	      .traffic_class = (header)->traffic_class, .gid = (header)->gid,                     \
	      .flow_label = be32toh((header)->flow_label), .pkey_index = (header)->pkey_index,    \
	      .base_version = mad_base_version(mad), .mgmt_class = mad_class(mad),                \
	      .class_version = mad_class_version(mad), .method = mad_method(mad),                 \
	      .mad_status = mad_status(mad), .class_specific = mad_class_specific(mad),           \
	      .tid = mad_tid(mad), .attr_id = mad_attribute(mad), .attr_mod = mad_modifier(mad))
