// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What each system call does to the program's pages, and telling the devices that hold them. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/memory/memory.h"

/* Since Linux 5.18. */
#ifndef MADV_DONTNEED_LOCKED
#define MADV_DONTNEED_LOCKED 24
#endif

static atomic_bool watching;
static _Atomic uint32_t generation;

/* The call that this thread is making. After a wrapper has seen it, it comes by again from libc. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct mark {
	long number, address;
} current = { -1 };

struct call {
	memory_caller *caller;
	long number;
	const long *word;
	uint32_t serial;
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
static bool ask_holders(const struct call *call, enum memory_change_kind kind, uintptr_t start,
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

static bool is_held(const struct call *call, uintptr_t start, size_t size)
{
	return ask_holders(call, MEMORY_LOST, start, size, false);
}

static void tell(const struct call *call, enum memory_change_kind kind, uintptr_t start,
		 size_t size)
{
	ask_holders(call, kind, start, size, true);
}

static long make(const struct call *call)
{
	return call->caller(call->number, call->word);
}

static bool failed(long result)
{
	return (unsigned long)result >= -4095UL;
}

static long make_losing(const struct call *call, uintptr_t start, size_t size)
{
	long result;

	tell(call, MEMORY_LOST, start, size);
	result = make(call);
	if (failed(result))
		tell(call, MEMORY_KEPT, start, size);
	return result;
}

/* A new mapping in a region's place shows that we missed an unmapping that went round libc. */
static long map(const struct call *call)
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
static long remap_or_move(const struct call *call)
{
	const long *word = call->word;
	long result = -ENOMEM;

	if (is_held(call, word[0], word[1]))
		result = call->caller(SYS_mremap, (const long[6]){ word[0], word[1], word[2] });
	return result == -ENOMEM ? make_losing(call, word[0], word[1]) : result;
}

static long remap(const struct call *call)
{
	const long *word = call->word;
	size_t page = getpagesize(), old_size = ROUND_UP((size_t)word[1], page);
	size_t new_size = ROUND_UP((size_t)word[2], page);
	size_t replaced = word[3] & MREMAP_FIXED ? new_size : 0;
	long result;

	if (!(word[3] & (MREMAP_FIXED | MREMAP_DONTUNMAP))) {
		if (new_size < old_size)
			return make_losing(call, word[0] + new_size, old_size - new_size);
		return word[3] == MREMAP_MAYMOVE ? remap_or_move(call) : make(call);
	}
	tell(call, MEMORY_LOST, word[4], replaced);
	result = make_losing(call, word[0], old_size);
	if (failed(result))
		tell(call, MEMORY_KEPT, word[4], replaced);
	return result;
}

/* The name of each line of /proc/self/maps is skipped, so that little stack is needed. */
static bool find_mapping(uintptr_t address, uintptr_t *end, bool *shared)
{
	int fd = REAL(open)("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	char bytes[512], line[48] = "", *rest;
	size_t used = 0;
	ssize_t size;

	*end = 0;
	while (*end <= address && (size = REAL(read)(fd, bytes, sizeof(bytes))) > 0) {
		for (ssize_t i = 0; i < size && *end <= address; i++) {
			if (used < sizeof(line) - 1)
				line[used++] = bytes[i];
			if (bytes[i] != '\n')
				continue;
			*end = strtoul(strchrnul(line, '-') + 1, &rest, 16);
			*shared = rest[strlen(" rwx")] == 's';
			used = 0;
		}
	}
	REAL(close)(fd);
	return address < *end;
}

/* A pinned page survives MADV_FREE, and so does a shared one MADV_DONTNEED. */
static long advise(const struct call *call)
{
	const long *word = call->word;
	bool drops = word[2] == MADV_DONTNEED || word[2] == MADV_DONTNEED_LOCKED, shared = false;
	uintptr_t end;

	if (word[2] == MADV_REMOVE)
		return make_losing(call, word[0], word[1]);
	if (!(drops || word[2] == MADV_FREE) || !is_held(call, word[0], word[1]))
		return make(call);
	if (drops && !(find_mapping(word[0], &end, &shared) && shared))
		return make_losing(call, word[0], word[1]);
	tell(call, MEMORY_REFAULTED, word[0], word[1]);
	return make(call);
}

/* brk() answers with the break, changed or not. */
static long move_break(const struct call *call)
{
	uintptr_t page = getpagesize(), wanted = ROUND_UP((uintptr_t)call->word[0], page);
	uintptr_t present = call->caller(SYS_brk, (const long[6]){ 0 });
	long result;

	if (!wanted || wanted >= present)
		return make(call);
	tell(call, MEMORY_LOST, wanted, present - wanted);
	result = make(call);
	if (result != call->word[0])
		tell(call, MEMORY_KEPT, wanted, present - wanted);
	return result;
}

static long detach_segment(const struct call *call)
{
	uintptr_t start = call->word[0], end;
	bool shared;

	return find_mapping(start, &end, &shared) ? make_losing(call, start, end - start) :
						    make(call);
}

static long attach_segment(const struct call *call)
{
	const long *word = call->word;
	struct shmid_ds segment;

	if (!(word[2] & SHM_REMAP) || shmctl(word[0], IPC_STAT, &segment))
		return make(call);
	return make_losing(call, word[1] - word[1] % SHMLBA, segment.shm_segsz);
}

static long protect(const struct call *call)
{
	if (~call->word[2] & (PROT_READ | PROT_WRITE))
		tell(call, MEMORY_PROTECTED, call->word[0], call->word[1]);
	return make(call);
}

static long unmap(const struct call *call)
{
	return make_losing(call, call->word[0], call->word[1]);
}

static bool may_take_away(long number, const long *word)
{
	if (number == SYS_mmap)
		return word[3] & MAP_FIXED;
	if (number == SYS_mprotect || number == SYS_pkey_mprotect)
		return !(word[2] & PROT_READ);
	return number != SYS_madvise;
}

long memory_call(memory_caller *caller, long number, const long *arguments)
{
	static const struct {
		long number;
		long (*make)(const struct call *call);
	} makers[] = {
		{ SYS_munmap, unmap },		{ SYS_mmap, map },
		{ SYS_mremap, remap },		{ SYS_madvise, advise },
		{ SYS_brk, move_break },	{ SYS_mprotect, protect },
		{ SYS_shmdt, detach_segment },	{ SYS_shmat, attach_segment },
		{ SYS_pkey_mprotect, protect },
	};
	static _Atomic uint32_t serial;
	int saved = errno, cancel_state;
	size_t i = 0;
	long result;

	if (!watching || (current.number == number && current.address == arguments[0])) {
		result = caller(number, arguments);
	} else {
		struct mark outer = current;

		while (i < ARRAY_SIZE(makers) - 1 && makers[i].number != number)
			i++;
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		current = (struct mark){ number, arguments[0] };
		memory_begin_change();
		result = makers[i].make(&(struct call){ caller, number, arguments, ++serial });
		memory_end_change();
		generation += may_take_away(number, arguments);
		current = outer;
		pthread_setcancelstate(cancel_state, NULL);
	}
	errno = saved;
	return result;
}
