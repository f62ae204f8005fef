// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Requests: parsing, dispatch, arguments and replies. */
#include "emu/daemon/control/control.h"

#include "emu/common/text.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/pci/pci.h"
#include "trace/base/monotonic.h"

/* How long one reply may keep the other clients waiting, but for its last step. */
#define SLICE_NS NS_PER_MS

PRINTF_LIKE(3, 0)
static void set_error(struct request *request, enum status status, const char *format,
		      va_list arguments)
{
	if (request->error)
		return;
	request->status = status;
	request->error = xvasprintf(format, arguments);
}

bool request_invalid(struct request *request, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_error(request, STATUS_BAD_INPUT, format, arguments);
	va_end(arguments);
	return false;
}

bool request_refuse(struct request *request, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_error(request, STATUS_REFUSED, format, arguments);
	va_end(arguments);
	return false;
}

bool request_reject(struct request *request, char *error)
{
	if (!error)
		return false;
	request_invalid(request, "%s", error);
	free(error);
	return true;
}

static struct json_object *result_of(struct request *request)
{
	return request->result = request->result ?: json_object_new_object();
}

void result_text(struct request *request, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	row_vtext(result_of(request), key, format, arguments);
	va_end(arguments);
}

void result_number(struct request *request, const char *key, uint64_t value)
{
	row_number(result_of(request), key, value);
}

void result_bool(struct request *request, const char *key, bool value)
{
	row_bool(result_of(request), key, value);
}

void row_port(struct json_object *row, const char *key, const struct port *port)
{
	row_text(row, key, "%s/%u", port->node->name, port->number);
}

bool request_has(const struct request *request, const char *key)
{
	return json_object_object_get(request->arguments, key);
}

bool request_flag(const struct request *request, const char *key)
{
	return json_object_get_boolean(json_object_object_get(request->arguments, key));
}

const char *request_string(struct request *request, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(request->arguments, key));

	if (!text)
		request_invalid(request, "the request lacks '%s'", key);
	return text;
}

bool request_number(struct request *request, const char *key, uint64_t max, uint64_t *value)
{
	const char *text = request_string(request, key);

	return text && (number_from_text(text, max, value) ||
			request_invalid(request, "%s takes a number up to %ju, not '%s'", key,
					(uintmax_t)max, text));
}

int request_host_number(struct request *request)
{
	uint64_t number = 0;

	if (!request_number(request, "host", INT_MAX, &number))
		return -1;
	if (number < request->daemon->topology->host_count &&
	    !daemon_foreign_host(request->daemon, number))
		return number;
	request_refuse(request, "this daemon has no host number %ju", (uintmax_t)number);
	return -1;
}

static struct node *own_node(struct request *request, uint32_t index)
{
	struct node *node = request->daemon->fabric->nodes[index];
	const char *part = daemon_foreign_node(request->daemon, index);

	if (part)
		request_refuse(request, "%s belongs to part %s; ask the daemon there", node->name,
			       part);
	return part ? NULL : node;
}

struct node *request_node(struct request *request, const char *key)
{
	const char *name = request_string(request, key);
	char *error = NULL;
	int index = name ? topology_find_node(request->daemon->topology, name, &error) : -1;

	request_reject(request, error);
	return index < 0 ? NULL : own_node(request, index);
}

static struct port *any_port(struct request *request, const char *key)
{
	const char *name = request_string(request, key);
	struct topo_end end;
	char *error = NULL;

	if (!name || !topology_find_port(request->daemon->topology, name, &end, &error)) {
		request_reject(request, error);
		return NULL;
	}
	return &request->daemon->fabric->nodes[end.node]->ports[end.port];
}

struct port *request_any_end_port(struct request *request, const char *key)
{
	const char *name = request_string(request, key);
	int index = name ? topology_find_node(request->daemon->topology, name, NULL) : -1;

	if (index >= 0 && node_is_switch(request->daemon->fabric->nodes[index]))
		return request->daemon->fabric->nodes[index]->ports;

