// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Carries the control protocol: one line in, one reply out, and the connection closes. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "emu/daemon/control/control.h"
#include "emu/daemon/listener.h"

#define REQUEST_MAX (1 << 20)
#define SETTLING_WORK 64
#define READ_SIZE 4096

struct control_socket {
	struct listener listener;
	TAILQ_HEAD(, exchange) exchanges;
};

struct exchange {
	struct daemon *daemon;
	struct watch watch;
	char *text; /* the request so far, then the reply */
	size_t size, sent;
	TAILQ_ENTRY(exchange) link;
};

static void end_exchange(struct exchange *exchange)
{
	TAILQ_REMOVE(&exchange->daemon->control_socket->exchanges, exchange, link);
	daemon_unwatch(exchange->daemon, &exchange->watch);
	close(exchange->watch.fd);
	free(exchange->text);
	free(exchange);
}

/* Returns whether some is left to send. */
static bool send_some(struct exchange *exchange)
{
	ssize_t sent = send(exchange->watch.fd, exchange->text + exchange->sent,
			    exchange->size - exchange->sent, MSG_NOSIGNAL);

	if (sent < 0)
		return errno == EAGAIN;
	exchange->sent += sent;
	return exchange->sent < exchange->size;
}

static void send_rest(struct watch *watch, short revents)
{
	struct exchange *exchange = container_of(watch, struct exchange, watch);

	if (!send_some(exchange))
		end_exchange(exchange);
}

static void reply(struct exchange *exchange, char *text)
{
	free(exchange->text);
	exchange->text = text;
	exchange->size = strlen(text);
	if (!send_some(exchange)) {
		end_exchange(exchange);
		return;
	}
	exchange->watch.events = POLLOUT;
	exchange->watch.ready = send_rest;
	daemon_watch(exchange->daemon, &exchange->watch);
}

/* What follows at once, such as a returned link becoming Active, is done before the caller hears. */
static char *serve_and_settle(struct daemon *daemon, char *request, size_t size)
{
	char *answer = control_serve(daemon, request, size);

	if (!daemon_is_paused(daemon))
		model_run(daemon->model, SETTLING_WORK);
	return answer;
}

static void read_request(struct watch *watch, short revents)
{
	struct exchange *exchange = container_of(watch, struct exchange, watch);
	char *fresh, *newline;
	ssize_t size;

	exchange->text = xreallocarray(exchange->text, exchange->size + READ_SIZE, 1);
	fresh = exchange->text + exchange->size;
	size = recv(watch->fd, fresh, READ_SIZE, 0);
	if (size <= 0) {
		if (!size || errno != EAGAIN)
			end_exchange(exchange);
		return;
	}
	exchange->size += size;
	newline = memchr(fresh, '\n', size);
	if (newline) {
		*newline = 0;
		reply(exchange,
		      serve_and_settle(exchange->daemon, exchange->text, newline - exchange->text));
	} else if (exchange->size > REQUEST_MAX) {
		reply(exchange,
		      xstrdup("{\"error\":\"the request is above 1 MiB\",\"status\":1}\n"));
	}
}

static void begin_exchange(struct listener *listener, int fd)
{
	struct daemon *daemon = listener->daemon;
	struct exchange *exchange = xmalloc(sizeof(*exchange));

	*exchange = (struct exchange){ daemon, { fd, POLLIN, read_request } };
	TAILQ_INSERT_TAIL(&daemon->control_socket->exchanges, exchange, link);
	daemon_watch(daemon, &exchange->watch);
}

static int start(struct daemon *daemon)
{
	struct control_socket *control = xmalloc(sizeof(*control));
	int status;

	control->listener = (struct listener){ CONTROL_SOCKET, begin_exchange };
	TAILQ_INIT(&control->exchanges);
	status = listener_open(&control->listener, daemon);
	if (status)
		free(control);
	else
		daemon->control_socket = control;
	return status;
}

static void stop(struct daemon *daemon)
{
	TAILQ_FOREACH_SAFE(exchange, &daemon->control_socket->exchanges, link)
		end_exchange(exchange);
	listener_close(&daemon->control_socket->listener);
	free(daemon->control_socket);
}

DAEMON_HOOK(control_socket) = { PHASE_DEVICES, start, stop };
