/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The words of a saved fabric: KEY=VALUE, lists, quoted text and checks. See docs/saving.md. */
#pragma once

#include "trace/base/util.h"

enum field_style {
	FIELD_DECIMAL, /* a number, or a list of them without its last zeros */
	FIELD_HEX,
	FIELD_BYTES, /* two hexadecimal digits for each, likewise */
	FIELD_WORD,
	FIELD_TEXT, /* a `const char *`, NULL if left out */
};

/* A member of a struct, and its key. A table of them has 64 at most, and ends with a NULL key. */
struct field {
	const char *key;
	uint16_t offset;
	uint16_t size; /* of the whole member */
	uint8_t unit; /* bytes of one number */
	enum field_style style;
	uint64_t max; /* 0 for whatever fits */
	uint64_t usual; /* what a single number is if it is left out; all else is 0 */
	const char *const *words; /* by value, up to `max`; NULL for none of that value */
};

/* A growing text. Start it zeroed. */
struct page {
	char *text;
	size_t size, room;
};

void page_put(struct page *page, const char *text);
void page_number(struct page *page, uint64_t number, enum field_style style);
void page_quote(struct page *page, const char *text);
/* As "1,4-9,0*16". */
void page_list(struct page *page, const void *numbers, size_t unit, size_t count,
	       enum field_style style);
/* Writes those that are not as usual, each after `gap`. */
void page_fields(struct page *page, const struct field *fields, const void *object,
		 const char *gap);
bool fields_are_usual(const struct field *fields, const void *object);
void fields_reset(const struct field *fields, void *object);
void fields_copy(const struct field *fields, void *to, const void *from);

/* These skip blanks, and move the cursor only on success. Text is unquoted in place. */
bool scan_number(char **cursor, uint64_t max, uint64_t *number);
bool scan_range(char **cursor, uint64_t max, uint64_t *first, uint64_t *last); /* "4-9" or "4" */
const char *scan_text(char **cursor);
/* Gives how many numbers it stored, or 0 for a bad list or one of more than `room`. */
size_t scan_list(char **cursor, void *numbers, size_t unit, size_t room, uint64_t max);
/* Reads to the end of the line. Returns NULL, or a message to free. */
char *scan_fields(char **cursor, const struct field *fields, void *object);

#define CHECK_START 0x811c9dc5

/* Adds lines to a check (FNV-1a). Outside quotes, blanks count as one, and comments not at all. */
uint32_t check_add(uint32_t check, const char *text, size_t size);
