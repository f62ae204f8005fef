/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/row.h"

#include "trace/base/utf8.h"

struct json_object *row_new(struct json_object *rows)
{
	struct json_object *row = json_object_new_object();

	json_object_array_add(rows, row);
	return row;
}

void row_vtext(struct json_object *row, const char *key, const char *format, va_list arguments)
{
	char *raw = xvasprintf(format, arguments);
	char *text = xcalloc(strlen(raw) + 1, strlen("\\x00"));
	char *end = text;

	for (const char *at = raw; *at;) {
		size_t length = utf8_length(at);

		if (length)
			end = mempcpy(end, at, length);
		else
			end += sprintf(end, "\\x%02x", (unsigned char)*at);
		at += length ?: 1;
	}
	json_object_object_add(row, key, json_object_new_string(text));
	free(text);
	free(raw);
}

void row_text(struct json_object *row, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	row_vtext(row, key, format, arguments);
	va_end(arguments);
}

void row_number(struct json_object *row, const char *key, uint64_t value)
{
	json_object_object_add(row, key, json_object_new_uint64(value));
}

void row_bool(struct json_object *row, const char *key, bool value)
{
	json_object_object_add(row, key, json_object_new_boolean(value));
}

struct json_object *row_array(struct json_object *row, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(row, key, array);
	return array;
}
