/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Path redirection: every call that takes a path consults these rules. */
#pragma once

#include <limits.h>

#include "trace/base/util.h"

/* A path that a rule matched. */
struct path {
	const struct path_rule *rule;
	char *seen; /* as the program knows it: absolute, without ".", ".." or "//" */
	char *real; /* where it leads */
};

#define PATH_DECLINED (-2)

/*
 * REGISTER(path_rules, struct path_rule, opafm) = { .prefix = "/var/lib/opa-fm" };
 *
 * The longest prefix wins. Rules exist already for whatever lies under the RDMA classes of /sys,
 * /sys/class/net/ib*, /sys/class/misc/rdma_cm, /sys/module/hfi1, /dev/infiniband and /dev/hfi1_N.
 */
struct path_rule {
	/* Matches whole components. A '*' stands for the rest of one. */
	const char *prefix;
	/* What replaces the prefix, relative to the fabric directory. NULL: hosts/N/PREFIX. */
	const char *target;
	/* The machine's own entry shows, unless the host's tree has one by that name. */
	bool if_present;
	/* The path leads to the machine's own file, and only the functions below matter. */
	bool in_place;
	/* Programs cannot write, make or remove anything here, as in sysfs. */
	bool read_only;
	/* Optional. Whether the rule holds in this process. */
	bool (*applies)(void);
	/* Optional. Runs before any use of a path: open, stat, opendir and the rest. */
	void (*prepare)(const struct path *path);
	/*
	 * Optional. Serves open(), fopen() and their twins: returns a descriptor, -1 with errno
	 * set, or PATH_DECLINED to have path->real opened.
	 */
	int (*open)(const struct path *path, int flags, mode_t mode);
	/* Optional. Serve mkdir() and rmdir() in the same way. */
	int (*mkdir)(const struct path *path, mode_t mode);
	int (*rmdir)(const struct path *path);
};

/*
 * Sends a line of JSON to the daemon's control socket and waits for the answer, of which it keeps
 * the start in `reply` unless that is NULL. Returns whether the request succeeded; keeps errno.
 */
bool shim_control(const char *request, char *reply, size_t reply_size);

/*
 * Names for shm_open() and sem_open() that start with `prefix` get the marks of the host and the
 * fabric, so that neither collide, and go when the fabric stops. "/psm2_shm." is registered already.
 */
struct shm_rule {
	const char *prefix;
};

/* Call it when a program sends the SA a request. Once, it warns if no manager runs to answer. */
void shim_note_sa_request(void);
