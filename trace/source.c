// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/source.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

char *trace_path(char path[PATH_MAX], const char *folder, const char *name)
{
	if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
		path[0] = '\0';
	return path;
}

FILE *trace_source_append(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return fopen(trace_path(path, folder, name), "ae");
}

void trace_name_task(FILE *tasks, int32_t pid, const char *name)
{
	fprintf(tasks, "%d %s%c", pid, name, '\0');
}

void trace_source_name_task(const char *folder, int32_t pid, const char *name)
{
	FILE *tasks = trace_source_append(folder, TRACE_TASKS);

	if (tasks) {
		trace_name_task(tasks, pid, name);
		fclose(tasks);
	}
}

struct trace_settings *trace_source_create(const char *folder)
{
	FILE *formats = trace_source_append(folder, TRACE_FORMATS);
	char path[PATH_MAX];

	if (!formats)
		return NULL;
	for (const struct trace_event *event = trace_first_event(); event; event = event->next)
		trace_describe(formats, event);
	if (fclose(formats))
		return NULL;
	return trace_settings_create(trace_path(path, folder, TRACE_SETTINGS));
}

void trace_source_publish(struct trace_settings *settings)
{
	settings->magic = TRACE_SETTINGS_MAGIC;
}

static const char *ring_path(char path[PATH_MAX], const char *folder, unsigned int number)
{
	char name[32];

	snprintf(name, sizeof(name), TRACE_RING_PREFIX "%u", number);
	return trace_path(path, folder, name);
}

int trace_source_add_ring(const char *folder, unsigned int number, size_t bytes,
			  struct trace_ring *ring)
{
	char path[PATH_MAX];

	return trace_ring_create(ring, ring_path(path, folder, number), bytes);
}

void trace_source_remove_ring(const char *folder, unsigned int number)
{
	char path[PATH_MAX];

	unlink(ring_path(path, folder, number));
}

void trace_source_remove(const char *folder)
{
	DIR *directory = opendir(folder);

	if (!directory)
		return;
	for (struct dirent *entry; (entry = readdir(directory));)
		unlinkat(dirfd(directory), entry->d_name, 0);
	closedir(directory);
	rmdir(folder);
}
