/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The requests behind `softhfi fault`, and the injection of errnos into device calls. */
#include "emu/daemon/fault/service.h"
#include "emu/daemon/control/control.h"
#include "emu/daemon/device.h"
#include "emu/model/fault/fault.h"

static int inject(struct device_file *file, const char *call)
{
	return faults_errno(file->daemon->fabric->faults, file->host, file->type->name, call);
}

/* Clients take a slow path while calls are intercepted. */
void faults_intercept_if_needed(struct daemon *daemon)
{
	const struct fault *fault;

	TAILQ_FOREACH(fault, &daemon->fabric->faults->all, link)
		if (fault->spec.kind == FAULT_ERRNO)
			break;
	devices_intercept(daemon, fault ? inject : NULL);
}

static bool has_call(const struct device_type *type, const char *name)
{
	static const char *const system_calls[] = { "open", "read", "write", "ioctl", "mmap" };

	for (size_t i = 0; i < ARRAY_SIZE(system_calls); i++)
		if (!strcmp(system_calls[i], name))
			return true;
	return type->knows_call && type->knows_call(name);
}

static bool check_call(struct request *request, const struct fault_spec *spec)
{
	bool device_exists = false;

	FOR_EACH_REGISTERED(device_types, struct device_type, type) {
		if (fault_has(spec, KEY_DEVICE) && strcmp(type->name, spec->device) != 0)
			continue;
		if (has_call(type, spec->call))
			return true;
		device_exists = true;
	}
	if (!device_exists)
		return request_invalid(request,
				       "there is no device '%s': try umad, uverbs, rdma_cm or hfi1",
				       spec->device);
	return request_invalid(request, "%s has no call '%s': try open, read, write, ioctl or mmap",
			       fault_has(spec, KEY_DEVICE) ? spec->device : "a device", spec->call);
}

/* The usual look-up also refuses a node that another daemon serves. */
static bool check_target(struct request *request, const struct fault_spec *spec, const char *name)
{
	json_object_object_add(request->arguments, "target", json_object_new_string(name));
	if (fault_is_of_port(spec->kind))
		return request_port(request, "target");
	return request_node(request, "target");
}

static int gather_words(struct request *request, const char *words[FAULT_MAX_WORDS])
{
	struct json_object *list = json_object_object_get(request->arguments, "words");
	size_t count =
		json_object_is_type(list, json_type_array) ? json_object_array_length(list) : 0;

	for (size_t i = 0; i < MIN(count, FAULT_MAX_WORDS); i++)
		words[i] = json_object_get_string(json_object_array_get_idx(list, i)) ?: "";
	return MIN(count, FAULT_MAX_WORDS);
}

static void handle_add(struct request *request)
{
	const char *words[FAULT_MAX_WORDS];
	int count = gather_words(request, words);
	struct fault_spec spec;
	char *error = fault_parse(&spec, count, words);

	if (!error && check_target(request, &spec, words[1]) &&
	    (spec.kind != FAULT_ERRNO || check_call(request, &spec))) {
		const struct fault *fault =
			fault_add(request->daemon->fabric->faults, count, words, &error);

		if (fault)
			result_number(request, "id", fault->id);
		faults_intercept_if_needed(request->daemon);
	}
	request_reject(request, error);
}

REGISTER(control_commands, struct control_command, fault_add) = { "fault add", handle_add };

static void handle_show(struct request *request)
{
	const struct fault *fault;

	request->result = json_object_new_array();
	TAILQ_FOREACH(fault, &request->daemon->fabric->faults->all, link) {
		struct json_object *row = row_new(request->result);

		row_number(row, "id", fault->id);
		row_text(row, "kind", "%s", fault_kind_name(fault->spec.kind));
		if (fault->port)
			row_port(row, "target", fault->port);
		else
			row_text(row, "target", "%s", fault->node->name);
		row_text(row, "state",
			 fault_is_spent(fault) && !fault->is_down ? "spent" : "active");
		row_number(row, "matched", MAX(fault->seen, fault->hits));
		row_number(row, "hits", fault->hits);
		row_text(row, "settings", "%s", fault->text);
	}
}

REGISTER(control_commands, struct control_command, fault_show) = { "fault show", handle_show };

static void handle_delete(struct request *request)
{
	uint64_t id;

	if (!request_number(request, "id", UINT32_MAX, &id))
		return;

	struct fault *fault = fault_find(request->daemon->fabric->faults, id);

	if (fault)
		fault_delete(fault);
	else
		request_invalid(request, "there is no fault %ju: 'softhfi fault show' lists them",
				(uintmax_t)id);
	faults_intercept_if_needed(request->daemon);
}

REGISTER(control_commands, struct control_command, fault_delete) = { "fault delete",
								     handle_delete };

static void handle_clear(struct request *request)
{
	faults_clear(request->daemon->fabric->faults);
	faults_intercept_if_needed(request->daemon);
}

REGISTER(control_commands, struct control_command, fault_clear) = { "fault clear", handle_clear };

static int start(struct daemon *daemon)
{
	faults_new(daemon->fabric);
	return 0;
}

static void stop(struct daemon *daemon)
{
	faults_free(daemon->fabric->faults);
}

DAEMON_HOOK(faults) = { PHASE_SERVICES, start, stop };
