// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Descriptors that come from another program: across exec(), over a socket, or by a pidfd. */
#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/shim/core/descriptors.h"
#include "emu/shim/core/filter.h"
#include "emu/shim/core/syscall.h"
#include "emu/shim/core/table.h"

int pidfd_getfd(int process, int fd, unsigned int flags);

static void adopt(int fd)
{
	file_adopt(fd);
	FOR_EACH_REGISTERED(shim_filters, struct shim_filter, filter)
		if (filter->adopt)
			filter->adopt(fd);
}

__attribute__((constructor)) static void adopt_inherited(void)
{
	int saved = errno;
	DIR *list = shim_dir() ? REAL(opendir)("/proc/self/fd") : NULL;

	if (list) {
		for (struct dirent *entry; (entry = REAL(readdir)(list));)
			if (entry->d_name[0] != '.')
				adopt(strtol(entry->d_name, NULL, 10));
		REAL(closedir)(list);
	}
	errno = saved;
}

void shim_adopt_received(struct msghdr *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
	     part = CMSG_NXTHDR(message, part)) {
		const int *fds = (const int *)CMSG_DATA(part);

		if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS)
			for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= part->cmsg_len; i++)
				adopt(fds[i]);
	}
}

SHIM_EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned int room, int flags,
			 struct timespec *timeout)
{
	int count = REAL(recvmmsg)(fd, messages, room, flags, timeout);

	for (int i = 0; i < count; i++)
		shim_adopt_received(&messages[i].msg_hdr);
	return count;
}

SHIM_EXPORT int pidfd_getfd(int process, int fd, unsigned int flags)
{
	int copy = REAL(syscall)(SYS_pidfd_getfd, process, fd, flags);

	if (copy >= 0)
		adopt(copy);
	return copy;
}

SYSCALL_AS(recvmsg, true, recvmsg(word[0], (void *)word[1], word[2]));
SYSCALL_AS(recvmmsg, true, recvmmsg(word[0], (void *)word[1], word[2], word[3], (void *)word[4]));
SYSCALL_AS(pidfd_getfd, true, pidfd_getfd(word[0], word[1], word[2]));
