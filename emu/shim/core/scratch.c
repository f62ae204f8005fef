// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/core/scratch.h"

#include <errno.h>
#include <sys/mman.h>

#include "emu/shim/core/shim.h"

/* Beyond these, each buffer is mapped for its use. malloc() is not safe in a signal handler. */
#define POOL_SIZE 32

static char pool[POOL_SIZE][PATH_MAX];
static atomic_bool taken[POOL_SIZE];

char *scratch_take(void)
{
	for (size_t i = 0; i < POOL_SIZE; i++)
		if (!taken[i] && !atomic_exchange(&taken[i], true))
			return pool[i];

	int saved = errno;
	void *buffer = REAL(mmap)(NULL, PATH_MAX, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	errno = saved;
	return buffer == MAP_FAILED ? NULL : buffer;
}

void scratch_release(char *const *buffer)
{
	uintptr_t index = ((uintptr_t)*buffer - (uintptr_t)pool) / PATH_MAX;

	if (index < POOL_SIZE)
		atomic_store_explicit(&taken[index], false, memory_order_release);
	else if (*buffer)
		REAL(munmap)(*buffer, PATH_MAX);
}
