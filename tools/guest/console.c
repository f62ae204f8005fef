// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tools/guest/console.h"

#include <fnmatch.h>

#include "trace/base/escape.h"

#define USUAL_EXCERPT 15
#define LINES_BEFORE_OOPS 6 /* a page fault says its cause first */

static bool says(const char *line, const char *pattern)
{
	return !fnmatch(pattern, line, 0);
}

static unsigned int news_in(struct console *console, const char *line)
{
	/* Every way to die() prints an error code and the count of deaths. */
	bool oops = says(line, "*: [0-9a-f][0-9a-f][0-9a-f][0-9a-f] \\[#[0-9]*\\]*");
	bool panic = says(line, "*] Kernel panic - not syncing*");

	if ((oops || panic) && !console->trouble_from)
		console->trouble_from = console->count;
	console->in_oops |= oops;
	if (console->in_oops && says(line, "*---\\[ end trace*")) {
		console->in_oops = false;
		return CONSOLE_OOPS;
	}
	if (says(line, "*---\\[ end Kernel panic*"))
		return CONSOLE_PANIC_ENDS;
	if (says(line, "*] reboot: Restarting system*"))
		return CONSOLE_REBOOT;
	return panic ? CONSOLE_PANIC_BEGINS : 0;
}

unsigned int console_take(struct console *console, const char *bytes, size_t size)
{
	unsigned int news = 0;

	for (size_t i = 0; i < size; i++) {
		char *line = console->lines[console->count % CONSOLE_LINES];

		if (bytes[i] == '\n') {
			line[console->column] = '\0';
			console->column = 0;
			console->count++;
			news |= news_in(console, line);
		} else if (bytes[i] && bytes[i] != '\r' && console->column < CONSOLE_COLUMNS) {
			line[console->column++] = bytes[i];
		}
	}
	return news;
}

void console_print_end(struct console *console, FILE *out)
{
	size_t wanted = console->trouble_from ?
				console->count - console->trouble_from + LINES_BEFORE_OOPS + 1 :
				USUAL_EXCERPT;

	/* One place holds the unfinished line. */
	wanted = MIN(wanted, MIN(console->count, CONSOLE_LINES - 1));
	for (size_t i = console->count - wanted; i < console->count; i++) {
		const char *line = console->lines[i % CONSOLE_LINES];

		fputs("  ", out);
		trace_escape(out, line, strlen(line));
		fputc('\n', out);
	}
}
