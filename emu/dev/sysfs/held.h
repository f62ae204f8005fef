/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * Files that were replaced while a program held them open. They are written in place, but not at
 * once: a program that only opens, reads and closes must not meet a value half written.
 */
#pragma once

#include <stddef.h>

struct held_file;

/* Adds the file behind `fd`, which had this path, if someone else has it open too. */
void held_add(struct held_file **list, int fd, const char *path);

/* Writes those that have been held since the last call, and drops those that nobody holds. */
typedef const void *held_content(void *context, const char *path, size_t *size);
void held_update(struct held_file **list, held_content *content, void *context);

void held_free(struct held_file *list);
