// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/loop.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "emu/daemon/doorbell.h"
#include "emu/daemon/poller.h"

#define TOKEN_STOP 1

/* An event counts only if its token is still the slot's: the descriptor may have been reused. */
struct slot {
	struct watch *watch;
	uint64_t token;
};

struct event_list {
	struct poller_event *events;
	size_t count, room;
};

struct loop {
	struct poller *poller;
	struct doorbell_reader *doorbell;
	pthread_t thread;
	int stop_fd;
	bool uses_uring;

	pthread_mutex_t lock;
	struct event_list queued;
	atomic_bool has_events;

	/* The model thread's own. */
	struct event_list taken;
	struct slot *slots; /* by descriptor */
	size_t slot_count;
	uint32_t serial;
};

static void queue_events(struct loop *loop, const struct poller_event *events, size_t count)
{
	struct event_list *list = &loop->queued;

	pthread_mutex_lock(&loop->lock);
	if (list->count + count > list->room) {
		list->room = 2 * list->room + POLLER_BATCH;
		list->events = xreallocarray(list->events, list->room, sizeof(*events));
	}
	memcpy(list->events + list->count, events, count * sizeof(*events));
	list->count += count;
	loop->has_events = true;
	pthread_mutex_unlock(&loop->lock);
	doorbell_wake(loop->doorbell);
}

static void *io_thread(void *argument)
{
	struct loop *loop = argument;

	for (;;) {
		struct poller_event events[POLLER_BATCH];
		size_t count = loop->poller->wait(loop->poller, events);

		for (size_t i = 0; i < count; i++)
			if (events[i].token == TOKEN_STOP)
				return NULL;
		if (count)
			queue_events(loop, events, count);
	}
}

void daemon_unwatch(struct daemon *daemon, struct watch *watch)
{
	struct loop *loop = daemon->loop;

	if ((size_t)watch->fd >= loop->slot_count || loop->slots[watch->fd].watch != watch)
		return;
	loop->poller->cancel(loop->poller, watch->fd, loop->slots[watch->fd].token);
	loop->slots[watch->fd] = (struct slot){ 0 };
}

void daemon_watch(struct daemon *daemon, struct watch *watch)
{
	struct loop *loop = daemon->loop;
	size_t fd = watch->fd;

	daemon_unwatch(daemon, watch);
	if (fd >= loop->slot_count) {
		size_t count = 2 * fd + 1;

		loop->slots = xreallocarray(loop->slots, count, sizeof(*loop->slots));
		memset(loop->slots + loop->slot_count, 0,
		       (count - loop->slot_count) * sizeof(*loop->slots));
		loop->slot_count = count;
	}
	loop->serial = loop->serial % UINT32_MAX + 1;
	loop->slots[fd] = (struct slot){ watch, (uint64_t)loop->serial << 32 | fd };
	loop->poller->arm(loop->poller, watch->fd, watch->events, loop->slots[fd].token);
}

static void deliver(struct loop *loop, const struct poller_event *event)
{
	uint32_t fd = event->token;
	struct watch *watch = loop->slots[fd].watch;

	if (loop->slots[fd].token != event->token)
		return;
	watch->ready(watch, event->revents);
	if (loop->slots[fd].token == event->token)
		loop->poller->arm(loop->poller, watch->fd, watch->events, event->token);
}

bool loop_dispatch(struct daemon *daemon)
{
	struct loop *loop = daemon->loop;
	struct event_list spare = { .events = loop->taken.events, .room = loop->taken.room };

	if (!loop->has_events)
		return false;
	pthread_mutex_lock(&loop->lock);
	loop->taken = loop->queued;
	loop->queued = spare;
	loop->has_events = false;
	pthread_mutex_unlock(&loop->lock);

	for (size_t i = 0; i < loop->taken.count; i++)
		deliver(loop, &loop->taken.events[i]);
	return true;
}

bool loop_uses_uring(const struct daemon *daemon)
{
	return daemon->loop->uses_uring;
}

static int choose_poller(struct loop *loop)
{
	const char *wanted = getenv("SOFTHFI_LOOP") ?: "";
	bool uring_only = !strcmp(wanted, "uring"), epoll_only = !strcmp(wanted, "epoll");

	if (*wanted && !uring_only && !epoll_only)
		return daemon_fail(STATUS_BAD_INPUT, "SOFTHFI_LOOP takes uring or epoll, not '%s'",
				   wanted);
	if (!epoll_only)
		loop->poller = uring_poller_new();
	loop->uses_uring = loop->poller;
	if (!loop->poller && uring_only)
		return daemon_fail(STATUS_REFUSED,
				   "io_uring is refused here (%s); unset SOFTHFI_LOOP to use epoll",
				   strerror(errno));
	if (!loop->poller && !(loop->poller = epoll_poller_new()))
		return daemon_fail(STATUS_REFUSED, "cannot make an epoll instance: %s",
				   strerror(errno));
	return 0;
}

static int start_thread(struct loop *loop)
{
	int error;

	loop->stop_fd = eventfd(0, EFD_CLOEXEC);
	error = loop->stop_fd < 0 ? errno : pthread_create(&loop->thread, NULL, io_thread, loop);
	if (error)
		return daemon_fail(STATUS_REFUSED, "cannot start the I/O thread: %s",
				   strerror(error));
	pthread_setname_np(loop->thread, loop->uses_uring ? "io_uring" : "epoll");
	loop->poller->arm(loop->poller, loop->stop_fd, POLLIN, TOKEN_STOP);
	return 0;
}

static void free_loop(struct loop *loop)
{
	if (loop->poller)
		loop->poller->destroy(loop->poller);
	if (loop->stop_fd >= 0)
		close(loop->stop_fd);
	free(loop->queued.events);
	free(loop->taken.events);
	free(loop->slots);
	free(loop);
}

int loop_start(struct daemon *daemon)
{
	struct loop *loop = xmalloc(sizeof(*loop));
	int status;

	*loop = (struct loop){
		.doorbell = daemon->doorbell,
		.stop_fd = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	status = choose_poller(loop);
	if (loop->poller)
		status = start_thread(loop);
	if (status)
		free_loop(loop);
	else
		daemon->loop = loop;
	return status;
}

void loop_stop(struct daemon *daemon)
{
	eventfd_write(daemon->loop->stop_fd, 1);
	pthread_join(daemon->loop->thread, NULL);
	free_loop(daemon->loop);
}
