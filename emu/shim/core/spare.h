/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The shim needs descriptors for calls that need none on hardware, and the program may have none. */
#pragma once

/*
 * Runs `work` in a thread that has a copy of our descriptors, with room for three more. It must
 * close what it opens, and use no ordinary file of ours. Gives its result, or -EMFILE. Keeps errno.
 */
int with_spare_descriptors(int (*work)(void *argument), void *argument);
