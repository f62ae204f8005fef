// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The daemon's half of /dev/infiniband/uverbsN, and its files in sysfs. */
#include <sched.h>

#include "emu/daemon/courtesy.h"
#include "emu/sysfs/sysfs.h"
#include "emu/uverbs/protocol.h"
#include "emu/uverbs/uverbs.h"

#define PROVIDER_ABI_VERSION 2 /* has queues that the client maps */

static int open_file(struct device_file *file)
{
	file->state = uverbs_new(file->node, file->memory, file->pid);
	return 0;
}

static void release(struct device_file *file)
{
	uverbs_free(file->state);
}

static int execute(struct uverbs *uverbs, struct device_call *call)
{
	struct uverbs_response response = { 0 };
	struct uverbs_command command = {
		.response = &response,
		.file = uverbs,
		.from_stranger = !device_called_by_opener(call),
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

static int serve_call(struct device_file *file, struct device_call *call)
{
	if (call->op == UVERBS_COMMAND)
		return execute(file->state, call);
	return call->op == UVERBS_SHARE ? share(file->state, call) : -EINVAL;
}

static const char *name_call(const struct device_call *call)
{
	return call->op == UVERBS_COMMAND ? uverbs_command_name(call->data, call->size) : NULL;
}

static bool serve(struct device_file *file)
{
	struct uverbs *uverbs = file->state;

	if (!uverbs->context.tables || !context_serve(&uverbs->context))
		return false;
	courtesy_note(HANDOVER_POLLER);
	atomic_store_explicit(&uverbs->context.tables->device_cpu, sched_getcpu(),
			      memory_order_relaxed);
	return true;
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
