/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The namespaces of a cluster's hosts. Descriptors alone keep them: no process lives there until a
 * program joins. All belong to one user namespace, so that programs on different hosts can open
 * each other's memory, and the daemon, which owns it from outside, can open theirs.
 */
#pragma once

#include "emu/abi/cluster.h"
#include "emu/abi/message.h"

enum space {
	SPACE_MOUNT,
	SPACE_NET,
	SPACE_UTS,
	SPACE_IPC,
	SPACE_COUNT,
};

struct spaces {
	int fds[SPACE_COUNT]; /* -1 for one that is the machine's */
};

/* What every host starts from: the user namespace, and the mounts that all have in common. */
struct cluster_base {
	struct spaces spaces;
	int etc; /* the hosts' /etc, as a directory to write in */
};

/* These return NULL, or a message to free that names what was refused and what allows it. */
char *cluster_base_make(struct cluster_base *base);
char *spaces_make(struct spaces *host, const struct cluster_base *base, const char *name,
		  const char *tree);

/* Makes a whole host, with an interface, and discards it. */
char *cluster_probe(const struct cluster_base *base);

void cluster_base_close(struct cluster_base *base);
void spaces_close(struct spaces *spaces);

/*
 * Calls `work` inside the namespaces, with all capabilities, and returns its result or a negative
 * errno. It runs in a child that shares our memory and descriptors, while this thread waits.
 */
int spaces_run(const struct spaces *spaces, int (*work)(void *argument), void *argument);

/*
 * Moves this process, which must have one thread, into a host. Its programs keep the capabilities
 * to administer the host's network and to go on to another host. Sets errno if it returns false.
 */
bool spaces_join(const struct spaces *host);

/*
 * Makes an interface in the caller's network, down, of an ARPHRD_ type. Returns a non-blocking
 * descriptor or a negative errno. Packets start with a virtio_net_hdr. The interface outlasts the
 * descriptor, since the kernel takes milliseconds to remove one, but removes a host's all at once.
 */
int tun_open(const char *name, int link_type);
