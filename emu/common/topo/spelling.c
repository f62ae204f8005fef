/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/spelling.h"

#include <ctype.h>

#include "emu/common/topo/topology.h"

/* A name is also entered with each of its characters in turn replaced by one of these. */
#define ANY_LETTER '?'
#define ANY_DIGIT '#'

struct word {
	char text[TOPO_DESCRIPTION_SIZE + 2];
	size_t length;
};

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

/* One hyphen stays between two numbers, so that 1-11 and 11-1 differ. */
static struct word fold(const char *name)
{
	struct word word = { 0 };

	for (const char *next = name; *next; next++) {
		bool follows_digit = word.length && is_digit(word.text[word.length - 1]);

		if (*next == '0' && !follows_digit && is_digit(next[1]))
			continue;
		if (isalnum((unsigned char)*next) || !isascii(*next))
			word.text[word.length++] = tolower((unsigned char)*next);
		else if (follows_digit && is_digit(next[1]))
			word.text[word.length++] = '-';
	}
	return word;
}

/* Replaces `removed` characters at `at` with a text. */
static struct word edited(const struct word *word, size_t at, size_t removed, const char *text)
{
	struct word result;

	result.length = snprintf(result.text, sizeof(result.text), "%.*s%s%s", (int)at, word->text,
				 text, word->text + at + removed);
	return result;
}

void spelling_add(struct topo_map **dictionary, const char *name, int value)
{
	struct word word = fold(name);

	if (topo_map_get_name(*dictionary, word.text) >= 0)
		return;
	topo_map_put_name(dictionary, word.text, value);
	for (size_t at = 0; at < word.length; at++) {
		char any[] = { is_digit(word.text[at]) ? ANY_DIGIT : ANY_LETTER, '\0' };

		topo_map_put_name(dictionary, edited(&word, at, 1, any).text, value);
	}
}

int spelling_find(struct topo_map *dictionary, const char *name, int except)
{
	static const char any_letter[] = { ANY_LETTER, '\0' }, any_digit[] = { ANY_DIGIT, '\0' };
	struct word word = fold(name);

	for (size_t at = 0; at <= word.length; at++) {
		char here = word.text[at], next = here ? word.text[at + 1] : '\0';
		struct word tries[6] = { word, edited(&word, at, 0, any_letter) };
		size_t count = 2;

		if (here)
			tries[count++] = edited(&word, at, 1, any_letter);
		if (here && !is_digit(here)) {
			tries[count++] = edited(&word, at, 1, any_digit);
			tries[count++] = edited(&word, at, 1, "");
		}
		if (next && !(is_digit(here) && is_digit(next)))
			tries[count++] = edited(&word, at, 2, (char[]){ next, here, '\0' });
		while (count--) {
			int value = topo_map_get_name(dictionary, tries[count].text);

			if (value >= 0 && value != except)
				return value;
		}
	}
	return -1;
}
