/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Follows a guest's console: keeps it in a file, and notices what the kernel says of its fate. */
#pragma once

#include "trace/base/util.h"

#define CONSOLE_LINES 100
#define CONSOLE_COLUMNS 150

enum console_news {
	CONSOLE_OOPS = 1, /* its whole text has come */
	CONSOLE_PANIC_BEGINS = 2,
	CONSOLE_PANIC_ENDS = 4,
	CONSOLE_REBOOT = 8,
};

struct console {
	char lines[CONSOLE_LINES][CONSOLE_COLUMNS + 1];
	size_t count, column; /* of whole lines, and in the next */
	size_t trouble_from; /* the line after the one at which the present trouble began, or 0 */
	bool in_oops;
};

/* Gives the news in these bytes. */
unsigned int console_take(struct console *console, const char *bytes, size_t size);

/* Prints the last lines, back to the start of an oops or panic, indented and fit for a terminal. */
void console_print_end(struct console *console, FILE *out);
