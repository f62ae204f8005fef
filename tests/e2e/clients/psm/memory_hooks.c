// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Preloaded before the shim, it has the effect of Open MPI 5's overwriting these functions. */
#undef _FILE_OFFSET_BITS
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
	__attribute__((alias("mmap")));

int munmap(void *address, size_t size)
{
	return syscall(SYS_munmap, address, size);
}

int madvise(void *address, size_t size, int advice)
{
	return syscall(SYS_madvise, address, size, advice);
}

void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
	va_list arguments;
	void *target;

	va_start(arguments, flags);
	target = flags & MREMAP_FIXED ? va_arg(arguments, void *) : NULL;
	va_end(arguments);
	return (void *)syscall(SYS_mremap, address, old_size, new_size, flags, target);
}
