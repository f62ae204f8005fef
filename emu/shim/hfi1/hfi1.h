/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The shim's half of /dev/hfi1_N. */
#pragma once

#include <pthread.h>

#include "emu/abi/hfi1.h"
#include "emu/shim/errands/courier.h"
#include "emu/shim/memory/memory.h"
#include "hfi/driver/user/layout.h"

/* A range that the program could read, as of a count of calls that take memory away. */
struct readable {
	struct iovec range;
	uint32_t generation;
};

#define LENT_CHUNK (32 * UINT64_C(1024))
#define LENT_CHUNKS 32768

struct hfi1_state {
	struct user_memory *_Atomic memory; /* NULL until a context is assigned */
	size_t size;

	pthread_mutex_t lock; /* for this group */
	struct sdma_mailbox *mailbox;
	struct readable readable[256];

	struct errand_ring *errands;
	struct courier courier;
	atomic_bool has_protected; /* the daemon has heard that of lent pages */

	_Atomic long look_due; /* for removal, in milliseconds */
	_Atomic bool polls_urgent;
	_Atomic bool poll_fails;
	/* Where the daemon was ever given pages. Addresses a GiB apart share a flag. */
	atomic_bool lent[LENT_CHUNKS];
};

void hfi1_for_each_file(shim_visitor *visit, void *argument);

/* False in a forked child, too. */
bool hfi1_has_context(const struct hfi1_state *state);

/* Shows a removed adapter in the status page if the daemon is gone. Cheap, as it seldom looks. */
void hfi1_look_for_removal(struct shim_file *file, int fd);

/* Copies some expected payload that has arrived, and says whether there was any. */
static inline bool hfi1_run_errand(struct hfi1_state *state)
{
	return courier_run(&state->courier, state->errands, (struct iovec){ 0 });
}

enum call_outcome {
	NOT_A_POLL,
	BLOCKED, /* the caller can do nothing else */
	FOUND_NOTHING,
	FOUND_SOMETHING
};

/* After a library's call: wakes the daemon if it has work, and gives way if we are waiting. */
void hfi1_after_call(enum call_outcome outcome);

/* A function of a library that may have been loaded with RTLD_LOCAL, or NULL. */
void *hfi1_library_function(void *_Atomic *cache, const char *library, const char *name);

/* Calls such a function, or gives `missing`. */
#define LIBRARY_CALL(library, missing, name, ...)                                         \
	({                                                                                \
		static void *_Atomic cache_;                                              \
		__typeof__(&name) real_ = hfi1_library_function(&cache_, library, #name); \
		real_ ? real_(__VA_ARGS__) : (missing);                                   \
	})

ssize_t hfi1_writev(struct shim_file *file, int fd, const struct iovec *vector, int count);

/* As pages_accessible() for reading, but quicker for a range that it has seen before. Needs the lock. */
bool hfi1_readable(struct hfi1_state *state, const struct iovec *range);

/* Readies a TID_UPDATE's range, and returns how many of its pages can be registered. */
uint32_t hfi1_pin(struct hfi1_state *state, const struct hfi1_tid_info *info);

/* The daemon will reach this range by its addresses, so it must hear if that is unmapped. */
void hfi1_lend(struct hfi1_state *state, uint64_t start, uint64_t size);
/* For struct page_holder. */
bool hfi1_holds(struct shim_file *file, const struct memory_change *change);
