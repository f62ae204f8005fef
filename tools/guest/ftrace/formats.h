/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A kernel's event formats beside those of our imitation. */
#pragma once

#include "trace/session.h"

static inline bool has_same_name(const struct trace_format *a, const struct trace_format *b)
{
	return !strcmp(a->system, b->system) && !strcmp(a->name, b->name);
}

/* The first format of that system and name, or NULL. */
const struct trace_format *namesake_in(const struct trace_session *session,
				       const struct trace_format *format);

/*
 * Many print formats call functions of the kernel, which no other reader can. Such a one gives way
 * to its namesake's, if the two events have the same fields.
 */
void make_printable(struct trace_format *format, const struct trace_session *session);
