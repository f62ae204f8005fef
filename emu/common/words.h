/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A line's words, quoted as in a shell. */
#pragma once

#include "emu/common/lines.h"

/* Whether only blanks or a comment are left. */
static inline bool words_have_ended(const char *cursor)
{
	return !*skip_blanks(cursor) || *skip_blanks(cursor) == '#';
}

/*
 * Removes the quotes and backslashes of the word at the cursor in place, and moves past it. Returns
 * NULL, or what is wrong. `is_command` refuses what only a shell could do.
 */
const char *word_cut(char **cursor, bool is_command);

/* Writes a word so that word_cut() gives it back. */
void word_write(FILE *out, const char *word);

/* The words as they are, with spaces between them. To free. */
char *words_join(int count, const char *const *words);

/* Of a list that ends with NULL. */
static inline int words_count(char *const *words)
{
	int count = 0;

	while (words[count])
		count++;
	return count;
}
