// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/settings.h"

#include <errno.h>
#include <sys/mman.h>

#include "trace/map.h"

struct trace_settings *trace_settings_create(const char *path)
{
	return trace_map_new(path, sizeof(struct trace_settings),
			     offsetof(struct trace_settings, filters));
}

struct trace_settings *trace_settings_open(const char *path)
{
	size_t size;
	struct trace_settings *settings = trace_map_existing(path, &size);

	if (!settings || (size == sizeof(*settings) && settings->magic == TRACE_SETTINGS_MAGIC))
		return settings;
	munmap(settings, size);
	errno = EINVAL;
	return NULL;
}

void trace_settings_close(struct trace_settings *settings)
{
	munmap(settings, sizeof(*settings));
}

void trace_settings_set_filter(struct trace_settings *settings, unsigned int id,
			       const struct trace_filter *filter)
{
	bool spare = settings->filtered[id] == 1;

	if (filter)
		settings->filters[id][spare] = *filter;
	settings->filtered[id] = filter ? 1 + spare : 0;
}

bool trace_settings_has_pid(const struct trace_settings *settings, uint32_t count, int32_t pid)
{
	for (uint32_t i = 0; i < count && i < TRACE_PIDS_MAX; i++)
		if (settings->pids[i] == pid)
			return true;
	return false;
}

size_t trace_settings_enable(struct trace_settings *settings, const char *events, bool on)
{
	size_t count = 0;

	if (strcmp(events, "all") == 0)
		settings->all_off = !on;
	for (const struct trace_event *event = trace_first_event(); event; event = event->next) {
		if (trace_name_matches(events, event->system, event->name)) {
			settings->enabled[event->id] = on;
			count++;
		}
	}
	return count;
}
