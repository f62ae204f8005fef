// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/ftrace/mirror.h"

#include <dirent.h>
#include <poll.h>

#include "tools/core/client.h"
#include "tools/guest/ftrace/formats.h"
#include "tools/guest/ftrace/pages.h"
#include "tools/guest/ftrace/questions.h"
#include "trace/base/monotonic.h"
#include "trace/control.h"
#include "trace/source.h"
#include "trace/writer.h"

#define PERIOD_MS 500
#define ANSWER_PATIENCE_MS 20000
#define UPDATE_PATIENCE_MS 60000
#define ANSWER_MAX (256 << 20)
#define RING_BYTES (16 << 20)
/* A guest's clock is calibrated at boot, and so may run this many millionths fast or slow. */
#define DRIFT_PPM 100
#define CLOCK_QUESTIONS 12

struct event {
	struct trace_format *format; /* with our id */
	bool present; /* in the guest now */
	bool on; /* there */
};

/* What to add to the guest's clock to get ours lies between these. */
struct offset {
	int64_t low, high;
	uint64_t as_of;
};

struct mirror {
	const struct guest *guest;
	char *traces, *source;
	struct trace_settings *settings;
	struct trace_ring_writer writer;
	struct event events[TRACE_EVENTS_MAX]; /* by our id, from 1 */
	unsigned int last_id;
	uint16_t ids[UINT16_MAX + 1]; /* ours, by the kernel's */

	int fd; /* the session, or -1. The rest holds for it. */
	uint64_t modules;
	struct offset offset;
	char *answer; /* the last, with a NUL after it */
	size_t answer_size;
};

static void hang_up(struct mirror *mirror)
{
	if (mirror->fd >= 0)
		close(mirror->fd);
	mirror->fd = -1;
}

static bool ask(struct mirror *mirror, uint8_t question, const char *text)
{
	static struct message piece;
	ssize_t size = -1;

	free(mirror->answer);

	FILE *out = must_have(open_memstream(&mirror->answer, &mirror->answer_size));

	message_send(mirror->fd, question, text, text ? strlen(text) + 1 : 0);
	while (mirror->fd >= 0 && ftell(out) < ANSWER_MAX &&
	       poll(&(struct pollfd){ mirror->fd, POLLIN }, 1, ANSWER_PATIENCE_MS) > 0 &&
	       (size = message_receive(mirror->fd, &piece)) >= 0) {
		fwrite(piece.data, 1, size, out);
		if (size < MESSAGE_DATA_MAX)
			break;
		message_send(mirror->fd, ASK_MORE, NULL, 0);
	}
	fclose(out);
	if (size < 0 || size == MESSAGE_DATA_MAX)
		hang_up(mirror);
	return mirror->fd >= 0;
}

static bool ask_number(struct mirror *mirror, uint8_t question, uint64_t *number)
{
	if (!ask(mirror, question, NULL) || mirror->answer_size != sizeof(*number))
		return false;
	memcpy(number, mirror->answer, sizeof(*number));
	return true;
}

/* The guest reads its clock after we ask and before we hear. Each time narrows the bounds. */
static void compare_clocks(struct mirror *mirror, int times)
{
	struct offset *offset = &mirror->offset;
	uint64_t before, theirs;

	while (times-- && (before = monotonic_ns()) && ask_number(mirror, ASK_TIME, &theirs)) {
		uint64_t now = monotonic_ns();
		int64_t drift = (now - offset->as_of) / (1000000 / DRIFT_PPM);
		int64_t low = before - theirs % BIT(60), high = now - theirs % BIT(60);
		struct offset both = { MAX(low, offset->low - drift),
				       MIN(high, offset->high + drift), now };

		*offset = offset->as_of && both.low <= both.high ?
				  both :
				  (struct offset){ low, high, now };
	}
}

