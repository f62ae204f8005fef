/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What stands in for pinning: a client says what is about to happen to its pages, and waits. */
#pragma once

#include <stdint.h>

enum memory_change_kind {
	MEMORY_LOST, /* the addresses will no longer lead to these pages */
	MEMORY_REFAULTED, /* they are unmapped, but the next access finds the same pages */
	MEMORY_REUSED, /* they are being mapped anew, so whatever was there is lost */
	MEMORY_PROTECTED, /* the client itself will not be able to read and write them */
	MEMORY_KEPT, /* the call that would have lost them has failed */
};

struct memory_change {
	uint64_t start, end; /* whole pages */
	uint32_t kind;
	uint32_t call; /* a number that MEMORY_KEPT shares with the MEMORY_LOST it takes back */
};
