/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A system call that may change pages, for the files of this folder. */
#pragma once

#include "emu/shim/memory/memory.h"

struct call {
	memory_caller *caller;
	long number;
	const long *word;
	uint32_t serial;
	bool told; /* some holder has heard of it */
};

/* changes.c. A call that has begun is this thread's, until memory_call() returns. */
struct call call_begin(memory_caller *caller, long number, const long *word);
bool call_tell_of_cut(struct call *call, const struct file_range *range);

/* holders.c */
bool call_is_held(struct call *call, uintptr_t start, size_t size);
void call_tell(struct call *call, enum memory_change_kind kind, uintptr_t start, size_t size);
void call_take_back(struct call *call);
long call_make(struct call *call);
bool call_failed(long result);
long call_make_or_take_back(struct call *call);
long call_make_losing(struct call *call, uintptr_t start, size_t size);

/* advice.c */
long call_advise(struct call *call);
long call_advise_process(struct call *call);
