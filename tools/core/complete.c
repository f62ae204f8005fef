// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * softhfi complete -- WORD...: what may follow the words of a command line, one a line. The shell
 * picks those that match, and offers files when there are none.
 */
#include "tools/core/catalog.h"
#include "tools/core/client.h"

static void offer_commands(const char *group)
{
	const struct command **commands = commands_sorted(group);

	for (const struct command **command = commands; *command; command++) {
		const char *name = (*command)->name + (group ? strlen(group) : 0);

		name += *name == ' ';
		printf("%.*s\n", (int)strcspn(name, " "), name);
	}
	free(commands);
}

static void offer_column(const char *table, const char *key)
{
	struct json_object *rows;

	if (!request_quietly(request_new("show", "table", table, NULL), &rows))
		return;
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);

		if (key)
			puts(member_text(row, key));
		else
			printf("%s/%s\n%s/%s\n", member_text(row, "node"), member_text(row, "port"),
			       member_text(row, "peer"), member_text(row, "peer_port"));
	}
	json_object_put(rows);
}

/* Goes by the placeholder of a synopsis: "HOST", "NODE/PORT", "static|none". */
static void offer_values(const char *placeholder)
{
	if (strstr(placeholder, "PORT"))
		offer_column("links", NULL);
	if (strstr(placeholder, "HOST") ||
	    (strstr(placeholder, "NODE") && !strstr(placeholder, "NODE/")))
		offer_column("nodes", "node");
	else if (!strcmp(placeholder, "KEY"))
		offer_column("keys", "key");
	else if (!strcmp(placeholder, "TABLE"))
		offer_column("tables", "table");
	else if (strchr(placeholder, '|'))
		for (const char *at = placeholder; at == placeholder || at[-1]; at++)
			putchar(*at && *at != '|' ? *at : '\n');
}

static void offer_argument(const struct command *command, int index)
{
	char *usage = xstrdup(command->usage ?: "");
	char *rest = usage;
	const char *placeholder = "";

	while (index-- >= 0 && placeholder)
		placeholder = strsep(&rest, " ");
	if (placeholder)
		offer_values(placeholder);
	free(usage);
}

static const struct option_spec *named_option(const struct option_list *options, const char *word)
{
	for (size_t i = 0; word[0] == '-' && i < options->count; i++)
		if (word[1] == '-' ? !strcmp(word + 2, options->specs[i]->name) :
				     word[1] && word[1] == options->specs[i]->letter && !word[2])
			return options->specs[i];
	return NULL;
}

/* `words` follow the command's name, and the last is the one being typed. */
static void offer_for(const struct command *command, const struct option_list *options,
		      char **words, int word_count)
{
	int arguments = 0;

	for (int i = 0; i < word_count - 1; i++) {
		const struct option_spec *given = named_option(options, words[i]);

		arguments += words[i][0] != '-';
		if (given && given->argument && ++i == word_count - 1) {
			offer_values(option_placeholder(given));
			return;
		}
	}
	if (words[word_count - 1][0] != '-') {
		offer_argument(command, arguments);
		return;
	}
	for (size_t i = 0; i < options->count; i++)
		printf("--%s\n", options->specs[i]->name);
	puts("--help");
}

static int complete(const struct call *call)
{
	int used = 0;
	const struct command *command =
		call->count > 1 ? command_find(call->count - 1, call->args, &used) : NULL;
	struct option_list options = command ? command_options(command) : (struct option_list){ 0 };

	if (command)
		offer_for(command, &options, call->args + used, call->count - used);
	else if (call->count <= 2)
		offer_commands(call->count == 2 ? call->args[0] : NULL);
	free(options.specs);
	return STATUS_OK;
}

REGISTER(commands, struct command, complete) = {
	.name = "complete",
	.usage = "-- WORD...",
	.min_args = 1,
	.max_args = ANY_NUMBER,
	.run = complete,
};
