// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Regions act as if their pages were pinned. Most are reached by their addresses alone. One is
 * indirect, and reached only through this file, if some of its pages have been unmapped or
 * protected, or if it lies in another process than the one that opened the context.
 */
#include "hfi/events/pinning.h"

#include "hfi/driver/verbs/qp.h"

static struct region *region_of(const struct mr *mr)
{
	return &mr->object.context->verbs->regions.entries[mr->key >> KEY_INDEX_SHIFT];
}

static void set_indirect(struct mr *mr, bool indirect)
{
	struct context *context = mr->object.context;

	context->indirect_regions += indirect - mr->indirect;
	mr->indirect = region_of(mr)->indirect = indirect;
	context->tables->regions[mr->key >> KEY_INDEX_SHIFT].indirect = indirect;
}

static void update_indirect(struct mr *mr)
{
	set_indirect(mr,
		     mr->hole_count || mr->protected || mr->memory != mr->object.context->memory);
}

void mr_pin(struct mr *mr)
{
	struct context *context = mr->object.context;

	object_shared(&mr->object)->mr = (struct shared_mr){ mr->start, mr->end };
	atomic_store(&context->tables->handle_count, context->handle_count);
	update_indirect(mr);
}

void mr_unpin(struct mr *mr)
{
	set_indirect(mr, false);
	free(mr->holes);
}

static void add_hole(struct mr *mr, const struct memory_change *change)
{
	struct memory_change hole = *change;

	hole.start = MAX(hole.start, mr->start);
	hole.end = MIN(hole.end, mr->end);
	for (uint32_t i = 0; i < mr->hole_count; i++)
		if (mr->holes[i].start <= hole.start && hole.end <= mr->holes[i].end)
			return;
	APPEND(mr->holes, mr->hole_count, hole);
}

static void take_back_holes(struct mr *mr, uint32_t call)
{
	for (uint32_t i = mr->hole_count; i--;)
		if (mr->holes[i].call == call)
			mr->holes[i] = mr->holes[--mr->hole_count];
}

static void apply(struct mr *mr, const struct memory_change *change)
{
	if (change->kind == MEMORY_LOST || change->kind == MEMORY_REUSED)
		add_hole(mr, change);
	else if (change->kind == MEMORY_KEPT)
		take_back_holes(mr, change->call);
	else if (change->kind == MEMORY_PROTECTED)
		object_shared(&mr->object)->mr.protected = mr->protected = true;
	update_indirect(mr);
}

void context_change_memory(struct context *context, const struct client_memory *memory,
			   const struct memory_change *change)
{
	scatter_flush(context->verbs);
	errands_recall(&context->errands);
	for (uint32_t handle = 0; handle < context->handle_count; handle++) {
		struct mr *mr = context_find(context, handle, OBJECT_MR);

		if (mr && mr->memory == memory && mr->start < change->end &&
		    change->start < mr->end)
			apply(mr, change);
	}
}

static struct mr *mr_of(const struct context *context, const struct buffer *buffer,
			const struct ib_uverbs_sge *sge)
{
	const struct region *region =
		region_find(context->verbs->regions, buffer->domain, sge->lkey);

	return region ? context_find(context, region->handle, OBJECT_MR) : NULL;
}

bool buffer_has_indirect_region(const struct context *context, const struct buffer *buffer)
{
	for (uint32_t i = 0; i < buffer->count; i++) {
		const struct mr *mr = mr_of(context, buffer, &buffer->sges[i]);

		if (mr && mr->indirect)
			return true;
	}
	return false;
}

/* Whether `address` is in a hole. Lowers *end to where that may change. */
static bool is_lost(const struct mr *mr, uint64_t address, uint64_t *end)
{
	for (const struct memory_change *hole = mr->holes;
	     hole && hole < mr->holes + mr->hole_count; hole++) {
		if (address < hole->start) {
			*end = MIN(*end, hole->start);
		} else if (address < hole->end) {
			*end = MIN(*end, hole->end);
			return true;
		}
	}
	return false;
}

const struct mr *buffer_present_region(const struct context *context, const struct buffer *buffer)
{
	const struct ib_uverbs_sge *sge = buffer->sges;
	const struct mr *mr = mr_of(context, buffer, sge);
	uint64_t end = sge->addr + sge->length;

	if (!mr || !region_covers(context->verbs->regions, buffer->domain, sge, 0))
		return NULL;
	return is_lost(mr, sge->addr, &end) || end < sge->addr + sge->length ? NULL : mr;
}

static bool copy_present(struct mr *mr, uint64_t address, struct iovec local, bool writes)
{
	struct client_memory *memory = mr->protected ? memory_as_pinned(mr->memory) : mr->memory;
	size_t body = local.iov_len - MIN(local.iov_len, ORDERED_TAIL);
	struct iovec remote[] = { { (void *)(uintptr_t)address, body },
				  { (void *)(uintptr_t)(address + body), local.iov_len - body } };

	return !(writes ? memory->ops->write : memory->ops->read)(memory, &local, 1, remote,
								  ARRAY_SIZE(remote));
}

/* Nobody can see the old pages any more, so a write to them is done. A read cannot be. */
static bool mr_copy(struct mr *mr, uint64_t address, uint8_t *bytes, uint32_t length, bool writes)
{
	for (uint64_t at = address, end; at < address + length; at = end) {
		end = address + length;
		if (!is_lost(mr, at, &end)) {
			if (!copy_present(mr, at,
					  (struct iovec){ bytes + (at - address), end - at },
					  writes))
				return false;
			continue;
		}
		trace_rvt(mr->object.context->verbs, stale_region, .owner = mr->memory->pid,
			  .key = mr->key, .start = region_of(mr)->start,
			  .length = region_of(mr)->length, .address = at,
			  .access = writes ? "write" : "read");
		if (!writes)
			return false;
	}
	return true;
}

bool indirect_copy(struct context *context, const struct buffer *buffer, uint32_t offset,
		   struct iovec local, bool writes)
{
	uint8_t *bytes = local.iov_base;
	uint32_t length = local.iov_len;

	for (uint32_t i = 0; length && i < buffer->count; i++) {
		const struct ib_uverbs_sge *sge = &buffer->sges[i];
		uint32_t skipped = MIN(offset, sge->length),
			 size = MIN(length, sge->length - skipped);

		offset -= skipped;
		if (size && (!region_covers(context->verbs->regions, buffer->domain, sge,
					    writes ? IBV_ACCESS_LOCAL_WRITE : 0) ||
			     !mr_copy(mr_of(context, buffer, sge), sge->addr + skipped, bytes, size,
				      writes)))
			return false;
		bytes += size;
		length -= size;
	}
	return !length;
}

bool indirect_write_at(struct context *context, const struct buffer *buffer, uint64_t address,
		       struct iovec local)
{
	uint32_t offset = 0;

	for (uint32_t i = 0; i < buffer->count; offset += buffer->sges[i++].length)
		if (address - buffer->sges[i].addr < buffer->sges[i].length)
			return indirect_copy(context, buffer,
					     offset + (address - buffer->sges[i].addr), local,
					     true);
	return false;
}
