// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Written directly: building a tree for each record took longer than all the rest of printing. */
#include "trace/json.h"

#include <inttypes.h>

#include "trace/base/escape.h"

/* Once text is printable, only quotes and backslashes are left to escape. */
static void print_string(FILE *out, const void *bytes, size_t length)
{
	char *escaped = trace_escape_bytes(bytes, length);

	fputc('"', out);
	for (const char *at = escaped; *at;) {
		size_t plain = strcspn(at, "\"\\");

		fwrite(at, 1, plain, out);
		at += plain;
		if (*at)
			fprintf(out, "\\%c", *at++);
	}
	fputc('"', out);
	free(escaped);
}

static void print_member(FILE *out, const char *key, const char *text)
{
	fprintf(out, ",\"%s\":", key);
	print_string(out, text, strlen(text));
}

static void print_number(FILE *out, const struct trace_place *place, uint64_t value)
{
	if (value < 10)
		fputc_unlocked('0' + value, out);
	else
		fprintf(out, place->is_signed ? "%" PRId64 : "%" PRIu64, value);
}

static void print_value(FILE *out, const struct trace_place *place,
			const struct trace_record *record)
{
	size_t length;
	const uint8_t *bytes = trace_place_bytes(place, record->data, record->size, &length);

	if (place->shape == TRACE_NUMBER) {
		print_number(out, place, trace_place_number(place, record->data, record->size));
	} else if (place->is_text) {
		print_string(out, bytes, length);
	} else {
		fputc('[', out);
		for (size_t at = 0; place->unit && at + place->unit <= length; at += place->unit) {
			if (at)
				fputc_unlocked(',', out);
			print_number(out, place, trace_element(place, bytes + at));
		}
		fputc(']', out);
	}
}

static void print_fields(FILE *out, const struct trace_record *record)
{
	const char *separator = "";

	for (size_t i = 0; i < record->format->field_count; i++) {
		const struct trace_format_field *field = &record->format->fields[i];

		if (trace_field_is_common(field))
			continue;
		fprintf(out, "%s\"%s\":", separator, field->name);
		print_value(out, &field->place, record);
		separator = ",";
	}
}

void trace_json_print(FILE *out, const struct trace_record *record, const char *task,
		      const char *body)
{
	fprintf(out, "{\"time_ns\":%" PRIu64 ",\"cpu\":%u", record->time, record->cpu);
	print_member(out, "task", task);
	fprintf(out, ",\"pid\":%d", record->pid);
	print_member(out, "system", record->format->system);
	print_member(out, "event", record->format->name);
	if (record->lost)
		fprintf(out, ",\"lost_before\":%" PRIu64, record->lost);
	fputs(",\"fields\":{", out);
	print_fields(out, record);
	fputc('}', out);
	print_member(out, "text", body);
	fputs("}\n", out);
}
