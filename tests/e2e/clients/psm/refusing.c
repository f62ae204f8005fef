// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Runs a command under a seccomp filter that refuses system calls, as containers do.
 *
 * usage: refusing userfaultfd,process_vm,io_uring,namespaces COMMAND...
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/base/util.h"

static const struct {
	const char *name;
	uint32_t number;
	int error;
} calls[] = {
	{ "userfaultfd", SYS_userfaultfd },
	{ "process_vm", SYS_process_vm_readv },
	{ "process_vm", SYS_process_vm_writev },
	{ "io_uring", SYS_io_uring_setup },
	{ "namespaces", SYS_unshare },
	{ "namespaces", SYS_setns },
	{ "namespaces", SYS_mount },
	{ "namespaces", SYS_clone3, ENOSYS }, /* a filter cannot read its flags */
};

static const struct sock_filter no_new_namespace[] = {
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 3),
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
	BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET, 0, 1),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
};

int main(int argc, char **argv)
{
	struct sock_filter code[2 + 2 * ARRAY_SIZE(calls) + ARRAY_SIZE(no_new_namespace)] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	};
	struct sock_fprog filter = { 1, code };

	for (size_t i = 0; argc > 2 && i < ARRAY_SIZE(calls); i++) {
		if (!strstr(argv[1], calls[i].name))
			continue;
		code[filter.len++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K,
								  calls[i].number, 0, 1);
		code[filter.len++] = (struct sock_filter)BPF_STMT(
			BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (calls[i].error ?: EPERM));
	}
	if (filter.len == 1)
		errx(2, "usage: refusing userfaultfd,process_vm,io_uring,namespaces COMMAND...");
	for (size_t i = 0; strstr(argv[1], "namespaces") && i < ARRAY_SIZE(no_new_namespace); i++)
		code[filter.len++] = no_new_namespace[i];
	code[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(2, "seccomp");
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
