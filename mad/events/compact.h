/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Tells which MAD an event is about, also where the event itself holds no header. */
#pragma once

#include "trace/reader.h"

struct mad_summary {
	int32_t pid; /* 0 if none has been seen */
	uint8_t class, class_version, method;
	bool timed_out; /* the event says that its exchange failed */
	uint16_t status, attribute;
	uint32_t modifier;
	uint64_t tid;
};

/* Without the direction bit of a directed route. */
uint16_t mad_summary_status(const struct mad_summary *mad);

struct mad_follower *mad_follower_new(void);
void mad_follower_free(struct mad_follower *follower);

/* Give it every record, in order. NULL for one that is about no known MAD. */
const struct mad_summary *mad_follow(struct mad_follower *follower,
				     const struct trace_record *record);
