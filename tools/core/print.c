// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Results as tables and as JSON. */
#include <ctype.h>
#include <wchar.h>

#include "tools/core/client.h"
#include "trace/base/escape.h"
#include "trace/base/utf8.h"

#define MAX_COLUMNS 64
#define GAP 2

struct columns {
	const char *keys[MAX_COLUMNS];
	int widths[MAX_COLUMNS];
	int count;
};

void print_json(struct json_object *value)
{
	puts(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE |
							   JSON_C_TO_STRING_PRETTY |
							   JSON_C_TO_STRING_SPACED));
}

/* Prints text so that it cannot steer a terminal, and returns its width. `out` may be NULL. */
static int put_text(FILE *out, const char *text)
{
	char *safe = trace_escape_copy(text);
	int width = 0;

	for (const char *next = safe; *next; next += utf8_length(next)) {
		wchar_t wide;

		width += mbtowc(&wide, next, utf8_length(next)) > 0 ? abs(wcwidth(wide)) : 1;
	}
	if (out)
		fputs(safe, out);
	free(safe);
	return width;
}

static const char *cell_text(struct json_object *cell)
{
	if (json_object_is_type(cell, json_type_boolean))
		return json_object_get_boolean(cell) ? "yes" : "no";

	const char *text = json_object_get_string(cell);

	return text && *text ? text : "-";
}

static void measure(struct columns *columns, const char *key, struct json_object *cell)
{
	int i = 0;

	while (i < columns->count && strcmp(columns->keys[i], key) != 0)
		i++;
	if (i == MAX_COLUMNS)
		return;
	if (i == columns->count) {
		columns->keys[columns->count++] = key;
		columns->widths[i] = strlen(key);
	}

	int width = put_text(NULL, cell_text(cell));

	columns->widths[i] = MAX(columns->widths[i], width);
}

static void end_cell(const struct columns *columns, int i, int width)
{
	if (i == columns->count - 1)
		putchar('\n');
	else
		printf("%*s", columns->widths[i] + GAP - width, "");
}

void print_table(struct json_object *rows)
{
	size_t row_count = json_object_array_length(rows);
	struct columns columns = { 0 };

	for (size_t row = 0; row < row_count; row++) {
		json_object_object_foreach(json_object_array_get_idx(rows, row), key, cell)
			measure(&columns, key, cell);
	}
	for (int i = 0; i < columns.count; i++) {
		for (const char *letter = columns.keys[i]; *letter; letter++)
			putchar(toupper((unsigned char)*letter));
		end_cell(&columns, i, strlen(columns.keys[i]));
	}
	for (size_t row = 0; row < row_count; row++) {
		struct json_object *cells = json_object_array_get_idx(rows, row);

		for (int i = 0; i < columns.count; i++) {
			const char *text =
				cell_text(json_object_object_get(cells, columns.keys[i]));

			end_cell(&columns, i, put_text(stdout, text));
		}
	}
}

int print_rows(const struct call *call, struct json_object *rows)
{
	(option(call, "json") ? print_json : print_table)(rows);
	json_object_put(rows);
	return STATUS_OK;
}
