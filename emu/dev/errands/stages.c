// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/dev/errands/stages.h"

#include <errno.h>
#include <sys/mman.h>
#include <uthash.h>

#include "emu/abi/stage.h"

struct open_stage {
	struct stage stage;
	struct stage_mapping mapping;
	int fd;
	UT_hash_handle hh;
};

static struct open_stage *stages;
static uint64_t last_id;

struct stage *stage_open(const struct shared_memory *memory, size_t offset, size_t size)
{
	struct open_stage *open = xmalloc(sizeof(*open));

	*open = (struct open_stage){ { ++last_id, (const uint8_t *)memory->base + offset },
				     { offset, size },
				     memory->fd };
	HASH_ADD(hh, stages, stage.id, sizeof(open->stage.id), open);
	return &open->stage;
}

void stage_close(struct stage *stage)
{
	struct open_stage *open = container_of(stage, struct open_stage, stage);

	madvise((void *)stage->base, open->mapping.size, MADV_REMOVE);
	HASH_DEL(stages, open);
	free(open);
}

int stage_lend(struct device_call *call)
{
	struct open_stage *open;

	if (call->size != sizeof(open->stage.id))
		return -EINVAL;
	HASH_FIND(hh, stages, call->data, sizeof(open->stage.id), open);
	if (!open)
		return -ENOENT;
	device_reply(call, &open->mapping, sizeof(open->mapping));
	device_lend_fd(call, open->fd);
	return 0;
}
