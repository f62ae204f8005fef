// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What each system call does to the program's pages. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/memory/call.h"
#include "emu/shim/memory/newer.h"

static atomic_bool watching;
static _Atomic uint32_t generation, last_serial;

/* The call that this thread is making. After a wrapper has seen it, it comes by again from libc. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct mark {
	long number, address;
} current = { -1 };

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

struct call call_begin(memory_caller *caller, long number, const long *word)
{
	current = (struct mark){ number, word[0] };
	return (struct call){ caller, number, word, new_serial() };
}

uint32_t memory_generation(void)
{
	return generation;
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
		call_tell(cutting->call, MEMORY_LOST, vma->start + (from - vma->offset), to - from);
	}
	return false;
}

bool call_tell_of_cut(struct call *call, const struct file_range *range)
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

	if (call_tell_of_cut(&(struct call){ .serial = cut.serial }, range))
		return cut;
	end_change(cut.cancel_state, false);
	return (struct memory_cut){ 0 };
}

void memory_end_cut(struct memory_cut cut, bool done)
{
	int saved = errno;

	if (!done)
		call_take_back(&(struct call){ .serial = cut.serial, .told = true });
	end_change(cut.cancel_state, done);
	errno = saved;
}

/* A new mapping in a region's place shows that we missed an unmapping that went round libc. */
static long map(struct call *call)
{
	long result;

	if (call->word[3] & MAP_FIXED && !(call->word[3] & MAP_FIXED_NOREPLACE))
		return call_make_losing(call, call->word[0], call->word[1]);
	result = call_make(call);
	if (!call_failed(result))
		call_tell(call, MEMORY_REUSED, result, call->word[1]);
	return result;
}

/* A mapping that grows in place loses nothing. The kernel tries that first, and so do we. */
static long remap_or_move(struct call *call)
{
	const long *word = call->word;
	long result = -ENOMEM;

	if (call_is_held(call, word[0], word[1]))
		result = call->caller(SYS_mremap, (const long[6]){ word[0], word[1], word[2] });
	return result == -ENOMEM ? call_make_losing(call, word[0], word[1]) : result;
}

static long remap(struct call *call)
{
	const long *word = call->word;
	size_t page = getpagesize(), old_size = ROUND_UP((size_t)word[1], page);
	size_t new_size = ROUND_UP((size_t)word[2], page);
	bool stays = word[3] & MREMAP_DONTUNMAP && vma_from(word[0]).shared;

	if (!(word[3] & (MREMAP_FIXED | MREMAP_DONTUNMAP))) {
		if (new_size < old_size)
			return call_make_losing(call, word[0] + new_size, old_size - new_size);
		return word[3] == MREMAP_MAYMOVE ? remap_or_move(call) : call_make(call);
	}
	if (word[3] & MREMAP_FIXED)
		call_tell(call, MEMORY_LOST, word[4], new_size);
	call_tell(call, stays ? MEMORY_REFAULTED : MEMORY_LOST, word[0], old_size);
	return call_make_or_take_back(call);
}

static long rearrange(struct call *call)
{
	long mask = -(long)getpagesize();

	return call_make_losing(call, call->word[0] & mask, call->word[1] & mask);
}

/* brk() answers with the break, changed or not. */
static long move_break(struct call *call)
{
	uintptr_t page = getpagesize(), wanted = ROUND_UP((uintptr_t)call->word[0], page);
	uintptr_t present = call->caller(SYS_brk, (const long[6]){ 0 });
	long result;

	if (!wanted || wanted >= present)
		return call_make(call);
	call_tell(call, MEMORY_LOST, wanted, present - wanted);
	result = call_make(call);
	if (result != call->word[0])
		call_take_back(call);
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
		call_tell(detaching->call, MEMORY_LOST, vma->start, vma->end - vma->start);
	return false;
}

static long detach_segment(struct call *call)
{
	vma_search(detach_vma, &(struct detaching){ call });
	return call_make_or_take_back(call);
}

static long attach_segment(struct call *call)
{
	const long *word = call->word;
	struct shmid_ds segment;

	if (!(word[2] & SHM_REMAP) || shmctl(word[0], IPC_STAT, &segment))
		return call_make(call);
	return call_make_losing(call, word[1] - word[1] % SHMLBA, segment.shm_segsz);
}

static long protect(struct call *call)
{
	if (~call->word[2] & (PROT_READ | PROT_WRITE))
		call_tell(call, MEMORY_PROTECTED, call->word[0], call->word[1]);
	return call_make(call);
}

static long unmap(struct call *call)
{
	return call_make_losing(call, call->word[0], call->word[1]);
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
		{ SYS_madvise, call_advise },
		{ SYS_brk, move_break },
		{ SYS_mprotect, protect },
		{ SYS_shmdt, detach_segment },
		{ SYS_shmat, attach_segment },
		{ SYS_pkey_mprotect, protect },
		{ SYS_remap_file_pages, rearrange },
		{ SYS_process_madvise, call_advise_process },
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

		struct call call = call_begin(caller, number, arguments);

		result = makers[i].make(&call);
		current = outer;
		end_change(cancel_state, may_take_away(number, arguments));
	}
	errno = saved;
	return result;
}
