// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/text.h"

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
