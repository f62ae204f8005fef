// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "emu/daemon/device.h"

int shared_memory_create(struct shared_memory *shared, const char *name, size_t size)
{
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), error;
	void *base = MAP_FAILED;

	if (fd < 0)
		return -errno;
	size = ROUND_UP(size, (size_t)getpagesize());
	/* Were a client to shrink it, our next access would be a SIGBUS. */
	if (descriptor_may_stay(fd) && !ftruncate(fd, size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
	if (base == MAP_FAILED) {
		error = errno;
		close(fd);
		return -error;
	}
	*shared = (struct shared_memory){ base, size, fd };
	return 0;
}

void shared_memory_destroy(struct shared_memory *shared)
{
	if (!shared->base)
		return;
	munmap(shared->base, shared->size);
	if (shared->fd >= 0)
		close(shared->fd);
	*shared = (struct shared_memory){ 0 };
}
