// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi trace save, and run -o. */
#include <signal.h>

#include "emu/common/topo/output.h"
#include "tools/trace/trace.h"
#include "trace/base/replace.h"
#include "trace/control.h"
#include "trace/dat.h"

static int check_save(const struct call *call)
{
	return fail_with(STATUS_BAD_INPUT, output_refusal(call->args[0], "trace.dat"));
}

static int save(const struct call *call, struct trace_session *session)
{
	const char *path = option(call, "output") ?: call->args[0];
	/* Going over a limit on file sizes is then an error like any other. */
	sighandler_t before = signal(SIGXFSZ, SIG_IGN);
	int error = trace_dat_save(session, path,
				   option(call, "date") || trace_main_settings(session)->dated);

	signal(SIGXFSZ, before);
	return fail_to_write(path, -error);
}

TRACE_COMMAND(save, save, .usage = "FILE.dat",
	      .summary = "Write the trace for trace-cmd and KernelShark",
	      .help = "The events stay in the ring. This also works after the daemon was killed, "
		      "until the next up or down.",
	      .example = "softhfi trace save fabric.dat",
	      .options = OPTIONS({ "date", 0, NULL,
				   "Use the time of day, to line up files from several machines." },
				 FROM_OPTION),
	      .min_args = 1, .max_args = 1, .check = check_save);

REGISTER(extra_options, struct extra_option,
	 output) = { "run",
		     { "output", 'o', "FILE.dat", "Save the trace when the program has ended." } };

/* The program, and any file that another option names, are the inputs of `run`. */
static void note_inputs(const struct call *call, const char *output)
{
	input_note_path(call->args[0]);
	for (size_t i = 0; i < call->options.count; i++)
		if (strcmp(call->options.values[i].spec->name, output) != 0)
			input_note_path(call->options.values[i].text);
}

int check_run_output(const struct call *call, const char *name, const char *format)
{
	size_t earlier_inputs = input_count();

	if (!option(call, name))
		return STATUS_OK;
	note_inputs(call, name);

	char *refusal = output_refusal(option(call, name), format);

	inputs_forget(earlier_inputs);
	return fail_with(STATUS_BAD_INPUT, refusal);
}

static int check_output(const struct call *call)
{
	const char *path = option(call, "output");

	if (!path)
		return STATUS_OK;
	return check_run_output(call, "output", "trace.dat") ?:
		       fail_to_write(path, -file_check_replace(path));
}

/* Both outputs may name one file that was not there when they were checked. */
static int check_against_capture(const struct call *call)
{
	return option(call, "pcap") ? check_run_output(call, "output", "trace.dat") : STATUS_OK;
}

static int save_output(const struct call *call)
{
	return option(call, "output") ? with_trace(call, save) : STATUS_OK;
}

REGISTER(run_hooks, struct run_hook, output) = { .check = check_output,
						 .started = check_against_capture,
						 .finished = save_output };
