/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The control protocol. A client connects to the socket `control` in the fabric directory, sends
 * one line of JSON and reads the reply up to the end of the stream:
 *
 *	{"command": "link down", "port": "sw0/47"}
 *	{"result": ...}  or  {"error": "sw0 has no port 99", "status": 1}
 *
 * A long result is sent while it is made, so "error" may also follow a result, and then voids it.
 */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "trace/base/util.h"

#define TREE_COMPLETE "complete" /* in hosts/N, once the request "files" has made that tree */
#define FABRIC_SYSLOG "syslog"
#define CONTROL_SOCKET "control"
#define CONTROL_VERSION 1 /* a request that carries another "version" is refused */

/* Also the exit status of the softhfi command. */
enum status {
	STATUS_OK = 0,
	STATUS_BAD_INPUT = 1,
	STATUS_REFUSED = 2, /* by the fabric, or no fabric is running */
};

#define FABRIC_MARK_SIZE 48

/* The ending that sets a fabric's names in /dev/shm apart from those of other fabrics. */
static inline bool fabric_mark(const char *dir, char mark[FABRIC_MARK_SIZE])
{
	struct stat status;

	return !stat(dir, &status) && snprintf(mark, FABRIC_MARK_SIZE, ".softhfi-%jx-%jx",
					       (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

/* Returns a connection or -1. It goes by a descriptor, since `dir` may not fit in an address. */
static inline int fabric_socket_connect(const char *dir, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (dir_fd < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/thread-self/fd/%d/%s", dir_fd,
		 name);

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && TEMP_FAILURE_RETRY(connect(fd, (void *)&address, sizeof(address)))) {
		close(fd);
		fd = -1;
	}
	close(dir_fd);
	return fd;
}

static inline int control_connect(const char *dir)
{
	return fabric_socket_connect(dir, CONTROL_SOCKET);
}

/* The process at the other end. Its pid is 0 if it is in a namespace that we cannot see. */
static inline struct ucred socket_peer(int fd)
{
	struct ucred peer = { .uid = -1 };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}
