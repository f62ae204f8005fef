// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The emulated host's name, for programs run with --hostname. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "emu/shim/core/shim.h"

int __gethostname_chk(char *buffer, size_t size, size_t room);

SHIM_EXPORT int uname(struct utsname *names)
{
	const char *name = shim_in_cluster() ? NULL : getenv("SOFTHFI_HOSTNAME");
	int result = REAL(uname)(names);

	if (!result && name)
		snprintf(names->nodename, sizeof(names->nodename), "%s", name);
	return result;
}

SHIM_EXPORT int gethostname(char *buffer, size_t size)
{
	struct utsname names;

	if (!getenv("SOFTHFI_HOSTNAME") || uname(&names))
		return REAL(gethostname)(buffer, size);
	memcpy(buffer, names.nodename, MIN(size, strlen(names.nodename) + 1));
	if (size > strlen(names.nodename))
		return 0;
	return shim_fail(ENAMETOOLONG);
}

SHIM_EXPORT int __gethostname_chk(char *buffer, size_t size, size_t room)
{
	return gethostname(buffer, fortified(size, room));
}
