// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The shape of the tracefs view: the tree that programs list, and the file behind each path. */
#include "emu/abi/tracefs.h"
#include "emu/daemon/control/control.h"
#include "emu/dev/tracefs/tracefs.h"
#include "trace/dat.h"

/* Tools expect a folder for each of the machine's processors, and no more. */
static size_t cpu_count(void)
{
	return MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
}

/* Moves past `prefix` and the slash after it. */
static bool enter(const char **path, const char *prefix)
{
	size_t length = strlen(prefix);

	if (strncmp(*path, prefix, length) != 0 || (*path)[length] != '/')
		return false;
	*path += length + 1;
	return true;
}

static enum tracefs_scope event_scope(const struct trace_format *format)
{
	return trace_is_marker(format) ? IN_MARKER : IN_EVENT;
}

static const char *enter_events(struct tracefs_node *node, const char *path)
{
	const char *deepest = path;

	node->scope = IN_EVENTS;
	for (size_t i = 0; i < node->session->format_count && !node->format; i++) {
		const struct trace_format *format = node->session->formats[i];
		const char *rest = path;

		if (!enter(&rest, format->system))
			continue;
		if (enter(&rest, format->name))
			node->format = format;
		node->scope = node->format ? event_scope(format) : IN_SYSTEM;
		snprintf(node->events, sizeof(node->events), "%s:%s", format->system,
			 node->format ? format->name : "");
		deepest = rest;
	}
	return deepest;
}

static const char *enter_cpu(struct tracefs_node *node, const char *path)
{
	char name[32];

	node->scope = IN_CPU;
	node->cpu_count = cpu_count();
	for (node->cpu = 0; node->cpu < node->cpu_count; node->cpu++) {
		snprintf(name, sizeof(name), "cpu%zu", node->cpu);
		if (enter(&path, name))
			return path;
	}
	return "";
}

bool tracefs_find(struct tracefs_node *node, struct tracing *tracing, const char *path)
{
	*node = (struct tracefs_node){ .scope = IN_ROOT,
				       .tracing = tracing,
				       .session = tracing_session(tracing),
				       .events = "all",
				       .cpu_count = 1 };
	if (!node->session)
		return false;
	if (enter(&path, "events"))
		path = enter_events(node, path);
	else if (enter(&path, "per_cpu"))
		path = enter_cpu(node, path);
	FOR_EACH_REGISTERED(tracefs_files, struct tracefs_file, file)
		if (file->scopes & node->scope && strcmp(file->name, path) == 0)
			node->file = file;
	return node->file;
}

/* Makes a folder with the files of a scope, unless it is there. Returns 0 or an errno. */
PRINTF_LIKE(3, 4) static int make_folder(int dir_fd, unsigned int scope, const char *format, ...)
{
	va_list arguments;
	int error = 0;

	va_start(arguments, format);
	char *folder = xvasprintf(format, arguments);
	va_end(arguments);

	if (mkdirat(dir_fd, folder, 0750)) {
		error = errno == EEXIST ? 0 : errno;
		scope = 0;
	}
	FOR_EACH_REGISTERED(tracefs_files, struct tracefs_file, file) {
		if (!(file->scopes & scope))
			continue;

		char *path = xasprintf("%s/%s", folder, file->name);
		mode_t mode = (tracefs_is_readable(file) ? 0440 : 0) | (file->store ? 0200 : 0);
		char *slash = strchr(path + strlen(folder) + 1, '/');

		if (slash)
			error = error ?: make_folder(dir_fd, 0, "%.*s", (int)(slash - path), path);
		if (mknodat(dir_fd, path, S_IFREG | mode, 0))
			error = errno;
		free(path);
	}
	free(folder);
	return error;
}

static int make_file(int dir_fd, const char *path, const char *text)
{
	int fd = openat(dir_fd, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	int error = fd < 0 || dprintf(fd, "%s", text) < 0 ? errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

static int make_fixed_part(int dir_fd)
{
	int error = make_folder(dir_fd, 0, TRACEFS_VIEW);

	error = error ?: make_folder(dir_fd, 0, TRACEFS_PROC);
#define MAKE_SYSCTL(name, value) \
	error = error ?: make_file(dir_fd, TRACEFS_PROC "/" #name, #value "\n");
	TRACEFS_SYSCTLS(MAKE_SYSCTL)
	error = error ?: make_file(dir_fd, TRACEFS_PROC "/kallsyms", trace_kallsyms);
	error = error ?: make_folder(dir_fd, 0, TRACEFS_DEBUG);
	error = error ?: make_folder(dir_fd, IN_ROOT, TRACEFS_ROOT);
	error = error ?: make_folder(dir_fd, 0, TRACEFS_ROOT "/instances");
	error = error ?: make_folder(dir_fd, IN_EVENTS, TRACEFS_ROOT "/events");
	error = error ?: make_folder(dir_fd, 0, TRACEFS_ROOT "/per_cpu");
	for (size_t cpu = 0; !error && cpu < cpu_count(); cpu++)
		error = make_folder(dir_fd, IN_CPU, TRACEFS_ROOT "/per_cpu/cpu%zu", cpu);
	return error;
}

static int make_events(int dir_fd, const struct trace_session *session)
{
	int error = 0;

	for (size_t i = 0; !error && i < session->format_count; i++) {
		const struct trace_format *format = session->formats[i];

		error = make_folder(dir_fd, trace_is_marker(format) ? 0 : IN_SYSTEM,
				    TRACEFS_ROOT "/events/%s", format->system);
		error = error ?:
				make_folder(dir_fd, event_scope(format),
					    TRACEFS_ROOT "/events/%s/%s", format->system,
					    format->name);
	}
	return error;
}

static void update_tree(struct request *request)
{
	struct tracing *tracing = request->daemon->tracing;
	struct trace_session *session = tracing_session(tracing);
	int dir_fd = request->daemon->dir_fd;
	int error = !session ? EIO : tracing->has_tracefs ? 0 : make_fixed_part(dir_fd);

	error = error ?: make_events(dir_fd, session);
	tracing->has_tracefs |= !error;
	if (error)
		request_refuse(request, "cannot make the tracefs view: %s", strerror(error));
}

REGISTER(control_commands, struct control_command, tracefs) = { TRACEFS_COMMAND, update_tree };
