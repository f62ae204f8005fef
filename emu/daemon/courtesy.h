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
	HANDOVER_UNKNOWN, /* we worked, for whoever it may be */
	HANDOVER_POLLER, /* to a process that polls, which is elsewhere if our yields find nobody */
	HANDOVER_ELSEWHERE, /* to a process on another CPU, whose answer we await */
	HANDOVER_NETWORK, /* to another daemon, and ours is the step after the next */
	HANDOVER_HERE, /* to a process that needs this CPU */
};

void courtesy_note(enum handover handover);
bool courtesy_keeps_cpu(const struct spinner *spinner, uint64_t now);
