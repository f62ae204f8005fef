// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/session.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "trace/base/escape.h"
#include "trace/source.h"

struct trace_session *trace_session_new(void)
{
	return xcalloc(1, sizeof(struct trace_session));
}

static const struct trace_format *share_format(struct trace_session *session,
					       struct trace_format *format)
{
	for (size_t i = 0; i < session->format_count; i++) {
		const struct trace_format *known = session->formats[i];

		if (!strcmp(known->name, format->name) && !strcmp(known->system, format->system) &&
		    !strcmp(known->body, format->body)) {
			trace_format_free(format);
			return known;
		}
	}
	APPEND(session->formats, session->format_count, format);
	format->id = session->format_count;
	return format;
}

static void add_format(struct trace_session *session, struct trace_source *source, char *text)
{
	struct trace_format *format = trace_format_parse(text);

	if (!format)
		return;

	unsigned int id = format->id;

	if (id < TRACE_EVENTS_MAX)
		source->formats[id] = share_format(session, format);
	else
		trace_format_free(format);
}

static size_t task_position(const struct trace_session *session, int32_t pid)
{
	size_t low = 0, high = session->task_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (session->tasks[middle].pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const char *trace_session_task(const struct trace_session *session, int32_t pid)
{
	size_t at = task_position(session, pid);

	return at < session->task_count && session->tasks[at].pid == pid ? session->tasks[at].name :
									   NULL;
}

void trace_session_add_task(struct trace_session *session, int32_t pid, const char *name)
{
	size_t at = task_position(session, pid);

	if (trace_session_task(session, pid)) {
		free(session->tasks[at].name);
	} else {
		APPEND(session->tasks, session->task_count, (struct trace_task_name){ 0 });
		memmove(&session->tasks[at + 1], &session->tasks[at],
			(session->task_count - 1 - at) * sizeof(*session->tasks));
	}
	session->tasks[at] = (struct trace_task_name){ pid, trace_escape_copy(name) };
}

static void add_task(struct trace_session *session, struct trace_source *source, char *text)
{
	char *name;
	long pid = strtol(text, &name, 10);

	if (*name == ' ')
		trace_session_add_task(session, pid, name + 1);
}

typedef void add_entry(struct trace_session *session, struct trace_source *source, char *text);

/* Entries end with a NUL. One that is still being written is left for the next time. */
static void read_entries(struct trace_session *session, struct trace_source *source, FILE *file,
			 long *done, add_entry *add)
{
	char *entry = NULL;
	size_t capacity = 0;
	ssize_t length;

	if (!file)
		return;
	fseek(file, *done, SEEK_SET);
	while ((length = getdelim(&entry, &capacity, '\0', file)) > 0 && !entry[length - 1]) {
		add(session, source, entry);
		*done += length;
	}
	free(entry);
	fclose(file);
}

static struct trace_source *add_source(struct trace_session *session,
				       struct trace_settings *settings)
{
	struct trace_source *source = xcalloc(1, sizeof(*source));

	source->settings = settings;
	APPEND(session->sources, session->source_count, source);
	return source;
}

struct trace_source *trace_session_add_self(struct trace_session *session,
					    struct trace_settings *settings)
{
	struct trace_source *source = add_source(session, settings);
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	for (const struct trace_event *event = trace_first_event(); event; event = event->next)
		trace_describe(out, event);
	fclose(out);
	read_entries(session, source, fmemopen(text, size, "r"), &source->formats_read, add_format);
	free(text);
	return source;
}

void trace_session_add_ring(struct trace_session *session, struct trace_source *source,
			    const struct trace_ring *ring)
{
	APPEND(session->cpus, session->cpu_count, (struct trace_cpu){ source, *ring });
}

static struct trace_source *find_source(struct trace_session *session, const char *path)
{
	char file[PATH_MAX];

	for (size_t i = 0; i < session->source_count; i++)
		if (session->sources[i]->path && strcmp(session->sources[i]->path, path) == 0)
			return session->sources[i];

	struct trace_settings *settings =
		trace_settings_open(trace_path(file, path, TRACE_SETTINGS));

	if (!settings)
		return NULL;

	struct trace_source *source = add_source(session, settings);

	source->path = xstrdup(path);
	return source;
}

static void find_ring(struct trace_session *session, struct trace_source *source, const char *path)
{
	struct trace_ring ring;

	for (size_t i = 0; i < session->cpu_count; i++)
		if (session->cpus[i].path && strcmp(session->cpus[i].path, path) == 0)
			return;
	if (trace_ring_open(&ring, path) == 0) {
		trace_session_add_ring(session, source, &ring);
		session->cpus[session->cpu_count - 1].path = xstrdup(path);
	}
}

typedef void visit_path(struct trace_session *session, struct trace_source *source,
			const char *path);

static void scan(struct trace_session *session, struct trace_source *source, const char *folder,
		 const char *prefix, visit_path *visit)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, versionsort);
	char path[PATH_MAX];

	for (int i = 0; i < count; i++) {
		if (strncmp(entries[i]->d_name, prefix, strlen(prefix)) == 0)
			visit(session, source, trace_path(path, folder, entries[i]->d_name));
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
}

static void refresh_source(struct trace_session *session, struct trace_source *unused,
			   const char *path)
{
	struct trace_source *source = find_source(session, path);
	char file[PATH_MAX];

	if (!source)
		return;
	scan(session, source, path, TRACE_RING_PREFIX, find_ring);
	read_entries(session, source, fopen(trace_path(file, path, TRACE_FORMATS), "re"),
		     &source->formats_read, add_format);
	read_entries(session, source, fopen(trace_path(file, path, TRACE_TASKS), "re"),
		     &source->tasks_read, add_task);
}

/* The daemon comes first, so that its ids and its CPU number never change. */
static void refresh_folder(struct trace_session *session, const char *folder)
{
	scan(session, NULL, folder, TRACE_DAEMON_SOURCE, refresh_source);
	scan(session, NULL, folder, TRACE_PROGRAM_SOURCE, refresh_source);
	if (session->with_guests)
		scan(session, NULL, folder, TRACE_GUEST_SOURCE, refresh_source);
}

void trace_session_refresh(struct trace_session *session)
{
	for (size_t i = 0; i < session->folder_count; i++)
		refresh_folder(session, session->folders[i]);
}

int trace_session_add_folder(struct trace_session *session, const char *folder)
{
	size_t known = session->source_count;

	if (access(folder, R_OK))
		return -errno;
	APPEND(session->folders, session->folder_count, xstrdup(folder));
	refresh_folder(session, folder);
	return session->source_count > known ? 0 : -ENOENT;
}

void trace_session_free(struct trace_session *session)
{
	for (size_t i = 0; i < session->cpu_count; i++) {
		if (session->cpus[i].path)
			trace_ring_close(&session->cpus[i].ring);
		free(session->cpus[i].path);
	}
	for (size_t i = 0; i < session->source_count; i++) {
		if (session->sources[i]->path)
			trace_settings_close(session->sources[i]->settings);
		free(session->sources[i]->path);
		free(session->sources[i]);
	}
	for (size_t i = 0; i < session->format_count; i++)
		trace_format_free(session->formats[i]);
	for (size_t i = 0; i < session->task_count; i++)
		free(session->tasks[i].name);
	for (size_t i = 0; i < session->folder_count; i++)
		free(session->folders[i]);
	free(session->folders);
	free(session->sources);
	free(session->cpus);
	free(session->formats);
	free(session->tasks);
	free(session);
}
