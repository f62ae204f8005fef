/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's hold on its fabric directory. */
#pragma once

#include "emu/daemon/daemon.h"

/* Locks and clears the directory. From then on, SIGIO says that something in it was removed. */
int home_claim(struct daemon *daemon);

/* Whether the directory, its lock or its control socket has been removed or replaced. */
bool home_is_lost(const struct daemon *daemon);

/* Any thread may call it. The lock goes with the process, so whoever waits for it finds nothing. */
void home_clean(struct daemon *daemon);
