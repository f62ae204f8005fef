// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What each system call does to the program's pages, and telling the devices that hold them. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/memory/memory.h"
#include "emu/shim/memory/newer.h"

static atomic_bool watching;
static _Atomic uint32_t generation, last_serial;

/* The call that this thread is making. After a wrapper has seen it, it comes by again from libc. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct mark {
	long number, address;
} current = { -1 };

struct call {
	memory_caller *caller;
	long number;
	const long *word;
	uint32_t serial;
	bool told; /* some holder has heard of it */
};

static void start_watching(void)
{
	watching = true;
	memory_divert_libc();
}

void memory_start_watching(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_watching);
}

bool memory_is_watching(void)
{
	return watching;
}

static uint32_t new_serial(void)
{
	return ++last_serial ?: ++last_serial;
}

uint32_t memory_generation(void)
{
	return generation;
}

struct inquiry {
	const struct page_holder *holder;
	struct memory_change change;
	bool tells, held;
};

static void ask_file(struct shim_file *file, int fd, void *argument)
{
	struct inquiry *inquiry = argument;

	if (!inquiry->holder->holds(file, &inquiry->change))
		return;
	inquiry->held = true;
	if (inquiry->tells)
		shim_call(fd, &(struct shim_call){ inquiry->holder->op, &inquiry->change,
						   sizeof(inquiry->change) });
}

/* The kernel refuses a range that starts inside a page, or wraps. */
static bool ask_holders(struct call *call, enum memory_change_kind kind, uintptr_t start,
			size_t size, bool tells)
{
	uintptr_t page = getpagesize(), end = start + ROUND_UP(size, page);
	struct inquiry inquiry = { .change = { start, end, kind, call->serial }, .tells = tells };

	if (start % page || end <= start)
		return false;
	FOR_EACH_REGISTERED(page_holders, struct page_holder, holder) {
		inquiry.holder = holder;
		shim_for_each_file(holder->device, ask_file, &inquiry);
	}
	return inquiry.held;
}

static bool is_held(struct call *call, uintptr_t start, size_t size)
{
	return ask_holders(call, MEMORY_LOST, start, size, false);
}

static void tell(struct call *call, enum memory_change_kind kind, uintptr_t start, size_t size)
{
	call->told |= ask_holders(call, kind, start, size, true);
}

/* The call has failed, so all that it was to lose stays. */
static void take_back(struct call *call)
{
	if (call->told)
		tell(call, MEMORY_KEPT, 0, -(size_t)getpagesize());
}

static long make(struct call *call)
{
	return call->caller(call->number, call->word);
}

static bool failed(long result)
{
	return (unsigned long)result >= -4095UL;
}

static long make_or_take_back(struct call *call)
{
	long result = make(call);

	if (failed(result))
		take_back(call);
	return result;
}

static long make_losing(struct call *call, uintptr_t start, size_t size)
{
	tell(call, MEMORY_LOST, start, size);
	return make_or_take_back(call);
}

struct cutting {
	struct call *call;
	const struct file_range *range;
	bool is_mapped;
};

/* On btrfs and overlayfs, stat() gives another device than the list of mappings does. */
static bool maps_file(const struct vma *vma, const char *name, const struct file_range *range)
{
	return is_same_file(&vma->file, &range->file) ||
	       (vma->file.inode == range->file.inode && range->name && !strcmp(name, range->name));
}

/* Registering has given a private mapping its own copies, unless it is read-only. */
static bool cut_vma(const struct vma *vma, const char *name, void *argument)
{
	struct cutting *cutting = argument;
	const struct file_range *range = cutting->range;
	uint64_t from = MAX(range->from, vma->offset);
	uint64_t to = MIN(range->to, vma->offset + (vma->end - vma->start));

	if (from < to && maps_file(vma, name, range) &&
	    (range->takes_copies || vma->shared || !vma->writable)) {
		cutting->is_mapped = true;
		tell(cutting->call, MEMORY_LOST, vma->start + (from - vma->offset), to - from);
	}
	return false;
}

static bool tell_of_cut(struct call *call, const struct file_range *range)
{
	struct cutting cutting = { call, range };

	vma_search(cut_vma, &cutting);
	return cutting.is_mapped;
}

static int begin_change(void)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	memory_begin_change();
	return cancel_state;
}

static void end_change(int cancel_state, bool took_away)
{
	memory_end_change();
	generation += took_away;
	pthread_setcancelstate(cancel_state, NULL);
}

