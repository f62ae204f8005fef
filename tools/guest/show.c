// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi guest console. */
#include <poll.h>

#include "tools/core/client.h"
#include "tools/guest/guest.h"
#include "trace/base/escape.h"

#define FOLLOW_MS 100

/* A guest is not trusted with the user's terminal. */
static void print_rest(FILE *console)
{
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	clearerr(console);
	while ((length = getline(&line, &room, console)) > 0) {
		bool whole = line[length - 1] == '\n';

		trace_escape(stdout, line, length - whole);
		if (whole)
			putchar('\n');
	}
	free(line);
}

static int follow(FILE *console)
{
	char *error;
	struct pollfd fabric = { fabric_connect(&error), POLLIN };

	if (fabric.fd < 0)
		return fail_with(STATUS_REFUSED, error);
	while (!fflush(stdout) && !fabric.revents) {
		poll(&fabric, 1, FOLLOW_MS);
		print_rest(console);
	}
	close(fabric.fd);
	return STATUS_OK;
}

static int print_console(const struct call *call)
{
	struct guest guest;
	int status = guest_open(&guest, call->args[0]);

	if (status)
		return status;

	FILE *console = fopen(guest.console, "re");

	if (console) {
		print_rest(console);
		status = option(call, "follow") ? follow(console) : STATUS_OK;
		fclose(console);
	} else {
		status = fail(STATUS_REFUSED, "cannot read %s: %m", guest.console);
	}
	guest_close(&guest);
	return status;
}

REGISTER(commands, struct command, guest_console) = {
	.name = "guest console",
	.usage = "HOST",
	.summary = "Print what a guest's console has shown",
	.help = "The kernel writes its warnings and errors there, even when it can no longer run "
		"dmesg. For a shell, use 'softhfi exec -n HOST -- bash'.",
	.example = "softhfi guest console host1",
	.options = OPTIONS({ "follow", 'f', NULL, "Go on printing until the fabric ends." }),
	.min_args = 1,
	.max_args = 1,
	.run = print_console,
};
