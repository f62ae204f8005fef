// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The commands' declarations as a manual page or as Markdown. */
#include "tools/core/catalog.h"

#define MARKER "The command reference is generated here"

/* What comes before and after each kind of text. */
struct markup {
	const char *heading[2], *synopsis[2], *paragraph[2], *verbatim[2];
	const char *options, *term[2], *meaning[2];
	void (*put)(const char *text, size_t length, bool literal);
	bool keeps_rest; /* of the template, which otherwise holds an earlier reference */
};

static void put_roff(const char *text, size_t length, bool literal)
{
	for (size_t i = 0; i < length; i++) {
		if (i == 0 || text[i - 1] == '\n')
			fputs("\\&", stdout);
		if (text[i] == '\\')
			fputs("\\e", stdout);
		else if (text[i] == '\'' && literal)
			fputs("\\(aq", stdout);
		else
			printf(text[i] == '-' ? "\\%c" : "%c", text[i]);
	}
}

static void put_markdown(const char *text, size_t length, bool literal)
{
	for (size_t i = 0; i < length; i++)
		printf(!literal && strchr("\\*<|[`", text[i]) ? "\\%c" : "%c", text[i]);
}

static const struct markup roff = {
	.heading = { ".SS ", "\n" },
	.synopsis = { ".B ", "\n" },
	.paragraph = { ".PP\n", "\n" },
	.verbatim = { ".IP\n.EX\n", "\n.EE\n" },
	.options = "",
	.term = { ".TP\n.B ", "\n" },
	.meaning = { "", "\n" },
	.put = put_roff,
	.keeps_rest = true,
};

static const struct markup markdown = {
	.heading = { "\n### ", "\n" },
	.synopsis = { "\n`", "`\n" },
	.paragraph = { "\n", "\n" },
	.verbatim = { "\n```\n", "\n```\n" },
	.options = "\n",
	.term = { "- `", "`: " },
	.meaning = { "", "\n" },
	.put = put_markdown,
};

static void put_span(const struct markup *markup, const char *const around[2], const char *text,
		     size_t length)
{
	fputs(around[0], stdout);
	markup->put(text, length, around != markup->paragraph && around != markup->meaning);
	fputs(around[1], stdout);
}

static void put_text(const struct markup *markup, const char *const around[2], const char *text)
{
	size_t length = strlen(text);

	put_span(markup, around, text, length - (length && text[length - 1] == '\n'));
}

static void put_and_free(const struct markup *markup, const char *const around[2], char *text)
{
	put_text(markup, around, text);
	free(text);
}

/* A block is a run of lines that all start with a space, or all with something else. */
static void put_help(const struct markup *markup, const char *text)
{
	while (*(text += strspn(text, "\n"))) {
		const char *end = strchrnul(text, '\n');

		while (*end && end[1] && end[1] != '\n' && (end[1] == ' ') == (*text == ' '))
			end = strchrnul(end + 1, '\n');
		put_span(markup, *text == ' ' ? markup->verbatim : markup->paragraph, text,
			 end - text);
		text = end;
	}
}

static void put_command(const struct markup *markup, const struct command *command)
{
	struct option_list options = command_options(command);

	put_text(markup, markup->heading, command->name);
	put_and_free(markup, markup->synopsis, command_synopsis(command));
	put_and_free(markup, markup->paragraph, sentence(command->summary));
	put_help(markup, command->help ?: "");
	if (options.count)
		fputs(markup->options, stdout);
	for (size_t i = 0; i < options.count; i++) {
		put_and_free(markup, markup->term, option_synopsis(options.specs[i]));
		put_and_free(markup, markup->meaning, sentence(options.specs[i]->help));
	}
	free(options.specs);
	if (command->example)
		put_text(markup, markup->verbatim, command->example);
}

static void put_commands(const struct markup *markup)
{
	const struct command **commands = commands_sorted(NULL);

	for (const struct command **command = commands; *command; command++)
		put_command(markup, *command);
	free(commands);
}

static int reference(const struct call *call)
{
	const struct markup *markup = strstr(call->args[0], ".md") ? &markdown : &roff;
	FILE *template = fopen(call->args[0], "re");
	char *line = NULL;
	size_t size = 0;

	if (!template)
		return fail(STATUS_BAD_INPUT, "cannot read %s: %s", call->args[0], strerror(errno));
	while (getline(&line, &size, template) > 0) {
		fputs(line, stdout);
		if (!strstr(line, MARKER))
			continue;
		put_commands(markup);
		if (!markup->keeps_rest)
			break;
	}
	free(line);
	fclose(template);
	return STATUS_OK;
}

/* Without a summary, a command stays out of the help. */
REGISTER(commands, struct command, reference) = {
	.name = "reference",
	.usage = "TEMPLATE",
	.min_args = 1,
	.max_args = 1,
	.run = reference,
};
