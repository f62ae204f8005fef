/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Whether the model thread, lingering, yields its CPU or keeps it. That depends on who must run
 * next, and only speed depends on it.
 */
#pragma once

#include "emu/abi/spin.h"

/* Of several since the thread was last idle, the later in this list counts. */
enum handover {
	HANDOVER_NONE,
	HANDOVER_UNKNOWN, /* work that gave no polling client news: yield */
	HANDOVER_ELSEWHERE, /* news for a rank on another CPU: keep ours, for its answer */
	HANDOVER_NETWORK, /* packets for another daemon: yield once, then await the answer */
	HANDOVER_HERE, /* news for a rank on our CPU: yield to it */
};

void courtesy_note(enum handover handover);
bool courtesy_keeps_cpu(uint64_t now);
