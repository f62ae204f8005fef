// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Making namespaces, and saying what allows it where the machine refuses. */
#include <errno.h>
#include <fcntl.h>
#include <net/if_arp.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "emu/common/cluster/files.h"
#include "emu/common/cluster/spaces.h"
#include "emu/common/mounts.h"

enum step {
	STEP_NAMESPACES,
	STEP_FILES,
	STEP_SYSFS,
	STEP_TUN,
};

static const char *const subjects[] = {
	[STEP_NAMESPACES] = "namespaces",
	[STEP_FILES] = "a host's own /etc and /dev/shm",
	[STEP_SYSFS] = "a host's own /sys",
	[STEP_TUN] = "TUN interfaces",
};

static const char *const space_names[] = {
	[SPACE_MOUNT] = "/proc/self/ns/mnt",
	[SPACE_NET] = "/proc/self/ns/net",
	[SPACE_UTS] = "/proc/self/ns/uts",
	[SPACE_IPC] = "/proc/self/ns/ipc",
};

static const struct spaces machine = { { -1, -1, -1, -1 } };

struct making {
	struct spaces *spaces;
	int *etc;
	const char *name, *tree;
	enum step step;
};

static const char *cure(enum step step, int error)
{
	if (error == EMFILE || error == ENFILE)
		return "raise `ulimit -n`";
	if (step == STEP_TUN)
		return "load the module tun and let users open /dev/net/tun; Docker needs "
		       "--device /dev/net/tun --cap-add NET_ADMIN";
	if (step == STEP_SYSFS)
		return "no part of /sys may be masked; Docker needs "
		       "--security-opt systempaths=unconfined";
	if (error == ENOSPC)
		return "raise the sysctls user.max_*_namespaces";
	return "Ubuntu needs the sysctl kernel.apparmor_restrict_unprivileged_userns=0, and Docker "
	       "--cap-add SYS_ADMIN --security-opt apparmor=unconfined";
}

static char *refusal(enum step step, int error)
{
	return xasprintf("cannot make %s (%s): %s", subjects[step], strerror(error),
			 cure(step, error));
}

static bool hold(struct spaces *spaces, enum space space)
{
	spaces->fds[space] = open(space_names[space], O_RDONLY | O_CLOEXEC);
	return spaces->fds[space] >= 0;
}

static char *make(const struct spaces *from, int (*work)(void *making), struct making *making)
{
	*making->spaces = machine;

	int error = -spaces_run(from, work, making);

	if (!error)
		return NULL;
	spaces_close(making->spaces);
	return refusal(making->step, error);
}

static int make_base(void *argument)
{
	struct making *making = argument;

	if (!enter_private_mounts() || !hold(making->spaces, SPACE_MOUNT))
		return -errno;
	making->step = STEP_FILES;
	if (!make_common_files())
		return -errno;
	*making->etc = open("/etc", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return *making->etc < 0 ? -errno : 0;
}

char *cluster_base_make(struct cluster_base *base)
{
	return make(&machine, make_base, &(struct making){ &base->spaces, &base->etc });
}

void cluster_base_close(struct cluster_base *base)
{
	close(base->etc);
	spaces_close(&base->spaces);
}

/* A sysfs shows the interfaces of whoever mounted it. /sys/fs holds the machine's cgroups. */
static bool mount_sysfs(void)
{
	int kept = open("/sys/fs", O_PATH | O_CLOEXEC);

	if (kept < 0)
		return false;

	char *hidden = xasprintf("/proc/self/fd/%d", kept);
	bool mounted = !mount("sysfs", "/sys", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) &&
		       !mount(hidden, "/sys/fs", NULL, MS_BIND | MS_REC, NULL);

	free(hidden);
	close(kept);
	return mounted;
}

static int make_host(void *argument)
{
	struct making *making = argument;

	if (unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC) ||
	    sethostname(making->name, strlen(making->name)))
		return -errno;
	for (enum space space = 0; space < SPACE_COUNT; space++)
		if (!hold(making->spaces, space))
			return -errno;
	making->step = STEP_FILES;
	if (!make_host_files(making->name, making->tree))
		return -errno;
	making->step = STEP_SYSFS;
	return mount_sysfs() ? 0 : -errno;
}

char *spaces_make(struct spaces *host, const struct cluster_base *base, const char *name,
		  const char *tree)
{
	return make(&base->spaces, make_host, &(struct making){ host, .name = name, .tree = tree });
}

static int try_interface(void *unused)
{
	int fd = tun_open("ib0", ARPHRD_INFINIBAND);

	return fd < 0 ? fd : close(fd);
}

char *cluster_probe(const struct cluster_base *base)
{
	struct spaces host;
	char *refused = spaces_make(&host, base, "probe", "nowhere");

	if (refused)
		return refused;

	int error = -spaces_run(&host, try_interface, NULL);

	spaces_close(&host);
	return error ? refusal(STEP_TUN, error) : NULL;
}
