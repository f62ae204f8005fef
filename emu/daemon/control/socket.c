// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Carries the control protocol: one line in, one reply out, and the connection closes. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "emu/daemon/control/control.h"
#include "emu/daemon/listener.h"

#define REQUEST_MAX_MIB 32 /* for the largest flow file */
#define SETTLING_WORK 64
#define READ_SIZE 65536

struct control_socket {
	struct listener listener;
	TAILQ_HEAD(, exchange) exchanges;
};

struct exchange {
	struct daemon *daemon;
	struct watch watch;
	struct request *request; /* while slices of its reply are still to be made */
	char *text; /* the request so far, then a slice of the reply */
	size_t size, sent;
	TAILQ_ENTRY(exchange) link;
};

static void end_exchange(struct exchange *exchange)
{
	TAILQ_REMOVE(&exchange->daemon->control_socket->exchanges, exchange, link);
	daemon_close_watch(exchange->daemon, &exchange->watch);
	if (exchange->request)
		control_end(exchange->request);
	free(exchange->text);
	free(exchange);
}

static void make_slice(struct exchange *exchange)
{
	free(exchange->text);
	exchange->sent = 0;

	FILE *out = must_have(open_memstream(&exchange->text, &exchange->size));

	if (!control_write_slice(exchange->request, out)) {
		control_end(exchange->request);
		exchange->request = NULL;
	}
	fclose(out);
	/* What follows at once, such as a link becoming Active, is done before the caller hears. */
	if (!daemon_is_paused(exchange->daemon))
		model_run(exchange->daemon->model, SETTLING_WORK);
}

/* Returns whether more is to come. Even an empty send() fails once the client has hung up. */
static bool send_some(struct exchange *exchange)
{
	if (exchange->sent == exchange->size)
		make_slice(exchange);

	ssize_t sent = send(exchange->watch.fd, exchange->text + exchange->sent,
			    exchange->size - exchange->sent, MSG_NOSIGNAL);

	if (sent < 0)
		return errno == EAGAIN;
	exchange->sent += sent;
	return exchange->request || exchange->sent < exchange->size;
}

static void send_rest(struct watch *watch, short revents)
{
	struct exchange *exchange = container_of(watch, struct exchange, watch);

	if (!send_some(exchange))
		end_exchange(exchange);
}

static void send_when_writable(void *waiter)
{
	struct exchange *exchange = waiter;

	exchange->watch.events = POLLOUT;
	exchange->watch.ready = send_rest;
	daemon_watch(exchange->daemon, &exchange->watch);
}

static void hear_hangup(struct watch *watch, short revents)
{
	end_exchange(container_of(watch, struct exchange, watch));
}

static void reply(struct exchange *exchange, struct request *request)
{
	exchange->request = request;
	exchange->size = 0;
	if (request->waits) {
		request->wake = send_when_writable;
		request->waiter = exchange;
		exchange->watch.events = POLLHUP;
		exchange->watch.ready = hear_hangup;
		daemon_watch(exchange->daemon, &exchange->watch);
	} else if (send_some(exchange)) {
		send_when_writable(exchange);
	} else {
		end_exchange(exchange);
	}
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
		      control_begin(exchange->daemon, exchange->text, newline - exchange->text));
	} else if (exchange->size > REQUEST_MAX_MIB << 20) {
		struct request *refused = xcalloc(1, sizeof(*refused));

		request_invalid(refused, "the request is above %d MiB", REQUEST_MAX_MIB);
		reply(exchange, refused);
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
