// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* CLUSTER_SOCKET, where programs get the namespaces of the host that they are to run on. */
#include <errno.h>
#include <poll.h>

#include "emu/abi/message.h"
#include "emu/daemon/cluster/internal.h"

_Static_assert(SPACE_COUNT <= CALL_MAX_FDS, "one message carries a host's namespaces");

struct visitor {
	struct daemon *daemon;
	struct watch watch;
	TAILQ_ENTRY(visitor) link;
};

static void dismiss(struct visitor *visitor)
{
	TAILQ_REMOVE(&visitor->daemon->cluster->visitors, visitor, link);
	daemon_close_watch(visitor->daemon, &visitor->watch);
	free(visitor);
}

static void answer(const struct visitor *visitor, uint32_t number)
{
	char *error;
	const struct cluster_host *host = host_provide(visitor->daemon, number, &error);
	char *text = error ?: "";

	message_send(visitor->watch.fd, &(struct iovec){ text, strlen(text) + 1 }, 1,
		     host ? host->spaces.fds : NULL, host ? SPACE_COUNT : 0);
	free(error);
}

static void read_number(struct watch *watch, short revents)
{
	struct visitor *visitor = container_of(watch, struct visitor, watch);
	uint32_t number;
	ssize_t size = recv(watch->fd, &number, sizeof(number), 0);

	if (size == sizeof(number))
		answer(visitor, number);
	if (size >= 0 || errno != EAGAIN)
		dismiss(visitor);
}

static void admit(struct listener *listener, int fd)
{
	struct visitor *visitor = xmalloc(sizeof(*visitor));

	*visitor = (struct visitor){ listener->daemon, { fd, POLLIN, read_number } };
	TAILQ_INSERT_TAIL(&listener->daemon->cluster->visitors, visitor, link);
	daemon_watch(listener->daemon, &visitor->watch);
}

static int start(struct daemon *daemon)
{
	struct cluster *cluster = daemon->cluster;

	if (!cluster)
		return 0;
	TAILQ_INIT(&cluster->visitors);
	cluster->listener = (struct listener){ CLUSTER_SOCKET, admit };
	return listener_open(&cluster->listener, daemon);
}

static void stop(struct daemon *daemon)
{
	if (!daemon->cluster)
		return;
	TAILQ_FOREACH_SAFE(visitor, &daemon->cluster->visitors, link)
		dismiss(visitor);
	listener_close(&daemon->cluster->listener);
}

/* Before the control socket, since a program that finds only that one runs outside the hosts. */
DAEMON_HOOK(cluster_entry) = { PHASE_SERVICES, start, stop };
