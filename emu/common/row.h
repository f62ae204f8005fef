/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Builds the JSON objects of results and tables, in the daemon and in the command. */
#pragma once

#include <json.h>

#include "trace/base/util.h"

/* Appends an object to an array, and returns it. */
struct json_object *row_new(struct json_object *rows);

/* These add a member to an object. In text, bytes that are not UTF-8 are spelled \xNN. */
PRINTF_LIKE(3, 4) void row_text(struct json_object *row, const char *key, const char *format, ...);
PRINTF_LIKE(3, 0)
void row_vtext(struct json_object *row, const char *key, const char *format, va_list arguments);
void row_number(struct json_object *row, const char *key, uint64_t value);
void row_bool(struct json_object *row, const char *key, bool value);
struct json_object *row_array(struct json_object *row, const char *key);
