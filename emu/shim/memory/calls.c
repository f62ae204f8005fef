// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The calls that change mappings, as a program makes them: by their names, or by syscall(). */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/core/syscall.h"
#include "emu/shim/memory/memory.h"
#include "emu/shim/memory/newer.h"

/* While one of libc's own calls passes through our function of that name: how to make it. */
static _Thread_local __attribute__((tls_model("initial-exec"))) memory_caller *passing;

static long by_name(long number, const long *word)
{
	void *address = (void *)word[0];
	long result;

	if (number == SYS_mmap)
		result = (long)REAL(mmap)(address, word[1], word[2], word[3], word[4], word[5]);
	else if (number == SYS_munmap)
		result = REAL(munmap)(address, word[1]);
	else if (number == SYS_mremap)
		result = (long)REAL(mremap)(address, word[1], word[2], word[3], (void *)word[4]);
	else if (number == SYS_madvise)
		result = REAL(madvise)(address, word[1], word[2]);
	else if (number == SYS_mprotect)
		result = REAL(mprotect)(address, word[1], word[2]);
	else if (number == SYS_pkey_mprotect)
		result = REAL(pkey_mprotect)(address, word[1], word[2], word[3]);
	else if (number == SYS_shmat)
		result = (long)REAL(shmat)(word[0], (void *)word[1], word[2]);
	else
		result = REAL(shmdt)(address);
	return result == -1 ? -errno : result;
}

static long by_number(long number, const long *word)
{
	long result = REAL(syscall)(number, word[0], word[1], word[2], word[3], word[4], word[5]);

	return result == -1 ? -errno : result;
}

static long set_errno(long result)
{
	if ((unsigned long)result < -4095UL)
		return result;
	return shim_fail(-result);
}

#define CALL(name, ...) \
	set_errno(memory_call(passing ?: by_name, SYS_##name, (const long[6]){ __VA_ARGS__ }))

void *memory_map(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	return (void *)CALL(mmap, (long)address, size, protection, flags, fd, offset);
}

long memory_syscall(long number, const long *arguments)
{
	return set_errno(memory_call(by_number, number, arguments));
}

SHIM_EXPORT int munmap(void *address, size_t size)
{
	return CALL(munmap, (long)address, size);
}

SHIM_EXPORT int mprotect(void *address, size_t size, int protection)
{
	return CALL(mprotect, (long)address, size, protection);
}

SHIM_EXPORT int pkey_mprotect(void *address, size_t size, int protection, int key)
{
	return CALL(pkey_mprotect, (long)address, size, protection, key);
}

SHIM_EXPORT int madvise(void *address, size_t size, int advice)
{
	return CALL(madvise, (long)address, size, advice);
}

/* libc ignores POSIX_MADV_DONTNEED, and passes on whatever else it is given. */
SHIM_EXPORT int posix_madvise(void *address, size_t size, int advice)
{
	if (advice == POSIX_MADV_DONTNEED)
		return 0;
	return -memory_call(by_number, SYS_madvise, (const long[6]){ (long)address, size, advice });
}

#if __GLIBC_PREREQ(2, 36)
SHIM_EXPORT ssize_t process_madvise(int pidfd, const struct iovec *ranges, size_t count, int advice,
				    unsigned int flags)
{
	return memory_syscall(SYS_process_madvise,
			      (const long[6]){ pidfd, (long)ranges, count, advice, flags });
}
#endif

SHIM_EXPORT int remap_file_pages(void *address, size_t size, int protection, size_t page, int flags)
{
	return memory_syscall(SYS_remap_file_pages,
			      (const long[6]){ (long)address, size, protection, page, flags });
}

SHIM_EXPORT void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
	void *target = NULL;

	if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) {
		va_list arguments;

		va_start(arguments, flags);
		target = va_arg(arguments, void *);
		va_end(arguments);
	}
	return (void *)CALL(mremap, (long)address, old_size, new_size, flags, (long)target);
}

SHIM_EXPORT void *shmat(int id, const void *address, int flags)
{
	return (void *)CALL(shmat, id, (long)address, flags);
}

SHIM_EXPORT int shmdt(const void *address)
{
	return CALL(shmdt, (long)address);
}

/* The calls must really go through each function's first instruction. */
static long by_our_name(long number, const long *word)
{
#define OURS(name) (*(__typeof__(&name) volatile[]){ name })
	void *address = (void *)word[0];

	if (number == SYS_mmap)
		return (long)OURS(mmap)(address, word[1], word[2], word[3], word[4], word[5]);
	if (number == SYS_mremap)
		return (long)OURS(mremap)(address, word[1], word[2], word[3], (void *)word[4]);
	if (number == SYS_madvise)
		return OURS(madvise)(address, word[1], word[2]);
	return OURS(munmap)(address, word[1]);
}

/*
 * The memory hooks of libfabric, UCX and Open MPI overwrite the function that dlsym() gives them.
 * If they were loaded after libc, that is ours, and their caches would never hear of free().
 */
long memory_call_through_hooks(memory_caller *caller, long number, const long *word)
{
	int saved = errno;
	long result;

	if (number == SYS_brk || passing || memory_is_under_way(number, word))
		return memory_call(caller, number, word);
	passing = caller;
	result = by_our_name(number, word);
	passing = NULL;
	result = result == -1 ? -errno : result;
	errno = saved;
	return result;
}

#define SERVE(name) SYSCALL_AS(name, true, memory_syscall(SYS_##name, word))

SERVE(munmap);
SERVE(mremap);
SERVE(madvise);
SERVE(process_madvise);
SERVE(remap_file_pages);
SERVE(mprotect);
SERVE(pkey_mprotect);
SERVE(brk);
SERVE(shmat);
SERVE(shmdt);