struct memory_cut memory_begin_cut(const struct file_range *range)
{
	struct memory_cut cut = { new_serial(), begin_change() };

	if (tell_of_cut(&(struct call){ .serial = cut.serial }, range))
		return cut;
	end_change(cut.cancel_state, false);
	return (struct memory_cut){ 0 };
}

void memory_end_cut(struct memory_cut cut, bool done)
{
	int saved = errno;

	if (!done)
		take_back(&(struct call){ .serial = cut.serial, .told = true });
	end_change(cut.cancel_state, done);
	errno = saved;
}

/* A new mapping in a region's place shows that we missed an unmapping that went round libc. */
static long map(struct call *call)
{
	long result;

	if (call->word[3] & MAP_FIXED && !(call->word[3] & MAP_FIXED_NOREPLACE))
		return make_losing(call, call->word[0], call->word[1]);
	result = make(call);
	if (!failed(result))
		tell(call, MEMORY_REUSED, result, call->word[1]);
	return result;
}

/* A mapping that grows in place loses nothing. The kernel tries that first, and so do we. */
static long remap_or_move(struct call *call)
{
	const long *word = call->word;
	long result = -ENOMEM;

	if (is_held(call, word[0], word[1]))
		result = call->caller(SYS_mremap, (const long[6]){ word[0], word[1], word[2] });
	return result == -ENOMEM ? make_losing(call, word[0], word[1]) : result;
}

static long remap(struct call *call)
{
	const long *word = call->word;
	size_t page = getpagesize(), old_size = ROUND_UP((size_t)word[1], page);
	size_t new_size = ROUND_UP((size_t)word[2], page);
	bool stays = word[3] & MREMAP_DONTUNMAP && vma_from(word[0]).shared;

	if (!(word[3] & (MREMAP_FIXED | MREMAP_DONTUNMAP))) {
		if (new_size < old_size)
			return make_losing(call, word[0] + new_size, old_size - new_size);
		return word[3] == MREMAP_MAYMOVE ? remap_or_move(call) : make(call);
	}
	if (word[3] & MREMAP_FIXED)
		tell(call, MEMORY_LOST, word[4], new_size);
	tell(call, stays ? MEMORY_REFAULTED : MEMORY_LOST, word[0], old_size);
	return make_or_take_back(call);
}

static long rearrange(struct call *call)
{
	long mask = -(long)getpagesize();

	return make_losing(call, call->word[0] & mask, call->word[1] & mask);
}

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
		if (vma->anonymous && is_held(call, start, size))
			return pretend_to_free(start, size);
	} else if (advice == MADV_REMOVE) {
		struct file_range hole = {
			vma->file, .from = vma->offset + MAX(start, vma->start) - vma->start,
			.to = vma->offset + MAX(start + size, vma->start) - vma->start
		};

		tell(call, MEMORY_LOST, start, size);
		if (vma->shared)
			tell_of_cut(call, &hole);
	} else {
		bool stays = vma->shared && advice != MADV_GUARD_INSTALL;

		tell(call, stays ? MEMORY_REFAULTED : MEMORY_LOST, start, size);
	}
	result = make(call);
	if (failed(result) && result != -ENOMEM)
		take_back(call);
	return result;
}

/* One mapping at a time, as the kernel goes: what it has done before a failure stays done. */
static long advise(struct call *call)
{
	uintptr_t page = getpagesize(), at = call->word[0];
	uintptr_t end = at + ROUND_UP((size_t)call->word[1], page);
	int advice = call->word[2];
	long result = 0;

	if (!discards(advice) || at % page || end <= at ||
	    (advice != MADV_REMOVE && !is_held(call, at, end - at)))
		return make(call);
	while (at < end && (!result || result == -ENOMEM)) {
		struct vma vma = vma_from(at);
		const long word[6] = { at, MIN(end, vma.end) - at, advice };
		struct call part = { call->caller, SYS_madvise, word, new_serial() };

		current = (struct mark){ SYS_madvise, at };
		result = advise_vma(&part, &vma) ?: result;
		at += word[1];
	}
	return result;
}

