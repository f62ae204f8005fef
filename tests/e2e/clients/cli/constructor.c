// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A library that, while dlopen() holds the loader's lock, waits for a thread that calls libc. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int answers;

static void *call_libc(void *unused)
{
	struct statx status;

	answers += syscall(SYS_getpid) == getpid();
	answers += !statx(AT_FDCWD, "/", 0, STATX_TYPE, &status);
	answers += !faccessat(AT_FDCWD, "/", F_OK, 0);
	return NULL;
}

__attribute__((constructor)) static void start(void)
{
	pthread_t thread;

	if (!pthread_create(&thread, NULL, call_libc, NULL))
		pthread_join(thread, NULL);
}
