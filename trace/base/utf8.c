// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/base/utf8.h"

#include <stdbool.h>

size_t utf8_decode(const char *text, size_t size, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = __builtin_clz(~((uint32_t)bytes[0] << 24));

	*code = bytes[0] & (0x7f >> length);
	if (length == 0)
		return 1;
	if (length == 1 || length > 4 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}

	bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;

	return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}
