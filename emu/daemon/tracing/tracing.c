// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/tracing/tracing.h"

#include "emu/daemon/control/control.h"
#include "emu/model/fabric/fabric.h"
#include "trace/control.h"
#include "trace/reader.h"
#include "trace/source.h"

#define RING_BYTES_DEFAULT (8 << 20)
#define BAD_SIZE "'%s' is no size for a trace ring; give one such as 512K or 64M, up to 4G"

static const char *const default_events[] = { "ib_mad",	 "ib_umad", "hfi1_rx",	  "hfi1_tid",
					      "rpcrdma", "softhfi", "softhfi_mad" };

struct trace_session *tracing_open(const struct tracing *tracing)
{
	struct trace_session *session = trace_session_new();

	if (trace_session_add_folder(session, tracing->folder) == 0)
		return session;
	trace_session_free(session);
	return NULL;
}

static void forget_session(struct tracing *tracing)
{
	if (tracing->session)
		trace_session_free(tracing->session);
	tracing->session = NULL;
}

struct trace_session *tracing_session(struct tracing *tracing)
{
	/* A session only grows, so it must go when a program's source has been removed. */
	for (size_t i = 0; tracing->session && i < tracing->session->source_count; i++)
		if (access(tracing->session->sources[i]->path, F_OK))
			forget_session(tracing);
	if (tracing->session)
		trace_session_refresh(tracing->session);
	else
		tracing->session = tracing_open(tracing);
	return tracing->session;
}

static int name_nodes(const struct tracing *tracing, const struct topology *topology)
{
	FILE *tasks = trace_source_append(tracing->source, TRACE_TASKS);

	if (!tasks)
		return -errno;
	for (uint32_t i = 0; i < topology->node_count; i++)
		trace_name_task(tasks, i + 1, topology_node_name(topology, i));
	return fclose(tasks) ? -errno : 0;
}

static int create_source(struct tracing *tracing, const struct daemon *daemon, size_t bytes)
{
	struct trace_settings *settings = NULL;
	struct trace_ring ring;

	if (!mkdir(tracing->source, 0700))
		settings = trace_source_create(tracing->source);
	if (!settings)
		return -errno;

	int error = name_nodes(tracing, daemon->topology) ?:
			    trace_source_add_ring(tracing->source, 0, bytes, &ring);

	if (error) {
		trace_settings_close(settings);
		return error;
	}
	settings->dated = options_get(&daemon->options, "placement");
	settings->node_count = daemon->topology->node_count;
	settings->stop_when_full =
		!strcmp(options_get(&daemon->options, "trace-mode") ?: "", "stop");
	trace_writer_init(&tracing->writer, settings, &ring);
	trace_source_publish(settings);
	return 0;
}

static int refuse_events(struct trace_settings *settings, const char *events)
{
	struct trace_session *session = trace_session_new();

	trace_session_add_self(session, settings);

	char *message = trace_check_events(session, events);
	int status = daemon_fail(STATUS_BAD_INPUT, "-e: %s", message);

	free(message);
	trace_session_free(session);
	return status;
}

static int choose_events(struct trace_settings *settings, const struct options *options)
{
	const char *events;

	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++)
		trace_settings_enable(settings, default_events[i], true);
	for (size_t i = 0; (events = options_nth(options, "event", i)); i++) {
		events = strcmp(events, "none") == 0 ? "!all" : events;

		bool off = events[0] == '!';

		if (!trace_settings_enable(settings, events + off, !off))
			return refuse_events(settings, events + off);
	}
	return 0;
}

static void stop(struct daemon *daemon)
{
	struct tracing *tracing = daemon->tracing;

	if (tracing->writer.settings) {
		trace_ring_close(&tracing->writer.ring);
		trace_settings_close(tracing->writer.settings);
	}
	forget_session(tracing);
	free(tracing->source);
	free(tracing->folder);
	free(tracing);
}

