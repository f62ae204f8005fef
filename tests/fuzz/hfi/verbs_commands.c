// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A client writes any commands at all, posts any requests, and scribbles on its shared memory. */
#include <signal.h>
#include <unistd.h>

#include "emu/dev/uverbs/uverbs.h"
#include "hfi/driver/verbs/client.h"
#include "hfi/driver/verbs/qp.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

enum action {
	WRITE_COMMAND,
	POST,
	SCRIBBLE,
	WAIT,
	ACTIONS
};

/* Every address is good, and holds zeroes. */
static int read_zeroes(struct client_memory *memory, const struct iovec *local, size_t local_count,
		       const struct iovec *remote, size_t remote_count)
{
	for (size_t i = 0; i < local_count; i++)
		memset(local[i].iov_base, 0, local[i].iov_len);
	return 0;
}

static int write_nowhere(struct client_memory *memory, const struct iovec *local,
			 size_t local_count, const struct iovec *remote, size_t remote_count)
{
	return 0;
}

static void write_command(struct uverbs *file, struct fuzz_input *input)
{
	size_t size = fuzz_number(input, 1);
	void *written = xmalloc(size);
	struct uverbs_response response = { 0 };
	struct uverbs_command command = { .file = file, .channel_fd = -1, .response = &response };

	fuzz_take(input, written, size);
	uverbs_execute(&command, written, size);
	if (command.new_fd >= 0)
		close(command.new_fd);
	free(written);
}

/* Goes around the shim's checks. */
static void post(struct context *context, struct fuzz_input *input)
{
	uint32_t handle = fuzz_number(input, 1);
	const struct qp *qp = context_find(context, handle, OBJECT_QP);
	struct send_entry *entry;

	if (!qp)
		return;
	entry = send_entry_at(qp->sq.memory.base, &qp->sq.rules, qp->sq.taken);
	fuzz_take(input, entry, MIN(fuzz_number(input, 1), send_copy_offset(&qp->sq.rules)));
	qp_shared(qp)->posted = qp->sq.taken + 1;
	client_list_qp(context->tables, handle);
}

static void scribble(struct context *context, struct fuzz_input *input)
{
	uint64_t queues = ROUND_UP(sizeof(*context->tables), 4096), page = fuzz_number(input, 1);
	uint64_t at = (page ? queues + (page - 1) * 4096 : 0) + fuzz_number(input, 2) % 2048;

	fuzz_take(input, (uint8_t *)context->tables + at, fuzz_number(input, 1));
}

FUZZ_TARGET(uverbs_commands)
{
	static const struct client_memory_ops ops = { read_zeroes, write_nowhere };
	struct fuzz_input input = { data, size };
	struct rig *rig = rig_new_active("pair", 0);
	struct client_memory memory = { &ops };
	struct uverbs *file = uverbs_new(rig_node(rig, "host0"), &memory, 0);
	struct model *model = &rig->fabric->model;

	/* The daemon does the same: nobody reads these channels. */
	signal(SIGPIPE, SIG_IGN);
	while (input.size) {
		enum action action = fuzz_number(&input, 1) % ACTIONS;

		if (action == WRITE_COMMAND)
			write_command(file, &input);
		else if (action == WAIT)
			model_set_time(model, model->now + fuzz_number(&input, 1) * NS_PER_MS);
		else if (file->context.tables)
			(action == POST ? post : scribble)(&file->context, &input);
		if (file->context.tables)
			context_serve(&file->context);
		model_run(model, 16);
	}
	uverbs_free(file);
	rig_free(rig);
}