/* An event starts with the switch and filter that its namesake has. */
static void inherit(struct mirror *mirror, const struct trace_session *fabric,
		    const struct trace_format *format)
{
	const struct trace_format *known = namesake_in(fabric, format);
	const struct trace_filter *theirs = known ? trace_get_filter(fabric, known) : NULL;
	struct trace_filter_error error;
	struct trace_filter filter;

	mirror->settings->enabled[format->id] = known && trace_is_enabled(fabric, known);
	if (theirs && trace_filter_compile(&filter, format, theirs->text, &error))
		trace_settings_set_filter(mirror->settings, format->id, &filter);
}

/* Gives our id for a format, which it takes over, or 0 if we have run out of ids. */
static unsigned int adopt(struct mirror *mirror, const struct trace_session *fabric, FILE *file,
			  struct trace_format *format)
{
	unsigned int id = 1;

	while (id <= mirror->last_id &&
	       (!has_same_name(mirror->events[id].format, format) ||
		strcmp(mirror->events[id].format->body, format->body) != 0))
		id++;
	if (id <= mirror->last_id || id == TRACE_EVENTS_MAX) {
		trace_format_free(format);
		return id % TRACE_EVENTS_MAX;
	}
	format->id = mirror->last_id = id;
	mirror->events[id].format = format;
	inherit(mirror, fabric, format);
	fprintf(file, "%s\n", format->system);
	trace_format_print(file, format);
	fputc('\0', file);
	return id;
}

static struct trace_session *open_fabric(const struct mirror *mirror)
{
	struct trace_session *fabric = trace_session_new();

	fabric->with_guests = true;
	if (trace_session_add_folder(fabric, mirror->traces))
		_exit(STATUS_REFUSED);
	return fabric;
}

static void learn_formats(struct mirror *mirror)
{
	FILE *file = trace_source_append(mirror->source, TRACE_FORMATS);
	struct trace_session *fabric = open_fabric(mirror);

	memset(mirror->ids, 0, sizeof(mirror->ids));
	for (unsigned int id = 1; id <= mirror->last_id; id++)
		mirror->events[id].present = false;
	for (size_t at = 0; file && at < mirror->answer_size;
	     at += strlen(mirror->answer + at) + 1) {
		struct trace_format *format = trace_format_parse(mirror->answer + at);

		if (!format)
			continue;
		make_printable(format, fabric);

		uint16_t theirs = format->id;
		unsigned int id = adopt(mirror, fabric, file, format);

		mirror->ids[theirs] = id;
		mirror->events[id].present = true;
		/* A module that has been loaded again starts with its events off. */
		mirror->events[id].on &= !mirror->settings->enabled[id];
	}
	if (file)
		fclose(file);
	trace_session_free(fabric);
}

static void pass_switches(struct mirror *mirror)
{
	for (unsigned int id = 1; id <= mirror->last_id; id++) {
		struct event *event = &mirror->events[id];

		if (!event->present || event->on == !!mirror->settings->enabled[id])
			continue;

		char *name = xasprintf("%s/%s", event->format->system, event->format->name);

		event->on = !event->on;
		ask(mirror, event->on ? ASK_ENABLE : ASK_DISABLE, name);
		free(name);
	}
}

/* As for every node, the task is the node. */
static void put_record(struct mirror *mirror, const struct kernel_record *record)
{
	struct trace_settings *settings = mirror->settings;
	_Alignas(8) uint8_t copy[TRACE_RECORD_MAX];
	struct trace_common *common = memcpy(copy, record->data, record->size);
	int64_t offset = mirror->offset.low + (mirror->offset.high - mirror->offset.low) / 2;

	common->id = mirror->ids[common->id];
	common->pid = member_number(mirror->guest->facts, "task");

	const struct trace_filter *filter = trace_settings_filter(settings, common->id);

	if (settings->paused)
		return;
	if (record->lost)
		trace_writer_lose(&mirror->writer, record->lost);
	if (common->id &&
	    (!filter || trace_filter_matches(filter, copy, record->size, mirror->guest->name)))
		trace_writer_put(&mirror->writer, MIN(record->time + offset, monotonic_ns()), copy,
				 record->size);
}

