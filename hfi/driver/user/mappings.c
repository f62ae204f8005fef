// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The tokens that USER_INFO hands out, and the regions that mmap() gives for them. */
#include <errno.h>

#include "hfi/driver/user/context.h"

#define TOKEN_MAGIC 0xdabbad00

#define TOKEN_FIELDS(F, t)         \
	F(t, offset, 0, 0, 12)     \
	F(t, subcontext, 0, 12, 4) \
	F(t, context, 2, 0, 8)     \
	F(t, type, 3, 0, 4)        \
	F(t, magic, 4, 0, 32)
WIRE_LAYOUT_LE(token, 8, TOKEN_FIELDS);

/* Type 9 is the tail register's copy, which exists only with HFI1_CAP_DMA_RTAIL. */
enum region_type {
	REGION_PIO = 1,
	REGION_PIO_START,
	REGION_CREDITS,
	REGION_HEADERS,
	REGION_EAGER,
	REGION_REGISTERS,
	REGION_EVENTS,
	REGION_STATUS,
	REGION_SHARED_REGISTERS = 10,
	REGION_SHARED_HEADERS,
	REGION_SHARED_EAGER,
	REGION_COMPLETIONS,
};

struct region {
	size_t offset;
	size_t size; /* 0 if there is no such region */
	bool read_only;
};

#define MEMBER_SIZE(member) sizeof(((struct user_memory *)NULL)->member)
#define REGION(member, read_only)                               \
	((struct region){ offsetof(struct user_memory, member), \
			  ROUND_UP(MEMBER_SIZE(member), USER_PAGE), read_only })

static size_t shared_queues_offset(const struct user_context *context)
{
	return offsetof(struct user_memory, processes[context_processes(context)]);
}

size_t mappings_size(const struct user_context *context)
{
	return shared_queues_offset(context) + context->info.subctxt_cnt * MEMBER_SIZE(queues);
}

static struct region region_of(const struct user_file *file, enum region_type type)
{
	size_t sharers = file->context->info.subctxt_cnt;
	struct region shared_headers = { shared_queues_offset(file->context),
					 sharers * MEMBER_SIZE(queues.headers) };

	switch (type) {
	case REGION_PIO:
	case REGION_PIO_START:
		return REGION(pio, false);
	case REGION_CREDITS:
		return REGION(credits, true);
	case REGION_HEADERS:
		return REGION(queues.headers, false);
	case REGION_EAGER:
		return REGION(queues.eager, true);
	case REGION_REGISTERS:
		return REGION(registers, false);
	case REGION_EVENTS:
		return REGION(events, false);
	case REGION_STATUS:
		return REGION(device_status, true);
	case REGION_COMPLETIONS:
		return REGION(processes[file->subcontext].completions, false);
	case REGION_SHARED_REGISTERS:
		return sharers ? REGION(shared_registers, false) : (struct region){ 0 };
	case REGION_SHARED_HEADERS:
		return shared_headers;
	case REGION_SHARED_EAGER:
		return (struct region){ shared_headers.offset + shared_headers.size,
					sharers * MEMBER_SIZE(queues.eager) };
	}
	return (struct region){ 0 };
}

static uint64_t make_token(const struct user_file *file, enum region_type type)
{
	uint64_t token = 0;

	if (!region_of(file, type).size)
		return 0;
	token_set_magic(&token, TOKEN_MAGIC);
	token_set_type(&token, type);
	token_set_context(&token, file->context->number);
	token_set_subcontext(&token, file->subcontext);
	if (type == REGION_EVENTS)
		token_set_offset(&token, file->subcontext * MEMBER_SIZE(events[0]));
	return token;
}

void mappings_describe(const struct user_file *file, struct hfi1_base_info *info)
{
	info->sc_credits_addr = make_token(file, REGION_CREDITS);
	info->pio_bufbase_sop = make_token(file, REGION_PIO_START);
	info->pio_bufbase = make_token(file, REGION_PIO);
	info->rcvhdr_bufbase = make_token(file, REGION_HEADERS);
	info->rcvegr_bufbase = make_token(file, REGION_EAGER);
	info->sdma_comp_bufbase = make_token(file, REGION_COMPLETIONS);
	info->user_regbase = make_token(file, REGION_REGISTERS);
	info->events_bufbase = make_token(file, REGION_EVENTS);
	info->status_bufbase = make_token(file, REGION_STATUS);
	info->subctxt_uregbase = make_token(file, REGION_SHARED_REGISTERS);
	info->subctxt_rcvegrbuf = make_token(file, REGION_SHARED_EAGER);
	info->subctxt_rcvhdrbuf = make_token(file, REGION_SHARED_HEADERS);
}

int64_t user_mmap(struct user_file *file, uint64_t token, uint64_t length, bool shared,
		  bool writable)
{
	struct user_context *context = file->context;
	struct region region;
	bool fits;

	if (!context || !shared || token_magic(&token) != TOKEN_MAGIC || token_offset(&token) ||
	    token_context(&token) != context->number ||
	    token_subcontext(&token) != file->subcontext)
		return -EINVAL;
	region = region_of(file, token_type(&token));
	fits = region.size && ROUND_UP(length, USER_PAGE) == region.size;
	/* Of the eager buffers alone, the driver looks at the size first. */
	if (region.read_only && writable && (fits || token_type(&token) != REGION_EAGER))
		return -EPERM;
	if (!fits) {
		hfi1_dbg(context_task(context), PROC, "%u:%u Memory size mismatch %zu:%zu",
			 context->number, file->subcontext, (size_t)length, region.size);
		return -EINVAL;
	}
	hfi1_dbg(context_task(context), PROC, "%u:%u type:%u len:%zu", context->number,
		 file->subcontext, token_type(&token), region.size);
	return region.offset;
}
