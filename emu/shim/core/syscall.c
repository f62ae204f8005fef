// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * syscall(). libuv closes descriptors and asks about paths through it. The memory hooks of Open
 * MPI, UCX and libfabric overwrite the code of mmap() and its kin, which may be ours, and then
 * reach the kernel through it.
 */
#include "emu/shim/core/syscall.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emu/shim/core/filter.h"
#include "emu/shim/core/table.h"

/* Spares frequent calls, such as futex, the search. */
static bool unclaimed[512];

__attribute__((constructor)) static void find_unclaimed(void)
{
	bool claimed[ARRAY_SIZE(unclaimed)] = { false };

	FOR_EACH_REGISTERED(shim_syscalls, struct shim_syscall, call)
		if ((size_t)call->number < ARRAY_SIZE(claimed))
			claimed[call->number] = true;
	for (size_t i = 0; i < ARRAY_SIZE(claimed); i++)
		unclaimed[i] = !claimed[i];
}

SHIM_EXPORT long syscall(long number, ...)
{
	long word[6], result;
	va_list arguments;

	va_start(arguments, number);
	for (size_t i = 0; i < ARRAY_SIZE(word); i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	if ((size_t)number >= ARRAY_SIZE(unclaimed) || !unclaimed[number])
		FOR_EACH_REGISTERED(shim_syscalls, struct shim_syscall, call)
			if (call->number == number && call->serve(word, &result))
				return result;
	return REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}

#define OURS(name, is_filtered, ...) \
	SYSCALL_AS(name, table_has(word[0]) || (is_filtered), name(word[0], __VA_ARGS__))

OURS(read, filters_before_read(word[0], NULL), (void *)word[1], word[2]);
OURS(readv, filters_before_read(word[0], NULL), (void *)word[1], word[2]);
OURS(write, filters_lose_writes(word[0]), (void *)word[1], word[2]);
OURS(writev, filters_lose_writes(word[0]), (void *)word[1], word[2]);
OURS(fstat, false, (void *)word[1]);

static long filter_ioctl(int fd, unsigned long request, void *argument)
{
	if (table_has(fd))
		return ioctl(fd, request, argument);
	RETURN_IF_FILTERED(ioctl, fd, request, argument);
	return FILTER_DECLINED;
}

SYSCALL_AS(ioctl, (*result = filter_ioctl(word[0], word[1], (void *)word[2])) != FILTER_DECLINED,
	   *result);
