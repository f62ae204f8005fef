// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/event.h"

#include "trace/base/util.h"

#define NAME_OF "__name_of("

static struct trace_event *first_event;
static struct trace_event *last_event;
static void (*on_register)(const struct trace_event *event);

void trace_register(struct trace_event *event)
{
	unsigned int id = last_event ? last_event->id + 1 : 1;

	if (id >= TRACE_EVENTS_MAX)
		return;
	event->id = id;
	*(last_event ? &last_event->next : &first_event) = event;
	last_event = event;
	if (on_register)
		on_register(event);
}

const struct trace_event *trace_first_event(void)
{
	return first_event;
}

void trace_on_register(void (*callback)(const struct trace_event *event))
{
	on_register = callback;
}

static void print_quoted(FILE *out, const char *text)
{
	fputc('"', out);
	for (; *text; text++) {
		if (strchr("\"\\\n", *text))
			fputc('\\', out);
		fputc(*text == '\n' ? 'n' : *text, out);
	}
	fputc('"', out);
}

void trace_print_symbolic(FILE *out, const char *value, const char *const *names, size_t count)
{
	fprintf(out, "__print_symbolic(%s", value);
	for (size_t i = 0; i < count; i++) {
		if (!names[i])
			continue;
		fprintf(out, ", { %zu, ", i);
		print_quoted(out, names[i]);
		fputs(" }", out);
	}
	fputc(')', out);
}

static void print_name_of(FILE *out, const struct trace_class *layout, const char *name, int length)
{
	const struct trace_field *field = layout->fields();
	char value[128];

	while (field->name && (strncmp(field->name, name, length) != 0 || field->name[length]))
		field++;
	snprintf(value, sizeof(value), "REC->%.*s", length, name);
	trace_print_symbolic(out, value, field->names, field->name_count);
}

static void print_arguments(FILE *out, const struct trace_class *layout)
{
	const char *rest = layout->print_arguments;

	if (*rest)
		fputs(", ", out);
	for (const char *call; (call = strstr(rest, NAME_OF));) {
		const char *name = call + strlen(NAME_OF);
		int length = strcspn(name, ")");

		fwrite(rest, 1, call - rest, out);
		print_name_of(out, layout, name, length);
		rest = name + length + 1;
	}
	fputs(rest, out);
}

static void print_fields(FILE *out, const struct trace_field *field)
{
	for (; field->name; field++) {
		fprintf(out, "\tfield:%s %s", field->type, field->name);
		if (field->count)
			fprintf(out, "[%u]", field->count);
		fprintf(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
			field->is_signed);
	}
	fputc('\n', out);
}

void trace_describe(FILE *out, const struct trace_event *event)
{
	static const struct trace_field common[] = {
		{ "unsigned short", "common_type", 0, 2 },
		{ "unsigned char", "common_flags", 2, 1 },
		{ "unsigned char", "common_preempt_count", 3, 1 },
		{ "int", "common_pid", 4, 4, .is_signed = true },
		{ 0 },
	};
	const struct trace_class *layout = event->layout;

	fprintf(out, "%s\nname: %s\nID: %u\nformat:\n", event->system, event->name, event->id);
	print_fields(out, common);
	print_fields(out, layout->fields());
	fputs("print fmt: ", out);
	if (layout->generate_print) {
		layout->generate_print(out);
	} else {
		print_quoted(out, layout->print_format);
		print_arguments(out, layout);
	}
	fputc('\n', out);
	fputc('\0', out);
}
