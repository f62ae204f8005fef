// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "emu/abi/control.h"
#include "emu/abi/message.h"
#include "emu/common/directory.h"

static void take_spare(struct listener *listener)
{
	listener->spare_fd = fcntl(listener->daemon->dir_fd, F_DUPFD_CLOEXEC, 0);
}

/* Left in the backlog, the client would hang and we would spin. */
static void turn_away(struct listener *listener)
{
	int fd;

	daemon_log("turned a client away: %s; raise `ulimit -n`", strerror(errno));
	close(listener->spare_fd);
	fd = accept4(listener->watch.fd, NULL, NULL, SOCK_CLOEXEC);
	if (fd >= 0)
		close(fd);
	take_spare(listener);
}

static void accept_client(struct watch *watch, short revents)
{
	struct listener *listener = container_of(watch, struct listener, watch);
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred peer;

	if (fd < 0) {
		if (errno == EMFILE || errno == ENFILE)
			turn_away(listener);
		return;
	}
	/* Nothing tells us when the directory is renamed, and its old path may be another fabric's. */
	if (!names_file(AT_FDCWD, listener->daemon->dir, listener->daemon->dir_fd)) {
		daemon_stop(listener->daemon);
		close(fd);
		return;
	}
	peer = socket_peer(fd);
	if (peer.uid == listener->owner) {
		listener->accepted(listener, fd);
		return;
	}
	daemon_log("refused process %d of user %u: the fabric is user %u's", peer.pid, peer.uid,
		   listener->owner);
	close(fd);
}

int listener_open(struct listener *listener, struct daemon *daemon)
{
	struct sockaddr_un address = socket_address(daemon->dir, daemon->dir_fd, listener->name);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    fchmodat(daemon->dir_fd, listener->name, MARKED_FILE, 0) || listen(fd, SOMAXCONN)) {
		daemon_fail(STATUS_REFUSED, "cannot listen on %s/%s: %m", daemon->dir,
			    listener->name);
		if (fd >= 0)
			close(fd);
		return STATUS_REFUSED;
	}
	listener->daemon = daemon;
	listener->owner = true_user();
	listener->watch = (struct watch){ fd, POLLIN, accept_client };
	take_spare(listener);
	daemon_watch(daemon, &listener->watch);
	return 0;
}

void listener_close(struct listener *listener)
{
	daemon_close_watch(listener->daemon, &listener->watch);
	if (listener->spare_fd >= 0)
		close(listener->spare_fd);
}
