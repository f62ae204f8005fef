// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/text.h"

#include <event-parse.h>
#include <inttypes.h>
#include <pthread.h>

#include "trace/base/clock.h"
#include "trace/base/escape.h"
#include "trace/base/monotonic.h"
#include "trace/guard.h"
#include "trace/json.h"

/* libtraceevent follows a record's offsets, which are 16 bits, without looking at its size. */
#define PADDED_RECORD_SIZE (3 << 16)
#define UNPRINTABLE "[its format cannot be printed]"

/* Made when its first record is met, since parsing every print format takes long. */
struct event_text {
	bool prepared;
	const struct trace_printer *printer;
	void *state;
	bool owns_state;
	struct tep_event *parsed;
};

struct trace_text {
	const struct trace_session *session;
	enum trace_style style;
	struct tep_handle *tep;
	struct trace_seq sequence;
	FILE *stream;
	char *streamed;
	size_t streamed_size;
	struct event_text *events; /* by id */
	size_t event_count;
	uint64_t first_time;
	uint64_t date_offset; /* 0 leaves times on the monotonic clock */
	uint8_t padded[PADDED_RECORD_SIZE];
};

struct trace_text *trace_text_new(const struct trace_session *session, enum trace_style style,
				  bool dated)
{
	struct trace_text *text = xcalloc(1, sizeof(*text));

	text->session = session;
	text->style = style;
	text->date_offset = dated ? trace_time_of_day_ns() - monotonic_ns() : 0;
	text->tep = must_have(tep_alloc());
	text->stream = must_have(open_memstream(&text->streamed, &text->streamed_size));
	tep_set_long_size(text->tep, sizeof(long));
	tep_set_loglevel(TEP_LOG_NONE);
	trace_seq_init(&text->sequence);
	return text;
}

void trace_text_free(struct trace_text *text)
{
	for (size_t i = 0; i < text->event_count; i++)
		if (text->events[i].owns_state)
			free(text->events[i].state);
	free(text->events);
	fclose(text->stream);
	free(text->streamed);
	trace_seq_destroy(&text->sequence);
	tep_free(text->tep);
	free(text);
}

static const struct trace_printer *find_printer(const struct trace_format *format, bool compact)
{
	FOR_EACH_REGISTERED(trace_printers, struct trace_printer, printer)
		if (printer->compact == compact &&
		    (trace_name_matches(printer->events, format->system, format->name) ||
		     (printer->more_events &&
		      trace_name_matches(printer->more_events, format->system, format->name))))
			return printer;
	return compact ? find_printer(format, false) : NULL;
}

static void find_state(const struct trace_text *text, struct event_text *event)
{
	for (size_t i = 0; i < text->event_count && !event->state; i++)
		if (text->events[i].printer == event->printer)
			event->state = text->events[i].state;
	event->owns_state = !event->state;
	event->state = event->state ?: xcalloc(1, event->printer->state_size);
}

/* Only a guest's formats are not our own, and the shim reads no guest's. */
static bool attempt(const struct trace_text *text, void (*work)(void *argument), void *argument)
{
	if (text->session->with_guests)
		return trace_guard(work, argument);
	work(argument);
	return true;
}

struct job {
	struct trace_text *text;
	struct event_text *event;
	const struct trace_format *format;
	const struct trace_record *record;
};

static void parse(void *argument)
{
	const struct job *job = argument;
	struct tep_event *parsed = NULL;

	tep_parse_format(job->text->tep, &parsed, job->text->streamed, job->text->streamed_size,
			 job->format->system);
	job->event->parsed = parsed;
}

static void prepare(struct trace_text *text, struct event_text *event,
		    const struct trace_format *format)
{
	static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER; /* it keeps globals */

	event->prepared = true;
	event->printer = find_printer(format, text->style == TRACE_STYLE_COMPACT);
	if (event->printer) {
		find_state(text, event);
		return;
	}
	rewind(text->stream);
	trace_format_print(text->stream, format);
	fflush(text->stream);
	pthread_mutex_lock(&parser_lock);
	attempt(text, parse, &(struct job){ text, event, format });
	pthread_mutex_unlock(&parser_lock);
}

static struct event_text *event_text(struct trace_text *text, const struct trace_format *format)
{
	if (format->id >= text->event_count) {
		text->events = xreallocarray(text->events, format->id + 1, sizeof(*text->events));
		while (text->event_count <= format->id)
			text->events[text->event_count++] = (struct event_text){ 0 };
	}
	if (!text->events[format->id].prepared)
		prepare(text, &text->events[format->id], format);
	return &text->events[format->id];
}

