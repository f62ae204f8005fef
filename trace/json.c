// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/json.h"

#include <json.h>

#include "trace/escape.h"

json_object *trace_json_text(const void *bytes, size_t length)
{
	char *raw = must_have(strndup(bytes, length));
	char *escaped = trace_escape_copy(raw);
	json_object *text = json_object_new_string(escaped);

	free(escaped);
	free(raw);
	return text;
}

static json_object *new_number(const struct trace_place *place, uint64_t value)
{
	return place->is_signed ? json_object_new_int64(value) : json_object_new_uint64(value);
}

static json_object *new_field(const struct trace_place *place, const struct trace_record *record)
{
	size_t length;
	const uint8_t *bytes = trace_place_bytes(place, record->data, record->size, &length);

	if (place->shape == TRACE_NUMBER)
		return new_number(place, trace_place_number(place, record->data, record->size));
	if (place->is_text)
		return trace_json_text(bytes, length);

	json_object *array = json_object_new_array();

	for (size_t at = 0; place->unit && at + place->unit <= length; at += place->unit)
		json_object_array_add(array, new_number(place, trace_element(place, bytes + at)));
	return array;
}

static json_object *new_fields(const struct trace_record *record)
{
	json_object *fields = json_object_new_object();

	for (size_t i = 0; i < record->format->field_count; i++) {
		const struct trace_format_field *field = &record->format->fields[i];

		if (!trace_field_is_common(field))
			json_object_object_add(fields, field->name,
					       new_field(&field->place, record));
	}
	return fields;
}

void trace_json_print(FILE *out, const struct trace_record *record, const char *task,
		      const char *body)
{
	json_object *line = json_object_new_object();

	json_object_object_add(line, "time_ns", json_object_new_uint64(record->time));
	json_object_object_add(line, "cpu", json_object_new_int64(record->cpu));
	json_object_object_add(line, "task", json_object_new_string(task));
	json_object_object_add(line, "pid", json_object_new_int(record->pid));
	json_object_object_add(line, "system", json_object_new_string(record->format->system));
	json_object_object_add(line, "event", json_object_new_string(record->format->name));
	if (record->lost)
		json_object_object_add(line, "lost_before", json_object_new_uint64(record->lost));
	json_object_object_add(line, "fields", new_fields(record));
	json_object_object_add(line, "text", trace_json_text(body, strlen(body)));
	fprintf(out, "%s\n", json_object_to_json_string_ext(line, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(line);
}