/* Linux takes advice that discards only for the caller itself. An empty call shows if it would. */
static long advise_process(struct call *call)
{
	const long *word = call->word;
	const struct iovec *ranges = (const struct iovec *)word[1];
	size_t count = word[2];
	long done = 0, result = 0;

	if (!discards(word[3]) || count > IOV_MAX ||
	    !pages_accessible(ranges, count * sizeof(*ranges), false) ||
	    call->caller(call->number, (const long[6]){ word[0], 0, 0, word[3], word[4] }))
		return make(call);
	for (size_t i = 0; i < count; i++)
		if (ranges[i].iov_len > SSIZE_MAX)
			return make(call);
	for (size_t i = 0; i < count && !result; i++) {
		const long one[6] = { (long)ranges[i].iov_base, ranges[i].iov_len, word[3] };

		result = advise(&(struct call){ call->caller, SYS_madvise, one });
		done += result ? 0 : one[1];
	}
	return done ?: result;
}

/* brk() answers with the break, changed or not. */
static long move_break(struct call *call)
{
	uintptr_t page = getpagesize(), wanted = ROUND_UP((uintptr_t)call->word[0], page);
	uintptr_t present = call->caller(SYS_brk, (const long[6]){ 0 });
	long result;

	if (!wanted || wanted >= present)
		return make(call);
	tell(call, MEMORY_LOST, wanted, present - wanted);
	result = make(call);
	if (result != call->word[0])
		take_back(call);
	return result;
}

struct detaching {
	struct call *call;
	struct file_id segment;
};

/* mprotect() and others split a segment's mapping. Each part that is still in its place goes. */
static bool detach_vma(const struct vma *vma, const char *name, void *argument)
{
	struct detaching *detaching = argument;

	if (!vma->file.is_segment ||
	    vma->start - vma->offset != (uintptr_t)detaching->call->word[0])
		return false;
	if (!detaching->segment.is_segment)
		detaching->segment = vma->file;
	if (is_same_file(&vma->file, &detaching->segment))
		tell(detaching->call, MEMORY_LOST, vma->start, vma->end - vma->start);
	return false;
}

static long detach_segment(struct call *call)
{
	vma_search(detach_vma, &(struct detaching){ call });
	return make_or_take_back(call);
}

static long attach_segment(struct call *call)
{
	const long *word = call->word;
	struct shmid_ds segment;

	if (!(word[2] & SHM_REMAP) || shmctl(word[0], IPC_STAT, &segment))
		return make(call);
	return make_losing(call, word[1] - word[1] % SHMLBA, segment.shm_segsz);
}

static long protect(struct call *call)
{
	if (~call->word[2] & (PROT_READ | PROT_WRITE))
		tell(call, MEMORY_PROTECTED, call->word[0], call->word[1]);
	return make(call);
}

static long unmap(struct call *call)
{
	return make_losing(call, call->word[0], call->word[1]);
}

static bool may_take_away(long number, const long *word)
{
	if (number == SYS_mmap)
		return word[3] & MAP_FIXED;
	if (number == SYS_mprotect || number == SYS_pkey_mprotect)
		return !(word[2] & PROT_READ);
	return number != SYS_madvise || word[2] == MADV_GUARD_INSTALL || word[2] == MADV_REMOVE;
}

bool memory_is_under_way(long number, const long *arguments)
{
	return current.number == number && current.address == arguments[0];
}

long memory_call(memory_caller *caller, long number, const long *arguments)
{
	static const struct {
		long number;
		long (*make)(struct call *call);
	} makers[] = {
		{ SYS_munmap, unmap },
		{ SYS_mmap, map },
		{ SYS_mremap, remap },
		{ SYS_madvise, advise },
		{ SYS_brk, move_break },
		{ SYS_mprotect, protect },
		{ SYS_shmdt, detach_segment },
		{ SYS_shmat, attach_segment },
		{ SYS_pkey_mprotect, protect },
		{ SYS_remap_file_pages, rearrange },
		{ SYS_process_madvise, advise_process },
	};
	int saved = errno, cancel_state;
	size_t i = 0;
	long result;

	if (!watching || memory_is_under_way(number, arguments)) {
		result = caller(number, arguments);
	} else {
		struct mark outer = current;

		while (i < ARRAY_SIZE(makers) - 1 && makers[i].number != number)
			i++;
		cancel_state = begin_change();
		current = (struct mark){ number, arguments[0] };
		result = makers[i].make(&(struct call){ caller, number, arguments, new_serial() });
		current = outer;
		end_change(cancel_state, may_take_away(number, arguments));
	}
	errno = saved;
	return result;
}
