// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Adds ib0's line to the machine's tables in /proc/net. The host's tree holds that line. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/shim/core/shim.h"
#include "emu/shim/paths/paths.h"
#include "emu/shim/sysfs/reread.h"

static bool append_file(int to, const char *path)
{
	char bytes[512];
	ssize_t size;
	int from = REAL(open)(path, O_RDONLY | O_CLOEXEC);

	if (from < 0)
		return false;
	do
		size = REAL(read)(from, bytes, sizeof(bytes));
	while (size > 0 && REAL(write)(to, bytes, size) == size);
	REAL(close)(from);
	return !size;
}

static int open_table(const struct path *path, int flags, mode_t mode)
{
	char name[64];

	if (strcmp(path->seen, path->rule->prefix) != 0 || flags & O_DIRECTORY)
		return PATH_DECLINED;
	snprintf(name, sizeof(name), SNAPSHOT_MARK "%s", path->rule->prefix);

	int fd = memfd_create(name, flags & O_CLOEXEC ? MFD_CLOEXEC : 0);

	if (fd < 0)
		return -1;
	if (append_file(fd, path->seen) && append_file(fd, path->real) && !fchmod(fd, 0444) &&
	    !REAL(lseek)(fd, 0, SEEK_SET))
		return fd;
	REAL(close)(fd);
	return -1;
}

#define TABLE(id, path)                                                                     \
	REGISTER(path_rules, struct path_rule, id) = {                                      \
		.prefix = (path), .if_present = true, .read_only = true, .open = open_table \
	}

TABLE(net_dev, "/proc/net/dev");
TABLE(net_route, "/proc/net/route");
TABLE(own_net_dev, "/proc/self/net/dev");
TABLE(own_net_route, "/proc/self/net/route");
