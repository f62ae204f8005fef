/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which files a command may write: none that it reads, and none named for another format. */
#pragma once

#include <stddef.h>
#include <sys/stat.h>

/* Remembers a file that the command reads. The path may be NULL, or name no file. */
void input_note(const struct stat *file);
void input_note_path(const char *path);

/* A scenario's step forgets its own inputs, by going back to the count from before it. */
size_t input_count(void);
void inputs_forget(size_t kept);

/* The format that a name's ending promises, such as "svg"; NULL if it promises none. */
const char *output_format(const char *path);

/* NULL if `format` may be written to `path`; otherwise the reason, to free. */
char *output_refusal(const char *path, const char *format);
