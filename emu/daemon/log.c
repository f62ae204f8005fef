// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <errno.h>
#include <stdarg.h>
#include <time.h>

#include "emu/common/directory.h"
#include "emu/daemon/daemon.h"
#include "trace/base/escape.h"

PRINTF_LIKE(2, 0) static void print_line(const char *prefix, const char *format, va_list arguments)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);

	char *safe = trace_escape_copy(text);

	fprintf(stderr, "%s %s\n", prefix, safe);
	free(safe);
}

int daemon_fail(enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_line("softhfi:", format, arguments);
	va_end(arguments);
	return status;
}

int daemon_fail_with(enum status status, char *message)
{
	if (!message)
		return 0;
	daemon_fail(status, "%s", message);
	free(message);
	return status;
}

int daemon_cannot_make(const struct daemon *daemon, const char *name)
{
	if (errno == EEXIST)
		return daemon_fail_with(STATUS_REFUSED, fabric_dir_taken(daemon->dir, name));
	return daemon_fail(STATUS_REFUSED, "cannot make %s/%s: %m", daemon->dir, name);
}

void daemon_log(const char *format, ...)
{
	time_t now = time(NULL);
	va_list arguments;
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%F %T", localtime_r(&now, &(struct tm){ 0 }));
	va_start(arguments, format);
	print_line(stamp, format, arguments);
	va_end(arguments);
}
