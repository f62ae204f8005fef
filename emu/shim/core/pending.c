// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Signals through shared memory: the doorbell one way, and the count of pending items the other. */
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

#include "emu/abi/spin.h"
#include "emu/shim/core/table.h"

#define SPIN_NS (100 * NS_PER_US)
/* The daemon sends the byte right after announcing it, unless the page was scribbled on. */
#define SIGNAL_WAIT_MS 1000

bool shim_ring(struct shim_file *file)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (file->page->watched || atomic_exchange(&file->page->watched, true))
		return false;
	doorbell_ring(tracked_of(file)->doorbell, file->page->id);
	return true;
}

bool shim_spin(uint64_t *since)
{
	static __thread struct spinner spinner __attribute__((tls_model("initial-exec")));
	uint64_t now = monotonic_ns();

	if (!*since)
		*since = now;
	if (now - *since > SPIN_NS || !spin_pays(&spinner, now))
		return false;
	spin_once(&spinner, now);
	return true;
}

static int await_socket(int fd)
{
	return REAL(poll)(&(struct pollfd){ fd, POLLIN }, 1, SIGNAL_WAIT_MS);
}

static void take_signal(int fd)
{
	int cancel_state;
	char byte;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	while (recv(fd, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN && await_socket(fd))
		;
	pthread_setcancelstate(cancel_state, NULL);
}

bool shim_take_pending(struct shim_file *file, int fd)
{
	uint32_t before = file->page->pending, after;

	do {
		if (before < PENDING_ONE)
			return false;
		after = before < 2 * PENDING_ONE ? 0 : before - PENDING_ONE;
	} while (!atomic_compare_exchange_weak(&file->page->pending, &before, after));
	if (!after && before & PENDING_SIGNALLED)
		take_signal(fd);
	return true;
}

void file_always_signal(struct shim_file *file, int fd)
{
	if (atomic_exchange(&tracked_of(file)->always_signalled, true))
		return;
	file->page->sleepers++;
	if (shim_pending(file))
		await_socket(fd);
}

struct sleep {
	struct shim_file **files;
	size_t count;
};

static void cancel_sleep(void *argument)
{
	struct sleep *sleep = argument;

	for (size_t i = 0; i < sleep->count; i++) {
		sleep->files[i]->page->sleepers--;
		shim_file_put(sleep->files[i]);
	}
}

int files_sleep(struct shim_file **files, size_t count, int (*wait)(void *), void *argument)
{
	struct sleep sleep = { files, count };
	int result;

	for (size_t i = 0; i < count; i++)
		files[i]->page->sleepers++;
	pthread_cleanup_push(cancel_sleep, &sleep);
	result = wait(argument);
	pthread_cleanup_pop(false);
	for (size_t i = 0; i < sleep.count; i++)
		sleep.files[i]->page->sleepers--;
	return result;
}

struct peek {
	struct shim_file *file;
	int fd;
};

/* Unlike poll(), this honours O_NONBLOCK and SA_RESTART as the device's read() would. */
static int peek_at_socket(void *argument)
{
	struct peek *peek = argument;
	char byte;
	ssize_t size = shim_pending(peek->file) ? 1 : recv(peek->fd, &byte, 1, MSG_PEEK);

	if (size > 0)
		return 0;
	return size < 0 && errno != ECONNRESET ? -errno : file_orphaned(peek->file);
}

int shim_wait_pending(struct shim_file *file, int fd)
{
	for (bool again = false; !shim_pending(file); again = true) {
		int error;

		/* The byte outlives its item for a moment, while another thread takes both. */
		if (again && shim_is_orphan(fd))
			return file_orphaned(file);
		if (again)
			sched_yield();
		error = files_sleep(&file, 1, peek_at_socket, &(struct peek){ file, fd });
		if (error)
			return error;
	}
	return 0;
}

bool shim_is_orphan(int fd)
{
	struct pollfd entry = { fd, POLLRDHUP };

	return REAL(poll)(&entry, 1, 0) > 0;
}
