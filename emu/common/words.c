/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/words.h"

#define SHELL_ONLY "|<>&`$"

const char *word_cut(char **cursor, bool is_command)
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
		} else if (is_command && !quote && strchr(SHELL_ONLY, *in)) {
			return "pipes, redirections and variables need a shell: exec -- sh -c '...'";
		} else {
			*out++ = *in;
		}
	}
	*cursor = *in ? in + 1 : in;
	*out = '\0';
	return quote ? "a quote is not closed" : NULL;
}

void word_write(FILE *out, const char *word)
{
	if (*word && !strpbrk(word, " \t\v\f#'\"\\" SHELL_ONLY)) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++)
		if (*word == '\'')
			fputs("'\\''", out);
		else
			fputc(*word, out);
	fputc('\'', out);
}

char *words_join(int count, const char *const *words)
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	for (int i = 0; i < count; i++)
		fprintf(out, "%s%s", i ? " " : "", words[i]);
	fclose(out);
	return text;
}
