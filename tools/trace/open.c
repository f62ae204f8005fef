// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/directory.h"
#include "tools/guest/ftrace/mirror.h"
#include "tools/trace/trace.h"
#include "trace/control.h"
#include "trace/source.h"

static int add_fabric(struct trace_session *session, const char *dir)
{
	char folder[PATH_MAX], *error;

	trace_path(folder, dir, TRACE_FOLDER);
	if (access(folder, F_OK))
		return fail(STATUS_REFUSED,
			    "no fabric is running in %s; start one with 'softhfi up'", dir);
	if (!fabric_dir_check(dir, &error))
		return fail_with(STATUS_REFUSED, error);
	mirrors_update(dir);
	session->with_guests = true;
	if (trace_session_add_folder(session, folder))
		return fail(STATUS_REFUSED, "%s holds no trace that this version can read", folder);
	return STATUS_OK;
}

int with_trace(const struct call *call,
	       int (*use)(const struct call *call, struct trace_session *session))
{
	struct trace_session *session = trace_session_new();
	char *usual = fabric_dir_path();
	int status = add_fabric(session, option_nth(call, "from", 0) ?: usual);

	for (int i = 1; !status && option_nth(call, "from", i); i++)
		status = add_fabric(session, option_nth(call, "from", i));
	status = status ?: use(call, session);
	if (!status && !option(call, "from"))
		mirrors_update(usual); /* for what the command has switched */
	trace_session_free(session);
	free(usual);
	return status;
}

static bool has_trace(void)
{
	char folder[PATH_MAX], *dir = fabric_dir_path();
	bool found = access(trace_path(folder, dir, TRACE_FOLDER), F_OK) == 0;

	free(dir);
	return found;
}

int with_trace_or_catalog(const struct call *call,
			  int (*use)(const struct call *call, struct trace_session *session))
{
	if (has_trace())
		return with_trace(call, use);

	struct trace_session *session = trace_session_new();
	struct trace_settings *settings = must_have(trace_settings_create(NULL));

	trace_session_add_self(session, settings);

	int status = use(call, session);

	trace_session_free(session);
	trace_settings_close(settings);
	return status;
}

int check_events(const struct trace_session *session, const char *events)
{
	return fail_with(STATUS_BAD_INPUT, trace_check_events(session, events));
}