static void copy_records(struct mirror *mirror)
{
	size_t count;

	if (!ask(mirror, ASK_PAGES, NULL) || !mirror->answer_size)
		return;

	char *pages = mirror->answer;
	struct kernel_record *records = kernel_records((void *)pages, mirror->answer_size, &count);

	mirror->answer = NULL;
	compare_clocks(mirror, CLOCK_QUESTIONS);
	for (size_t i = 0; i < count; i++)
		put_record(mirror, &records[i]);
	free(records);
	free(pages);
}

static bool is_tracing(const struct mirror *mirror)
{
	for (unsigned int id = 1; id <= mirror->last_id; id++)
		if (mirror->events[id].on || mirror->settings->enabled[id])
			return true;
	return false;
}

static void update(struct mirror *mirror)
{
	uint64_t modules;

	if (mirror->fd < 0 && guest_has(mirror->guest->folder, GUEST_READY)) {
		mirror->fd = guest_connect(mirror->guest->folder, GUEST_SOCKET);
		mirror->modules = mirror->offset.as_of = 0;
		message_send(mirror->fd, MESSAGE_OPEN_FTRACE, NULL, 0);
	}
	if (!ask_number(mirror, ASK_MODULES, &modules))
		return;
	if (modules != mirror->modules && ask(mirror, ASK_FORMATS, NULL))
		learn_formats(mirror);
	mirror->modules = modules;
	copy_records(mirror);
	pass_switches(mirror);
}

static bool make_source(struct mirror *mirror)
{
	char path[PATH_MAX];
	struct trace_ring ring;

	mirror->traces = fabric_path(TRACE_FOLDER);
	mirror->source = xasprintf("%s/" TRACE_GUEST_SOURCE "%ju-%d", mirror->traces,
				   (uintmax_t)monotonic_ns(), getpid());
	if (mkdir(mirror->source, S_IRWXU))
		return false;
	mirror->settings = trace_settings_create(trace_path(path, mirror->source, TRACE_SETTINGS));
	if (!mirror->settings ||
	    (errno = -trace_source_add_ring(mirror->source, 0, RING_BYTES, &ring)))
		return false;

	struct trace_session *fabric = open_fabric(mirror);

	trace_copy_settings(mirror->settings, trace_main_settings(fabric));
	trace_session_free(fabric);
	trace_writer_init(&mirror->writer, mirror->settings, &ring);
	trace_source_publish(mirror->settings);
	return true;
}

void mirror_run(const struct guest *guest, int listener)
{
	static struct mirror mirror = { .fd = -1 };

	mirror.guest = guest;
	if (!make_source(&mirror))
		_exit(fail(STATUS_REFUSED, "the guest %s cannot join the trace: %m", guest->name));
	for (;;) {
		poll(&(struct pollfd){ listener, POLLIN }, 1, PERIOD_MS);

		int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0 || mirror.fd < 0 || is_tracing(&mirror))
			update(&mirror);
		if (client < 0)
			continue;
		if (mirror.fd < 0) /* the guest may have rebooted */
			update(&mirror);
		message_send(client, mirror.fd >= 0 || !guest_has(guest->folder, GUEST_READY), NULL,
			     0);
		close(client);
	}
}

void mirrors_update(const char *fabric_dir)
{
	char *folder = xasprintf("%s/" FABRIC_GUESTS, fabric_dir);
	DIR *guests = opendir(folder);

	for (const struct dirent *entry; guests && (entry = readdir(guests));) {
		char *path = xasprintf("%s/%s", folder, entry->d_name);
		int fd = *entry->d_name == '.' ? -1 : guest_connect(path, GUEST_MIRROR);
		uint8_t current = true;

		if (fd >= 0 && (poll(&(struct pollfd){ fd, POLLIN }, 1, UPDATE_PATIENCE_MS) <= 0 ||
				(read(fd, &current, 1) > 0 && !current)))
			warning("the guest on host number %s does not answer, so its trace lags behind",
				entry->d_name);
		if (fd >= 0)
			close(fd);
		free(path);
	}
	if (guests)
		closedir(guests);
	free(folder);
}
