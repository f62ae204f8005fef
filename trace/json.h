/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Records as JSON lines. */
#pragma once

#include "trace/reader.h"

/* Up to `length` bytes or a NUL, escaped as in text. */
struct json_object *trace_json_text(const void *bytes, size_t length);

void trace_json_print(FILE *out, const struct trace_record *record, const char *task,
		      const char *body);
