// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/format.h"

#include <fnmatch.h>

#include "trace/trace.h"

#define DATA_LOC "__data_loc "

static unsigned int dynamic_unit(const char *type)
{
	static const struct {
		const char *word;
		unsigned int unit;
	} units[] = { { "8", 1 },     { "16", 2 },   { "32", 4 }, { "64", 8 },
		      { "short", 2 }, { "long", 8 }, { "int", 4 } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strstr(type, units[i].word))
			return units[i].unit;
	return 1;
}

/* `type` is all before the name, and `count` what follows it: "", "[]" or "[64]". */
static void classify(struct trace_place *place, const char *type, const char *count)
{
	unsigned long elements = *count ? strtoul(count + 1, NULL, 10) : 1;
	bool dynamic = strncmp(type, DATA_LOC, strlen(DATA_LOC)) == 0;

	if (dynamic)
		place->shape = TRACE_DYNAMIC;
	else if (*count)
		place->shape = elements ? TRACE_ARRAY : TRACE_TAIL;
	place->unit = dynamic || !elements ? dynamic_unit(type) : place->size / elements;
	place->is_text = place->shape != TRACE_NUMBER &&
			 (!strcmp(type, "char") || !strcmp(type, DATA_LOC "char[]"));
}

static bool parse_field(struct trace_format_field *field, const char *line)
{
	struct trace_place *place = &field->place;
	char declaration[256];

	*place = (struct trace_place){ .shape = TRACE_NUMBER };
	if (sscanf(line, " field:%255[^;]; offset:%hu; size:%hu; signed:%hhu;", declaration,
		   &place->offset, &place->size, &place->is_signed) != 4)
		return false;

	char *name = strrchr(declaration, ' ');

	if (!name)
		return false;
	*name++ = '\0';
	classify(place, declaration, strchrnul(name, '['));
	field->name = must_have(strndup(name, strspn(name, TRACE_NAME_CHARACTERS)));
	return true;
}

static bool parse_fields(struct trace_format *format)
{
	const char *end = strstr(format->body, "\nprint fmt: ");

	if (!end)
		return false;

	/* sscanf() measures its whole input, and print formats are long. */
	char *text = must_have(strndup(format->body, end - format->body));
	bool good = true;

	for (char *line = text; good && (line = strstr(line + 1, "\tfield:"));) {
		format->fields = xreallocarray(format->fields, format->field_count + 1,
					       sizeof(*format->fields));
		good = parse_field(&format->fields[format->field_count], line);
		format->field_count += good;
	}
	free(text);
	return good;
}

struct trace_format *trace_format_parse(const char *description)
{
	struct trace_format *format = xcalloc(1, sizeof(*format));
	int body = 0;

	if (sscanf(description, "%m[A-Za-z0-9_]\nname: %m[A-Za-z0-9_]\nID: %u\n%n", &format->system,
		   &format->name, &format->id, &body) == 3 &&
	    description[body]) {
		format->body = xstrdup(description + body);
		if (parse_fields(format))
			return format;
	}
	trace_format_free(format);
	return NULL;
}

void trace_format_free(struct trace_format *format)
{
	for (size_t i = 0; i < format->field_count; i++)
		free(format->fields[i].name);
	free(format->fields);
	free(format->system);
	free(format->name);
	free(format->body);
	free(format);
}

void trace_format_print(FILE *out, const struct trace_format *format)
{
	fprintf(out, "name: %s\nID: %u\n%s", format->name, format->id, format->body);
}

const struct trace_place *trace_format_field(const struct trace_format *format, const char *name)
{
	for (size_t i = 0; i < format->field_count; i++)
		if (strcmp(format->fields[i].name, name) == 0)
			return &format->fields[i].place;
	return NULL;
}

bool trace_format_describes(const struct trace_format *format, const struct trace_event *event)
{
	if (strcmp(format->system, event->system) != 0 || strcmp(format->name, event->name) != 0)
		return false;
	for (const struct trace_field *field = event->layout->fields(); field->name; field++) {
		const struct trace_place *place = trace_format_field(format, field->name);

		if (!place || place->offset != field->offset || place->size != field->size)
			return false;
	}
	return true;
}

static bool part_matches(const char *pattern, const char *name)
{
	return !*pattern || fnmatch(pattern, name, 0) == 0;
}

bool trace_name_matches(const char *pattern, const char *system, const char *name)
{
	size_t length = strcspn(pattern, ":/");
	char first[256];

	if (!pattern[length])
		return length && (strcmp(pattern, "all") == 0 || part_matches(pattern, system) ||
				  part_matches(pattern, name));
	snprintf(first, sizeof(first), "%.*s", (int)length, pattern);
	return part_matches(first, system) && part_matches(pattern + length + 1, name);
}

const uint8_t *trace_place_bytes(const struct trace_place *place, const uint8_t *record,
				 size_t size, size_t *length)
{
	size_t offset = place->offset;
	size_t wanted = place->shape == TRACE_TAIL ? size : place->size;

	if (place->shape == TRACE_DYNAMIC) {
		uint32_t where = 0;

		if (offset + sizeof(where) <= size)
			memcpy(&where, record + offset, sizeof(where));
		offset = where & 0xffff;
		wanted = where >> 16;
	}
	offset = MIN(offset, size);
	*length = MIN(wanted, size - offset);
	if (place->is_text)
		*length = strnlen((const char *)record + offset, *length);
	return record + offset;
}

uint64_t trace_element(const struct trace_place *place, const uint8_t *bytes)
{
	unsigned int unit = MIN(place->unit, 8);
	uint64_t value = 0;

	memcpy(&value, bytes, unit);
	if (place->is_signed && unit && unit < 8 && value & BIT(8 * unit - 1))
		value |= UINT64_MAX << 8 * unit;
	return value;
}

uint64_t trace_place_number(const struct trace_place *place, const uint8_t *record, size_t size)
{
	if ((size_t)place->offset + place->unit > size)
		return 0;
	return trace_element(place, record + place->offset);
}
