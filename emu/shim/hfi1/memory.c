// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The program's pages: what the driver learns by pinning them, and which of them it may hold. */
#include "emu/shim/core/pages.h"
#include "emu/shim/hfi1/hfi1.h"

#define MAX_PINNED_PAGES 2048 /* the daemon refuses more */

/* Walking the page tables takes longer than the copy. The driver has a cache for the same reason. */
bool hfi1_readable(struct hfi1_state *state, const struct iovec *range)
{
	uint64_t hash = (uintptr_t)range->iov_base * UINT64_C(0x9e3779b97f4a7c15) >> 32;
	struct readable *known = &state->readable[hash % ARRAY_SIZE(state->readable)];
	struct readable wanted = { *range, memory_generation() };

	if (known->range.iov_base == range->iov_base && known->range.iov_len >= range->iov_len &&
	    known->generation == wanted.generation)
		return true;
	if (!pages_accessible(range->iov_base, range->iov_len, false))
		return false;
	*known = wanted;
	return true;
}

static uint64_t chunk_count(uint64_t start, uint64_t end)
{
	return MIN(DIV_ROUND_UP(end, LENT_CHUNK) - start / LENT_CHUNK, LENT_CHUNKS);
}

void hfi1_lend(struct hfi1_state *state, uint64_t start, uint64_t size)
{
	for (uint64_t i = chunk_count(start, start + size); i--;)
		atomic_store_explicit(&state->lent[(start / LENT_CHUNK + i) % LENT_CHUNKS], true,
				      memory_order_relaxed);
}

bool hfi1_holds(struct shim_file *file, const struct memory_change *change)
{
	struct hfi1_state *state = file->state;
	bool protects = change->kind == MEMORY_PROTECTED;

	if (!hfi1_has_context(state) ||
	    (change->kind != MEMORY_LOST && change->kind != MEMORY_REFAULTED && !protects))
		return false;
	for (uint64_t i = chunk_count(change->start, change->end); i--;)
		if (state->lent[(change->start / LENT_CHUNK + i) % LENT_CHUNKS])
			return !protects || !atomic_exchange(&state->has_protected, true);
	return false;
}

uint32_t hfi1_pin(struct hfi1_state *state, const struct hfi1_tid_info *info)
{
	uint32_t wanted, pages = 0;
	const char *start;

	if (!pages_accessible(info, sizeof(*info), false))
		return 0;
	memory_start_watching();
	start = (const char *)info->vaddr;
	wanted = MIN(DIV_ROUND_UP((uint64_t)info->length, USER_PAGE), MAX_PINNED_PAGES);
	if (pages_accessible(start, wanted * USER_PAGE, true))
		pages = wanted;
	while (pages < wanted && pages_accessible(start + pages * USER_PAGE, USER_PAGE, true))
		pages++;
	hfi1_lend(state, info->vaddr, pages * USER_PAGE);
	return pages;
}
