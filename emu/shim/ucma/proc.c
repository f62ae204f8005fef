// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Adds ib0 to the machine's /proc. The host's tree holds its line for each table in net/. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/abi/rdma_cm.h"
#include "emu/shim/paths/resolve.h"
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
	const char *table = strrchr(path->rule->prefix, '/');
	char name[64];
	SCRATCH(line);

	if (!line || strcmp(strrchr(path->seen, '/'), table) != 0 || flags & O_DIRECTORY)
		return PATH_DECLINED;
	need_host_tree();
	snprintf(line, PATH_MAX, "%s/hosts/%u/proc/net%s", shim_dir(), shim_host(), table);
	if (REAL(access)(line, F_OK))
		return PATH_DECLINED;
	snprintf(name, sizeof(name), SNAPSHOT_MARK "%s", path->seen);

	int fd = memfd_create(name, flags & O_CLOEXEC ? MFD_CLOEXEC : 0);

	if (fd < 0)
		return -1;
	if (append_file(fd, path->seen) && append_file(fd, line) && !fchmod(fd, 0444) &&
	    !REAL(lseek)(fd, 0, SEEK_SET))
		return fd;
	REAL(close)(fd);
	return -1;
}

static bool is_stand_in(void)
{
	return !shim_in_cluster();
}

#define RULE(id, ...)                                                                  \
	REGISTER(path_rules, struct path_rule, id) = { __VA_ARGS__, .read_only = true, \
						       .applies = is_stand_in }
#define TABLE(id, path) RULE(id, path, .in_place = true, .open = open_table)

TABLE(net_dev, "/proc/net/dev");
TABLE(net_route, "/proc/net/route");
TABLE(process_net_dev, "/proc/*/net/dev");
TABLE(process_net_route, "/proc/*/net/route");
TABLE(thread_net_dev, "/proc/*/task/*/net/dev");
TABLE(thread_net_route, "/proc/*/task/*/net/route");
RULE(ib0_settings, "/proc/sys/net/ipv4/conf/" IB0_NAME, .if_present = true);
RULE(ib0_neighbor_settings, "/proc/sys/net/ipv4/neigh/" IB0_NAME, .if_present = true);
