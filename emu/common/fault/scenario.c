/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/fault/scenario.h"

#include "emu/common/topo/builder.h"
#include "emu/common/words.h"

static const char *split_line(struct step *step, char *line)
{
	step->must_fail = *line == '!';
	line += step->must_fail;
	for (bool is_first = true; !words_have_ended(line); is_first = false) {
		char *word = line = (char *)skip_blanks(line);

		step->in_background = *word == '&' && words_have_ended(word + 1);
		if (step->in_background)
			break;

		const char *problem = word_cut(&line, true);

		if (problem)
			return problem;
		if (!is_first || strcmp(word, "softhfi") != 0)
			APPEND(step->words, step->count, word);
	}
	APPEND(step->words, step->count, NULL);
	return --step->count ? NULL : "a command is missing";
}

const char *scenario_split(struct scenario *scenario, struct text *text)
{
	*scenario = (struct scenario){ 0 };
	for (char *line; (line = text_next_line(text));) {
		scenario->steps = xgrow(scenario->steps, scenario->count, sizeof(struct step));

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
