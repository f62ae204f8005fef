/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "emu/shim/core/old_libc.h"
#include "emu/shim/core/shim.h"

/* Where `condition` holds, syscall(SYS_name) does `call`. Both find the arguments in word[]. */
#define SYSCALL_AS(name, condition, call)                        \
	static bool serve_##name(const long *word, long *result) \
	{                                                        \
		if (!(condition))                                \
			return false;                            \
		*result = call;                                  \
		return true;                                     \
	}                                                        \
	REGISTER(shim_syscalls, struct shim_syscall, as_##name) = { SYS_##name, serve_##name }
