// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/control/text.h"

#include <ctype.h>
#include <errno.h>

bool number_from_text(const char *text, uint64_t max, uint64_t *value)
{
	char *end;

	errno = 0;

	uint64_t number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((unsigned char)text[0]) || *end || errno || number > max)
		return false;
	*value = number;
	return true;
}

size_t utf8_length(const char *text)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = __builtin_clz(~((uint32_t)bytes[0] << 24));
	uint32_t code = bytes[0] & (0x7f >> length);

	if (length == 0)
		return 1;
	if (length == 1 || length > 4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}

	bool is_surrogate = code >= 0xd800 && code <= 0xdfff;

	return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}
