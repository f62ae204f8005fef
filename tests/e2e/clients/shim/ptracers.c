// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Under Yama: opening a device lets no stranger in, and shuts nobody out whom the program let in. */
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "expect.h"

static bool child_reads_us(void)
{
	char byte = 0;
	struct iovec same = { &byte, 1 };
	pid_t child = fork();
	int status;

	if (!child)
		_exit(process_vm_readv(getppid(), &same, 1, &same, 1, 0) != 1);
	EXPECT(waitpid(child, &status, 0) == child);
	return !status;
}

static void open_verbs(void)
{
	EXPECT(open("/dev/infiniband/uverbs0", O_RDWR) >= 0);
}

int main(void)
{
	open_verbs();
	EXPECT(!child_reads_us());
	EXPECT(!prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0L, 0L, 0L));
	open_verbs();
	EXPECT(child_reads_us());
	EXPECT(!prctl(PR_SET_PTRACER, 0L, 0L, 0L, 0L));
	EXPECT(!child_reads_us());
	puts("passed");
	return 0;
}
