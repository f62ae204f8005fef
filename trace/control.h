/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Switches a session's events. `events` is a pattern, as for trace_name_matches(). */
#pragma once

#include "trace/session.h"

/* Whether the pattern names the event, and it has a switch: markers have none. */
bool trace_is_switched_by(const struct trace_format *format, const char *events);

/* NULL if the pattern names an event. Otherwise a message to free, with the nearest name. */
char *trace_check_events(const struct trace_session *session, const char *events);

/* Returns the number of switches that the pattern names. */
size_t trace_enable(const struct trace_session *session, const char *events, bool on);
bool trace_is_enabled(const struct trace_session *session, const struct trace_format *format);

/*
 * Sets the filter of those named events that have its fields, as the kernel does for a system.
 * If there are none, it changes nothing and fills in `error`. "0" or "" removes filters.
 */
bool trace_set_filter(const struct trace_session *session, const char *events, const char *text,
		      struct trace_filter_error *error);
/* NULL if there is none. */
const struct trace_filter *trace_get_filter(const struct trace_session *session,
					    const struct trace_format *format);

/* The settings that hold for all events. Change them, then call trace_spread_settings(). */
static inline struct trace_settings *trace_main_settings(const struct trace_session *session)
{
	return session->sources[0]->settings;
}

void trace_copy_settings(struct trace_settings *to, const struct trace_settings *from);
void trace_spread_settings(const struct trace_session *session);

void trace_clear(const struct trace_session *session);

/* The events that have a switch, by system and name, up to a NULL. The caller frees the array. */
const struct trace_format **trace_sorted_events(const struct trace_session *session);
