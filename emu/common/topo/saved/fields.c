/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/saved/fields.h"

#define LEAST_RUN 3
#define FNV_PRIME 0x01000193
#define NUMBER_ROOM sizeof("18446744073709551615")

static const char digits[] = "0123456789abcdef";

#define for_each_field(field, fields) for (const struct field *field = fields; field->key; field++)

static uint64_t number_at(const void *numbers, size_t unit, size_t index)
{
	return unit == 1 ? ((const uint8_t *)numbers)[index] :
	       unit == 2 ? ((const uint16_t *)numbers)[index] :
	       unit == 4 ? ((const uint32_t *)numbers)[index] :
			   ((const uint64_t *)numbers)[index];
}

static void set_number_at(void *numbers, size_t unit, size_t index, uint64_t value)
{
	if (unit == 1)
		((uint8_t *)numbers)[index] = value;
	else if (unit == 2)
		((uint16_t *)numbers)[index] = value;
	else if (unit == 4)
		((uint32_t *)numbers)[index] = value;
	else
		((uint64_t *)numbers)[index] = value;
}

static void put_bytes(struct page *page, const char *bytes, size_t size)
{
	if (page->size + size >= page->room) {
		page->room = 2 * (page->size + size) + 1;
		page->text = xreallocarray(page->text, page->room, 1);
	}
	while (size--)
		page->text[page->size++] = *bytes++;
	page->text[page->size] = '\0';
}

void page_put(struct page *page, const char *text)
{
	put_bytes(page, text, strlen(text));
}

/* printf() would take most of the time of saving, since the tables hold millions. */
void page_number(struct page *page, uint64_t number, enum field_style style)
{
	char text[NUMBER_ROOM], *end = text + sizeof(text), *at = end;

	if (style == FIELD_HEX && number) {
		for (; number; number /= 16)
			*--at = digits[number % 16];
		*--at = 'x';
		*--at = '0';
	} else {
		do
			*--at = digits[number % 10];
		while (number /= 10);
	}
	put_bytes(page, at, end - at);
}

static void put_byte(struct page *page, uint8_t byte)
{
	put_bytes(page, (char[]){ digits[byte / 16], digits[byte % 16] }, 2);
}

void page_quote(struct page *page, const char *text)
{
	page_put(page, "\"");
	for (; *text; text++) {
		if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
			put_bytes(page, text, 1);
		} else {
			page_put(page, "\\x");
			put_byte(page, *text);
		}
	}
	page_put(page, "\"");
}

/* How many numbers from `first` on rise by `step` each. */
static size_t run_length(const void *numbers, size_t unit, size_t first, size_t count, int step)
{
	uint64_t value = number_at(numbers, unit, first);
	size_t end = first + 1;

	while (end < count && value + step >= value &&
	       number_at(numbers, unit, end) == (value += step))
		end++;
	return end - first;
}

void page_list(struct page *page, const void *numbers, size_t unit, size_t count,
	       enum field_style style)
{
	for (size_t i = 0; i < count;) {
		uint64_t value = number_at(numbers, unit, i);
		int step = i + 1 < count && number_at(numbers, unit, i + 1) != value;
		size_t run = run_length(numbers, unit, i, count, step);

		if (i)
			put_bytes(page, ",", 1);
		page_number(page, value, style);
		if (run >= LEAST_RUN) {
			put_bytes(page, step ? "-" : "*", 1);
			page_number(page, step ? value + run - 1 : run,
				    step ? style : FIELD_DECIMAL);
		}
		i += run >= LEAST_RUN ? run : 1;
	}
}

/* How many of its numbers are to be written. */
static size_t used_count(const struct field *field, const void *object)
{
	const void *member = (const char *)object + field->offset;
	size_t count = field->size / field->unit;

	if (field->style == FIELD_TEXT)
		return !!*(const char *const *)member;
	while (count && number_at(member, field->unit, count - 1) == field->usual)
		count--;
	return count;
}

