/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fabric directory, and the other places where the daemon and the command meet. */
#pragma once

#include "emu/abi/control.h"
#include "emu/common/entries.h"

/* The effective user as the kernel knows it, whatever fakeroot says. */
uid_t true_user(void);

/* Puts the working directory before a relative path. The caller frees the result. */
char *absolute_path(const char *path);

/* The absolute path of SOFTHFI_DIR or its default, for the caller to free. It need not exist. */
char *fabric_dir_path(void);
char *fabric_dir_default(void);
/* That of something in it, to free. */
PRINTF_LIKE(1, 2) char *fabric_path(const char *format, ...);

/* On a host of a cluster, that fabric's directory, to free; it is the default there. Or NULL. */
char *cluster_dir(void);

/* Whether an existing directory is this user's alone. If not, *error is a message to free. */
bool fabric_dir_check(const char *dir, char **error);

/* The same, after making the directory if it is missing. Gives a descriptor of it, or -1. */
int fabric_dir_prepare(const char *dir, char **error);

/* Says, in a message to free, that a user's file has a name that the fabric needs. */
char *fabric_dir_taken(const char *dir, const char *name);

/* entries_clean() by path. */
void fabric_dir_clean(const char *dir);

/* Opens the running fabric's FABRIC_HOSTS. Each `softhfi manager` holds a shared flock() on it. */
int fabric_hosts_open(void);

/* Whether `name`, as for openat(), leads to the file that is open as `fd`. */
bool names_file(int dir_fd, const char *name, int fd);

#define SHIM_LIBRARY "libsofthfi-preload.so"

/* Finds a part of softhfi relative to the running program, or gives NULL. The caller frees it. */
char *installed_file(const char *name);
