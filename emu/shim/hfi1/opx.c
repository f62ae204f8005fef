// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * libfabric's OPX provider drives the adapter itself and calls nothing while it polls. We follow
 * the operation tables from fi_fabric() to an endpoint's completion queues, and wrap their reads
 * as progress.c wraps libpsm2's.
 */
#include "emu/shim/hfi1/hfi1.h"

/* After ours, since these define container_of() if nobody has. */
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#define MAX_TABLES 64
#define MAX_QUEUES 256

/* Our copy of one of the provider's tables, which may be longer than our headers know. */
struct table {
	const void *original;
	union {
		size_t size;
		struct fi_ops fid;
		struct fi_ops_fabric fabric;
		struct fi_ops_domain domain;
		struct fi_ops_cq queue;
		void *room[64];
	} copy;
};

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct table tables[MAX_TABLES];
static struct fid_cq *queues[MAX_QUEUES];

#define ORIGINAL(ops) ((__typeof__(ops))container_of(ops, struct table, copy)->original)

/* Returns the table to use: a copy that `patch` has changed, or the same if none can be made. */
static void *replace(void *ops, void (*patch)(struct table *table))
{
	const size_t *size = ops;

	pthread_mutex_lock(&lock);
	for (struct table *table = tables; ops && table < tables + MAX_TABLES; table++) {
		if (!table->original && *size && *size <= sizeof(table->copy)) {
			table->original = ops;
			memcpy(&table->copy, ops, *size);
			patch(table);
		}
		if (table->original == ops || (void *)&table->copy == ops) {
			ops = &table->copy;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
	return ops;
}

static ssize_t read_queue(struct fid_cq *queue, void *buffer, size_t count)
{
	ssize_t result = ORIGINAL(queue->ops)->read(queue, buffer, count);

	hfi1_after_call(result == -FI_EAGAIN ? FOUND_NOTHING : FOUND_SOMETHING);
	return result;
}

static ssize_t read_queue_from(struct fid_cq *queue, void *buffer, size_t count, fi_addr_t *source)
{
	ssize_t result = ORIGINAL(queue->ops)->readfrom(queue, buffer, count, source);

	hfi1_after_call(result == -FI_EAGAIN ? FOUND_NOTHING : FOUND_SOMETHING);
	return result;
}

static void patch_queue(struct table *table)
{
	table->copy.queue.read = read_queue;
	table->copy.queue.readfrom = read_queue_from;
}

static void swap_listed(struct fid_cq *from, struct fid_cq *to)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < MAX_QUEUES; i++) {
		if (queues[i] == from) {
			queues[i] = to;
			break;
		}
	}
	pthread_mutex_unlock(&lock);
}

static int close_queue(struct fid *fid)
{
	swap_listed(container_of(fid, struct fid_cq, fid), NULL);
	return ORIGINAL(fid->ops)->close(fid);
}

static void patch_queue_fid(struct table *table)
{
	table->copy.fid.close = close_queue;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes,
		      struct fid_cq **queue, void *context)
{
	int error = ORIGINAL(domain->ops)->cq_open(domain, attributes, queue, context);

	if (error)
		return error;
	(*queue)->fid.ops = replace((*queue)->fid.ops, patch_queue_fid);
	if ((*queue)->fid.ops->close == close_queue)
		swap_listed(NULL, *queue);
	return 0;
}

/* The provider chooses a queue's table only when an endpoint is enabled. */
static int control_endpoint(struct fid *fid, int command, void *argument)
{
	int result = ORIGINAL(fid->ops)->control(fid, command, argument);

	pthread_mutex_lock(&lock);
	for (size_t i = 0; command == FI_ENABLE && i < MAX_QUEUES; i++)
		if (queues[i])
			queues[i]->ops = replace(queues[i]->ops, patch_queue);
	pthread_mutex_unlock(&lock);
	return result;
}

static void patch_endpoint(struct table *table)
{
	table->copy.fid.control = control_endpoint;
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **endpoint,
			 void *context)
{
	int error = ORIGINAL(domain->ops)->endpoint(domain, info, endpoint, context);

	if (!error)
		(*endpoint)->fid.ops = replace((*endpoint)->fid.ops, patch_endpoint);
	return error;
}

static void patch_domain(struct table *table)
{
	table->copy.domain.cq_open = open_queue;
	table->copy.domain.endpoint = open_endpoint;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain,
		       void *context)
{
	int error = ORIGINAL(fabric->ops)->domain(fabric, info, domain, context);

	if (!error)
		(*domain)->ops = replace((*domain)->ops, patch_domain);
	return error;
}

static void patch_fabric(struct table *table)
{
	table->copy.fabric.domain = open_domain;
}

SHIM_EXPORT int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric,
			  void *context)
{
	int error =
		LIBRARY_CALL("libfabric.so.1", -FI_ENOSYS, fi_fabric, attributes, fabric, context);

	if (!error && shim_dir() && attributes->prov_name && !strcmp(attributes->prov_name, "opx"))
		(*fabric)->ops = replace((*fabric)->ops, patch_fabric);
	return error;
}