static int start(struct daemon *daemon)
{
	const char *size = options_get(&daemon->options, "trace-size");
	size_t bytes = size ? trace_ring_parse_size(size) : RING_BYTES_DEFAULT;

	if (!bytes)
		return daemon_fail(STATUS_BAD_INPUT, "--trace-size: " BAD_SIZE, size);

	struct tracing *tracing = daemon->tracing = xcalloc(1, sizeof(*tracing));

	tracing->folder = xasprintf("%s/" TRACE_FOLDER, daemon->dir);
	tracing->source = xasprintf("%s/" TRACE_DAEMON_SOURCE, tracing->folder);
	daemon->trace_writer = &tracing->writer.head;

	int error = create_source(tracing, daemon, bytes);
	int status = error ? daemon_fail(STATUS_REFUSED, "cannot make the trace ring in %s: %s",
					 tracing->folder, strerror(-error)) :
			     choose_events(tracing->writer.settings, &daemon->options);

	if (status)
		stop(daemon);
	return status;
}

DAEMON_HOOK(tracing) = { PHASE_TRACING, start, stop };

static void hear_node(struct node_listener *listener, struct node *node, enum node_event event)
{
	struct tracing *tracing = container_of(listener, struct tracing, node_listener);

	if (event != NODE_ADDED)
		return;
	node->task.name = node->name;
	tracing->writer.settings->node_count = node->task.pid;
	trace_source_name_task(tracing->source, node->task.pid, node->name);
}

static int name_tasks(struct daemon *daemon)
{
	daemon->tracing->node_listener.notify = hear_node;
	LIST_INSERT_HEAD(&daemon->fabric->node_listeners, &daemon->tracing->node_listener, link);
	for (size_t i = 0; i < daemon->fabric->node_count; i++)
		daemon->fabric->nodes[i]->task.name = daemon->fabric->nodes[i]->name;
	return 0;
}

DAEMON_HOOK(task_names) = { PHASE_NODES, name_tasks };

static void move_records(struct trace_ring_writer *writer, const struct trace_ring *to)
{
	struct trace_session *session = trace_session_new();
	struct trace_ring from = writer->ring;

	trace_session_add_ring(session, trace_session_add_self(session, writer->settings), &from);

	struct trace_reader *reader = trace_reader_new(session);

	trace_writer_init(writer, writer->settings, to);
	for (const struct trace_record *record; (record = trace_reader_next(reader));)
		trace_writer_put(writer, record->time, record->data, record->size);
	to->header->overrun += from.header->overrun;
	to->header->dropped += from.header->dropped;
	trace_reader_free(reader);
	trace_session_free(session);
	trace_ring_clear(&from);
	trace_ring_close(&from);
}

int tracing_resize(struct tracing *tracing, size_t bytes)
{
	struct trace_ring ring;
	int error = trace_source_add_ring(tracing->source, tracing->ring_number + 1, bytes, &ring);

	if (error)
		return error;
	move_records(&tracing->writer, &ring);
	forget_session(tracing);
	trace_source_remove_ring(tracing->source, tracing->ring_number++);
	return 0;
}

static void handle_size(struct request *request)
{
	const char *size = request_string(request, "size");
	size_t bytes = size ? trace_ring_parse_size(size) : 0;
	int error = bytes ? tracing_resize(request->daemon->tracing, bytes) : 0;

	if (size && !bytes)
		request_invalid(request, BAD_SIZE, size);
	if (error)
		request_refuse(request, "cannot make a trace ring of %s: %s", size,
			       strerror(-error));
}

REGISTER(control_commands, struct control_command, trace_size) = { "trace size", handle_size };

/* Lets `trace show -n` take every name that other commands take. */
static void handle_pid(struct request *request)
{
	const struct node *node = request_node(request, "node");

	if (node)
		request->result = json_object_new_int(node->task.pid);
}

REGISTER(control_commands, struct control_command, trace_pid) = { "trace pid", handle_pid };
