// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The memory hooks of Open MPI, UCX and libfabric overwrite the code of mmap() and its kin, which
 * may be ours, and then reach the kernel through syscall().
 */
#include <stdarg.h>
#include <unistd.h>

#include "emu/shim/core/shim.h"

SHIM_EXPORT long syscall(long number, ...)
{
	long word[6], result;
	va_list arguments;

	va_start(arguments, number);
	for (size_t i = 0; i < ARRAY_SIZE(word); i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	FOR_EACH_REGISTERED(shim_syscalls, struct shim_syscall, call)
		if (call->number == number && call->serve(word, &result))
			return result;
	return REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
