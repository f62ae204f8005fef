// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* User SDMA: the requests of a writev(), from their checks to their completions. */
#include "hfi/driver/user/sdma.h"

#include <errno.h>

#include "hfi/events/sdma.h"
#include "mad/core/pkey.h"

#define REQUEST_CONTROL_FIELDS(F, t) \
	F(t, low_byte, 0, 0, 8)      \
	F(t, opcode, 0, 4, 4)        \
	F(t, vectors, 1, 0, 8)
WIRE_LAYOUT_LE(request_control, 2, REQUEST_CONTROL_FIELDS);

/* The first vector of a request holds its description, and then its template. */
#define HEAD_SIZE (sizeof(struct sdma_req_info) + pbc_size + USER_HEADER_SIZE)

const uint8_t *sdma_staged(const struct user_file *file, const struct sdma_vector *vector)
{
	if (vector->staged > SDMA_STAGE_SIZE || vector->length > SDMA_STAGE_SIZE - vector->staged)
		return NULL;
	return process_memory(file)->mailbox.stages[file->sdma->taken % SDMA_STAGES] +
	       vector->staged;
}

static int sdma_read(const struct user_file *file, const struct sdma_vector *vector,
		     uint64_t offset, void *to, size_t length)
{
	const uint8_t *staged = sdma_staged(file, vector);

	if (!staged)
		return memory_read(file->memory, to, vector->address + offset, length);
	memcpy(to, staged + offset, length);
	return 0;
}

int sdma_read_payload(const struct user_file *file, const struct sdma_request *request,
		      unsigned int index, uint64_t offset, void *to, size_t length)
{
	const struct sdma_vector *vector = &request->vectors[index];
	const uint8_t *copy = request->kept[index] ?: sdma_staged(file, vector);

	if (copy)
		memcpy(to, copy + offset, length);
	else if (vector->staged == SDMA_UNREADABLE)
		return -EFAULT;
	else
		return memory_read(memory_as_pinned(file->memory), to, vector->address + offset,
				   length);
	return 0;
}

/* If that fails the request must, too, for other pages may come to lie there. */
static void keep_vector(struct user_file *file, struct sdma_request *request, unsigned int index)
{
	struct sdma_vector *vector = &request->vectors[index];
	uint8_t *copy = malloc(vector->length);

	if (copy && !sdma_read_payload(file, request, index, 0, copy, vector->length)) {
		request->kept[index] = copy;
		return;
	}
	free(copy);
	vector->staged = SDMA_UNREADABLE;
}

void sdma_keep_payload(struct user_file *file, uint64_t start, uint64_t end)
{
	struct sdma_request *request;

	STAILQ_FOREACH(request, &file->sdma->requests, link) {
		for (unsigned int i = 0; i < request->vector_count; i++) {
			const struct sdma_vector *vector = &request->vectors[i];

			if (!request->kept[i] && !sdma_staged(file, vector) &&
			    vector->address < end && start < vector->address + vector->length)
				keep_vector(file, request, i);
		}
	}
}

static void complete(struct user_file *file, uint16_t slot, enum hfi1_sdma_comp_state state,
		     int code)
{
	struct hfi1_sdma_comp_entry *entry = &process_memory(file)->completions[slot];

	file->sdma->slot_taken[slot] = state == QUEUED;
	if (state == ERROR)
		entry->errcode = -code;
	__atomic_store_n(&entry->status, state, __ATOMIC_RELEASE);
	trace_file(file, hfi1_sdma_user_completion, .idx = slot, .state = state, .code = code);
}

static void finish_oldest(struct user_file *file, int code)
{
	struct sdma_request *request = STAILQ_FIRST(&file->sdma->requests);

	STAILQ_REMOVE_HEAD(&file->sdma->requests, link);
	complete(file, request->info.comp_idx, code ? ERROR : COMPLETE, code);
	for (unsigned int i = 0; i < request->vector_count; i++)
		free(request->kept[i]);
	free(request);
	if (STAILQ_EMPTY(&file->sdma->requests))
		batch_drop(&(*sdma_lease(file, file->sdma->taken))->batch);
}

static int refuse(const struct user_file *file, int error, const char *why)
{
	hfi1_dbg(context_task(file->context), SDMA, "[%u:%u:%u] %s",
		 context_hfi(file->context)->node.unit, file->context->number, file->subcontext,
		 why);
	return error;
}

