// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What happens in shared memory, with no call to the daemon: sends, arming CQs, copies. */
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/shim/errands/wait.h"
#include "emu/shim/uverbs/uverbs.h"
#include "hfi/driver/verbs/client.h"

/* Gives the memfd, or a negative errno. */
static int fetch_memory(int fd, uint64_t *used)
{
	struct shim_call call = { .op = UVERBS_SHARE, .out = used, .out_size = sizeof(*used) };
	int error = shim_call(fd, &call);

	return error ?: call.out_fd_count ? call.out_fds[0] : -EMFILE;
}

int uverbs_map_queue(struct shim_file *file, int fd, void **address, size_t size, int protection,
		     int flags, off_t offset)
{
	uint64_t used;
	int memfd = fetch_memory(fd, &used), error = -EINVAL;

	if (memfd < 0)
		return memfd;
	if (offset >= (off_t)sizeof(struct shared_tables) && (uint64_t)offset < used &&
	    size <= used - offset) {
		*address = REAL(mmap)(*address, size, protection, flags, memfd, offset);
		error = *address == MAP_FAILED ? -errno : 0;
	}
	REAL(close)(memfd);
	return error;
}

/* The unused part stays inaccessible, or mlockall() would fill all of it. */
static int extend_mapping(struct mapping *mapping, int memfd, uint64_t used)
{
	struct shared_tables *tables = mapping->tables, *none = NULL;

	if (!tables) {
		tables = REAL(mmap)(NULL, SHARED_SIZE, PROT_NONE, MAP_SHARED, memfd, 0);
		if (tables == MAP_FAILED)
			return -ENOMEM;
		madvise(tables, SHARED_SIZE, MADV_DONTDUMP);
		if (!atomic_compare_exchange_strong(&mapping->tables, &none, tables))
			munmap(tables, SHARED_SIZE);
	}
	if (mprotect(mapping->tables, used, PROT_READ | PROT_WRITE))
		return -ENOMEM;
	mapping->reachable = used;
	return 0;
}

int uverbs_reach(struct mapping *mapping, int fd, uint64_t end)
{
	uint64_t used;
	int memfd, error;

	if (likely(end <= mapping->reachable))
		return 0;
	memfd = fetch_memory(fd, &used);
	if (memfd < 0)
		return memfd;
	error = end <= used ? extend_mapping(mapping, memfd, used) : -EINVAL;
	REAL(close)(memfd);
	return error;
}

void uverbs_unmap(struct mapping *mapping)
{
	courier_close(&mapping->courier);
	if (mapping->tables)
		munmap(mapping->tables, SHARED_SIZE);
}

/* As context_handle_error(). */
static int handle_error(struct shared_tables *tables, uint32_t handle)
{
	return handle < MAX_HANDLES && !shared_find(tables, handle, OBJECT_NONE) ? -EINVAL :
										   -ENOENT;
}

static int find_object(struct mapping *mapping, int fd, uint32_t handle, enum object_kind kind,
		       struct shared_object **object)
{
	int error = uverbs_reach(mapping, fd, sizeof(struct shared_tables));

	if (error)
		return error;
	*object = shared_find(mapping->tables, handle, kind);
	return *object ? 0 : handle_error(mapping->tables, handle);
}

int uverbs_arm_cq(struct shim_file *file, int fd, const struct uverbs_frame *frame)
{
	const struct ib_uverbs_req_notify_cq *request = frame->request;
	struct shared_object *cq;
	int error;

	if (frame->request_size < sizeof(*request))
		return -ENOSPC;
	error = find_object(file->state, fd, request->cq_handle, OBJECT_CQ, &cq);
	if (!error)
		client_arm_cq(cq, request->solicited_only);
	return error;
}

