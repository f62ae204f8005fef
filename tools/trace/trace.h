/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the trace commands share. They work on the trace's files, so a dead daemon does not matter. */
#pragma once

#include "tools/core/command.h"
#include "trace/session.h"

#define FROM_OPTION                                                                       \
	{                                                                                 \
		"from", 0, "DIR",                                                         \
			"Read this fabric directory instead. Repeat it to merge several." \
	}

/* Runs `use` on the fabric's trace, or on those that --from names. */
int with_trace(const struct call *call,
	       int (*use)(const struct call *call, struct trace_session *session));

/* The same, but with no fabric `use` gets the events that one would have, all of them off. */
int with_trace_or_catalog(const struct call *call,
			  int (*use)(const struct call *call, struct trace_session *session));

/* Complains about a pattern that names no event. Returns an enum status. */
int check_events(const struct trace_session *session, const char *events);

/* Declares `softhfi trace WORD`, which calls `use` with the trace. */
#define TRACE_COMMAND(word, use, ...)                  \
	static int run_##word(const struct call *call) \
	{                                              \
		return with_trace(call, use);          \
	}                                              \
	REGISTER(commands, struct command,             \
		 trace_##word) = { .name = "trace " #word, .run = run_##word, __VA_ARGS__ }

/* Whether `run` may write `format` to the file that the option `name` gives, if it is given. */
int check_run_output(const struct call *call, const char *name, const char *format);
