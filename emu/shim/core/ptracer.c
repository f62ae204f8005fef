// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Under Yama, as on Ubuntu, process_vm_writev() reaches only a descendant, or a process that has
 * named the caller as its ptracer. A process names just one, and the program's own choice stands:
 * MPI libraries name everybody, so that ranks can copy from each other.
 */
#include <errno.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "emu/abi/control.h"
#include "emu/shim/core/syscall.h"

/* Each holds the process that it is true of, since a child inherits no ptracer. */
static _Atomic pid_t has_chosen, has_admitted;
static _Atomic pid_t daemon_pid;

/* Fails without Yama, where nobody needs it. */
static void name_daemon(void)
{
	int saved = errno;

	if (has_admitted == getpid() && has_chosen != getpid())
		REAL(prctl)(PR_SET_PTRACER, (long)daemon_pid, 0L, 0L, 0L);
	errno = saved;
}

void shim_admit_daemon(int fd)
{
	struct ucred peer = socket_peer(fd);

	if (!peer.pid)
		return; /* it is outside our pid namespace */
	daemon_pid = peer.pid;
	has_admitted = getpid();
	name_daemon();
}

SHIM_EXPORT int prctl(int option, ...)
{
	unsigned long word[4];
	va_list arguments;
	int result;

	va_start(arguments, option);
	for (size_t i = 0; i < ARRAY_SIZE(word); i++)
		word[i] = va_arg(arguments, unsigned long);
	va_end(arguments);
	result = REAL(prctl)(option, word[0], word[1], word[2], word[3]);
	if (option == PR_SET_PTRACER && !result) {
		has_chosen = word[0] ? getpid() : 0;
		name_daemon();
	}
	return result;
}

SYSCALL_AS(prctl, (int)word[0] == PR_SET_PTRACER, prctl(PR_SET_PTRACER, word[1], 0L, 0L, 0L));
