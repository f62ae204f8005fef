// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Lines of the control protocol, against a daemon that has a fabric and services but no sockets. */
#include "emu/daemon/control/control.h"
#include "emu/daemon/runner.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

/* Those that need the event loop or the trace's files, write where they are told, or take long. */
static bool is_left_out(const char *line, size_t length)
{
	static const char *const starts[] = { "capture", "resume", "trace", "traffic run" };
	struct json_tokener *tokener = json_tokener_new();
	struct json_object *request = json_tokener_parse_ex(tokener, line, length);
	const char *name = json_object_get_string(json_object_object_get(request, "command"));
	bool found = false;

	for (size_t i = 0; name && i < ARRAY_SIZE(starts); i++)
		found |= !strncmp(name, starts[i], strlen(starts[i]));
	json_object_put(request);
	json_tokener_free(tokener);
	return found;
}

/* Whatever came, the reply is one line of JSON with either a result or an error. */
static void serve(struct daemon *daemon, const char *line, size_t length)
{
	struct request *request = control_begin(daemon, line, length);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	while (control_write_slice(request, out))
		continue;
	control_end(request);
	fclose(out);

	struct json_object *reply = json_tokener_parse(text);

	if (!reply || strcspn(text, "\n") != strlen(text) - 1 ||
	    json_object_object_get_ex(reply, "result", NULL) ==
		    json_object_object_get_ex(reply, "error", NULL))
		abort();
	json_object_put(reply);
	free(text);
}

static void serve_lines(struct daemon *daemon, const char *text, const char *end)
{
	while (text < end) {
		const char *line_end = memchr(text, '\n', end - text) ?: end;

		if (!is_left_out(text, line_end - text))
			serve(daemon, text, line_end - text);
		fabric_advance(daemon->fabric, NS_PER_MS);
		text = line_end + (line_end < end);
	}
}

FUZZ_TARGET(control_requests)
{
	struct rig *rig = rig_new_active(NULL, 1);
	struct runner runner = { 0 };
	/* No directory: making and removing a host's files would take nearly all the time. */
	struct daemon daemon = { .dir = "/dev/null",
				 .dir_fd = -1,
				 .topology = rig->topology,
				 .fabric = rig->fabric,
				 .model = &rig->fabric->model,
				 .runner = &runner };

	FOR_EACH_REGISTERED(daemon_hooks, struct daemon_hook, hook)
		if (hook->phase == PHASE_SERVICES && hook->start && hook->start(&daemon))
			abort();
	serve_lines(&daemon, (const char *)data, (const char *)data + size);
	FOR_EACH_REGISTERED(daemon_hooks, struct daemon_hook, hook)
		if (hook->phase == PHASE_SERVICES && hook->stop)
			hook->stop(&daemon);
	rig_free(rig);
}
