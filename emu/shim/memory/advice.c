// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What madvise() and process_madvise() do to pages that a device holds. */
#include <errno.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/memory/call.h"
#include "emu/shim/memory/newer.h"

static bool discards(int advice)
{
	return advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED || advice == MADV_FREE ||
	       advice == MADV_REMOVE || advice == MADV_GUARD_INSTALL;
}

/* Changes nothing, but fails as MADV_FREE would for a range with gaps or locked pages. */
static long pretend_to_free(uintptr_t start, size_t size)
{
	if (!msync((void *)start, size, MS_INVALIDATE))
		return 0;
	return errno == EBUSY ? -EINVAL : -errno;
}

/* The range ends in `vma`, and may start in a gap: that gives ENOMEM, yet the advice is taken. */
static long advise_vma(struct call *call, const struct vma *vma)
{
	uintptr_t start = call->word[0], size = call->word[1];
	int advice = call->word[2];
	long result;

	if (advice == MADV_FREE) {
		/* The kernel frees no pinned page, and need not free the others. */
		if (vma->anonymous && call_is_held(call, start, size))
			return pretend_to_free(start, size);
	} else if (advice == MADV_REMOVE) {
		struct file_range hole = {
			vma->file, .from = vma->offset + MAX(start, vma->start) - vma->start,
			.to = vma->offset + MAX(start + size, vma->start) - vma->start
		};

		call_tell(call, MEMORY_LOST, start, size);
		if (vma->shared)
			call_tell_of_cut(call, &hole);
	} else {
		bool stays = vma->shared && advice != MADV_GUARD_INSTALL;

		call_tell(call, stays ? MEMORY_REFAULTED : MEMORY_LOST, start, size);
	}
	result = call_make(call);
	if (call_failed(result) && result != -ENOMEM)
		call_take_back(call);
	return result;
}

/* One mapping at a time, as the kernel goes: what it has done before a failure stays done. */
long call_advise(struct call *call)
{
	uintptr_t page = getpagesize(), at = call->word[0];
	uintptr_t end = at + ROUND_UP((size_t)call->word[1], page);
	int advice = call->word[2];
	long result = 0;

	if (!discards(advice) || at % page || end <= at ||
	    (advice != MADV_REMOVE && !call_is_held(call, at, end - at)))
		return call_make(call);
	while (at < end && (!result || result == -ENOMEM)) {
		struct vma vma = vma_from(at);
		const long word[6] = { at, MIN(end, vma.end) - at, advice };
		struct call part = call_begin(call->caller, SYS_madvise, word);

		result = advise_vma(&part, &vma) ?: result;
		at += word[1];
	}
	return result;
}

/* Linux takes advice that discards only for the caller itself. An empty call shows if it would. */
long call_advise_process(struct call *call)
{
	const long *word = call->word;
	const struct iovec *ranges = (const struct iovec *)word[1];
	size_t count = word[2];
	long done = 0, result = 0;

	if (!discards(word[3]) || count > IOV_MAX ||
	    !pages_accessible(ranges, count * sizeof(*ranges), false) ||
	    call->caller(call->number, (const long[6]){ word[0], 0, 0, word[3], word[4] }))
		return call_make(call);
	for (size_t i = 0; i < count; i++)
		if (ranges[i].iov_len > SSIZE_MAX)
			return call_make(call);
	for (size_t i = 0; i < count && !result; i++) {
		const long one[6] = { (long)ranges[i].iov_base, ranges[i].iov_len, word[3] };

		result = call_advise(&(struct call){ call->caller, SYS_madvise, one });
		done += result ? 0 : one[1];
	}
	return done ?: result;
}
