// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* /dev/infiniband/rdma_cm: carries commands over, with the pointers and descriptors in them. */
#include <errno.h>
#include <fcntl.h>

#include "emu/abi/rdma_cm.h"
#include "emu/shim/core/shim.h"

struct command {
	struct rdma_ucm_cmd_hdr header;
	union {
		struct rdma_ucm_set_option set_option;
		struct rdma_ucm_migrate_id migrate_id;
	};
};

static int call_daemon(struct shim_file *file, int fd, struct shim_call call,
		       struct ucma_reply *reply)
{
	call.out = reply;
	call.out_size = sizeof(*reply);

	int error = shim_call(fd, &call);

	if (error < 0)
		return error;
	if (reply->drained)
		shim_take_pending(file, fd);
	if (reply->size)
		memcpy((void *)(uintptr_t)reply->address, &reply->response, reply->size);
	return 0;
}

static int run(struct shim_file *file, int fd, const void *command, size_t size, const void *more,
	       size_t more_size)
{
	struct ucma_reply reply;

	return call_daemon(file, fd,
			   (struct shim_call){ UCMA_OP_WRITE, command, size, more, more_size },
			   &reply);
}

static int set_option(struct shim_file *file, int fd, const struct command *command, size_t size)
{
	const struct rdma_ucm_set_option *option = &command->set_option;

	if (option->optlen > UCMA_OPTION_MAX)
		return -EINVAL;
	return run(file, fd, command, size, (void *)(uintptr_t)option->optval, option->optlen);
}

static int migrate_from(struct shim_file *old, struct shim_file *file, int fd,
			struct command *command, size_t size)
{
	struct shim_call ask = { UCMA_OP_TICKET };
	int old_fd = command->migrate_id.fd;
	struct ucma_reply reply;
	int error = call_daemon(old, old_fd, ask, &reply);

	if (error)
		return error;
	command->migrate_id.fd = reply.response.number;
	error = run(file, fd, command, size, NULL, 0);
	/* The old file may have lost its last event. */
	call_daemon(old, old_fd, ask, &reply);
	return error;
}

static int migrate_id(struct shim_file *file, int fd, struct command *command, size_t size)
{
	struct shim_file *old = shim_file_get(command->migrate_id.fd);

	if (!old)
		return fcntl(command->migrate_id.fd, F_GETFD) < 0 ? -ENOENT : -EINVAL;

	int error =
		old->device == file->device ? migrate_from(old, file, fd, command, size) : -EINVAL;

	shim_file_put(old);
	return error;
}

static int run_written(struct shim_file *file, int fd, const void *buffer, size_t size)
{
	struct command command = {};
	size_t body;
	int error;

	memcpy(&command, buffer, MIN(size, sizeof(command)));
	if (size < sizeof(command.header) + command.header.in)
		return -EINVAL;
	size = sizeof(command.header) + command.header.in;

	switch (command.header.cmd) {
	case RDMA_USER_CM_CMD_SET_OPTION:
		body = command.header.in = MIN(command.header.in, sizeof(command.set_option));
		return set_option(file, fd, &command, sizeof(command.header) + body);
	case RDMA_USER_CM_CMD_MIGRATE_ID:
		body = command.header.in = MIN(command.header.in, sizeof(command.migrate_id));
		return migrate_id(file, fd, &command, sizeof(command.header) + body);
	case RDMA_USER_CM_CMD_GET_EVENT:
		while ((error = shim_wait_pending(file, fd)) >= 0 &&
		       (error = run(file, fd, buffer, size, NULL, 0)) == -EAGAIN)
			continue;
		return error;
	default:
		return run(file, fd, buffer, size, NULL, 0);
	}
}

static ssize_t write_command(struct shim_file *file, int fd, const void *buffer, size_t size)
{
	return buffer ? run_written(file, fd, buffer, size) ?: (ssize_t)size : -EFAULT;
}

SHIM_DEVICE(ucma) = {
	.name = UCMA_DEVICE,
	.prefix = "/dev/infiniband/" UCMA_DEVICE,
	.major = UCMA_MAJOR,
	.minor = UCMA_MINOR,
	.write = write_command,
};
