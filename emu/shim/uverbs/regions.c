// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Registering memory, in whichever process holds the context. */
#include <infiniband/verbs.h>

#include "emu/shim/core/pages.h"
#include "emu/shim/uverbs/uverbs.h"
#include "hfi/driver/verbs/shared.h"

/*
 * The pages are checked and faulted in, as pinning would. Linux pins for writing even what is only
 * read, so a private mapping gets its own copies, and an earlier MADV_FREE is undone.
 */
static int touch_pages(const struct ib_uverbs_reg_mr *request)
{
	const void *start = (const void *)(uintptr_t)request->start;
	bool writes = request->access_flags & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);

	if (!request->length || request->start + request->length < request->start)
		return -EINVAL;
	if (!pages_mapped(start, request->length))
		return -EFAULT;
	if (request->length / getpagesize() > (uint64_t)sysconf(_SC_PHYS_PAGES))
		return -ENOMEM;
	if (pages_accessible(start, request->length, true))
		return 0;
	return !writes && pages_accessible(start, request->length, false) ? 0 : -EFAULT;
}

/* The daemon was given only the opener's memory. */
static int join(struct mapping *mapping, int fd)
{
	uint64_t guard = shim_guard_address();
	int mem_fd, error;

	if (!guard)
		return -ENOMEM;
	shim_admit_daemon(fd);
	mem_fd = shim_open_own_memory();
	error = shim_call(fd, &(struct shim_call){ UVERBS_JOIN, &guard, sizeof(guard),
						   .in_fds = &mem_fd, .in_fd_count = mem_fd >= 0 });
	if (mem_fd >= 0)
		REAL(close)(mem_fd);
	if (!error)
		mapping->member = getpid();
	return error;
}

int uverbs_prepare_region(struct mapping *mapping, int fd, const struct ib_uverbs_reg_mr *request)
{
	int error = touch_pages(request) ?: uverbs_reach(mapping, fd, sizeof(struct shared_tables));

	if (error)
		return error;
	memory_start_watching();
	return mapping->member == getpid() ? 0 : join(mapping, fd);
}

static bool concerns(const struct shared_object *object, const struct memory_change *change)
{
	return object->kind == OBJECT_MR && object->mr.start < change->end &&
	       change->start < object->mr.end &&
	       !(change->kind == MEMORY_PROTECTED && object->mr.protected);
}

bool uverbs_holds(struct shim_file *file, const struct memory_change *change)
{
	const struct mapping *mapping = file->state;
	const struct shared_tables *tables = mapping && mapping->reachable ? mapping->tables : NULL;
	uint32_t count = tables ? MIN(tables->handle_count, MAX_HANDLES) : 0;

	if (change->kind == MEMORY_REFAULTED)
		return false;
	for (uint32_t handle = 0; handle < count; handle++)
		if (concerns(&tables->objects[handle], change))
			return mapping->member == getpid();
	return false;
}
