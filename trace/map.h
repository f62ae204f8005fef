/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Files that processes share by mapping them. */
#pragma once

#include <stddef.h>

/*
 * Maps `size` zero bytes: a new file, or private memory if `path` is NULL. The first `reserved`
 * bytes get their disk blocks now, so that a full disk is an error here and not a later SIGBUS.
 * The file stays locked while it is mapped. NULL and errno on failure, as below.
 */
void *trace_map_new(const char *path, size_t size, size_t reserved);
void *trace_map_existing(const char *path, size_t *size);

/* Whether the process that made the file, or a child of it, still has it mapped. */
int trace_map_in_use(const char *path);