static void print_by_format(void *argument)
{
	const struct job *job = argument;
	struct tep_record raw = { .data = job->text->padded, .size = job->record->size };

	tep_print_event(job->text->tep, &job->text->sequence, &raw, "%s", TEP_PRINT_INFO);
}

static void print_by_code(void *argument)
{
	const struct job *job = argument;

	job->event->printer->print(job->text->stream, job->record, job->event->state);
}

static const char *interpret(struct job *job)
{
	struct trace_text *text = job->text;

	memcpy(text->padded, job->record->data, job->record->size);
	trace_seq_reset(&text->sequence);
	if (!job->event->parsed || !attempt(text, print_by_format, job))
		trace_seq_puts(&text->sequence, UNPRINTABLE);
	trace_seq_terminate(&text->sequence);
	memset(text->padded, 0, job->record->size);
	if (text->sequence.len && text->sequence.buffer[text->sequence.len - 1] == '\n')
		text->sequence.buffer[text->sequence.len - 1] = '\0';
	return text->sequence.buffer;
}

const char *trace_text_body(struct trace_text *text, const struct trace_record *record)
{
	struct job job = { text, event_text(text, record->format), record->format, record };

	if (!job.event->printer)
		return interpret(&job);
	rewind(text->stream);
	if (!attempt(text, print_by_code, &job))
		fputs(UNPRINTABLE, text->stream);
	fputc('\0', text->stream);
	fflush(text->stream);
	return text->streamed;
}

static void print_date(FILE *out, uint64_t ns)
{
	time_t seconds = ns / NS_PER_S;
	char date[32];
	struct tm parts;

	strftime(date, sizeof(date), "%F %T", localtime_r(&seconds, &parts));
	fprintf(out, "%s.%06u", date, (unsigned int)(ns % NS_PER_S / NS_PER_US));
}

static void print_kernel_prefix(const struct trace_text *text, FILE *out,
				const struct trace_record *record, const char *task)
{
	uint64_t us = (record->time + NS_PER_US / 2) / NS_PER_US;

	fprintf(out, "%16s-%-7d [%03u] %s", task, record->pid, record->cpu,
		text->style == TRACE_STYLE_FLAGS ? "..... " : "");
	if (text->date_offset)
		print_date(out, record->time + text->date_offset);
	else
		fprintf(out, "%5" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
	fputs(": ", out);
}

static void print_compact_prefix(struct trace_text *text, FILE *out,
				 const struct trace_record *record, const char *task)
{
	if (!text->first_time)
		text->first_time = record->time;
	if (text->date_offset)
		print_date(out, record->time + text->date_offset);
	else
		fprintf(out, "%11.6f",
			(double)(int64_t)(record->time - text->first_time) / NS_PER_S);
	fprintf(out, "  %-12s ", task);
}

/* A marker is printed under the name of the function that wrote it, which its text begins with. */
static bool names_itself(struct trace_text *text, const struct trace_format *format)
{
	const struct trace_printer *printer = event_text(text, format)->printer;

	return (printer && printer->compact) || trace_is_marker(format);
}

static void print_loss(FILE *out, const struct trace_record *record)
{
	if (record->lost)
		fprintf(out, "CPU:%u [LOST %" PRIu64 " EVENTS]\n", record->cpu, record->lost);
}

void trace_text_skip(struct trace_text *text, FILE *out, const struct trace_record *record)
{
	if (text->style != TRACE_STYLE_JSON)
		print_loss(out, record);
	if (text->style == TRACE_STYLE_COMPACT && names_itself(text, record->format))
		trace_text_body(text, record);
}

void trace_text_print(struct trace_text *text, FILE *out, const struct trace_record *record)
{
	const char *body = trace_text_body(text, record);
	const char *task = trace_session_task(text->session, record->pid) ?: "<...>";
	size_t length = strlen(body);

	if (text->style == TRACE_STYLE_JSON) {
		struct trace_record dated = *record;

		dated.time += text->date_offset;
		trace_json_print(out, &dated, task, body);
		return;
	}
	print_loss(out, record);
	if (text->style != TRACE_STYLE_COMPACT)
		print_kernel_prefix(text, out, record, task);
	else if (length)
		print_compact_prefix(text, out, record, task);
	else
		return;
	if (!names_itself(text, record->format))
		fprintf(out, "%s: ", record->format->name);
	trace_escape_event(out, body, length);
	fputc('\n', out);
}
