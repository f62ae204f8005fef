/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Waking a client's threads, and finding out or making sure that they do not run. */
#pragma once

#include <sys/types.h>

#include "hfi/chip/errand_ring.h"
#include "hfi/chip/news.h"

/* Wakes the threads that poll, if they sleep. */
void news_announce(struct news *news);
/* Of the client that last got news, by its own word; or -1. */
int news_latest_cpu(void);
/* These two serve struct errands_ops. */
void wake_for_errand(struct errand_ring *ring, struct news *news, bool for_atomic);
void preempt_cpu(int cpu);
/* Whether no thread of the process can run. */
bool process_is_halted(pid_t pid);
