// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Entering namespaces that exist. */
#include "emu/common/cluster/spaces.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/nsfs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_STACK_SIZE (256 * 1024)

static const int kept_capabilities[] = { CAP_NET_ADMIN, CAP_NET_BIND_SERVICE, CAP_NET_RAW,
					 CAP_SYS_ADMIN, CAP_SYS_CHROOT };

void spaces_close(struct spaces *spaces)
{
	for (int i = 0; i < SPACE_COUNT; i++)
		if (spaces->fds[i] >= 0)
			close(spaces->fds[i]);
}

/* EINVAL says that we are there already. */
static bool enter_owner(int space)
{
	int owner = ioctl(space, NS_GET_USERNS);

	if (owner < 0)
		return false;

	bool entered = !setns(owner, CLONE_NEWUSER) || errno == EINVAL;

	close(owner);
	return entered;
}

static bool enter(const struct spaces *spaces)
{
	if (spaces->fds[SPACE_MOUNT] >= 0 && !enter_owner(spaces->fds[SPACE_MOUNT]))
		return false;
	for (int i = 0; i < SPACE_COUNT; i++)
		if (spaces->fds[i] >= 0 && setns(spaces->fds[i], 0))
			return false;
	return true;
}

static bool keep_capabilities(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	if (syscall(SYS_capget, &header, sets))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(kept_capabilities); i++) {
		sets[0].inheritable |= BIT(kept_capabilities[i]);
		if (syscall(SYS_capset, &header, sets) ||
		    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, kept_capabilities[i], 0, 0))
			return false;
	}
	return true;
}

bool spaces_join(const struct spaces *host)
{
	return enter(host) && keep_capabilities();
}

struct errand {
	const struct spaces *spaces;
	int (*work)(void *argument);
	void *argument;
	int result;
};

static int run_errand(void *argument)
{
	struct errand *errand = argument;

	errand->result = enter(errand->spaces) ? errand->work(errand->argument) : -errno;
	return 0;
}

/* A process with threads cannot change its user namespace, and fork() would copy the fabric. */
int spaces_run(const struct spaces *spaces, int (*work)(void *argument), void *argument)
{
	struct errand errand = { spaces, work, argument, -EINTR };
	char *stack = xmalloc(CHILD_STACK_SIZE);
	pid_t child = clone(run_errand, stack + CHILD_STACK_SIZE,
			    CLONE_VM | CLONE_FILES | CLONE_VFORK, &errand);

	if (child < 0)
		errand.result = -errno;
	else
		TEMP_FAILURE_RETRY(waitpid(child, NULL, __WCLONE));
	free(stack);
	return errand.result;
}
