// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

#include <stdarg.h>

#include "emu/common/text.h"

UP_OPTION(topology) = { .name = "topology",
			.letter = 't',
			.argument = "TOPOLOGY",
			.help = "a file, or a generator: pair, star:N, fattree:N" };
UP_OPTION(sm) = { .name = "sm",
		  .argument = "MANAGER",
		  .choices = "static|opafm|opensm|none",
		  .help = "who programs the fabric (default: static)" };
UP_OPTION(strict) = { .name = "strict", .help = "do only what a real hfi1 does" };
UP_OPTION(seed) = { .name = "seed",
		    .argument = "N",
		    .number = true,
		    .help = "seed for the model's random choices" };

PRINTF_LIKE(2, 3) static int refuse(char **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(error, format, arguments) < 0)
		must_have(NULL);
	va_end(arguments);
	return -1;
}

static bool is_choice(const char *choices, const char *text)
{
	for (size_t length;; choices += length + 1) {
		length = strcspn(choices, "|");
		if (length == strlen(text) && !strncmp(choices, text, length))
			return true;
		if (!choices[length])
			return false;
	}
}

/* Sets *attached to the value within the word, if it has one. */
static bool names(const char *word, const struct option_spec *spec, const char **attached)
{
	size_t length = strlen(spec->name);

	if (word[0] == '-' && spec->letter && word[1] == spec->letter) {
		*attached = word[2] ? word + 2 : NULL;
		return true;
	}
	if (strncmp(word, "--", 2) != 0 || strncmp(word + 2, spec->name, length) != 0)
		return false;
	word += 2 + length;
	*attached = *word ? word + 1 : NULL;
	return !*word || *word == '=';
}

static int add_value(struct options *options, const struct option_spec *spec, const char *text,
		     char **error)
{
	uint64_t number;

	if (spec->argument && (!text || !*text))
		return refuse(error, "--%s needs a value: %s", spec->name,
			      spec->choices ?: spec->argument);
	if (!spec->argument && text)
		return refuse(error, "--%s takes no value", spec->name);
	if (text && spec->choices && !is_choice(spec->choices, text))
		return refuse(error, "--%s takes %s, not '%s'", spec->name, spec->choices, text);
	if (text && spec->number && !number_from_text(text, UINT64_MAX, &number))
		return refuse(error, "--%s takes a number, not '%s'", spec->name, text);
	if (!spec->repeats && options_get(options, spec->name))
		return refuse(error, "--%s is given twice", spec->name);

	options->values =
		xreallocarray(options->values, options->count + 1, sizeof(*options->values));
	options->values[options->count++] = (struct option_value){ spec, text ?: "" };
	return 0;
}

int options_take(struct options *options, char *const *argv, char **error)
{
	FOR_EACH_UP_OPTION(spec)
	{
		const char *text;
		bool separate;

		if (!names(argv[0], spec, &text))
			continue;
		separate = spec->argument && !text;
		return add_value(options, spec, separate ? argv[1] : text, error) ?: 1 + separate;
	}
	return 0;
}

const char *options_nth(const struct options *options, const char *name, size_t index)
{
	for (size_t i = 0; i < options->count; i++)
		if (!strcmp(options->values[i].spec->name, name) && !index--)
			return options->values[i].text;
	return NULL;
}

uint64_t options_number(const struct options *options, const char *name, uint64_t fallback)
{
	const char *text = options_get(options, name);
	uint64_t number;

	return text && number_from_text(text, UINT64_MAX, &number) ? number : fallback;
}

char *options_word(const struct option_value *value)
{
	char *word;

	if (asprintf(&word, "--%s%s%s", value->spec->name, value->spec->argument ? "=" : "",
		     value->text) < 0)
		word = NULL;
	return must_have(word);
}

void options_print_help(FILE *out)
{
	FOR_EACH_UP_OPTION(spec)
	{
		char letter[] = { '-', spec->letter, ',', 0 }, usage[64];

		if (!spec->help)
			continue;
		snprintf(usage, sizeof(usage), "--%s %s", spec->name,
			 spec->choices		?:
				 spec->argument ?:
						  "");
		fprintf(out, "  %3s %-31s %s\n", spec->letter ? letter : "", usage, spec->help);
	}
}

void options_free(struct options *options)
{
	free(options->values);
	*options = (struct options){ 0 };
}
