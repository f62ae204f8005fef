/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the two halves of the tracefs view agree on. */
#pragma once

#define TRACEFS_DEVICE "tracefs"
#define TRACEFS_COMMAND "tracefs" /* the control request that brings the tree up to date */

/* A tree of empty files in the fabric directory, for everything but open(). */
#define TRACEFS_VIEW "trace/view"
#define TRACEFS_DEBUG TRACEFS_VIEW "/debug"
#define TRACEFS_ROOT TRACEFS_DEBUG "/tracing"
#define TRACEFS_PROC TRACEFS_VIEW "/proc" /* plain files that stand in for the machine's */

/* The sysctls that tracing tools write, each with its usual value. */
#define TRACEFS_SYSCTLS(F)        \
	F(ftrace_dump_on_oops, 0) \
	F(ftrace_enabled, 1)      \
	F(kptr_restrict, 0)       \
	F(traceoff_on_warning, 0) \
	F(tracepoint_printk, 0)

enum tracefs_op {
	/* May attach a descriptor to read instead. Returns 1 if that is a pipe with text to come. */
	TRACEFS_SUBSTITUTE = 1,
	TRACEFS_READ, /* takes a uint32_t size */
	TRACEFS_WRITE,
	TRACEFS_SYNC, /* ends what stdio has written, and returns its error */
};