bool fields_are_usual(const struct field *fields, const void *object)
{
	for_each_field(field, fields)
		if (used_count(field, object))
			return false;
	return true;
}

void page_fields(struct page *page, const struct field *fields, const void *object, const char *gap)
{
	for_each_field(field, fields) {
		const void *member = (const char *)object + field->offset;
		size_t count = used_count(field, object);

		if (!count)
			continue;
		page_put(page, gap);
		page_put(page, field->key);
		page_put(page, "=");
		if (field->style == FIELD_TEXT)
			page_quote(page, *(const char *const *)member);
		else if (field->style == FIELD_WORD)
			page_put(page, field->words[number_at(member, field->unit, 0)]);
		else if (field->style == FIELD_BYTES)
			for (size_t i = 0; i < count; i++)
				put_byte(page, number_at(member, 1, i));
		else
			page_list(page, member, field->unit, count, field->style);
	}
}

void fields_reset(const struct field *fields, void *object)
{
	for_each_field(field, fields) {
		memset((char *)object + field->offset, 0, field->size);
		if (field->usual)
			set_number_at((char *)object + field->offset, field->unit, 0, field->usual);
	}
}

void fields_copy(const struct field *fields, void *to, const void *from)
{
	for_each_field(field, fields)
		memcpy((char *)to + field->offset, (const char *)from + field->offset, field->size);
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool ends_word(char c)
{
	return !c || is_blank(c) || c == '#';
}

static char *after_blanks(char *at)
{
	while (is_blank(*at))
		at++;
	return at;
}

/* 16 for what is no digit. */
static unsigned int digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 'a' - 'A';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

static bool read_number(char **cursor, uint64_t max, uint64_t *number)
{
	unsigned int base = (*cursor)[0] == '0' && (*cursor)[1] == 'x' ? 16 : 10;
	char *first = *cursor + (base == 16 ? 2 : 0), *at = first;
	uint64_t value = 0;

	for (unsigned int digit; (digit = digit_value(*at)) < base; at++)
		if (__builtin_mul_overflow(value, base, &value) ||
		    __builtin_add_overflow(value, digit, &value))
			return false;
	*number = value;
	*cursor = at;
	return at > first && value <= max;
}

static bool read_range(char **cursor, uint64_t max, uint64_t *first, uint64_t *last)
{
	if (!read_number(cursor, max, first))
		return false;
	*last = *first;
	if (**cursor != '-')
		return true;
	++*cursor;
	return read_number(cursor, max, last) && *last >= *first;
}

static bool finish_word(char **cursor, char *end)
{
	if (ends_word(*end))
		*cursor = end;
	return ends_word(*end);
}

bool scan_number(char **cursor, uint64_t max, uint64_t *number)
{
	char *at = after_blanks(*cursor);

	return read_number(&at, max, number) && finish_word(cursor, at);
}

bool scan_range(char **cursor, uint64_t max, uint64_t *first, uint64_t *last)
{
	char *at = after_blanks(*cursor);

	return read_range(&at, max, first, last) && finish_word(cursor, at);
}

size_t scan_list(char **cursor, void *numbers, size_t unit, size_t room, uint64_t max)
{
	char *at = after_blanks(*cursor);

	for (size_t count = 0;; at++) {
		uint64_t first, last, times = 1;

		if (!read_range(&at, max, &first, &last) || last - first >= room)
			return 0;
		if (last > first) {
			times = last - first + 1;
		} else if (*at == '*') {
			at++;
			if (!read_number(&at, room, &times))
				return 0;
		}
		if (!times || times > room - count)
			return 0;
		for (; times--; first += first < last)
			set_number_at(numbers, unit, count++, first);
		if (*at != ',')
			return finish_word(cursor, at) ? count : 0;
	}
}

/* -1 unless two hexadecimal digits stand there. */
static int byte_at(const char *at)
{
	return digit_value(at[0]) < 16 && digit_value(at[1]) < 16 ?
		       (int)(digit_value(at[0]) * 16 + digit_value(at[1])) :
		       -1;
}

const char *scan_text(char **cursor)
{
	char *text = after_blanks(*cursor), *out = text, *at = text + 1;

	if (*text != '"')
		return NULL;
	for (; *at != '"'; at++) {
		if (!*at || (*at == '\\' && (at[1] != 'x' || byte_at(at + 2) <= 0)))
			return NULL;
		if (*at == '\\') {
			*out++ = byte_at(at + 2);
			at += 3;
		} else {
			*out++ = *at;
		}
	}
	*out = '\0';
	return finish_word(cursor, at + 1) ? text : NULL;
}

static bool scan_bytes(char **cursor, uint8_t *bytes, size_t room)
{
	char *at = *cursor;

	for (; room && byte_at(at) >= 0; room--, at += 2)
		*bytes++ = byte_at(at);
	return finish_word(cursor, at);
}

static bool scan_word(char **cursor, const struct field *field, void *member)
{
	for (uint64_t value = 0; value <= field->max; value++) {
		const char *word = field->words[value];

		if (word && !strncmp(*cursor, word, strlen(word)) &&
		    finish_word(cursor, *cursor + strlen(word))) {
			set_number_at(member, field->unit, 0, value);
			return true;
		}
	}
	return false;
}

/* Returns NULL, or what was expected, to free. */
static char *scan_value(char **cursor, const struct field *field, void *member)
{
	uint64_t max = field->max ?: UINT64_MAX >> (64 - 8 * field->unit);
	size_t room = field->size / field->unit;

	memset(member, 0, field->size);
	if (field->style == FIELD_TEXT) {
		*(const char **)member = scan_text(cursor);
		return *(const char **)member ? NULL : xstrdup("a text in quotes");
	}
	if (field->style == FIELD_WORD)
		return scan_word(cursor, field, member) ?
			       NULL :
			       xasprintf("a word such as %s", field->words[max]);
	if (field->style == FIELD_BYTES)
		return scan_bytes(cursor, member, room) ?
			       NULL :
			       xasprintf("up to %zu pairs of hexadecimal digits", room);
	if (scan_list(cursor, member, field->unit, room, max))
		return NULL;
	return room > 1 ? xasprintf("up to %zu numbers from 0 to %ju", room, (uintmax_t)max) :
			  xasprintf("a number from 0 to %ju", (uintmax_t)max);
}

char *scan_fields(char **cursor, const struct field *fields, void *object)
{
	uint64_t seen = 0;

	while (!ends_word(*(*cursor = after_blanks(*cursor)))) {
		size_t length = strcspn(*cursor, "= \t");
		const struct field *field = fields;

		while (field->key &&
		       (*field->key != **cursor || strncmp(field->key, *cursor, length) != 0 ||
			field->key[length]))
			field++;
		if (!field->key || (*cursor)[length] != '=')
			return xasprintf("'%.*s' does not belong on this line",
					 (int)MIN(length, 40), *cursor);
		if (seen & BIT(field - fields))
			return xasprintf("%s is given twice", field->key);
		seen |= BIT(field - fields);
		*cursor += length + 1;

		char *expected = scan_value(cursor, field, (char *)object + field->offset);

		if (expected) {
			char *message = xasprintf("%s takes %s", field->key, expected);

			free(expected);
			return message;
		}
	}
	return NULL;
}

uint32_t check_add(uint32_t check, const char *text, size_t size)
{
	bool is_quoted = false, has_begun = false, owes_blank = false;

	for (const char *end = text + size; text < end; text++) {
		if (*text == '\n') {
			is_quoted = has_begun = owes_blank = false;
		} else if (!is_quoted && is_blank(*text)) {
			owes_blank = true;
		} else if (!is_quoted && *text == '#') {
			text = strchrnul(text, '\n') - 1;
		} else {
			if (owes_blank || !has_begun)
				check = (check ^ ' ') * FNV_PRIME;
			check = (check ^ (uint8_t)*text) * FNV_PRIME;
			is_quoted ^= *text == '"';
			has_begun = true;
			owes_blank = false;
		}
	}
	return check;
}
