// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/control.h"

#include "trace/base/escape.h"
#include "trace/base/nearest.h"

/* One source's switch for one event. */
struct site {
	struct trace_settings *settings;
	const struct trace_format *format;
	unsigned int id;
	size_t next;
};

static bool next_site(const struct trace_session *session, struct site *site)
{
	while (site->next < session->source_count * TRACE_EVENTS_MAX) {
		const struct trace_source *source = session->sources[site->next / TRACE_EVENTS_MAX];

		site->id = site->next++ % TRACE_EVENTS_MAX;
		site->settings = source->settings;
		site->format = source->formats[site->id];
		if (site->format)
			return true;
	}
	return false;
}

static struct site first_site(const struct trace_session *session,
			      const struct trace_format *format)
{
	struct site site = { 0 };

	while (next_site(session, &site) && site.format != format)
		;
	return site;
}

bool trace_is_switched_by(const struct trace_format *format, const char *events)
{
	return !trace_is_marker(format) && trace_name_matches(events, format->system, format->name);
}

char *trace_check_events(const struct trace_session *session, const char *events)
{
	size_t colon = strcspn(events, ":/");
	const char *name = events[colon] && events[colon + 1] ? events + colon + 1 : events;
	struct nearest nearest = { name, strcspn(name, ":/") };
	const char *system = NULL;

	for (size_t i = 0; i < session->format_count; i++) {
		const struct trace_format *format = session->formats[i];

		if (trace_name_matches(events, format->system, format->name))
			return NULL;
		if (nearest_offer(&nearest, format->system))
			system = NULL;
		if (nearest_offer(&nearest, format->name))
			system = format->system;
	}

	char *shown = trace_escape_copy(events);
	char *message = xasprintf("no event or system matches '%s'; did you mean '%s%s%s'? "
				  "'softhfi trace list' names them all",
				  shown, system ?: "", system ? ":" : "", nearest.best ?: "all");

	free(shown);
	return message;
}

size_t trace_enable(const struct trace_session *session, const char *events, bool on)
{
	size_t count = 0;

	if (strcmp(events, "all") == 0)
		trace_main_settings(session)->all_off = !on;
	for (struct site site = { 0 }; next_site(session, &site);) {
		if (trace_is_switched_by(site.format, events)) {
			site.settings->enabled[site.id] = on;
			count++;
		}
	}
	return count;
}

bool trace_is_enabled(const struct trace_session *session, const struct trace_format *format)
{
	struct site site = first_site(session, format);

	return site.format && site.settings->enabled[site.id];
}

/* Among events that all refuse a filter, the one that got furthest has the telling error. */
static bool is_more_telling(const struct trace_filter_error *new,
			    const struct trace_filter_error *old, const char *text)
{
	if (!old->message || new->position != old->position)
		return !old->message || new->position > old->position;

	struct nearest nearest = { text + old->position, old->unknown_length };

	return old->nearest && (!new->nearest || (nearest_offer(&nearest, old->nearest) &&
						  nearest_offer(&nearest, new->nearest)));
}

bool trace_set_filter(const struct trace_session *session, const char *events, const char *text,
		      struct trace_filter_error *error)
{
	bool removes = !*text || strcmp(text, "0") == 0, taken = false;

	*error = (struct trace_filter_error){ 0 };
	for (struct site site = { 0 }; next_site(session, &site);) {
		struct trace_filter_error this_error;
		struct trace_filter filter;

		if (!trace_is_switched_by(site.format, events))
			continue;
		if (removes || trace_filter_compile(&filter, site.format, text, &this_error)) {
			trace_settings_set_filter(site.settings, site.id, removes ? NULL : &filter);
			taken = true;
		} else if (is_more_telling(&this_error, error, text)) {
			*error = this_error;
		}
	}
	error->message = error->message ?: "No event takes a filter";
	return taken;
}

const struct trace_filter *trace_get_filter(const struct trace_session *session,
					    const struct trace_format *format)
{
	struct site site = first_site(session, format);

	return site.format ? trace_settings_filter(site.settings, site.id) : NULL;
}

void trace_copy_settings(struct trace_settings *to, const struct trace_settings *from)
{
	to->paused = from->paused;
	to->stop_when_full = from->stop_when_full;
	to->all_off = from->all_off;
	to->node_count = from->node_count;
	memcpy(to->pids, from->pids, sizeof(to->pids));
	to->pid_count = from->pid_count;
}

void trace_spread_settings(const struct trace_session *session)
{
	for (size_t i = 1; i < session->source_count; i++)
		trace_copy_settings(session->sources[i]->settings, trace_main_settings(session));
}

void trace_clear(const struct trace_session *session)
{
	for (size_t i = 0; i < session->cpu_count; i++)
		trace_ring_clear(&session->cpus[i].ring);
}

static int by_name(const void *a, const void *b)
{
	const struct trace_format *const *left = a, *const *right = b;

	return strcmp((*left)->system, (*right)->system) ?: strcmp((*left)->name, (*right)->name);
}

/* Of several formats for one name, the first to be declared stands for all. */
static int by_name_and_age(const void *a, const void *b)
{
	const struct trace_format *const *left = a, *const *right = b;

	return by_name(a, b) ?: (int)(*left)->id - (int)(*right)->id;
}

const struct trace_format **trace_sorted_events(const struct trace_session *session)
{
	const struct trace_format **list = xcalloc(session->format_count + 1, sizeof(*list));
	size_t count = 0;

	for (size_t i = 0; i < session->format_count; i++)
		if (trace_is_switched_by(session->formats[i], "all"))
			list[count++] = session->formats[i];
	qsort(list, count, sizeof(*list), by_name_and_age);

	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (!kept || by_name(&list[kept - 1], &list[i]))
			list[kept++] = list[i];
	list[kept] = NULL;
	return list;
}
