// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The program's pages: what the driver learns by pinning them, and by watching them go. */
#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emu/shim/core/pages.h"
#include "emu/shim/hfi1/hfi1.h"

#define MAX_PINNED_PAGES 2048 /* the daemon refuses more */

/* A range takes only one userfaultfd. Once the program uses its own, we do without. */
static _Atomic bool program_has_userfaultfd;

/* Counts the calls by which memory may have become unreadable. */
static _Atomic uint32_t generation;

/* Walking the page tables takes longer than the copy. The driver has a cache for the same reason. */
bool hfi1_readable(struct hfi1_state *state, const struct iovec *range)
{
	uint64_t hash = (uintptr_t)range->iov_base * UINT64_C(0x9e3779b97f4a7c15) >> 32;
	struct readable *known = &state->readable[hash % ARRAY_SIZE(state->readable)];
	struct readable wanted = { *range, generation };

	if (known->range.iov_base == range->iov_base && known->range.iov_len >= range->iov_len &&
	    known->generation == wanted.generation)
		return true;
	if (!pages_accessible(range->iov_base, range->iov_len, false))
		return false;
	*known = wanted;
	return true;
}

static int open_userfaultfd(void)
{
	struct uffdio_api api = { UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);

	if (fd < 0 && errno == EINVAL)
		fd = syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || !REAL(ioctl)(fd, UFFDIO_API, &api))
		return fd;
	REAL(close)(fd);
	return -1;
}

/* Only the daemon keeps it: no thread of ours is needed, and nobody waits on a daemon that died. */
static void offer_userfaultfd(int fd)
{
	int offered = program_has_userfaultfd ? -1 : open_userfaultfd();

	if (offered < 0)
		return;
	shim_call(fd, &(struct shim_call){ HFI1_OP_WATCH, .in_fds = &offered, .in_fd_count = 1 });
	REAL(close)(offered);
}

static void widen_registered(struct hfi1_state *state, uintptr_t start, uintptr_t end)
{
	pthread_mutex_lock(&state->lock);
	if (!state->registered_end || start < state->registered_start)
		state->registered_start = start;
	state->registered_end = MAX(state->registered_end, end);
	pthread_mutex_unlock(&state->lock);
}

uint32_t hfi1_pin(struct shim_file *file, int fd, const struct hfi1_tid_info *info)
{
	struct hfi1_state *state = file->state;
	uint32_t wanted, pages = 0;
	const char *start;

	if (!pages_accessible(info, sizeof(*info), false))
		return 0;
	start = (const char *)info->vaddr;
	wanted = MIN(DIV_ROUND_UP((uint64_t)info->length, USER_PAGE), MAX_PINNED_PAGES);
	if (pages_accessible(start, wanted * USER_PAGE, true))
		pages = wanted;
	while (pages < wanted && pages_accessible(start + pages * USER_PAGE, USER_PAGE, true))
		pages++;
	if (!state->offered_watch)
		offer_userfaultfd(fd);
	state->offered_watch = true;
	widen_registered(state, info->vaddr, info->vaddr + pages * USER_PAGE);
	return pages;
}

static void withdraw(struct shim_file *file, int fd, void *unused)
{
	struct hfi1_state *state = file->state;

	state->watched = false;
	shim_call(fd, &(struct shim_call){ HFI1_OP_UNWATCH });
}

static void step_aside(int fd, void *argument)
{
	if (!atomic_exchange(&program_has_userfaultfd, true))
		hfi1_for_each_context(withdraw, NULL);
}

SHIM_IOCTL_SPY(userfaultfd) = { UFFDIO_REGISTER, step_aside };

struct unmapping {
	struct hfi1_range range;
	bool even_if_watched;
};

static void report(struct shim_file *file, int fd, void *argument)
{
	const struct unmapping *unmapping = argument;
	const struct hfi1_range *range = &unmapping->range;
	const struct hfi1_state *state = file->state;

	if ((!state->watched || unmapping->even_if_watched) &&
	    range->start < state->registered_end && state->registered_start < range->end)
		shim_call(fd, &(struct shim_call){ HFI1_OP_UNMAP, range, sizeof(*range) });
}

/* As in the kernel, entries become invalid before their pages go. */
static void before_unmapping(void *address, size_t size, bool even_if_watched)
{
	uintptr_t start = (uintptr_t)address;
	struct unmapping unmapping = { { start, start + ROUND_UP(size, USER_PAGE) },
				       even_if_watched };
	int saved = errno;

	generation++;
	if (start % USER_PAGE == 0 && start < unmapping.range.end)
		hfi1_for_each_context(report, &unmapping);
	errno = saved;
}

SHIM_EXPORT int munmap(void *address, size_t size)
{
	before_unmapping(address, size, false);
	return REAL(munmap)(address, size);
}

SHIM_EXPORT int mprotect(void *address, size_t size, int protection)
{
	if (!(protection & PROT_READ))
		generation++;
	return REAL(mprotect)(address, size, protection);
}

static void before_advising(void *address, size_t size, int advice)
{
	if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
		before_unmapping(address, size, false);
}

SHIM_EXPORT int madvise(void *address, size_t size, int advice)
{
	before_advising(address, size, advice);
	return REAL(madvise)(address, size, advice);
}

/* Watching part of a mapping splits it, and the kernel moves or grows only a whole one. */
static void before_remapping(void *address, size_t old_size, size_t new_size, int flags,
			     void *target)
{
	size_t kept = ROUND_UP(new_size, USER_PAGE);

	if (flags & MREMAP_FIXED)
		before_unmapping(target, new_size, false);
	if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) || kept > ROUND_UP(old_size, USER_PAGE))
		before_unmapping(address, old_size, true);
	else if (kept && kept < old_size)
		before_unmapping((char *)address + kept, old_size - kept, false);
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
	before_remapping(address, old_size, new_size, flags, target);
	return REAL(mremap)(address, old_size, new_size, flags, target);
}

static bool see_munmap(const long *word, long *result)
{
	before_unmapping((void *)word[0], word[1], false);
	return false;
}

static bool see_madvise(const long *word, long *result)
{
	before_advising((void *)word[0], word[1], word[2]);
	return false;
}

static bool see_mremap(const long *word, long *result)
{
	before_remapping((void *)word[0], word[1], word[2], word[3], (void *)word[4]);
	return false;
}

SHIM_SYSCALL(munmap) = { SYS_munmap, see_munmap };
SHIM_SYSCALL(madvise) = { SYS_madvise, see_madvise };
SHIM_SYSCALL(mremap) = { SYS_mremap, see_mremap };
