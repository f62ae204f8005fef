// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Requests: parsing, dispatch and arguments. */
#include "emu/daemon/control/control.h"

#include "emu/common/text.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"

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

static void *not_found(struct request *request, char *error)
{
	if (error)
		request_invalid(request, "%s", error);
	free(error);
	return NULL;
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

	return index < 0 ? not_found(request, error) : own_node(request, index);
}

struct port *request_port(struct request *request, const char *key)
{
	const char *name = request_string(request, key);
	struct topo_end end;
	char *error = NULL;

	if (!name || !topology_find_port(request->daemon->topology, name, &end, &error))
		return not_found(request, error);

	struct node *node = own_node(request, end.node);

	return node ? &node->ports[end.port] : NULL;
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

char *control_serve(struct daemon *daemon, const char *text, size_t size)
{
	struct request request = { .daemon = daemon };
	struct json_object *reply = json_object_new_object();

	request.arguments = parse(&request, text, size);
	if (!request.error)
		dispatch(&request);
	if (request.error) {
		json_object_object_add(reply, "error", json_object_new_string(request.error));
		json_object_object_add(reply, "status", json_object_new_int(request.status));
		json_object_put(request.result);
	} else {
		json_object_object_add(reply, "result", request.result);
	}

	char *line = xasprintf(
		"%s\n", json_object_to_json_string_ext(reply, JSON_C_TO_STRING_NOSLASHESCAPE));

	json_object_put(reply);
	json_object_put(request.arguments);
	free(request.error);
	return line;
}
