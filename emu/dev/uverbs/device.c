// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The daemon's half of /dev/infiniband/uverbsN, and its files in sysfs. */
#include "emu/abi/uverbs.h"
#include "emu/daemon/process_memory.h"
#include "emu/dev/errands/stages.h"
#include "emu/dev/sysfs/sysfs.h"
#include "emu/dev/uverbs/uverbs.h"

static int open_file(struct device_file *file)
{
	file->state = uverbs_new(file->node, file->memory, file->pid);
	return 0;
}

const struct context *uverbs_context(const struct device_file *file, const struct node *node)
{
	const struct uverbs *uverbs = file->state;

	return file->type->open == open_file && file->node == node && uverbs &&
			       uverbs->context.verbs ?
		       &uverbs->context :
		       NULL;
}

static void release(struct device_file *file)
{
	struct uverbs *uverbs = file->state;
	struct client_memory **joined = uverbs->joined;
	size_t count = uverbs->joined_count;

	uverbs_free(uverbs);
	while (count)
		process_memory_close(joined[--count]);
	free(joined);
}

static struct client_memory *memory_of_caller(const struct device_call *call)
{
	const struct uverbs *uverbs = call->file->state;

	for (size_t i = uverbs->joined_count; i--;)
		if (uverbs->joined[i]->pid == call->pid)
			return uverbs->joined[i];
	return device_called_by_opener(call) ? call->file->memory : NULL;
}

static void forget_the_departed(struct uverbs *uverbs)
{
	size_t kept = 0;

	for (size_t i = 0; i < uverbs->joined_count; i++) {
		if (uverbs->joined[i]->pinned_pages || !process_memory_has_ended(uverbs->joined[i]))
			uverbs->joined[kept++] = uverbs->joined[i];
		else
			process_memory_close(uverbs->joined[i]);
	}
	uverbs->joined_count = kept;
}

static int join(struct uverbs *uverbs, struct device_call *call)
{
	struct client_memory *known = memory_of_caller(call);
	const uint64_t *guard = call->data;

	if (call->size != sizeof(*guard))
		return -EINVAL;
	/* Two threads may ask at once. */
	if (known && process_memory_has_guard(known, *guard))
		return 0;
	forget_the_departed(uverbs);
	APPEND(uverbs->joined, uverbs->joined_count,
	       process_memory_open(call->file, call->pid, *guard,
				   call->fd_count ? call->fds[0] : -1));
	call->fds[0] = -1;
	return 0;
}

static int change_memory(struct uverbs *uverbs, struct device_call *call)
{
	if (call->size != sizeof(struct memory_change) || !uverbs->context.tables)
		return -EINVAL;
	context_change_memory(&uverbs->context, memory_of_caller(call), call->data);
	return 0;
}

static int execute(struct uverbs *uverbs, struct device_call *call)
{
	struct uverbs_response response = { 0 };
	struct uverbs_command command = {
		.response = &response,
		.file = uverbs,
		.memory = memory_of_caller(call),
		.caller = call->pid,
		.channel_fd = call->fd_count ? call->fds[0] : -1,
	};
	int error = uverbs_execute(&command, call->data, call->size);

	device_reply(call, command.response, command.response_size);
	if (command.new_fd >= 0)
		device_give_fd(call, command.new_fd);
	return error;
}

static int share(struct uverbs *uverbs, struct device_call *call)
{
	if (!uverbs->context.tables)
		return -EINVAL;
	device_reply(call, &uverbs->context.shared_used, sizeof(uverbs->context.shared_used));
	device_lend_fd(call, uverbs->tables_fd);
	return 0;
}

static int lend_stage(struct uverbs *uverbs, struct device_call *call)
{
	return stage_lend(call);
}

static int serve_call(struct device_file *file, struct device_call *call)
{
	static int (*const operations[])(struct uverbs * uverbs, struct device_call * call) = {
		[UVERBS_COMMAND] = execute,  [UVERBS_SHARE] = share,
		[UVERBS_JOIN] = join,	     [UVERBS_CHANGE_MEMORY] = change_memory,
		[UVERBS_STAGE] = lend_stage,
	};

	return call->op < ARRAY_SIZE(operations) ? operations[call->op](file->state, call) :
						   -EINVAL;
}

static const char *name_call(const struct device_call *call)
{
	return call->op == UVERBS_COMMAND ? uverbs_command_name(call->data, call->size) : NULL;
}

static bool serve(struct device_file *file)
{
	struct uverbs *uverbs = file->state;

	return uverbs->context.tables && context_serve(&uverbs->context);
}

DEVICE_TYPE(uverbs) = {
	.name = "uverbs",
	.per_adapter = true,
	.pins_memory = true,
	.linger_ns = 50 * NS_PER_US,
	.open = open_file,
	.release = release,
	.call = serve_call,
	.call_name = name_call,
	.knows_call = uverbs_has_command,
	.serve = serve,
};

static void describe_class(const struct sysfs_host *host)
{
	sysfs_file(&host->root, "sys/class/infiniband_verbs/abi_version", "%d",
		   IB_USER_VERBS_ABI_VERSION);
}

static void describe_device(const struct sysfs_adapter *adapter)
{
	struct sysfs_dir dir;
	char node[32];

	snprintf(node, sizeof(node), "infiniband/uverbs%u", adapter->unit);
	dir = sysfs_char_device(&adapter->pci, "infiniband_verbs", node, UVERBS_MAJOR,
				UVERBS_FIRST_MINOR + adapter->unit);
	sysfs_file(&dir, "ibdev", "%s", adapter->name);
	sysfs_file(&dir, "abi_version", "%d", PROVIDER_ABI_VERSION);
}

REGISTER(sysfs_contributors, struct sysfs_contributor, uverbs) = {
	.host = describe_class,
	.adapter = describe_device,
};
