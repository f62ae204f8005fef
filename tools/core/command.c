// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From a command line to a call. */
#include "emu/common/text.h"
#include "emu/common/topo/output.h"
#include "tools/core/catalog.h"
#include "trace/base/escape.h"

static struct {
	const char *file;
	unsigned int line;
} error_place;

void set_error_place(const char *file, unsigned int line)
{
	error_place.file = file;
	error_place.line = line;
}

PRINTF_LIKE(2, 0) static void report(const char *kind, const char *format, va_list arguments)
{
	char *raw = xvasprintf(format, arguments), *message = trace_escape_copy(raw);

	fflush(stdout);
	if (error_place.file)
		fprintf(stderr, "softhfi: %s:%u: %s%s\n", error_place.file, error_place.line, kind,
			message);
	else
		fprintf(stderr, "softhfi: %s%s\n", kind, message);
	free(message);
	free(raw);
}

int fail(enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report("", format, arguments);
	va_end(arguments);
	return status;
}

int fail_with(enum status status, char *message)
{
	if (!message)
		return STATUS_OK;
	fail(status, "%s", message);
	free(message);
	return status;
}

int fail_to_write(const char *name, int error)
{
	return error ? fail(STATUS_BAD_INPUT, "cannot write %s: %s", name, strerror(error)) :
		       STATUS_OK;
}

void warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report("warning: ", format, arguments);
	va_end(arguments);
}

bool option_number(const struct call *call, const char *name, uint64_t max, uint64_t *value)
{
	const char *text = option(call, name);

	if (!text || number_from_text(text, max, value))
		return true;
	fail(STATUS_BAD_INPUT, "--%s takes a number up to %ju, not '%s'", name, (uintmax_t)max,
	     text);
	return false;
}

bool command_in_group(const struct command *command, const char *group)
{
	size_t length = group ? strlen(group) : 0;

	return !group || (!strncmp(command->name, group, length) &&
			  (!command->name[length] || command->name[length] == ' '));
}

const struct command *command_find(int count, char **words, int *used)
{
	const struct command *found = NULL;

	*used = 1;
	FOR_EACH_REGISTERED(commands, struct command, command) {
		const char *space = strchr(command->name, ' ');

		if (!command_in_group(command, words[0]))
			continue;
		if (!space) {
			found = command;
		} else if (count > 1 && !strcmp(space + 1, words[1])) {
			*used = 2;
			return command;
		}
	}
	return found;
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct option_spec **)a)->name,
		      (*(const struct option_spec **)b)->name);
}

struct option_list command_options(const struct command *command)
{
	struct option_list list = { 0 };

	FOR_EACH_UP_OPTION(spec)
	if (command->starts_fabric && spec->help)
		option_list_add(&list, spec);
	for (const struct option_spec *own = command->options; own && own->name; own++)
		option_list_add(&list, own);
	FOR_EACH_REGISTERED(extra_options, struct extra_option, extra)
		if (!strcmp(extra->command, command->name) ||
		    (!strcmp(extra->command, "up") && command->starts_fabric))
			option_list_add(&list, &extra->option);
	if (command->starts_fabric && list.count)
		qsort(list.specs, list.count, sizeof(*list.specs), by_name);
	return list;
}

/* Stands in for options_parse(). */
static char *take_as_arguments(struct options *options, int count, char **words)
{
	*options =
		(struct options){ .args = xcalloc(count, sizeof(char *)), .arg_count = count - 1 };
	memcpy(options->args, words + 1, (count - 1) * sizeof(char *));
	return NULL;
}

static bool asks_for_help(int count, char **words)
{
	return count > 0 && (!strcmp(words[0], "--help") || !strcmp(words[0], "-h"));
}

int command_parse(struct call *call, int count, char **words)
{
	int used;
	const struct command *command = command_find(count, words, &used);
	struct option_list known = command_options(command);
	bool takes_program = command->runs_program && command->max_args == ANY_NUMBER;
	char *program = xasprintf("softhfi %s", command->name);
	char *error =
		command->foreign_options && !asks_for_help(count - used, words + used) ?
			take_as_arguments(&call->options, count - used + 1, words + used - 1) :
			options_parse(&call->options, &known, program, takes_program,
				      count - used + 1, words + used - 1);

	call->command = command;
	call->args = call->options.args;
	call->count = call->options.arg_count;
	free(program);
	free(known.specs);
	return fail_with(STATUS_BAD_INPUT, error);
}

static int check_call(const struct call *call)
{
	const struct command *command = call->command;
	bool too_few = call->count < command->min_args;

	if (too_few || (command->max_args != ANY_NUMBER && call->count > command->max_args)) {
		char *synopsis = command_synopsis(command);

		fail(STATUS_BAD_INPUT, "too %s arguments; usage: %s", too_few ? "few" : "many",
		     synopsis);
		free(synopsis);
		return STATUS_BAD_INPUT;
	}
	return command->check ? command->check(call) : STATUS_OK;
}

static int unknown_command(int count, char **words, bool run)
{
	const struct command **group = commands_sorted(words[0]);
	bool is_group = group[0];

	free(group);
	if (!is_group)
		return fail(STATUS_BAD_INPUT, "unknown command '%s'; see 'softhfi --help'",
			    words[0]);
	if (asks_for_help(count - 1, words + 1)) {
		if (run)
			print_help(stdout, words[0]);
		return STATUS_OK;
	}
	if (count > 1)
		fail(STATUS_BAD_INPUT, "unknown command '%s %s'", words[0], words[1]);
	else
		fail(STATUS_BAD_INPUT, "'%s' needs a subcommand", words[0]);
	print_help(stderr, words[0]);
	return STATUS_BAD_INPUT;
}

static int dispatch(int count, char **words, bool run)
{
	int used;
	struct call call;

	if (!command_find(count, words, &used))
		return unknown_command(count, words, run);

	size_t earlier_inputs = input_count();
	int status = command_parse(&call, count, words);

	if (!status && option(&call, "help")) {
		if (run)
			print_help(stdout, call.command->name);
	} else if (!status) {
		status = check_call(&call);
		if (!status && run)
			status = call.command->run(&call);
	}
	inputs_forget(earlier_inputs);
	options_free(&call.options);
	return status;
}

int command_check(int count, char **words)
{
	return dispatch(count, words, false);
}

int command_run(int count, char **words)
{
	return dispatch(count, words, true);
}
