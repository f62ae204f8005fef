/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The program's end of a descriptor as in emu/abi/conversation.h. */
#pragma once

#include "emu/abi/conversation.h"
#include "emu/shim/core/shim.h"

/*
 * For a device's `substitute`. `prepare`, which may be NULL, gets both ends, the program's first,
 * and returns the call's number or a negative errno.
 */
int shim_begin_conversation(int fd, int (*prepare)(const int ends[2]));
