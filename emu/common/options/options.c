// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/options/options.h"

#include <getopt.h>

#include "emu/common/text.h"

#define FIRST_LONG_CODE 256 /* above every letter */

static const struct option_spec help_option = { "help", 'h' };

bool is_up_option(const struct option_spec *spec)
{
	FOR_EACH_UP_OPTION(registered)
	{
		if (registered == spec)
			return true;
	}
	return false;
}

void option_list_add(struct option_list *list, const struct option_spec *spec)
{
	APPEND(list->specs, list->count, spec);
}

void option_print(const struct option_spec *spec, int width)
{
	char letter[] = { '-', spec->letter, ',', '\0' };

	printf("  %3s --%s %-*s %s\n", spec->letter ? letter : "", spec->name,
	       width - (int)strlen(spec->name), option_placeholder(spec) ?: "", spec->help);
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

static char *misused(const struct option_spec *spec)
{
	return spec->argument ?
		       xasprintf("--%s needs a value: %s", spec->name, option_placeholder(spec)) :
		       xasprintf("--%s takes no value", spec->name);
}

static char *add_value(struct options *options, const struct option_spec *spec, const char *text)
{
	uint64_t number;

	if (is_up_option(spec) && spec->argument && !*text)
		return misused(spec);
	if (spec->choices && !is_choice(spec->choices, text))
		return xasprintf("--%s takes %s, not '%s'", spec->name, spec->choices, text);
	if (spec->number && !number_from_text(text, UINT64_MAX, &number))
		return xasprintf("--%s takes a number, not '%s'", spec->name, text);
	if (is_up_option(spec) && !spec->repeats && options_get(options, spec->name))
		return xasprintf("--%s is given twice", spec->name);
	APPEND(options->values, options->count, (struct option_value){ spec, text });
	return NULL;
}

/* --help follows the known options. */
static const struct option_spec *spec_at(const struct option_list *known, size_t index)
{
	return index < known->count ? known->specs[index] : &help_option;
}

static const struct option_spec *spec_by_code(const struct option_list *known, int code)
{
	for (size_t i = 0; i <= known->count; i++)
		if (code == (spec_at(known, i)->letter ?: FIRST_LONG_CODE + (int)i))
			return spec_at(known, i);
	return NULL;
}

static void describe(const struct option_list *known, struct option *long_forms, char *letters)
{
	for (size_t i = 0; i <= known->count; i++) {
		const struct option_spec *spec = spec_at(known, i);

		long_forms[i] = (struct option){ spec->name, !!spec->argument, NULL,
						 spec->letter ?: FIRST_LONG_CODE + (int)i };
		if (spec->letter)
			letters += sprintf(letters, spec->argument ? "%c:" : "%c", spec->letter);
	}
}

static char *refusal(const struct option_list *known, const char *program, const char *word)
{
	const struct option_spec *spec = spec_by_code(known, optopt);
	char letter[] = { '-', optopt, '\0' };

	return spec ? misused(spec) :
		      xasprintf("unknown option '%s'; see '%s --help'", optopt ? letter : word,
				program);
}

/* Only a real manager can program a guest's port, so command and daemon both assume one. */
static void imply_manager(struct options *options)
{
	FOR_EACH_UP_OPTION(spec)
	if (!strcmp(spec->name, "sm") && options_get(options, "guest") &&
	    !options_get(options, "sm"))
		add_value(options, spec, "opafm");
}

char *options_parse(struct options *options, const struct option_list *known, const char *program,
		    bool args_end_options, int count, char *const *words)
{
	struct option *long_forms = xcalloc(known->count + 2, sizeof(*long_forms));
	char *letters = xmalloc(2 * known->count + sizeof("+:h")), *error = NULL;
	char **args = memcpy(xcalloc(count + 1, sizeof(*args)), words, count * sizeof(*args));
	int code;

	*options = (struct options){ .args = args };
	describe(known, long_forms, stpcpy(letters, args_end_options ? "+:" : ":"));
	optind = 0;
	while (!error && (code = getopt_long(count, args, letters, long_forms, NULL)) != -1) {
		const struct option_spec *spec = spec_by_code(known, code);

		error = spec ? add_value(options, spec, optarg ?: "") :
			       refusal(known, program, args[optind - 1]);
	}
	imply_manager(options);
	options->arg_count = count - optind;
	memmove(args, args + optind, (options->arg_count + 1) * sizeof(*args));
	free(letters);
	free(long_forms);
	return error;
}

const char *options_get(const struct options *options, const char *name)
{
	for (size_t i = options->count; i--;)
		if (!strcmp(options->values[i].spec->name, name))
			return options->values[i].text;
	return NULL;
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
	return xasprintf("--%s%s%s", value->spec->name, value->spec->argument ? "=" : "",
			 value->text);
}

void options_free(struct options *options)
{
	free(options->values);
	free(options->args);
	*options = (struct options){ 0 };
}
