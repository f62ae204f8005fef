// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/text.h"

#include "tests/unit/unit.h"
#include "trace/base/utf8.h"

static const struct {
	const char *text;
	bool good;
	uint64_t value;
} numbers[] = {
	{ "0", true, 0 },
	{ "010", true, 10 },
	{ "0xfF", true, 255 },
	{ "256" },
	{ "" },
	{ "-1" },
	{ "+1" },
	{ " 1" },
	{ "1 " },
	{ "0x" },
	{ "1e2" },
	{ "18446744073709551616" },
};

LOOP_TEST(numbers_are_whole_and_in_range, ARRAY_SIZE(numbers))
{
	uint64_t value = 0;

	ck_assert_int_eq(number_from_text(numbers[_i].text, 255, &value), numbers[_i].good);
	ck_assert_uint_eq(value, numbers[_i].value);
}

/* The edges of the table of well-formed sequences in the Unicode Standard, section 3.9. */
static const struct {
	const char *text;
	size_t length;
} characters[] = {
	{ "a", 1 },
	{ "\xc2\x80", 2 },
	{ "\xe0\xa0\x80", 3 },
	{ "\xf4\x8f\xbf\xbf", 4 },
	{ "\x80" },
	{ "\xc1\xbf" },
	{ "\xe0\x9f\xbf" },
	{ "\xed\xa0\x80" },
	{ "\xf4\x90\x80\x80" },
	{ "\xe2\x82" },
	{ "\xff" },
};

LOOP_TEST(only_well_formed_utf8_has_a_length, ARRAY_SIZE(characters))
{
	ck_assert_uint_eq(utf8_length(characters[_i].text), characters[_i].length);
}
