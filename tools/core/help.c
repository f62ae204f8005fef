// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Help for the terminal. */
#include <ctype.h>

#include "tools/core/catalog.h"

#define WIDTH 80
#define OPTION_COLUMN 28
#define SUMMARY_COLUMN 18

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct command **)a)->name, (*(const struct command **)b)->name);
}

const struct command **commands_sorted(const char *group)
{
	const struct command **list = NULL;
	size_t count = 0;

	FOR_EACH_REGISTERED(commands, struct command, command)
		if (command->summary && command_in_group(command, group))
			APPEND(list, count, command);
	APPEND(list, count, NULL);
	qsort(list, count - 1, sizeof(*list), by_name);
	return list;
}

char *sentence(const char *text)
{
	char *whole = xasprintf("%s%s", text, *text && strchr(text, '\0')[-1] == '.' ? "" : ".");

	whole[0] = toupper((unsigned char)whole[0]);
	return whole;
}

char *option_synopsis(const struct option_spec *option)
{
	char letter[] = { '-', option->letter, ',', ' ', '\0' };

	return xasprintf("%s--%s%s%s", option->letter ? letter : "", option->name,
			 option->argument ? " " : "", option_placeholder(option) ?: "");
}

char *command_synopsis(const struct command *command)
{
	struct option_list options = command_options(command);
	bool has_usage = command->usage && *command->usage;

	free(options.specs);
	return xasprintf("softhfi %s%s%s%s", command->name, options.count ? " [OPTION]..." : "",
			 has_usage ? " " : "", has_usage ? command->usage : "");
}

/* Fills lines, starting at column `indent`. Lines that start with a space stay as they are. */
static void print_filled(FILE *out, const char *text, int indent)
{
	int column = indent;

	while (*text) {
		bool verbatim = *text == ' ';
		int length = strcspn(text, verbatim ? "\n" : " \n");

		if (column > indent && column + 1 + length > WIDTH)
			column = fprintf(out, "\n%*s", indent, "") - 1;
		column += fprintf(out, "%s%.*s", column > indent ? " " : "", length, text);
		text += length;
		text += strspn(text, " ");
		if (*text != '\n')
			continue;
		text++;
		if (*text && (verbatim || !length || *text == '\n' || *text == ' '))
			column = fprintf(out, "\n%*s", indent, "") - 1;
	}
	fputc('\n', out);
}

static void print_entry(FILE *out, const char *term, const char *text, int column)
{
	int used = fprintf(out, "  %s", term);

	if (used + 2 > column) {
		fputc('\n', out);
		used = 0;
	}
	fprintf(out, "%*s", column - used, "");
	print_filled(out, text, column);
}

static void print_command(FILE *out, const struct command *command)
{
	struct option_list options = command_options(command);
	char *synopsis = command_synopsis(command);

	fprintf(out, "Usage: %s\n%s.\n", synopsis, command->summary);
	free(synopsis);
	if (command->help) {
		fputc('\n', out);
		print_filled(out, command->help, 0);
	}
	if (options.count)
		fputs("\nOptions:\n", out);
	for (size_t i = 0; i < options.count; i++) {
		char *meaning = sentence(options.specs[i]->help);

		synopsis = option_synopsis(options.specs[i]);
		print_entry(out, synopsis, meaning, OPTION_COLUMN);
		free(meaning);
		free(synopsis);
	}
	free(options.specs);
	if (command->example)
		fputs("\nExample:\n", out);
	for (const char *line = command->example; line && *line; line += *line == '\n') {
		int length = strcspn(line, "\n");

		fprintf(out, "  %.*s\n", length, line);
		line += length;
	}
}

bool print_help(FILE *out, const char *name)
{
	const struct command **commands = commands_sorted(name);
	bool found = commands[0];

	if (found && name && !strcmp(commands[0]->name, name)) {
		print_command(out, commands[0]);
	} else if (found) {
		if (!name)
			fputs("Usage: softhfi COMMAND [OPTION]... [ARGUMENT]...\n"
			      "Run unmodified programs on an emulated Omni-Path fabric.\n\n",
			      out);
		fputs("Commands:\n", out);
		for (const struct command **command = commands; *command; command++)
			print_entry(out, (*command)->name, (*command)->summary, SUMMARY_COLUMN);
		if (!name)
			fputs("\nExample:\n"
			      "  softhfi up\n"
			      "  softhfi exec -n host0 -- ibnetdiscover\n"
			      "  softhfi trace show\n"
			      "  softhfi down\n",
			      out);
		fputs("\n'softhfi COMMAND --help' gives a command's options and an example.\n",
		      out);
	}
	free(commands);
	return found;
}

static int help(const struct call *call)
{
	char *name = call->count == 2 ? xasprintf("%s %s", call->args[0], call->args[1]) : NULL;
	const char *topic = name ?: call->args[0];
	int status = STATUS_OK;

	if (!print_help(stdout, topic))
		status =
			fail(STATUS_BAD_INPUT, "unknown command '%s'; see 'softhfi --help'", topic);
	free(name);
	return status;
}

REGISTER(commands, struct command, help) = {
	.name = "help",
	.usage = "[COMMAND]",
	.summary = "Describe a command, or list them all",
	.example = "softhfi help link down",
	.max_args = 2,
	.run = help,
};
