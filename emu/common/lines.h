/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The reader of every text file, as people save them, and the pieces of a line. */
#pragma once

#include "trace/base/util.h"

#define TEXT_MAX_SIZE ((size_t)1 << 30)

/*
 * A file without the colour codes and no-break spaces of terminals and web pages, and with "\n"
 * between lines. UTF-16 is known by its byte-order mark. Other bytes are taken as they are, since a
 * node's description need not be in any encoding.
 */
struct text {
	char *bytes; /* in the file's own encoding */
	size_t size;
	const char *encoding; /* "UTF-16LE" or "UTF-16BE", or NULL */
	char *decoded; /* from that to UTF-8 */
	char *next; /* the first line not yet taken */
	unsigned int line; /* the number of the last one that was */
};

/* Each returns NULL, or the reason for failure. Free the text either way. */
const char *text_read(struct text *text, const char *path, size_t limit); /* "-": standard input */
const char *text_decode(struct text *text, const void *data, size_t size);
void text_free(struct text *text);

/* Cuts out and trims the next line that is neither blank nor a # comment. NULL at the end. */
char *text_next_line(struct text *text);

/* "SOURCE:LINE: CAUSE", or without the line if that is 0. To free; it frees `cause`. */
char *text_placed(const char *source, unsigned int line, char *cause);

/* Where in `bytes` the first word after so many lines starts, while no line is cut out. */
size_t text_offset(const struct text *text, unsigned int lines);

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
