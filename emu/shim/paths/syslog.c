// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * What management programs send to syslog goes to a file in the fabric directory. An emulated
 * fabric's alarms do not belong in the machine's log, and opafm would fall back on the console.
 */
#undef _FORTIFY_SOURCE
#include <stdarg.h>
#include <syslog.h>
#include <time.h>

#include "emu/abi/control.h"
#include "emu/shim/core/scratch.h"
#include "emu/shim/core/shim.h"

void __syslog_chk(int priority, int flag, const char *format, ...);
void __vsyslog_chk(int priority, int flag, const char *format, va_list arguments);

static atomic_bool also_to_stderr;

static bool is_captured(void)
{
	return shim_dir() && dlsym(RTLD_DEFAULT, "umad_init");
}

static void append_line(const char *message)
{
	SCRATCH(path);
	char when[32] = "";
	time_t now = time(NULL);
	struct tm fields;

	if (!path)
		return;
	if (localtime_r(&now, &fields))
		strftime(when, sizeof(when), "%F %T", &fields);
	snprintf(path, PATH_MAX, "%s/" FABRIC_SYSLOG, shim_dir());

	int fd = REAL(open)(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_ISVTX | 0600);

	if (fd < 0)
		return;
	dprintf(fd, "%s host %u %s[%d]: %s\n", when, shim_host(), program_invocation_short_name,
		getpid(), message);
	close(fd);
}

PRINTF_LIKE(2, 0) static void capture(int priority, const char *format, va_list arguments)
{
	SCRATCH(message);
	int saved = errno;

	if (!message || !(setlogmask(0) & LOG_MASK(LOG_PRI(priority))))
		return;
	vsnprintf(message, PATH_MAX, format, arguments);
	for (size_t length = strlen(message); length && message[length - 1] == '\n';)
		message[--length] = '\0';
	append_line(message);
	if (also_to_stderr)
		dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, message);
	errno = saved;
}

SHIM_EXPORT void openlog(const char *identity, int options, int facility)
{
	also_to_stderr = options & LOG_PERROR;
	if (!is_captured())
		REAL(openlog)(identity, options, facility);
}

SHIM_EXPORT void vsyslog(int priority, const char *format, va_list arguments)
{
	if (is_captured())
		capture(priority, format, arguments);
	else
		REAL(vsyslog)(priority, format, arguments);
}

SHIM_EXPORT void __vsyslog_chk(int priority, int flag, const char *format, va_list arguments)
{
	if (is_captured())
		capture(priority, format, arguments);
	else
		REAL(__vsyslog_chk)(priority, flag, format, arguments);
}

SHIM_EXPORT void syslog(int priority, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsyslog(priority, format, arguments);
	va_end(arguments);
}

SHIM_EXPORT void __syslog_chk(int priority, int flag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	__vsyslog_chk(priority, flag, format, arguments);
	va_end(arguments);
}
