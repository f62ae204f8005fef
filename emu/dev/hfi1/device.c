// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The daemon's half of /dev/hfi1_N: it lends hfi/driver/user/ what needs a system. */
#include <errno.h>
#include <unistd.h>

#include "emu/abi/hfi1.h"
#include "emu/dev/errands/stages.h"
#include "emu/dev/errands/threads.h"
#include "emu/dev/hfi1/file.h"
#include "emu/dev/sysfs/sysfs.h"
#include "hfi/chip/memory_change.h"

/* An answer usually follows a packet within this time, and waking up costs more. */
#define LINGER_NS (50 * NS_PER_US)

static int allocate(struct user_storage *storage)
{
	size_t start = offsetof(struct user_memory, processes), size = storage->size - start;
	struct shared_memory shared;
	int error = shared_memory_create(&shared, "hfi1-context", storage->size);

	if (!error)
		*storage = (struct user_storage){ shared.base, shared.size, shared.fd,
						  stage_open(&shared, start, size) };
	return error;
}

static void release(struct user_storage *storage)
{
	stage_close(storage->stage);
	shared_memory_destroy(
		&(struct shared_memory){ storage->base, storage->size, storage->handle });
}

static uint32_t pin(struct user_file *user, uint64_t address, uint32_t pages)
{
	return MIN(pages, hfi1_file_of(user)->writable_pages);
}

static void interrupt(struct user_file *user)
{
	struct device_file *device = hfi1_file_of(user)->device;

	if (!device_pending(device))
		device_add_pending(device);
}

static void wake(struct user_file *user)
{
	device_wake(hfi1_file_of(user)->device);
}

static void notify(struct user_memory *memory)
{
	news_announce(&memory->hints.news);
}

/* Only threads that poll take a context's errands. */
static void wake_courier(struct errands *errands, bool for_atomic)
{
	notify(container_of(errands, struct user_file, errands)->context->memory);
}

static const struct user_ops ops = {
	.allocate = allocate,
	.release = release,
	.pin = pin,
	.notify = notify,
	.interrupt = interrupt,
	.wake = wake,
	.errands = { wake_courier, preempt_cpu },
};

struct user_adapter *hfi1_adapter(struct node *node)
{
	static struct user_driver driver;

	driver.ops = &ops;
	return user_adapter_get(&driver, hfi_of(node));
}

static unsigned int active_units(const struct device_file *device)
{
	const struct topo_host *host = &device->daemon->topology->hosts[device->host];
	unsigned int count = 0;

	for (uint32_t unit = 0; unit < host->adapter_count; unit++) {
		const struct port *port =
			&device->daemon->fabric->nodes[host->adapters[unit]]->ports[1];

		count += port->lid && port->state != PORT_DOWN;
	}
	return count;
}

static int open_file(struct device_file *device)
{
	struct hfi1_file *file = xcalloc(1, sizeof(*file));

	file->device = device;
	file->user = (struct user_file){
		.adapter = hfi1_adapter(device->node),
		.memory = device->memory,
		.pid = device->pid,
		.uid = geteuid(), /* no other user can connect */
	};
	device->state = file;
	return 0;
}

static void release_file(struct device_file *device)
{
	struct hfi1_file *file = device->state;

	user_close(&file->user);
	sysfs_refresh(device->daemon, device->node);
	free(file);
}

static int call_ioctl(struct hfi1_file *file, struct device_call *call)
{
	const struct hfi1_ioctl *arguments = call->data;
	int result;

	if (arguments->request == HFI1_IOCTL_ASSIGN_CTXT)
		device_release_closed_rivals(file->device);
	file->writable_pages = arguments->writable_pages;
	file->user.active_units = active_units(file->device);
	result = user_ioctl(&file->user, arguments->request, arguments->argument);
	if (!result && arguments->request == HFI1_IOCTL_ASSIGN_CTXT) {
		sysfs_refresh(file->device->daemon, file->device->node);
		device_wake(file->device);
	}
	return result;
}

static void reply_mapping(struct hfi1_file *file, struct device_call *call, uint64_t offset,
			  uint64_t size)
{
	device_reply(call, &(struct hfi1_mapping){ offset, size }, sizeof(struct hfi1_mapping));
	device_lend_fd(call, file->user.context->storage.handle);
}

static int call_mmap(struct hfi1_file *file, struct device_call *call)
{
	const struct hfi1_mmap *arguments = call->data;
	int64_t offset = user_mmap(&file->user, arguments->token, arguments->size,
				   arguments->shared, arguments->writable);

	if (offset < 0)
		return offset;
	reply_mapping(file, call, offset, arguments->size);
	return 0;
}

static int call_memory(struct hfi1_file *file, struct device_call *call)
{
	reply_mapping(file, call, 0, file->user.context->storage.size);
	return file->user.subcontext;
}

/* An error, too, must end the client's wait. */
static int call_poll(struct hfi1_file *file, struct device_call *call)
{
	int error = user_poll(&file->user);

	if (error)
		interrupt(&file->user);
	return error;
}

static int call_stage(struct hfi1_file *file, struct device_call *call)
{
	return stage_lend(call);
}

static int call_change_memory(struct hfi1_file *file, struct device_call *call)
{
	const struct memory_change *range = call->data;

	if (range->kind == MEMORY_PROTECTED)
		user_protected(&file->user);
	else
		user_unmapped(&file->user, range->start, range->end);
	return 0;
}

static const struct operation {
	int (*run)(struct hfi1_file *file, struct device_call *call);
	size_t size;
	bool needs_context;
	bool opener_only; /* it speaks of addresses, and we reach only the opener's */
} operations[] = {
	[HFI1_OP_IOCTL] = { call_ioctl, sizeof(struct hfi1_ioctl), .opener_only = true },
	[HFI1_OP_MMAP] = { call_mmap, sizeof(struct hfi1_mmap) },
	[HFI1_OP_MEMORY] = { call_memory, 0, .needs_context = true, .opener_only = true },
	[HFI1_OP_POLL] = { call_poll, 0 },
	[HFI1_OP_STAGE] = { call_stage, sizeof(uint64_t) },
	[HFI1_OP_CHANGE_MEMORY] = { call_change_memory, sizeof(struct memory_change),
				    .needs_context = true, .opener_only = true },
};

static int call(struct device_file *device, struct device_call *call)
{
	struct hfi1_file *file = device->state;
	const struct operation *operation;

	if (call->op >= ARRAY_SIZE(operations))
		return -EINVAL;
	operation = &operations[call->op];
	if (call->size != operation->size || (operation->needs_context && !file->user.context))
		return -EINVAL;
	if (operation->opener_only && !device_called_by_opener(call))
		return -EACCES;
	return operation->run(file, call);
}

static const char *call_name(const struct device_call *call)
{
	const struct hfi1_ioctl *arguments = call->data;

	if (call->op != HFI1_OP_IOCTL || call->size != sizeof(*arguments))
		return NULL;
	return user_ioctl_name(arguments->request);
}

DEVICE_TYPE(hfi1) = {
	.name = "hfi1",
	.per_adapter = true,
	.linger_ns = LINGER_NS,
	.open = open_file,
	.release = release_file,
	.call = call,
	.call_name = call_name,
	.knows_call = user_has_ioctl,
	.serve = pacing_serve,
};
