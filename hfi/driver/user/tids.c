// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A process's expected buffers: TID_UPDATE, TID_FREE and invalidation. */
#include <errno.h>

#include "hfi/driver/user/sdma.h"
#include "hfi/events/rx.h"
#include "hfi/events/tid.h"

/* We know no physical addresses, so events repeat the virtual one. */
#define trace_entry(file, event, index, ...)                                                \
	trace(context_task((file)->context), event, .ctxt = (file)->context->number,        \
	      .subctxt = (file)->subcontext, .rarr = (file)->context->tids.base + (index),  \
	      .npages = entry_of(file, index)->pages, .va = entry_of(file, index)->address, \
	      .dma = entry_of(file, index)->address, __VA_ARGS__)

static const struct tid_entry *entry_of(const struct user_file *file, unsigned int index)
{
	return &file->context->tids.entries[index];
}

static uint64_t end_of(const struct tid_entry *entry)
{
	return entry->address + tid_entry_bytes(entry);
}

static bool is_mapped_within(const struct user_file *file, unsigned int index, uint64_t start,
			     uint64_t end)
{
	const struct tid_entry *entry = entry_of(file, index);

	return file->context->tid_owners[index] == file && entry->memory && entry->address < end &&
	       start < end_of(entry);
}

/* Sharers get equal parts, and the first ones what is left over. */
void tids_open(struct user_file *file)
{
	unsigned int sharers = context_processes(file->context);

	file->tids = xcalloc(1, sizeof(*file->tids));
	file->tids->limit = TID_ENTRIES / sharers + (file->subcontext < TID_ENTRIES % sharers);
}

static void map(struct user_file *file, unsigned int index, uint64_t address, uint32_t pages)
{
	file->context->tid_owners[index] = file;
	file->tids->used++;
	file->memory->pinned_pages += pages;
	tid_program(&file->context->tids, index, memory_as_pinned(file->memory), address, pages);
	trace_entry(file, hfi1_exp_tid_reg, index, .pa = address);
}

static void unmap(struct user_file *file, unsigned int index)
{
	const struct tid_entry *entry = entry_of(file, index);

	trace_entry(file, hfi1_exp_tid_unreg, index, .pa = entry->address);
	tid_invalidate(&file->context->tids, index);
	file->memory->pinned_pages -= entry->pages;
}

static void give_back(struct user_file *file, unsigned int index)
{
	if (entry_of(file, index)->memory)
		unmap(file, index);
	tid_give_back(&file->context->tids, index);
	file->context->tid_owners[index] = NULL;
	file->tids->used--;
}

void tids_close(struct user_file *file)
{
	for (unsigned int index = 0; file->tids->used; index++)
		if (file->context->tid_owners[index] == file)
			give_back(file, index);
	free(file->tids);
	file->tids = NULL;
}

static unsigned int entries_for(uint32_t pages)
{
	return pages / TID_MAX_PAGES + __builtin_popcount(pages % TID_MAX_PAGES);
}

int tids_update(struct user_file *file, union ioctl_argument *argument)
{
	struct hfi1_tid_info *info = &argument->tids;
	uint64_t wanted = DIV_ROUND_UP((uint64_t)info->length, TID_PAGE), address = info->vaddr;
	uint32_t words[TID_ENTRIES], pages, count;
	uint16_t indices[TID_ENTRIES];

	if (address % TID_PAGE || !wanted || wanted > TID_ENTRIES)
		return -EINVAL;
	if (context_hfi(file->context)->node.model->options.strict &&
	    !memory_may_pin(file->memory, wanted))
		return -ENOMEM;
	pages = file->adapter->driver->ops->pin(file, address, wanted);
	if (!pages || address + wanted * TID_PAGE < address)
		return -EFAULT;
	count = tid_take(&file->context->tids,
			 MIN(entries_for(pages), file->tids->limit - file->tids->used), indices);
	for (unsigned int i = 0; i < count; i++) {
		uint32_t size = tid_fit_pages(pages);

		map(file, indices[i], address, size);
		words[i] = tid_word_make(indices[i], size);
		address += size * TID_PAGE;
		pages -= size;
	}
	info->tidcnt = count;
	info->length = address - info->vaddr;
	hfi1_dbg(context_task(file->context), TID, "total mapped: tidpairs:%u pages:%u", count,
		 info->length / TID_PAGE);
	if (!count)
		return -ENOSPC;
	if (!memory_write(file->memory, info->tidlist, words, count * sizeof(*words)))
		return 0;
	for (unsigned int i = 0; i < count; i++)
		give_back(file, indices[i]);
	return -EFAULT;
}

