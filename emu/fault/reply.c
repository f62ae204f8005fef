/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/fault/reply.h"

struct json_object *row_new(struct json_object *rows)
{
	struct json_object *row = json_object_new_object();

	json_object_array_add(rows, row);
	return row;
}

void row_text(struct json_object *row, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_object_object_add(row, key, control_text(format, arguments));
	va_end(arguments);
}

void row_number(struct json_object *row, const char *key, uint64_t value)
{
	json_object_object_add(row, key, json_object_new_uint64(value));
}

void row_port(struct json_object *row, const char *key, const struct port *port)
{
	row_text(row, key, "%s/%u", port->node->name, port->number);
}

struct json_object *row_array(struct json_object *row, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(row, key, array);
	return array;
}
