// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/hfi/driver/user/process.h"

#include <errno.h>
#include <sys/mman.h>

#include "tests/unit/hfi/chip/own_memory.h"
#include "tests/unit/hfi/driver/courier.h"

static struct process *owner(struct user_file *file)
{
	return container_of(file, struct process, file);
}

static void *zeroed_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	return must_have(pages == MAP_FAILED ? NULL : pages);
}

static int allocate(struct user_storage *storage)
{
	storage->base = zeroed_pages(storage->size);
	storage->stage = xmalloc(sizeof(*storage->stage));
	*storage->stage = stage_at(storage->base->processes);
	return 0;
}

static void release(struct user_storage *storage)
{
	free(storage->stage);
	munmap(storage->base, storage->size);
}

static uint32_t pin(struct user_file *file, uint64_t address, uint32_t pages)
{
	uint64_t offset = address - (uintptr_t)owner(file)->heap;

	return offset < PROCESS_HEAP ? MIN(pages, (PROCESS_HEAP - offset) / PAGE) : 0;
}

static void notify(struct user_memory *memory)
{
}

static void interrupt(struct user_file *file)
{
	owner(file)->interrupts++;
}

static void wake(struct user_file *file)
{
	owner(file)->wakes++;
}

static const struct user_ops ops = {
	allocate, release, pin, notify, interrupt, wake, { wake_nobody, preempt_nobody }
};

static bool reaches(const struct process *process, const struct iovec *range)
{
	uintptr_t offset = (uintptr_t)range->iov_base - (uintptr_t)process->heap;

	if (!range->iov_len)
		return true;
	if (offset < PROCESS_HEAP + PAGE)
		return offset < PROCESS_HEAP && range->iov_len <= PROCESS_HEAP - offset;
	return !process->confined && range->iov_base;
}

static int read_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
		       const struct iovec *remote, size_t remote_count)
{
	if (!reaches(container_of(memory, struct process, memory), remote))
		return -EFAULT;
	return own_memory_ops.read(memory, local, local_count, remote, remote_count);
}

static int write_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
			const struct iovec *remote, size_t remote_count)
{
	struct process *process = container_of(memory, struct process, memory);

	process->writes++;
	if (!reaches(process, remote))
		return -EFAULT;
	return own_memory_ops.write(memory, local, local_count, remote, remote_count);
}

static const struct client_memory_ops memory_ops = { read_memory, write_memory };

static int call_ioctl(struct endpoint *endpoint, unsigned long request, void *argument)
{
	return user_ioctl(&process_of(endpoint)->file, request, (uintptr_t)argument);
}

static void *call_map(struct endpoint *endpoint, uint64_t token, size_t size, int protection)
{
	struct user_file *file = &process_of(endpoint)->file;
	int64_t offset = user_mmap(file, token, size, true, protection & PROT_WRITE);

	return offset < 0 ? NULL : (uint8_t *)user_storage_of(file)->base + offset;
}

static int call_writev(struct endpoint *endpoint, const struct iovec *vectors, int count)
{
	struct process *process = process_of(endpoint);
	struct user_file *file = &process->file;
	struct sdma_mailbox *mailbox =
		&user_storage_of(file)->base->processes[file->subcontext].mailbox;
	uint32_t call = mailbox->posted + 1;
	size_t used = 0;

	for (int i = 0; i < count; i++) {
		struct sdma_vector *entry = &mailbox->vectors[i];

		*entry = (struct sdma_vector){ (uintptr_t)vectors[i].iov_base, vectors[i].iov_len,
					       SDMA_IN_PLACE };
		if (!reaches(process, &vectors[i])) {
			entry->staged = SDMA_UNREADABLE;
		} else if (process->stages && entry->length &&
			   entry->length <= SDMA_STAGE_SIZE - used) {
			memcpy(mailbox->stages[call % SDMA_STAGES] + used, vectors[i].iov_base,
			       entry->length);
			entry->staged = used;
			used += entry->length;
		}
	}
	mailbox->count = count;
	mailbox->posted = call;
	while (mailbox->answered != call) {
		/* Without credit, only time helps. */
		uint64_t wait = user_serve(file) ? 0 : 100 * NS_PER_US;

		if (mailbox->answered != call)
			fabric_advance(fabric_of(&file->adapter->hfi->node), wait);
	}
	return mailbox->result;
}

struct user_adapter *cluster_adapter(struct cluster *cluster, const char *host)
{
	return user_adapter_get(&cluster->driver, hfi_of(rig_node(cluster->rig, host)));
}

struct endpoint *cluster_spawn(struct cluster *cluster, const char *host)
{
	struct process *process = xmalloc(sizeof(*process));
	struct user_adapter *adapter = cluster_adapter(cluster, host);

	*process = (struct process){
		.endpoint = { call_ioctl, call_map, call_writev, adapter->port->lid },
		.file = { adapter, &process->memory, .pid = 100, .uid = 1000, .active_units = 1 },
		.memory = { &memory_ops },
		.heap = zeroed_pages(PROCESS_HEAP + PAGE),
		.stages = true,
	};
	LIST_INSERT_HEAD(&cluster->processes, process, link);
	return &process->endpoint;
}

struct cluster *cluster_on(struct rig *rig)
{
	struct cluster *cluster = xcalloc(1, sizeof(*cluster));

	cluster->rig = rig;
	cluster->driver.ops = &ops;
	return cluster;
}

struct cluster *cluster_new(void)
{
	struct cluster *cluster = cluster_on(rig_new_active(NULL, 1));

	cluster->a = cluster_spawn(cluster, "host0");
	cluster->b = cluster_spawn(cluster, "host2");
	if (endpoint_open(cluster->a, NULL) || endpoint_open(cluster->b, NULL))
		abort();
	return cluster;
}

void cluster_free(struct cluster *cluster)
{
	for (struct process *next, *process = LIST_FIRST(&cluster->processes); process;
	     process = next) {
		next = LIST_NEXT(process, link);
		user_close(&process->file);
		munmap(process->heap, PROCESS_HEAP + PAGE);
		free(process);
	}
	rig_free(cluster->rig);
	free(cluster);
}

void cluster_serve(struct cluster *cluster)
{
	for (bool busy = true; busy;) {
		struct process *process;

		busy = false;
		LIST_FOREACH(process, &cluster->processes, link)
			busy |= user_serve(&process->file);
		fabric_settle(cluster->rig->fabric);
	}
}

unsigned int cluster_drops(struct cluster *cluster, const char *reason)
{
	char text[64];

	snprintf(text, sizeof(text), "reason=%s", reason);
	return rig_trace_count(cluster->rig, text);
}
