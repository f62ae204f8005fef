// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The kernel completes a request in the thread that submitted it, so the model thread submits
 * none: it leaves orders for the I/O thread and kicks an eventfd.
 */
#include <errno.h>
#include <liburing.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "emu/daemon/poller.h"

#define QUEUE_DEPTH 256
#define TOKEN_IGNORED 0
#define TOKEN_KICK (UINT64_MAX - 1) /* liburing keeps UINT64_MAX for itself */

struct order {
	uint64_t token;
	int fd; /* -1 cancels */
	short events;
	STAILQ_ENTRY(order) link;
};

struct uring_poller {
	struct poller poller;
	struct io_uring ring;
	int kick;
	pthread_mutex_t lock;
	STAILQ_HEAD(, order) orders;
};

static struct uring_poller *uring_of(struct poller *poller)
{
	return container_of(poller, struct uring_poller, poller);
}

/* Returns whether it is the only one. */
static bool leave_order(struct uring_poller *self, int fd, short events, uint64_t token)
{
	struct order *order = xmalloc(sizeof(*order));
	bool first;

	*order = (struct order){ token, fd, events };
	pthread_mutex_lock(&self->lock);
	first = STAILQ_EMPTY(&self->orders);
	STAILQ_INSERT_TAIL(&self->orders, order, link);
	pthread_mutex_unlock(&self->lock);
	return first;
}

static void arm(struct poller *poller, int fd, short events, uint64_t token)
{
	if (leave_order(uring_of(poller), fd, events, token))
		eventfd_write(uring_of(poller)->kick, 1);
}

/* A pending request holds the socket open, and its peer would see no end of file. */
static void cancel(struct poller *poller, int fd, uint64_t token)
{
	arm(poller, -1, 0, token);
}

/* Returns whether every order found room in the submission queue. */
static bool prepare_orders(struct uring_poller *self)
{
	struct io_uring_sqe *sqe;
	struct order *order;

	pthread_mutex_lock(&self->lock);
	while ((order = STAILQ_FIRST(&self->orders)) && (sqe = io_uring_get_sqe(&self->ring))) {
		if (order->fd < 0)
			io_uring_prep_poll_remove(sqe, order->token);
		else
			io_uring_prep_poll_add(sqe, order->fd, order->events);
		io_uring_sqe_set_data64(sqe, order->fd < 0 ? TOKEN_IGNORED : order->token);
		STAILQ_REMOVE_HEAD(&self->orders, link);
		free(order);
	}
	pthread_mutex_unlock(&self->lock);
	return !order;
}

static void await_kick(struct uring_poller *self)
{
	eventfd_t kicks;

	eventfd_read(self->kick, &kicks);
	leave_order(self, self->kick, POLLIN, TOKEN_KICK);
}

static size_t wait_for_events(struct poller *poller, struct poller_event *events)
{
	struct uring_poller *self = uring_of(poller);
	struct io_uring_cqe *cqe;
	size_t count = 0;

	io_uring_submit_and_wait(&self->ring, prepare_orders(self) ? 1 : 0);
	while (count < POLLER_BATCH && !io_uring_peek_cqe(&self->ring, &cqe)) {
		if (cqe->user_data == TOKEN_KICK)
			await_kick(self);
		else if (cqe->user_data != TOKEN_IGNORED && cqe->res != -ECANCELED)
			events[count++] =
				(struct poller_event){ cqe->user_data,
						       cqe->res < 0 ? POLLERR : cqe->res };
		io_uring_cqe_seen(&self->ring, cqe);
	}
	return count;
}

static void destroy(struct poller *poller)
{
	struct uring_poller *self = uring_of(poller);

	for (struct order *order; (order = STAILQ_FIRST(&self->orders)); free(order))
		STAILQ_REMOVE_HEAD(&self->orders, link);
	io_uring_queue_exit(&self->ring);
	close(self->kick);
	free(self);
}

/* A filter may allow setting up a ring and refuse entering it. */
static int open_ring(struct io_uring *ring)
{
	int error = io_uring_queue_init(QUEUE_DEPTH, ring, 0);

	if (error)
		return error;
	error = io_uring_enter(ring->ring_fd, 0, 0, 0, NULL);
	if (error)
		io_uring_queue_exit(ring);
	return error;
}

struct poller *uring_poller_new(void)
{
	struct uring_poller *self = xmalloc(sizeof(*self));
	int error;

	*self = (struct uring_poller){
		.poller = { arm, cancel, wait_for_events, destroy },
		.kick = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	error = self->kick < 0 ? -errno : open_ring(&self->ring);
	if (error) {
		if (self->kick >= 0)
			close(self->kick);
		free(self);
		errno = -error;
		return NULL;
	}
	STAILQ_INIT(&self->orders);
	await_kick(self);
	return &self->poller;
}
