// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/core/client.h"

#include "emu/common/directory.h"
#include "emu/common/row.h"

struct json_object *request_new(const char *command, ...)
{
	struct json_object *request = json_object_new_object();
	const char *key;
	va_list pairs;

	json_object_object_add(request, "command", json_object_new_string(command));
	va_start(pairs, command);
	while ((key = va_arg(pairs, const char *))) {
		const char *text = va_arg(pairs, const char *);

		if (text)
			json_object_object_add(request, key, json_object_new_string(text));
	}
	va_end(pairs);
	return request;
}

struct json_object *request_of(const struct call *call)
{
	struct json_object *request = request_new(call->command->name, NULL);

	for (int i = 0; i < call->count; i++)
		json_object_object_add(request, call->command->keys[i],
				       json_object_new_string(call->args[i]));
	return request;
}

const char *member_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

uint64_t member_number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

int fabric_connect(char **error)
{
	char *dir = fabric_dir_path();
	int fd = -1;

	*error = NULL;
	if ((access(dir, F_OK) && errno == ENOENT) || fabric_dir_check(dir, error))
		fd = control_connect(dir);
	if (fd < 0 && !*error && (errno == ENOENT || errno == ECONNREFUSED))
		*error = xasprintf("no fabric is running in %s; start one with 'softhfi up'", dir);
	else if (fd < 0 && !*error)
		*error = xasprintf("cannot reach the fabric in %s: %s", dir, strerror(errno));
	free(dir);
	return fd;
}

static struct json_object *exchange(int fd, struct json_object *request,
				    void (*await)(int fd, void *context), void *context)
{
	char *line = xasprintf("%s\n", json_object_to_json_string_ext(request, 0));
	size_t length = strlen(line);
	ssize_t sent = 0;

	for (size_t done = 0; done < length && sent >= 0; done += sent)
		sent = TEMP_FAILURE_RETRY(send(fd, line + done, length - done, MSG_NOSIGNAL));
	free(line);
	if (await)
		await(fd, context);
	return json_object_from_fd(fd);
}

int request_try(struct json_object *request, struct json_object **result, char **error)
{
	return request_try_slow(request, NULL, NULL, result, error);
}

int request_try_slow(struct json_object *request, void (*await)(int fd, void *context),
		     void *context, struct json_object **result, char **error)
{
	json_object_object_add(request, "version", json_object_new_int(CONTROL_VERSION));

	int fd = fabric_connect(error);
	struct json_object *reply = fd < 0 ? NULL : exchange(fd, request, await, context);
	int status = STATUS_REFUSED;

	if (member_text(reply, "error")) {
		*error = xstrdup(member_text(reply, "error"));
		status = member_number(reply, "status") == STATUS_BAD_INPUT ? STATUS_BAD_INPUT :
									      STATUS_REFUSED;
	} else if (reply) {
		status = STATUS_OK;
	} else if (fd >= 0) {
		*error = xstrdup("the daemon hung up without an answer; see its log");
	}
	if (result)
		*result = status ? NULL : json_object_get(json_object_object_get(reply, "result"));
	if (fd >= 0)
		close(fd);
	json_object_put(reply);
	json_object_put(request);
	return status;
}

int request_send(struct json_object *request, struct json_object **result)
{
	char *error;
	int status = request_try(request, result, &error);

	return error ? fail_with(status, error) : status;
}

bool request_quietly(struct json_object *request, struct json_object **result)
{
	char *error;
	int status = request_try(request, result, &error);

	free(error);
	return status == STATUS_OK;
}

int request_forward(const struct call *call)
{
	return request_send(request_of(call), NULL);
}

int request_print(const struct call *call)
{
	struct json_object *request = request_of(call), *rows;

	row_bool(request, "columns", !option(call, "json"));

	int status = request_send(request, &rows);

	return status ?: print_rows(call, rows);
}
