// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/driver/array.h"

#include "hfi/chip/errands.h"
#include "hfi/events/tid.h"

#define GROUP_FULL UINT8_MAX

/* As hfi1_put_tid reports them. */
enum {
	PUT_EXPECTED = 0,
	PUT_INVALID_FLUSH = 2, /* by a user context */
	PUT_INVALID = 3 /* by TID RDMA */
};

void tid_array_init(struct tid_array *array, struct hfi *hfi, uint32_t base)
{
	array->hfi = hfi;
	array->base = base;
	TAILQ_INIT(&array->empty);
	TAILQ_INIT(&array->partial);
	for (size_t i = 0; i < ARRAY_SIZE(array->groups); i++)
		TAILQ_INSERT_TAIL(&array->empty, &array->groups[i], link);
}

static struct tid_groups *list_of(struct tid_array *array, uint8_t taken)
{
	if (taken == GROUP_FULL)
		return NULL;
	return taken ? &array->partial : &array->empty;
}

static void set_taken(struct tid_array *array, struct tid_group *group, uint8_t taken)
{
	struct tid_groups *from = list_of(array, group->taken), *to = list_of(array, taken);

	group->taken = taken;
	if (from == to)
		return;
	if (from)
		TAILQ_REMOVE(from, group, link);
	if (to)
		TAILQ_INSERT_TAIL(to, group, link);
}

static struct tid_group *choose_group(struct tid_array *array, unsigned int wanted)
{
	struct tid_group *empty = TAILQ_FIRST(&array->empty);
	struct tid_group *partial = TAILQ_FIRST(&array->partial);

	return !partial || (empty && wanted >= TID_GROUP_SIZE) ? empty : partial;
}

unsigned int tid_take(struct tid_array *array, unsigned int wanted, uint16_t *entries)
{
	unsigned int count = 0;
	struct tid_group *group;

	while (count < wanted && (group = choose_group(array, wanted - count))) {
		while (count < wanted && group->taken != GROUP_FULL) {
			unsigned int slot = __builtin_ctz(~group->taken);

			entries[count++] = (group - array->groups) * TID_GROUP_SIZE + slot;
			set_taken(array, group, group->taken | BIT(slot));
		}
	}
	return count;
}

void tid_give_back(struct tid_array *array, unsigned int entry)
{
	struct tid_group *group = &array->groups[entry / TID_GROUP_SIZE];

	tid_invalidate(array, entry);
	set_taken(array, group, group->taken & ~BIT(entry % TID_GROUP_SIZE));
}

void tid_program(struct tid_array *array, unsigned int entry, struct client_memory *memory,
		 uint64_t address, uint32_t pages)
{
	array->entries[entry] = (struct tid_entry){ memory, address, pages };
	trace(&array->hfi->node.task, hfi1_put_tid, .dev = array->hfi->pci_name, .pa = address,
	      .index = array->base + entry, .type = PUT_EXPECTED,
	      .order = __builtin_ctz(pages) + 1);
}

static bool is_kernels(const struct tid_array *array)
{
	return array->base < HFI_KERNEL_CONTEXTS * TID_ENTRIES;
}

void tid_invalidate(struct tid_array *array, unsigned int entry)
{
	if (!array->entries[entry].memory)
		return;
	if (array->hfi->shared->writer.memory == array->entries[entry].memory)
		tid_flush(&array->hfi->shared->writer);
	errands_recall_copies(array->entries[entry].memory->errands);
	array->entries[entry].memory = NULL;
	trace(&array->hfi->node.task, hfi1_put_tid, .dev = array->hfi->pci_name,
	      .index = array->base + entry,
	      .type = is_kernels(array) ? PUT_INVALID : PUT_INVALID_FLUSH);
}