/* The checks that come before a request has claimed its completion slot. */
static int read_info(struct user_file *file, const struct sdma_vector *vectors, unsigned int count,
		     struct sdma_req_info *info)
{
	if (vectors->length < HEAD_SIZE)
		return refuse(file, -EINVAL, "First vector not big enough for header");
	if (sdma_read(file, vectors, 0, info, sizeof(*info)))
		return refuse(file, -EFAULT, "Failed to copy the request's header");
	trace_file(file, hfi1_sdma_user_reqinfo, .ver_opcode = request_control_low_byte(info),
		   .iovcnt = request_control_vectors(info), .npkts = info->npkts,
		   .fragsize = info->fragsize, .comp_idx = info->comp_idx);
	if (info->comp_idx >= USER_SDMA_SLOTS)
		return refuse(file, -EINVAL, "Invalid comp index");
	if (!request_control_vectors(info) || request_control_vectors(info) > count)
		return refuse(file, -EINVAL, "Invalid iov count");
	if (!info->fragsize)
		return refuse(file, -EINVAL, "Request does not specify fragsize");
	if (file->sdma->slot_taken[info->comp_idx])
		return refuse(file, -EBADSLT, "Entry is in use");
	return 0;
}

static int check_template(const struct user_file *file, const uint8_t *pbc)
{
	const struct port *port = file->adapter->port;
	const char *why = egress_objection(file->context, USER_CHECKS, pbc);

	if (why)
		return refuse(file, -EINVAL, why);
	if (pbc_vl(pbc) >= port->tables->operational_vls)
		return refuse(file, -EINVAL, "VL is not operational");
	if (port->enforce_outbound && !pkey_permits(port, bth_pkey(pbc + pbc_size + lrh_size)))
		return refuse(file, -EINVAL, "P_Key is not in the port's table");
	return 0;
}

static int take_payload(const struct user_file *file, struct sdma_request *request,
			const struct sdma_vector *vectors)
{
	for (unsigned int i = 0; i < request->vector_count; i++) {
		if (!vectors[i].length || vectors[i].length > INT32_MAX - request->length)
			return refuse(file, -EINVAL, "Invalid payload vector length");
		request->vectors[i] = vectors[i];
		request->length += vectors[i].length;
	}
	trace_request(file, request, hfi1_sdma_user_data_length, .value = request->length);
	return 0;
}

/* The driver pins pages only as it makes packets, so every other fault comes first. */
static int check_pages(const struct user_file *file, const struct sdma_request *request)
{
	for (unsigned int i = 0; i < request->vector_count; i++)
		if (request->vectors[i].staged == SDMA_UNREADABLE)
			return refuse(file, -EFAULT, "Failed to pin the payload");
	return 0;
}

/* `vectors` are the head, the payload, and then the TID words. */
static int fill_request(struct user_file *file, struct sdma_request *request,
			const struct sdma_vector *vectors)
{
	int error;

	if (sdma_read(file, vectors++, sizeof(request->info), request->template,
		      sizeof(request->template)))
		return refuse(file, -EFAULT, "Failed to copy header template");
	error = check_template(file, request->template);
	if (error)
		return error;
	request->cursor.tid_offset =
		kdeth_byte_offset(request->template + pbc_size + lrh_size + bth_size);
	trace_request(file, request, hfi1_sdma_user_initial_tidoffset,
		      .value = request->cursor.tid_offset);
	error = take_payload(file, request, vectors);
	if (error)
		return error;
	if (request->tid_count && sdma_read(file, &vectors[request->vector_count], 0, request->tids,
					    request->tid_count * sizeof(*request->tids)))
		return refuse(file, -EFAULT, "Failed to copy TIDs");
	if (file->adapter->port->state != PORT_ACTIVE)
		return refuse(file, -ECOMM, "The engine is not running");
	error = sdma_check_packets(request);
	return error ? refuse(file, error, "Lengths, packet count and TIDs disagree") :
		       check_pages(file, request);
}

static int queue_request(struct user_file *file, const struct sdma_req_info *info,
			 const struct sdma_vector *vectors)
{
	bool expected = request_control_opcode(info) == EXPECTED;
	int payloads = (int)request_control_vectors(info) - 1 - expected;
	struct sdma_request *request;
	uint64_t tids;
	int error;

	if (expected && payloads < 1)
		return refuse(file, -EINVAL, "Not enough vectors for expected request");
	if (!info->npkts || payloads > SDMA_PAYLOAD_VECTORS)
		return refuse(file, -EINVAL, "No packets, or too many vectors");
	tids = expected ? vectors[1 + payloads].length / sizeof(*request->tids) : 0;
	if (expected && (!tids || tids > SDMA_TID_WORDS))
		return refuse(file, -EINVAL, "Invalid number of TIDs");

	request = xcalloc(1, sizeof(*request) + tids * sizeof(*request->tids));
	request->info = *info;
	request->vector_count = payloads;
	request->tid_count = tids;
	error = fill_request(file, request, vectors);
	if (error)
		free(request);
	else
		STAILQ_INSERT_TAIL(&file->sdma->requests, request, link);
	return error;
}

