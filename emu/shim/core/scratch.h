/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Room for a path, off the stack: a signal handler or a small thread has none to spare. */
#pragma once

#include <limits.h>

/* Declares `char *name`: PATH_MAX bytes until the end of the block, or NULL if memory ran out. */
#define SCRATCH(name) __attribute__((cleanup(scratch_release))) char *const name = scratch_take()

/* They take no lock and keep errno. */
char *scratch_take(void);
void scratch_release(char *const *buffer);
