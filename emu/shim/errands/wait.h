/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Programs wait by polling, on CPUs that the daemon and other ranks need. Only speed depends on this. */
#pragma once

#include <stdbool.h>

#include "hfi/chip/news.h"

/*
 * After a poll that found nothing: returns at once, yields or sleeps, whichever pays. `blocked`
 * says that the thread does nothing else between its polls; otherwise that is judged by their pace.
 */
void wait_step(struct news *news, bool blocked);
/* Whether a sched_yield() comes from wait_step(). */
bool wait_is_yielding(void);
/* The thread has found something, or has something to do. */
void wait_end(void);