/* Returns the number of requests, or the first error; the requests before that one stand. */
static int take_requests(struct user_file *file, const struct sdma_vector *vectors,
			 unsigned int count)
{
	int requests = 0;

	trace_file(file, hfi1_sdma_request, .dim = count);
	for (unsigned int at = 0; at < count; requests++) {
		struct sdma_req_info info;
		int error = read_info(file, vectors + at, count - at, &info);

		if (error)
			return error;
		trace_file(file, hfi1_sdma_user_process_request, .comp_idx = info.comp_idx);
		hfi1_dbg(context_task(file->context), SDMA, "[%u:%u:%u] Using req/comp entry %u",
			 context_hfi(file->context)->node.unit, file->context->number,
			 file->subcontext, info.comp_idx);
		error = queue_request(file, &info, vectors + at);
		complete(file, info.comp_idx, error ? ERROR : QUEUED, error);
		if (error)
			return error;
		at += request_control_vectors(&info);
	}
	return requests;
}

static void stage_freed(void *lender)
{
	struct user_file *file = lender;

	if (file->sdma->owes_answer)
		file->adapter->driver->ops->wake(file);
}

static bool take_call(struct user_file *file)
{
	struct sdma_mailbox *mailbox = &process_memory(file)->mailbox;
	uint32_t posted = atomic_load_explicit(&mailbox->posted, memory_order_acquire), count;
	struct sdma_vector vectors[SDMA_MAX_VECTORS];
	int result = -EINVAL;

	if (posted == file->sdma->taken || *sdma_lease(file, posted))
		return false;
	file->sdma->taken = posted;
	file->sdma->owes_answer = true;
	count = mailbox->count;
	if (count && count <= SDMA_MAX_VECTORS) {
		memcpy(vectors, mailbox->vectors, count * sizeof(*vectors));
		result = take_requests(file, vectors, count);
	}
	atomic_store_explicit(&mailbox->result, result, memory_order_relaxed);
	if (!STAILQ_EMPTY(&file->sdma->requests))
		lease_start(sdma_lease(file, posted), &file->context->staging->batch,
			    file->context->storage.stage, stage_freed, file);
	return true;
}

static bool answer_call(struct user_file *file)
{
	struct sdma_queue *sdma = file->sdma;

	if (!sdma->owes_answer || *sdma_lease(file, sdma->taken + 1))
		return false;
	sdma->owes_answer = false;
	atomic_store_explicit(&process_memory(file)->mailbox.answered, sdma->taken,
			      memory_order_release);
	file->adapter->driver->ops->notify(file->context->memory);
	return true;
}

bool sdma_serve(struct user_file *file)
{
	bool may_send = sender_may_send(file->context->send.sender);
	struct sdma_request *request;
	bool busy;
	int code;

	/* Going on would overwrite payload that a receiver's deferred work has yet to read. */
	if (file->context->bounce_lease)
		return true;
	busy = may_send && STAILQ_EMPTY(&file->sdma->requests) && take_call(file);
	busy |= answer_call(file);
	request = STAILQ_FIRST(&file->sdma->requests);
	if (!request || !may_send)
		return busy;
	code = sdma_send_packets(file, request);
	if (code || request->cursor.packets == request->info.npkts)
		finish_oldest(file, code);
	return true;
}

void sdma_abort(struct user_file *file)
{
	while (!STAILQ_EMPTY(&file->sdma->requests))
		finish_oldest(file, SDMA_ABORTED);
}

void sdma_open(struct user_file *file)
{
	struct user_process_memory *memory = process_memory(file);

	file->sdma = xcalloc(1, sizeof(*file->sdma));
	STAILQ_INIT(&file->sdma->requests);
	/* An earlier sharer may have had this subcontext. */
	memset(memory->completions, 0, sizeof(memory->completions));
	memory->mailbox.posted = memory->mailbox.answered = 0;
}

void sdma_close(struct user_file *file)
{
	trace_file(file, hfi1_sdma_user_free_queues);
	file->sdma->owes_answer = false;
	sdma_abort(file);
	for (uint32_t stage = 0; stage < SDMA_STAGES; stage++)
		lease_abandon(sdma_lease(file, stage));
	free(file->sdma);
	file->sdma = NULL;
}