static int free_word(struct user_file *file, uint32_t word)
{
	enum tid_control control = tid_word_control(&word);
	unsigned int index = tid_first_entry(tid_word_pair(&word), control);

	if (control != TID_EVEN && control != TID_ODD)
		return -EINVAL;
	if (file->context->tid_owners[index] != file)
		return -EBADF;
	give_back(file, index);
	return 0;
}

int tids_free(struct user_file *file, union ioctl_argument *argument)
{
	struct hfi1_tid_info *info = &argument->tids;
	uint32_t words[TID_ENTRIES];
	int error;

	if (info->tidcnt > file->tids->used)
		return -EINVAL;
	error = memory_read(file->memory, words, info->tidlist, info->tidcnt * sizeof(*words));
	for (unsigned int i = 0; !error && i < info->tidcnt; i++)
		error = free_word(file, words[i]);
	if (error)
		hfi1_dbg(context_task(file->context), TID, "Failed to unprogram rcv array %d",
			 error);
	return error;
}

static void update_event(struct user_file *file)
{
	_Atomic uint64_t *events = &file->context->memory->events[file->subcontext];

	if (file->tids->invalid_count)
		*events |= HFI1_EVENT_TID_MMU_NOTIFY;
	else
		*events &= ~HFI1_EVENT_TID_MMU_NOTIFY;
}

int tids_read_invalid(struct user_file *file, union ioctl_argument *argument)
{
	struct hfi1_tid_info *info = &argument->tids;
	struct user_tids *tids = file->tids;

	info->tidcnt = tids->invalid_count;
	tids->invalid_count = 0;
	update_event(file);
	return memory_write(file->memory, info->tidlist, tids->invalid,
			    info->tidcnt * sizeof(*tids->invalid));
}

/* The entry stays the process's until it frees it. */
static void invalidate(struct user_file *file, unsigned int index)
{
	struct user_tids *tids = file->tids;

	trace_entry(file, hfi1_exp_tid_inval, index);
	unmap(file, index);
	if (tids->invalid_count < TID_ENTRIES)
		tids->invalid[tids->invalid_count++] =
			tid_word_make(index, entry_of(file, index)->pages);
	update_event(file);
}

void user_protected(struct user_file *file)
{
	errands_recall_copies(&file->errands);
	memory_as_pinned(file->memory)->errands = NULL;
}

void user_unmapped(struct user_file *file, uint64_t start, uint64_t end)
{
	unsigned int count = 0;

	tid_flush(&file->adapter->hfi->shared->writer);
	sdma_keep_payload(file, start, end);
	for (unsigned int index = 0; index < TID_ENTRIES; index++) {
		if (!is_mapped_within(file, index, start, end))
			continue;
		if (!count++)
			trace(context_task(file->context), hfi1_mmu_invalidate,
			      .ctxt = file->context->number, .subctxt = file->subcontext,
			      .type = "range", .start = start, .end = end);
		invalidate(file, index);
	}
	if (count)
		hfi1_dbg(context_task(file->context), MMU,
			 "Invalidated %u entries in 0x%lx - 0x%lx", count, (unsigned long)start,
			 (unsigned long)end);
}
