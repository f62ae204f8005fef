/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/fault/scenario.h"

#include "emu/common/topo/builder.h"

static void add_word(struct step *step, char *word)
{
	step->words = topo_grow(step->words, step->count, sizeof(*step->words));
	step->words[step->count++] = word;
}

/* Removes a word's quotes and backslashes in place, and moves the cursor past it. */
static const char *cut_word(char **cursor)
{
	char *in = *cursor, *out = in, quote = '\0';

	for (; *in && (quote || (*in != ' ' && *in != '\t')); in++) {
		if (*in == quote) {
			quote = '\0';
		} else if (!quote && (*in == '"' || *in == '\'')) {
			quote = *in;
		} else if (*in == '\\' && (!quote || (quote == '"' && strchr("\"\\", in[1])))) {
			if (!in[1])
				return "a command must stand on one line";
			*out++ = *++in;
		} else if (!quote && strchr("|<>&`$", *in)) {
			return "pipes, redirections and variables need a shell: exec -- sh -c '...'";
		} else {
			*out++ = *in;
		}
	}
	*cursor = *in ? in + 1 : in;
	*out = '\0';
	return quote ? "a quote is not closed" : NULL;
}

static bool is_end(const char *cursor)
{
	return !*skip_blanks(cursor) || *skip_blanks(cursor) == '#';
}

static const char *split_line(struct step *step, char *line)
{
	step->must_fail = *line == '!';
	line += step->must_fail;
	for (bool is_first = true; !is_end(line); is_first = false) {
		char *word = line = (char *)skip_blanks(line);

		step->in_background = *word == '&' && is_end(word + 1);
		if (step->in_background)
			break;

		const char *problem = cut_word(&line);

		if (problem)
			return problem;
		if (!is_first || strcmp(word, "softhfi") != 0)
			add_word(step, word);
	}
	add_word(step, NULL);
	return --step->count ? NULL : "a command is missing";
}

const char *scenario_split(struct scenario *scenario, struct text *text)
{
	*scenario = (struct scenario){ 0 };
	for (char *line; (line = text_next_line(text));) {
		scenario->steps = topo_grow(scenario->steps, scenario->count, sizeof(struct step));

		struct step *step = &scenario->steps[scenario->count++];

		*step = (struct step){ .line = text->line };

		const char *problem = split_line(step, line);

		if (problem)
			return problem;
	}
	return NULL;
}

void scenario_free(struct scenario *scenario)
{
	for (size_t i = 0; i < scenario->count; i++)
		free(scenario->steps[i].words);
	free(scenario->steps);
}
