/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A guest's ftrace as one more source of the fabric's trace. A process beside the guest passes the
 * source's switches in, and copies records out, twice a second and whenever a command asks.
 */
#pragma once

#include "tools/guest/guest.h"

/* In a guest's folder. A connection gets a byte after an update: whether that worked. */
#define GUEST_MIRROR "mirror"

/* Serves that socket's listener, for as long as the process lives. */
_Noreturn void mirror_run(const struct guest *guest, int listener);

/* Brings the mirrors of a fabric's guests up to date, both ways. */
void mirrors_update(const char *fabric_dir);
