/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/fault/scenario.h"
#include "tests/unit/unit.h"

/* Each step comes back as "LINE[!][&] <word>...", or the last as "LINE: problem". */
static const char *const scenarios[][2] = {
	{ "\xef\xbb\xbf# note\r\n\r\n softhfi link\tdown sw0/1 # why\r\n",
	  "3 <link><down><sw0/1>" },
	{ "a 'b \"c' \"d \\\" \\n $\" e\\ f#g ''", "1 <a><b \"c><d \" \\n $><e f#g><>" },
	{ "! path a b\nexec -- x '&' & # later", "1! <path><a><b>2& <exec><--><x><&>" },
	{ "echo softhfi MF0;ib5:SX6036/U1", "1 <echo><softhfi><MF0;ib5:SX6036/U1>" },
	{ "a\nb 'c", "2: a quote is not closed" },
	{ "a \"b\\", "1: a command must stand on one line" },
	{ "a \\\nb", "1: a command must stand on one line" },
	{ "a > b", "1: pipes, redirections and variables need a shell" },
	{ "a && b", "1: pipes, redirections and variables need a shell" },
	{ "softhfi", "1: a command is missing" },
};

LOOP_TEST(lines_split_as_in_a_shell, ARRAY_SIZE(scenarios))
{
	struct scenario scenario;
	struct text text;
	char result[256] = "";
	FILE *out = fmemopen(result, sizeof(result), "w");

	ck_assert_ptr_null(text_decode(&text, scenarios[_i][0], strlen(scenarios[_i][0])));

	const char *problem = scenario_split(&scenario, &text);

	if (problem)
		fprintf(out, "%u: %.*s", text.line, (int)strcspn(problem, ":"), problem);
	for (size_t i = 0; !problem && i < scenario.count; i++) {
		const struct step *step = &scenario.steps[i];

		fprintf(out, "%u%s%s ", step->line, step->must_fail ? "!" : "",
			step->in_background ? "&" : "");
		for (char **word = step->words; *word; word++)
			fprintf(out, "<%s>", *word);
	}
	fclose(out);
	ck_assert_str_eq(result, scenarios[_i][1]);
	scenario_free(&scenario);
	text_free(&text);
}
