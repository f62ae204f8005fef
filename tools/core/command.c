// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From a command line to a call. */
#include <getopt.h>

#include "emu/common/options/options.h"
#include "emu/common/text.h"
#include "emu/common/topo/output.h"
#include "tools/core/catalog.h"
#include "trace/base/escape.h"

static const struct command_option help_option = { "help", 'h', NULL, "Show this help." };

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
	fail(status, "%s", message);
	free(message);
	return status;
}

void warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report("warning: ", format, arguments);
	va_end(arguments);
}

const char *option_nth(const struct call *call, const char *name, int n)
{
	for (int i = 0; i < call->option_count; i++)
		if (!strcmp(call->options[i].name, name) && n-- == 0)
			return call->options[i].value;
	return NULL;
}

const char *option(const struct call *call, const char *name)
{
	for (int i = call->option_count - 1; i >= 0; i--)
		if (!strcmp(call->options[i].name, name))
			return call->options[i].value;
	return NULL;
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
	return strcmp(((const struct command_option *)a)->name,
		      ((const struct command_option *)b)->name);
}

static int add_daemon_options(struct command_option list[MAX_OPTIONS], int count)
{
	FOR_EACH_UP_OPTION(spec)
	if (spec->help && count < MAX_OPTIONS - 1)
		list[count++] =
			(struct command_option){ spec->name, spec->letter,
						 spec->choices ?: spec->argument, spec->help };
	return count;
}

int command_options(const struct command *command, struct command_option list[MAX_OPTIONS])
{
	int count = command->starts_fabric ? add_daemon_options(list, 0) : 0;

	for (const struct command_option *own = command->options; own && own->name; own++)
		list[count++] = *own;
	FOR_EACH_REGISTERED(extra_options, struct extra_option, extra) {
		bool extends = !strcmp(extra->command, command->name) ||
			       (!strcmp(extra->command, "up") && command->starts_fabric);

		if (extends && count < MAX_OPTIONS - 1)
			list[count++] = extra->option;
	}
	if (command->starts_fabric)
		qsort(list, count, sizeof(*list), by_name);
	return count;
}

/* A command's options as getopt_long() wants them. Those without a letter get a code above 255. */
struct option_syntax {
	struct command_option options[MAX_OPTIONS];
	struct option long_forms[MAX_OPTIONS + 1];
	char letters[2 * MAX_OPTIONS + 3];
	int count;
};

static void describe_options(const struct command *command, struct option_syntax *syntax)
{
	bool takes_program = command->runs_program && command->max_args == ANY_NUMBER;
	char *letter = stpcpy(syntax->letters, takes_program ? "+:" : ":");

	syntax->count = command_options(command, syntax->options);
	syntax->options[syntax->count++] = help_option;
	for (int i = 0; i < syntax->count; i++) {
		const struct command_option *known = &syntax->options[i];

		syntax->long_forms[i] = (struct option){ known->name, !!known->value, NULL,
							 known->letter ?: 256 + i };
		if (known->letter)
			letter += sprintf(letter, known->value ? "%c:" : "%c", known->letter);
	}
}

static const struct command_option *option_by_code(const struct option_syntax *syntax, int code)
{
	for (int i = 0; i < syntax->count; i++)
		if (syntax->long_forms[i].val == code)
			return &syntax->options[i];
	return NULL;
}

static int bad_option(const struct call *call, const struct option_syntax *syntax, const char *word)
{
	const struct command_option *known = option_by_code(syntax, optopt);
	char letter[] = { '-', optopt, '\0' };

	if (known && known->value)
		return fail(STATUS_BAD_INPUT, "--%s needs a value: %s", known->name, known->value);
	if (known)
		return fail(STATUS_BAD_INPUT, "--%s takes no value", known->name);
	return fail(STATUS_BAD_INPUT, "unknown option '%s'; see 'softhfi %s --help'",
		    optopt ? letter : word, call->command->name);
}

/* `words` starts with the last word of the command's name, and is reordered. */
static int parse_options(struct call *call, int count, char **words)
{
	struct option_syntax syntax = { 0 };
	int code;

	describe_options(call->command, &syntax);
	optind = 0;
	while ((code = getopt_long(count, words, syntax.letters, syntax.long_forms, NULL)) != -1) {
		const struct command_option *known = option_by_code(&syntax, code);

		if (!known)
			return bad_option(call, &syntax, words[optind - 1]);
		call->options = xreallocarray(call->options, call->option_count + 1,
					      sizeof(*call->options));
		call->options[call->option_count++] =
			(struct given_option){ known->name, optarg ?: "" };
	}
	call->args = words + optind;
	call->count = count - optind;
	return STATUS_OK;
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
	if (count > 1 && (!strcmp(words[1], "--help") || !strcmp(words[1], "-h"))) {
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
	struct call call = { .command = command_find(count, words, &used) };

	if (!call.command)
		return unknown_command(count, words, run);

	char **copy = xcalloc(count + 1, sizeof(*copy));
	size_t earlier_inputs = input_count();

	memcpy(copy, words, count * sizeof(*copy));

	int status = parse_options(&call, count - used + 1, copy + used - 1);

	if (!status && option(&call, "help")) {
		if (run)
			print_help(stdout, call.command->name);
	} else if (!status) {
		status = check_call(&call);
		if (!status && run)
			status = call.command->run(&call);
	}
	inputs_forget(earlier_inputs);
	free(call.options);
	free(copy);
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
