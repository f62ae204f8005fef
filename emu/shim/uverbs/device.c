// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Takes the commands that libibverbs writes, and passes most of them to the daemon. */
#include <fcntl.h>
#include <infiniband/verbs.h>

#include "emu/shim/uverbs/helper.h"
#include "emu/shim/uverbs/uverbs.h"
#include "hfi/driver/verbs/shared.h"

static int call_daemon(int fd, const struct uverbs_frame *frame, const void *written, size_t size,
		       int channel)
{
	struct shim_call call = {
		.op = UVERBS_COMMAND,
		.in = written,
		.in_size = size,
		.in_fds = &channel,
		.in_fd_count = channel >= 0,
		.out = (void *)(uintptr_t)frame->response,
		.out_size = frame->room,
	};
	bool gives_fd = frame->number == IB_USER_VERBS_CMD_GET_CONTEXT ||
			frame->number == IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL;
	int error = shim_call(fd, &call);

	uverbs_settle_atomics();
	if (error || !gives_fd)
		return error;
	if (!call.out_fd_count)
		return -EMFILE;
	memcpy(call.out, call.out_fds, sizeof(*call.out_fds));
	return 0;
}

static int create_cq(int fd, const struct uverbs_frame *frame, const void *written, size_t size)
{
	const struct ib_uverbs_create_cq *request = frame->request;
	int error;

	if (frame->request_size < sizeof(*request))
		return -ENOSPC;
	if (request->comp_channel >= 0 && fcntl(request->comp_channel, F_GETFD) < 0)
		return -EBADF;
	error = call_daemon(fd, frame, written, size, request->comp_channel);
	if (!error)
		uverbs_watch_polling(fd, request->user_handle);
	return error;
}

/* Peers use such a region while the program does nothing, so that no thread of its own may poll. */
static bool needs_helper(const struct ib_uverbs_reg_mr *request)
{
	return request->access_flags & IBV_ACCESS_REMOTE_ATOMIC ||
	       (request->access_flags & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ) &&
		request->length >= BURST_BYTES);
}

static int register_region(struct shim_file *file, int fd, const struct uverbs_frame *frame,
			   const void *written, size_t size)
{
	const struct ib_uverbs_reg_mr_resp *response = (const void *)(uintptr_t)frame->response;
	const struct ib_uverbs_reg_mr *request = frame->request;
	struct mapping *mapping = file->state;
	bool has_atomics;
	int error;

	if (frame->request_size < sizeof(*request))
		return call_daemon(fd, frame, written, size, -1);
	has_atomics = response && request->access_flags & IBV_ACCESS_REMOTE_ATOMIC;
	error = uverbs_prepare_region(mapping, fd, request);
	/* Copies can do without one. */
	if (!error && needs_helper(request) && uverbs_start_helper(file) && has_atomics)
		error = -ENOMEM;
	if (!error)
		error = call_daemon(fd, frame, written, size, -1);
	if (!error && has_atomics)
		uverbs_offer_atomics(mapping->tables, response->mr_handle);
	return error;
}

static int run_command(struct shim_file *file, int fd, const struct uverbs_frame *frame,
		       const void *written, size_t size)
{
	int error = 0;

	switch (frame->number) {
	case IB_USER_VERBS_CMD_POST_SEND:
	case IB_USER_VERBS_CMD_REQ_NOTIFY_CQ:
		if (unlikely(file->page->intercepted))
			error = call_daemon(fd, frame, written, size, -1);
		if (error)
			return error;
		return frame->number == IB_USER_VERBS_CMD_POST_SEND ?
			       uverbs_post_send(file, fd, frame) :
			       uverbs_arm_cq(file, fd, frame);
	case IB_USER_VERBS_CMD_CREATE_CQ:
		return create_cq(fd, frame, written, size);
	case IB_USER_VERBS_CMD_REG_MR:
		return register_region(file, fd, frame, written, size);
	default:
		return call_daemon(fd, frame, written, size, -1);
	}
}

static ssize_t write_command(struct shim_file *file, int fd, const void *written, size_t size)
{
	struct uverbs_frame frame;
	int error = uverbs_read_frame(&frame, written, size);

	if (!error)
		error = run_command(file, fd, &frame, written, size);
	return error ?: (ssize_t)size;
}

static void disown(struct shim_file *file)
{
	struct mapping *mapping = file->state;

	mapping->courier.opener = 0;
}

static int attach(struct shim_file *file, int fd, bool inherited)
{
	struct mapping *mapping = calloc(1, sizeof(*mapping));

	if (!mapping)
		return -ENOMEM;
	/* Direct regions name the memory of the program that opened the device. */
	mapping->courier.file = file;
	mapping->courier.stage_op = UVERBS_STAGE;
	mapping->member = mapping->courier.opener = inherited ? 0 : getpid();
	file->state = mapping;
	return 0;
}

static void detach(struct shim_file *file)
{
	uverbs_stop_helper(file);
	uverbs_unmap(file->state);
	free(file->state);
}

/* With no ioctl, libibverbs falls back on write() for everything. */
SHIM_DEVICE(uverbs) = {
	.name = "uverbs",
	.prefix = "/dev/infiniband/uverbs",
	.follows = NAME_UNIT,
	.major = UVERBS_MAJOR,
	.minor = UVERBS_FIRST_MINOR,
	.uses_memory = true,
	.attach = attach,
	.forked = disown,
	.detach = detach,
	.write = write_command,
	.mmap = uverbs_map_queue,
};

SHIM_PAGE_HOLDER(uverbs) = { &shim_devices_uverbs, uverbs_holds, UVERBS_CHANGE_MEMORY };