	struct port *port = any_port(request, key);

	return port ? end_port(port) : NULL;
}

static struct port *own_port(struct request *request, struct port *port)
{
	return port && own_node(request, fabric_node_index(port->node)) ? port : NULL;
}

struct port *request_port(struct request *request, const char *key)
{
	return own_port(request, any_port(request, key));
}

struct port *request_end_port(struct request *request, const char *key)
{
	return own_port(request, request_any_end_port(request, key));
}

static struct json_object *parse(struct request *request, const char *text, size_t size)
{
	struct json_tokener *tokener = must_have(json_tokener_new());
	struct json_object *arguments = json_tokener_parse_ex(tokener, text, MIN(size, INT_MAX));

	if (!json_object_is_type(arguments, json_type_object))
		request_invalid(request, "a request is one line that holds a JSON object");
	json_tokener_free(tokener);
	return arguments;
}

static bool check_version(struct request *request)
{
	struct json_object *version = json_object_object_get(request->arguments, "version");

	return !version || json_object_get_int(version) == CONTROL_VERSION ||
	       request_refuse(request,
			      "the running daemon is softhfi " SOFTHFI_VERSION ", with control "
			      "protocol %d, and this command has %d; restart the fabric",
			      CONTROL_VERSION, json_object_get_int(version));
}

static void dispatch(struct request *request)
{
	const char *name = check_version(request) ? request_string(request, "command") : NULL;

	if (!name)
		return;
	FOR_EACH_REGISTERED(control_commands, struct control_command, command) {
		if (!strcmp(command->name, name)) {
			command->handle(request);
			return;
		}
	}
	request_invalid(request, "the daemon knows no request '%s'", name);
}

struct request *control_begin(struct daemon *daemon, const char *text, size_t size)
{
	struct request *request = xmalloc(sizeof(*request));

	*request = (struct request){ .daemon = daemon };
	request->arguments = parse(request, text, size);
	if (!request->error)
		dispatch(request);
	return request;
}

static void write_json(FILE *out, const char *before, struct json_object *value)
{
	fputs(before, out);
	fputs(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE), out);
}

static void write_rows(struct request *request, FILE *out)
{
	struct json_object *rows = request->result;

	if (request->error || !json_object_is_type(rows, json_type_array))
		return;
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		write_json(out, request->result_begun ? "," : "{\"result\":[",
			   json_object_array_get_idx(rows, i));
		request->result_begun = true;
	}
	json_object_array_del_idx(rows, 0, json_object_array_length(rows));
}

static void write_ending(struct request *request, FILE *out)
{
	if (request->error) {
		struct json_object *error = json_object_new_string(request->error);

		write_json(out, request->result_begun ? "],\"error\":" : "{\"error\":", error);
		fprintf(out, ",\"status\":%d", request->status);
		json_object_put(error);
	} else if (request->result_begun) {
		fputc(']', out);
	} else {
		write_json(out, "{\"result\":", request->result);
	}
	fputs("}\n", out);
}

bool control_write_slice(struct request *request, FILE *out)
{
	uint64_t end = monotonic_ns() + SLICE_NS;

	while (request->step && !request->error) {
		if (monotonic_ns() > end)
			return true;
		if (!request->step(request))
			request->step = NULL;
		request->steps++;
		write_rows(request, out);
	}
	write_ending(request, out);
	return false;
}

void request_go_on(struct request *request)
{
	request->waits = false;
	if (request->wake)
		request->wake(request->waiter);
}

void control_end(struct request *request)
{
	if (request->release)
		request->release(request);
	json_object_put(request->arguments);
	json_object_put(request->result);
	free(request->state);
	free(request->error);
	free(request);
}

bool request_needs_imitation(struct request *request, struct node *node)
{
	return !pci_of(node) ||
	       request_refuse(request,
			      "%s is a guest, and its own kernel decides that; change it inside, "
			      "or with --guest %s,params=...",
			      node->name, node->name);
}
