/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Text files as people save them, and the pieces of a line. */
#pragma once

#include "trace/base/util.h"

#define TEXT_MAX_SIZE ((size_t)1 << 30)

/* UTF-8, or whatever bytes the file held, with "\n" between lines and a terminator. */
struct text {
	char *bytes;
	bool was_utf16;
	char *next; /* the first line not yet taken */
	unsigned int line; /* the number of the last one that was */
};

/* Each returns NULL, or the reason for failure. The caller frees `bytes` either way. */
const char *text_read(struct text *text, const char *path, size_t limit); /* "-": standard input */
const char *text_decode(struct text *text, const void *data, size_t size);

/* Cuts out the next line, without the blanks around it. Returns NULL at the end. */
char *text_next_line(struct text *text);

/* These skip blanks, and move the cursor only if they find what they are asked for. */
bool take_char(const char **cursor, char c);
bool take_word(const char **cursor, const char *word); /* in any letter case */
bool take_number(const char **cursor, int base, uint64_t *number); /* base 0: "0x" means 16 */

static inline const char *skip_blanks(const char *cursor)
{
	while (*cursor == ' ' || *cursor == '\t')
		cursor++;
	return cursor;
}
