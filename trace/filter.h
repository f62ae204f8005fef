/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Event filters in the kernel's syntax: `dev ~ "0000:81*" && (tlen > 300 || !(ctxt == 0))`. */
#pragma once

#include "trace/format.h"

#define TRACE_FILTER_TEXT_MAX 1024
#define TRACE_FILTER_TESTS_MAX 40

enum trace_comparison {
	TRACE_EQUAL,
	TRACE_UNEQUAL,
	TRACE_AT_MOST,
	TRACE_LESS,
	TRACE_AT_LEAST,
	TRACE_GREATER,
	TRACE_ANY_BIT,
	TRACE_GLOB,
};

/* Where a test leads, besides a later test. */
enum {
	TRACE_FILTER_ACCEPT = 0xfe,
	TRACE_FILTER_REJECT
};

struct trace_test {
	struct trace_place place;
	uint8_t comparison;
	uint8_t next[2]; /* by the outcome */
	uint16_t text_start;
	uint16_t text_length;
	uint64_t number;
};

/* Plain data: one process compiles a filter, and another runs it. */
struct trace_filter {
	struct trace_test tests[TRACE_FILTER_TESTS_MAX];
	char text[TRACE_FILTER_TEXT_MAX];
};

struct trace_filter_error {
	size_t position;
	const char *message; /* the kernel's, where it has one */
	size_t unknown_length; /* if the cause is an unknown field: of its name */
	const char *nearest; /* and the nearest known name, which lives in the format */
};

bool trace_filter_compile(struct trace_filter *filter, const struct trace_format *format,
			  const char *text, struct trace_filter_error *error);

/* Allocates nothing, and is safe whatever bytes `filter` holds. */
bool trace_filter_matches(const struct trace_filter *filter, const uint8_t *record, size_t size,
			  const char *task_name);

/* The cause with its column, then the filter and a caret. The caller frees it. */
char *trace_filter_explain(const char *text, const struct trace_filter_error *error);
