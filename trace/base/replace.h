/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Writes a file so that it has either its old or its new contents, whatever fails. */
#pragma once

#include <stddef.h>

/* Follows a link, and writes a device or pipe in place. Returns 0 or a negative errno. */
int file_replace(const char *path, const void *bytes, size_t size);

/* Goes on after short writes and signals. Returns 0 or a negative errno. */
int file_write_all(int fd, const void *bytes, size_t size);

/* Whether file_replace() is likely to work, without any effect: 0 or a negative errno. */
int file_check_replace(const char *path);
