// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi trace save, and run -o. */
#include <signal.h>

#include "tools/trace/trace.h"
#include "trace/control.h"
#include "trace/dat.h"
#include "trace/replace.h"

static int report(const char *path, int error)
{
	return error ? fail(STATUS_BAD_INPUT, "cannot write %s: %s", path, strerror(-error)) :
		       STATUS_OK;
}

static int save(const struct call *call, struct trace_session *session)
{
	const char *path = option(call, "output") ?: call->args[0];
	/* Going over a limit on file sizes is then an error like any other. */
	sighandler_t before = signal(SIGXFSZ, SIG_IGN);
	int error = trace_dat_save(session, path,
				   option(call, "date") || trace_main_settings(session)->dated);

	signal(SIGXFSZ, before);
	return report(path, error);
}

TRACE_COMMAND(save, save, .usage = "FILE.dat",
	      .summary = "Write the trace for trace-cmd and KernelShark",
	      .help = "The events stay in the ring. This also works after the daemon was killed, "
		      "until the next up or down.",
	      .example = "softhfi trace save fabric.dat",
	      .options = OPTIONS({ "date", 0, NULL,
				   "Use the time of day, to line up files from several machines." },
				 FROM_OPTION),
	      .min_args = 1, .max_args = 1);

REGISTER(extra_options, struct extra_option,
	 output) = { "run",
		     { "output", 'o', "FILE.dat", "Save the trace when the program has ended." } };

static int check_output(const struct call *call)
{
	const char *path = option(call, "output");

	return path ? report(path, file_check_replace(path)) : STATUS_OK;
}

static int save_output(const struct call *call)
{
	return option(call, "output") ? with_trace(call, save) : STATUS_OK;
}

REGISTER(run_hooks, struct run_hook, output) = { .check = check_output, .finished = save_output };