static int check_list(const struct uverbs_frame *frame)
{
	const struct ib_uverbs_post_send *list = frame->request;
	uint64_t requests_size;

	if (frame->request_size < sizeof(*list) ||
	    frame->room < sizeof(struct ib_uverbs_post_send_resp))
		return -ENOSPC;
	requests_size = (uint64_t)list->wqe_size * list->wr_count;
	if (requests_size > frame->request_size - sizeof(*list) ||
	    list->sge_count > (frame->request_size - sizeof(*list) - requests_size) /
				      sizeof(struct ib_uverbs_sge))
		return -ENOSPC;
	if (list->wqe_size < sizeof(struct ib_uverbs_send_wr) || list->wqe_size % 8)
		return -EINVAL;
	return frame->response ? 0 : -EFAULT;
}

static const struct ib_uverbs_send_wr *request_at(const struct ib_uverbs_post_send *list,
						  uint32_t index)
{
	return (const void *)((const uint8_t *)list->send_wr + (size_t)index * list->wqe_size);
}

static int translation_error(struct shared_tables *tables, const struct shared_qp *qp,
			     const struct ib_uverbs_send_wr *request)
{
	uint32_t opcode = request->opcode;

	if (qp->rules.qp_type != IBV_QPT_UD)
		return opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD || opcode == IBV_WR_SEND_WITH_INV ?
			       0 :
			       -EINVAL;
	if (opcode != IBV_WR_SEND && opcode != IBV_WR_SEND_WITH_IMM)
		return -EINVAL;
	if (!shared_find(tables, request->wr.ud.ah, OBJECT_AH))
		return handle_error(tables, request->wr.ud.ah);
	return 0;
}

/* The kernel translates the whole list before the driver sees any of it. */
static int check_requests(struct shared_tables *tables, const struct shared_qp *qp,
			  const struct ib_uverbs_post_send *list)
{
	uint64_t sges = 0;

	for (uint32_t i = 0; i < list->wr_count; i++) {
		int error = translation_error(tables, qp, request_at(list, i));

		if (error)
			return error;
		sges += request_at(list, i)->num_sge;
	}
	return sges <= list->sge_count ? 0 : -EINVAL;
}

/* Stops at the first bad request, and counts those before it. */
static int post_list(const struct mapping *mapping, struct shared_qp *qp,
		     const struct ib_uverbs_post_send *list, uint32_t *posted)
{
	const struct ib_uverbs_sge *sges = (const void *)request_at(list, list->wr_count);

	for (*posted = 0; *posted < list->wr_count; ++*posted) {
		const struct ib_uverbs_send_wr *request = request_at(list, *posted);
		int error =
			client_post(mapping->tables, qp, request, sges, mapping->courier.opener);

		if (error)
			return error;
		sges += request->num_sge;
	}
	return 0;
}

int uverbs_post_send(struct shim_file *file, int fd, const struct uverbs_frame *frame)
{
	const struct ib_uverbs_post_send *list = frame->request;
	struct ib_uverbs_post_send_resp *response = (void *)(uintptr_t)frame->response;
	struct mapping *mapping = file->state;
	struct shared_object *object;
	struct shared_qp *qp;
	uint32_t posted;
	int error = check_list(frame);

	if (error || (error = find_object(mapping, fd, list->qp_handle, OBJECT_QP, &object)))
		return error;
	qp = &object->qp;
	error = uverbs_reach(mapping, fd, qp->queue + send_queue_size(&qp->rules)) ?:
			check_requests(mapping->tables, qp, list);
	if (error)
		return error;
	while (atomic_exchange_explicit(&qp->lock, true, memory_order_acquire))
		sched_yield();
	error = post_list(mapping, qp, list, &posted);
	atomic_store_explicit(&qp->lock, false, memory_order_release);
	if (posted) {
		client_list_qp(mapping->tables, list->qp_handle);
		shim_ring(file);
		wait_end();
	}
	response->bad_wr = error ? posted + 1 : 0;
	return error;
}

bool uverbs_run_copy(struct mapping *mapping)
{
	struct shared_tables *tables = mapping->tables;

	return courier_run(&mapping->courier, &tables->errands,
			   (struct iovec){ tables->stage, sizeof(tables->stage) });
}
