// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Calls to the daemon: see emu/abi/protocol.h. */
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include "emu/abi/message.h"
#include "emu/shim/core/spare.h"
#include "emu/shim/core/table.h"

static int send_request(int channel, const struct shim_call *call)
{
	struct call_request header = { PROTOCOL_VERSION, call->op };
	struct iovec vector[] = {
		{ &header, sizeof(header) },
		{ (void *)call->in, call->in_size },
		{ (void *)call->more, call->more_size },
	};

	if (call->in_size > CALL_MAX_DATA || call->more_size > CALL_MAX_DATA - call->in_size ||
	    call->in_fd_count > CALL_MAX_FDS)
		return -EINVAL;
	if (message_send(channel, vector, ARRAY_SIZE(vector), call->in_fds, call->in_fd_count) < 0)
		return -errno;
	return 0;
}

static int hand_over(int fd, int channel)
{
	while (message_send(fd, &(struct iovec){ "", 1 }, 1, &channel, 1) < 0) {
		if (errno != EAGAIN)
			return errno == EPIPE || errno == ECONNRESET ? -EIO : -errno;
		REAL(poll)(&(struct pollfd){ fd, POLLOUT }, 1, -1);
	}
	return 0;
}

static int check_reply(const struct call_reply *header, const struct received_fds *attached)
{
	if (header->version == PROTOCOL_VERSION)
		return attached->lost ? -EMFILE : 0;
	shim_warn(
		"the fabric speaks protocol version %u and this shim version %u; use `softhfi exec` of the installation that started it",
		header->version, PROTOCOL_VERSION);
	return -EPROTO;
}

static int receive_reply(int channel, struct shim_call *call, size_t room)
{
	struct call_reply header;
	struct iovec vector[] = { { &header, sizeof(header) }, { call->out, room } };
	struct received_fds attached;
	ssize_t size;
	int error;

	do
		size = message_receive(channel, vector, ARRAY_SIZE(vector), &attached, 0);
	while (size < 0 && errno == EINTR && !call->interruptible);
	if (size < (ssize_t)sizeof(header))
		return size < 0 && errno != ECONNRESET ? -errno : -EIO;

	error = check_reply(&header, &attached);
	if (error) {
		while (attached.count)
			REAL(close)(attached.fds[--attached.count]);
		return error;
	}
	call->out_size = size - sizeof(header);
	call->out_fd_count = attached.count;
	memcpy(call->out_fds, attached.fds, sizeof(attached.fds));
	return header.result;
}

struct exchange {
	int fd;
	struct shim_call *call;
	size_t room;
	bool begun;
};

static int call_on_new_channel(struct exchange *exchange)
{
	int channel[2], result, cancel_state;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel))
		return -errno;
	exchange->begun = true;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	result = send_request(channel[0], exchange->call) ?: hand_over(exchange->fd, channel[1]);
	REAL(close)(channel[1]);
	if (!result)
		result = receive_reply(channel[0], exchange->call, exchange->room);
	REAL(close)(channel[0]);
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

/* The descriptors of a reply would end with the thread that got them. */
static int call_with_spares(void *argument)
{
	struct exchange *exchange = argument;
	int result = call_on_new_channel(exchange);

	if (!exchange->call->out_fd_count)
		return result;
	exchange->call->out_fd_count = 0;
	return -EMFILE;
}

int shim_call(int fd, struct shim_call *call)
{
	struct exchange exchange = { fd, call, call->out_size };
	int result;

	call->out_size = call->out_fd_count = 0;
	result = call_on_new_channel(&exchange);
	if (result == -EMFILE && !exchange.begun && !call->in_fd_count && !call->interruptible &&
	    table_next(fd) == fd)
		return with_spare_descriptors(call_with_spares, &exchange);
	return result;
}

void *shim_map(int memfd, size_t size)
{
	void *base = REAL(mmap)(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
	int saved = errno;

	REAL(close)(memfd);
	errno = saved;
	return base == MAP_FAILED ? NULL : base;
}

int file_injected_error(struct shim_file *file, int fd, const char *name)
{
	if (likely(!file->page->intercepted))
		return 0;
	return shim_call(fd, &(struct shim_call){ FRAME_INTERCEPT, name, strlen(name) + 1 });
}
