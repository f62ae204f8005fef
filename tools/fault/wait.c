/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* softhfi wait: for a time, or until the fabric is in some condition. */
#include "emu/common/fault/spec.h"
#include "emu/common/text.h"
#include "tools/core/client.h"
#include "trace/base/monotonic.h"

#define DEFAULT_TIMEOUT "30s"
#define POLL_INTERVAL (20 * NS_PER_MS)

#define TIMEOUT_OPTION                                                                          \
	{                                                                                       \
		"timeout", 0, "TIME",                                                           \
			"Give up with status 2 after TIME. The default is " DEFAULT_TIMEOUT "." \
	}

/* Looks once. Returns an enum status and, unless the condition holds, says how things stand. */
typedef int condition(const struct call *call, struct json_object **reply, const char **standing);

static void sleep_for(uint64_t nanoseconds)
{
	struct timespec left = to_timespec(nanoseconds);

	while (nanosleep(&left, &left) && errno == EINTR)
		continue;
}

static int read_duration(const char *text, uint64_t *nanoseconds)
{
	if (duration_from_text(text, nanoseconds))
		return STATUS_OK;
	return fail(STATUS_BAD_INPUT, "'%s' is not a time up to a day, such as 50ms or 2s", text);
}

static int check_timeout(const struct call *call)
{
	uint64_t timeout;

	return read_duration(option(call, "timeout") ?: DEFAULT_TIMEOUT, &timeout);
}

static int wait_until(const struct call *call, condition *look)
{
	const char *limit = option(call, "timeout") ?: DEFAULT_TIMEOUT;
	uint64_t timeout, start = monotonic_ns();
	int status = read_duration(limit, &timeout);

	for (bool is_over = false; !status && !is_over;) {
		struct json_object *reply = NULL;
		const char *standing = NULL;

		status = look(call, &reply, &standing);
		is_over = status || !standing;
		if (!is_over && monotonic_ns() - start >= timeout)
			status = fail(STATUS_REFUSED, "gave up after %s; as it stands: %s", limit,
				      standing);
		else if (!is_over)
			sleep_for(POLL_INTERVAL);
		json_object_put(reply);
	}
	return status;
}

static int check_time(const struct call *call)
{
	uint64_t time;

	return read_duration(call->args[0], &time);
}

static int wait_time(const struct call *call)
{
	uint64_t time;
	int status = read_duration(call->args[0], &time);

	if (!status)
		sleep_for(time);
	return status;
}

REGISTER(commands, struct command, wait) = {
	.name = "wait",
	.usage = "TIME",
	.summary = "Let some time pass",
	.example = "softhfi wait 500ms",
	.min_args = 1,
	.max_args = 1,
	.check = check_time,
	.run = wait_time,
};

static int check_link(const struct call *call)
{
	static const char *const states[] = { "Down", "Init", "Armed", "Active" };

	for (size_t i = 0; i < ARRAY_SIZE(states); i++)
		if (!strcasecmp(call->args[1], states[i]))
			return check_timeout(call);
	return fail(STATUS_BAD_INPUT, "'%s' is not Down, Init, Armed or Active", call->args[1]);
}

static int look_at_link(const struct call *call, struct json_object **port, const char **standing)
{
	int status = request_send(request_new("port", "port", call->args[0], NULL), port);

	if (!status && strcasecmp(member_text(*port, "state"), call->args[1]) != 0)
		*standing = member_text(*port, "state");
	return status;
}

static int wait_link(const struct call *call)
{
	return wait_until(call, look_at_link);
}

REGISTER(commands, struct command, wait_link) = {
	.name = "wait link",
	.usage = "NODE/PORT STATE",
	.summary = "Wait until a port is Down, Init, Armed or Active",
	.example = "softhfi wait link sw0/47 active",
	.options = OPTIONS(TIMEOUT_OPTION),
	.min_args = 2,
	.max_args = 2,
	.check = check_link,
	.run = wait_link,
};

static int look_at_path(const struct call *call, struct json_object **path, const char **standing)
{
	int status = request_send(
		request_new("path", "from", call->args[0], "to", call->args[1], NULL), path);

	if (!status)
		*standing = member_text(*path, "explanation");
	return status;
}

static int wait_path(const struct call *call)
{
	return wait_until(call, look_at_path);
}

REGISTER(commands, struct command, wait_path) = {
	.name = "wait path",
	.usage = "HOST HOST",
	.summary = "Wait until a packet from one host would arrive at the other",
	.example = "softhfi wait path host0 host3 --timeout 10s",
	.options = OPTIONS(TIMEOUT_OPTION),
	.min_args = 2,
	.max_args = 2,
	.check = check_timeout,
	.run = wait_path,
};

static int check_counter(const struct call *call)
{
	uint64_t least;

	if (!number_from_text(call->args[2], UINT64_MAX, &least))
		return fail(STATUS_BAD_INPUT, "'%s' is not a number", call->args[2]);
	return check_timeout(call);
}

static int look_at_counter(const struct call *call, struct json_object **port,
			   const char **standing)
{
	int status = request_send(request_new("port", "port", call->args[0], NULL), port);
	struct json_object *counter;
	uint64_t least = 0;

	if (status)
		return status;
	if (!json_object_object_get_ex(json_object_object_get(*port, "counters"), call->args[1],
				       &counter))
		return fail(STATUS_BAD_INPUT,
			    "there is no counter '%s': see 'softhfi show counters'", call->args[1]);
	number_from_text(call->args[2], UINT64_MAX, &least);
	if (json_object_get_uint64(counter) < least)
		*standing = json_object_get_string(counter);
	return STATUS_OK;
}

static int wait_counter(const struct call *call)
{
	return wait_until(call, look_at_counter);
}

REGISTER(commands, struct command, wait_counter) = {
	.name = "wait counter",
	.usage = "NODE/PORT COUNTER N",
	.summary = "Wait until a port's counter has reached N",
	.example = "softhfi wait counter host0 xmit_packets 1000",
	.options = OPTIONS(TIMEOUT_OPTION),
	.min_args = 3,
	.max_args = 3,
	.check = check_counter,
	.run = wait_counter,
};
