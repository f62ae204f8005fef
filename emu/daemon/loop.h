/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The I/O thread, which waits for descriptors and hands their events to the model thread. */
#pragma once

#include "emu/daemon/daemon.h"

/* Returns 0, or what daemon_fail() returned. */
int loop_start(struct daemon *daemon);
void loop_stop(struct daemon *daemon);

bool loop_uses_uring(const struct daemon *daemon);

/* Calls the watches that are ready, and returns whether there were any. */
bool loop_dispatch(struct daemon *daemon);
