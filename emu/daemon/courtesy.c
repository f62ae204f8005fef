// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/courtesy.h"

static enum handover latest;
static struct keep keep;

void courtesy_note(enum handover handover)
{
	latest = MAX(latest, handover);
}

bool courtesy_keeps_cpu(uint64_t now)
{
	static const enum keep_state next[] = {
		[HANDOVER_UNKNOWN] = KEEP_NOT,
		[HANDOVER_ELSEWHERE] = KEEP_NOW,
		[HANDOVER_NETWORK] = KEEP_AFTER_YIELD,
		[HANDOVER_HERE] = KEEP_NOT,
	};

	if (latest)
		keep_plan(&keep, next[latest]);
	latest = HANDOVER_NONE;
	return keep_cpu(&keep, now);
}
