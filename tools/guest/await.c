// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* `up --guest`: checks what is to boot, and waits until the driver has its port up. */
#include "tools/core/client.h"
#include "tools/core/lifecycle.h"
#include "tools/guest/ftrace/mirror.h"
#include "tools/guest/shares.h"
#include "trace/base/monotonic.h"

#define POLL_MS 50
#define DEFAULT_PATIENCE_S 300
#define STILL_WAITING (-1)

/* ib_core learns of the port's state a moment after the adapter. */
static const char await_state[] =
	"until grep -qE \"$1\" /sys/class/infiniband/hfi1_0/ports/1/state; do usleep 50000; done";

struct wait {
	const struct call *call;
	uint64_t patience;
	uint64_t deadline;
	bool told_of_port;
};

PRINTF_LIKE(2, 3) static void tell(const struct wait *wait, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!wait->call->command->runs_program)
		vfprintf(stderr, format, arguments);
	va_end(arguments);
}

static int explain_failure(const struct guest *guest)
{
	if (!guest_print_report(guest->folder)) {
		fail(STATUS_REFUSED, "the guest %s could not start", guest->name);
		print_log_from(FABRIC_LOG, 0, ".");
	}
	return STATUS_REFUSED;
}

static int give_up(const struct wait *wait, const struct guest *guest, bool booted)
{
	if (booted)
		fail(STATUS_REFUSED,
		     "the port of the guest %s is still %s after %ju s; --guest-timeout allows more",
		     guest->name, member_text(guest->facts, "port"), (uintmax_t)wait->patience);
	else
		fail(STATUS_REFUSED,
		     "the guest %s has not booted after %ju s; --guest-timeout allows more",
		     guest->name, (uintmax_t)wait->patience);
	print_log_from(basename(guest->console), 0, "^[[:print:]]+$");
	return STATUS_REFUSED;
}

static int judge(struct wait *wait, const struct guest *guest)
{
	bool managed = member_number(guest->facts, "managed");
	const char *port = member_text(guest->facts, "port");
	bool booted = guest_has(guest->folder, GUEST_READY);

	if (member_number(guest->facts, "ended") || guest_has(guest->folder, GUEST_REPORT))
		return explain_failure(guest);
	if (booted && !member_number(guest->facts, "cabled"))
		return STATUS_OK;
	if (booted && (managed ? !strcmp(port, "Active") : strcmp(port, "Down") != 0))
		return guest_script(guest->name, guest->folder, await_state,
				    (char *[]){ managed ? "ACTIVE" : "INIT|ARMED|ACTIVE", NULL },
				    STDERR_FILENO);
	if (booted && !wait->told_of_port)
		tell(wait, "%s: the driver is loaded; waiting for its port\n", guest->name);
	wait->told_of_port = booted;
	return monotonic_ns() > wait->deadline ? give_up(wait, guest, booted) : STILL_WAITING;
}

static int await_guest(struct wait *wait, const char *name)
{
	for (;;) {
		struct guest guest;
		int status = guest_open(&guest, name);

		if (status)
			return status;
		status = judge(wait, &guest);
		guest_close(&guest);
		if (status != STILL_WAITING)
			return status;

		int interruption = wait_or_signal(-1, POLL_MS);

		if (interruption)
			return 128 + interruption;
	}
}

/* Calls `visit` for each guest that softhfi boots, until one fails. */
static int for_each_booted(struct wait *wait,
			   int (*visit)(struct wait *wait, const struct guest_spec *spec))
{
	int status = STATUS_OK;
	const char *text;

	for (int i = 0; !status && (text = option_nth(wait->call, "guest", i)); i++) {
		struct guest_spec spec;
		char *error;

		if (!guest_spec_parse(text, &spec, &error))
			return fail_with(STATUS_BAD_INPUT, error);
		status = spec.boot ? visit(wait, &spec) : STATUS_OK;
		guest_spec_free(&spec);
	}
	return status;
}

static int announce(struct wait *wait, const struct guest_spec *spec)
{
	char *directory = absolute_path(".");
	char *real = realpath(directory, NULL);

	if (real && !share_is_possible(real))
		warning("%s cannot see %s as its shared directory; run softhfi in another",
			spec->host, real);
	tell(wait, "%s: booting\n", spec->host);
	free(real);
	free(directory);
	return STATUS_OK;
}

static int await_one(struct wait *wait, const struct guest_spec *spec)
{
	wait->told_of_port = false;
	return await_guest(wait, spec->host);
}

static int await(const struct call *call)
{
	struct wait wait = { call, DEFAULT_PATIENCE_S };

	option_number(call, "guest-timeout", UINT32_MAX, &wait.patience);
	wait.deadline = monotonic_ns() + wait.patience * NS_PER_S;

	int status = for_each_booted(&wait, announce) ?: for_each_booted(&wait, await_one);
	char *dir = fabric_dir_path();

	if (!status)
		mirrors_update(dir);
	free(dir);
	return status;
}

static int check_one(struct wait *wait, const struct guest_spec *spec)
{
	if (spec->params && strchr(spec->params, '\n'))
		return fail(STATUS_BAD_INPUT, "params= takes one line, with spaces between them");
	return guest_image(spec, ".", NULL, false);
}

static int check(const struct call *call)
{
	struct wait wait = { call };

	if (!option_number(call, "guest-timeout", UINT32_MAX, &wait.patience))
		return STATUS_BAD_INPUT;
	/* The daemon refuses that, which is more to the point than a missing kernel. */
	if (!strcmp(option(call, "sm") ?: "", "static"))
		return STATUS_OK;
	return for_each_booted(&wait, check_one);
}

REGISTER(start_hooks, struct start_hook, guests) = { .check = check, .await = await };

REGISTER(extra_options, struct extra_option, guest_timeout) = {
	"up",
	{ "guest-timeout", 0, "SECONDS",
	  "Give up on guests whose ports are not up after so long (default: 300)." }
};
