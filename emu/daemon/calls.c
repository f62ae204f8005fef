// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Calls on an open file: receiving them, and sending their replies. */
#include <assert.h>
#include <errno.h>

#include "emu/abi/control.h"
#include "emu/abi/message.h"
#include "emu/daemon/files.h"

struct call {
	struct device_call base;
	int socket;
	char *reply;
	size_t reply_size;
	int reply_fds[CALL_MAX_FDS];
	bool given[CALL_MAX_FDS];
	size_t reply_fd_count;
	TAILQ_ENTRY(call) link;
	_Alignas(max_align_t) char data[];
};

static struct call *call_of(struct device_call *call)
{
	return container_of(call, struct call, base);
}

static void close_all(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

void device_reply(struct device_call *base, const void *data, size_t size)
{
	struct call *call = call_of(base);

	assert(size <= CALL_MAX_DATA - call->reply_size);
	if (!size)
		return;
	call->reply = xreallocarray(call->reply, call->reply_size + size, 1);
	memcpy(call->reply + call->reply_size, data, size);
	call->reply_size += size;
}

static void attach_fd(struct call *call, int fd, bool given)
{
	assert(call->reply_fd_count < CALL_MAX_FDS);
	call->given[call->reply_fd_count] = given;
	call->reply_fds[call->reply_fd_count++] = fd;
}

void device_lend_fd(struct device_call *call, int fd)
{
	attach_fd(call_of(call), fd, false);
}

void device_give_fd(struct device_call *call, int fd)
{
	attach_fd(call_of(call), fd, true);
}

static void free_call(struct call *call)
{
	TAILQ_REMOVE(&open_file_of(call->base.file)->calls, call, link);
	for (size_t i = 0; i < call->reply_fd_count; i++)
		if (call->given[i])
			close(call->reply_fds[i]);
	close_all(call->base.fds, call->base.fd_count);
	close(call->socket);
	free(call->reply);
	free(call);
}

bool device_finish(struct device_call *base, int result)
{
	struct call *call = call_of(base);
	struct call_reply header = { PROTOCOL_VERSION, result };
	struct iovec vector[] = { { &header, sizeof(header) }, { call->reply, call->reply_size } };
	ssize_t sent = message_send(call->socket, vector, ARRAY_SIZE(vector), call->reply_fds,
				    call->reply_fd_count);

	free_call(call);
	return sent >= 0;
}

void calls_drop(struct open_file *file)
{
	TAILQ_FOREACH_SAFE(call, &file->calls, link)
		free_call(call);
}

static int run_call(struct open_file *file, struct device_call *call)
{
	const struct device_type *type = file->base.type;

	if (!type || call->op >= FRAME_OPEN)
		return file_answer(file, call);
	if (!type->call)
		return -EINVAL;
	source_drain(file);
	return file_intercept(file, type->call_name ? type->call_name(call) : NULL) ?:
		       type->call(&file->base, call);
}

static void answer_call(struct open_file *file, int socket)
{
	struct call_request header;
	char data[CALL_MAX_DATA];
	struct iovec vector[] = { { &header, sizeof(header) }, { data, sizeof(data) } };
	struct received_fds attached;
	ssize_t size = message_receive(socket, vector, ARRAY_SIZE(vector), &attached, MSG_DONTWAIT);
	struct call *call;
	int result;

	size -= (ssize_t)sizeof(header);
	if (size < 0) {
		close_all(attached.fds, attached.count);
		close(socket);
		return;
	}
	call = xmalloc(sizeof(*call) + size);
	*call = (struct call){
		.base = { &file->base, socket_peer(socket).pid, header.op, call->data, size,
			  .fd_count = attached.count },
		.socket = socket,
	};
	memcpy(call->base.fds, attached.fds, sizeof(attached.fds));
	memcpy(call->data, data, size);
	TAILQ_INSERT_TAIL(&file->calls, call, link);

	if (header.version != PROTOCOL_VERSION) {
		daemon_log("process %d has a shim of protocol version %u, and ours is %u",
			   call->base.pid, header.version, PROTOCOL_VERSION);
		result = -EPROTO;
	} else {
		result = attached.lost ? -ENFILE : run_call(file, &call->base);
	}
	if (result != DEVICE_LATER)
		device_finish(&call->base, result);
}

bool calls_receive(struct open_file *file)
{
	const struct device_type *type = file->base.type;
	char bytes[4096];
	struct received_fds attached;
	ssize_t size = message_receive(file->watch.fd, &(struct iovec){ bytes, sizeof(bytes) }, 1,
				       &attached, MSG_DONTWAIT);

	if (size <= 0)
		return size && errno == EAGAIN;
	/* A read from a stream ends with the byte that carries descriptors. */
	size -= attached.count || attached.lost;
	if (size && type && type->written)
		type->written(&file->base, bytes, size);
	if (attached.count) {
		close_all(attached.fds + 1, attached.count - 1);
		answer_call(file, attached.fds[0]);
	}
	return true;
}
