/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Handing out a context's share of the receive array: the buffers that expected packets name. */
#pragma once

#include "hfi/driver/kernel.h"

#define TID_ENTRIES 2048 /* all that a KDETH header can name */
#define TID_GROUP_SIZE 8
#define TID_MAX_PAGES 512

struct tid_group {
	TAILQ_ENTRY(tid_group) link; /* on no list while full */
	uint8_t taken; /* a bit for each entry */
};

struct tid_array {
	struct hfi *hfi;
	uint32_t base; /* of entry 0 in the adapter's whole array, which events count in */
	TAILQ_HEAD(tid_groups, tid_group) empty, partial;
	struct tid_group groups[TID_ENTRIES / TID_GROUP_SIZE];
	struct tid_entry entries[TID_ENTRIES];
};

/* `array` is zeroed. It holds nothing that needs freeing. */
void tid_array_init(struct tid_array *array, struct hfi *hfi, uint32_t base);

/*
 * Reserves up to `wanted` entries, stores their numbers and returns how many. As in the driver,
 * every eight get a group of their own, and the rest fill groups that are partly taken.
 */
unsigned int tid_take(struct tid_array *array, unsigned int wanted, uint16_t *entries);
/* Invalidates a reserved entry and makes it available again. */
void tid_give_back(struct tid_array *array, unsigned int entry);

/* `pages` is a power of two up to TID_MAX_PAGES. */
void tid_program(struct tid_array *array, unsigned int entry, struct client_memory *memory,
		 uint64_t address, uint32_t pages);
/* The entry stays reserved, and keeps its address and size for its owner to read. */
void tid_invalidate(struct tid_array *array, unsigned int entry);

/* The size of the first entry for a buffer of that many pages, which is not 0. */
static inline uint32_t tid_fit_pages(uint32_t pages)
{
	return MIN(1U << (31 - __builtin_clz(pages)), TID_MAX_PAGES);
}
