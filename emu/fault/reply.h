/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Rows of a reply to a control request. */
#pragma once

#include "emu/control/control.h"
#include "mad/node.h"

/* Appends an object to an array, and returns it. */
struct json_object *row_new(struct json_object *rows);
PRINTF_LIKE(3, 4) void row_text(struct json_object *row, const char *key, const char *format, ...);
void row_number(struct json_object *row, const char *key, uint64_t value);
void row_port(struct json_object *row, const char *key, const struct port *port); /* "sw0/47" */
struct json_object *row_array(struct json_object *row, const char *key);
