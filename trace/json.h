/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Records as JSON lines. */
#pragma once

#include "trace/reader.h"

void trace_json_print(FILE *out, const struct trace_record *record, const char *task,
		      const char *body);
