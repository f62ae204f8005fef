// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/e2e/clients/psm/endpoint.h"

#include <endian.h>
#include <errno.h>
#include <sys/mman.h>

#define HEADER_BYTES 56
#define BLOCK_WORDS 8

static void *map(struct endpoint *endpoint, uint64_t token, size_t size, int protection, int *error)
{
	uint8_t *page = endpoint->map(endpoint, token - token % PAGE, size, protection);

	if (page)
		return page + token % PAGE;
	*error = -ENOMEM;
	return NULL;
}

static int map_all(struct endpoint *at)
{
	const struct hfi1_ctxt_info *context = &at->context;
	const struct hfi1_base_info *base = &at->base;
	int error = 0;

	at->credits = map(at, base->sc_credits_addr, PAGE, PROT_READ, &error);
	at->pio_start = map(at, base->pio_bufbase_sop, context->credits * 64, PROT_WRITE, &error);
	at->pio = map(at, base->pio_bufbase, context->credits * 64, PROT_WRITE, &error);
	at->headers = map(at, base->rcvhdr_bufbase, context->rcvhdrq_cnt * context->rcvhdrq_entsize,
			  PROT_READ, &error);
	at->eager = map(at, base->rcvegr_bufbase, context->egrtids * context->rcvegr_size,
			PROT_READ, &error);
	at->completions =
		map(at, base->sdma_comp_bufbase, context->sdma_ring_size * 8, PROT_READ, &error);
	at->registers = map(at, base->user_regbase, PAGE, PROT_READ | PROT_WRITE, &error);
	at->events = map(at, base->events_bufbase, PAGE, PROT_READ, &error);
	at->status = map(at, base->status_bufbase, PAGE, PROT_READ, &error);
	return error;
}

int endpoint_open(struct endpoint *endpoint, const struct hfi1_user_info *user)
{
	struct hfi1_user_info info = user ? *user : (struct hfi1_user_info){ VERSION };
	uint16_t pkey = DEFAULT_PKEY;

	return endpoint->ioctl(endpoint, HFI1_IOCTL_ASSIGN_CTXT, &info)			   ?:
		       endpoint->ioctl(endpoint, HFI1_IOCTL_CTXT_INFO, &endpoint->context) ?:
		       endpoint->ioctl(endpoint, HFI1_IOCTL_USER_INFO, &endpoint->base)	   ?:
		       map_all(endpoint)						   ?:
		       endpoint->ioctl(endpoint, HFI1_IOCTL_SET_PKEY, &pkey);
}

int endpoint_reset(struct endpoint *endpoint)
{
	int error = endpoint->ioctl(endpoint, HFI1_IOCTL_CTXT_RESET, NULL);

	if (error)
		return error;
	endpoint->blocks_written = 0;
	if (*endpoint->events & HFI1_EVENT_FROZEN)
		endpoint->entries_read = 0;
	return 0;
}

struct hfi1_pkt_header header_to(const struct endpoint *from, const struct endpoint *to,
				 size_t length)
{
	uint16_t dwords = (HEADER_BYTES + length + 3) / 4;

	return (struct hfi1_pkt_header){
		.pbc = { htole16(dwords + 2) },
		.lrh = { htobe16(2), htobe16(to->lid), htobe16(dwords + 1), htobe16(from->lid) },
		.bth = { htobe32(0xc0U << 24 | DEFAULT_PKEY),
			 htobe32(from->base.bthqp << 16 | to->context.ctxt) },
		.kdeth = { htole32(1 << 30), htole16(from->base.jkey) },
	};
}

void header_aim(struct hfi1_pkt_header *header, uint32_t tid, uint32_t offset, unsigned int flow,
		uint32_t psn)
{
	uint32_t place = offset < 128 * 1024 ? offset / 4 : 1 << 15 | offset / 64;

	header->bth[1] |= htobe32(flow << 11);
	header->bth[2] = htobe32(psn);
	header->kdeth.ver_tid_offset |= htole32(place | (tid >> 22) << 16 | (tid >> 20 & 3) << 26);
}

void endpoint_write(struct endpoint *endpoint, const struct hfi1_pkt_header *header,
		    const void *payload, size_t length, size_t first, size_t end)
{
	size_t ring = (size_t)endpoint->context.credits * BLOCK_WORDS;

	for (size_t i = first; i < end; i++) {
		size_t at = ((size_t)endpoint->blocks_written * BLOCK_WORDS + i) % ring;
		size_t offset = (i - BLOCK_WORDS) * 8;
		uint64_t word = 0;

		if (i < BLOCK_WORDS)
			memcpy(&word, (const uint8_t *)header + i * 8, 8);
		else if (offset < length)
			memcpy(&word, (const uint8_t *)payload + offset, MIN(8, length - offset));
		(i < BLOCK_WORDS ? endpoint->pio_start : endpoint->pio)[at] = word;
	}
}

void endpoint_finish(struct endpoint *endpoint, const struct hfi1_pkt_header *header,
		     const void *payload, size_t length, size_t first)
{
	size_t blocks = 1 + DIV_ROUND_UP(length, 64);

	endpoint_write(endpoint, header, payload, length, first, blocks * BLOCK_WORDS);
	endpoint->blocks_written += blocks;
}

bool endpoint_receive(struct endpoint *endpoint, struct arrival *arrival)
{
	const struct hfi1_ctxt_info *context = &endpoint->context;
	const uint8_t *entry =
		endpoint->headers +
		(size_t)(endpoint->entries_read % context->rcvhdrq_cnt) * context->rcvhdrq_entsize;
	uint64_t rhf = __atomic_load_n((const uint64_t *)(entry + context->rcvhdrq_entsize - 8),
				       __ATOMIC_ACQUIRE);
	uint32_t buffer = rhf >> 16 & 0x7ff, offset = (rhf >> 32 & 0xfff) * 64;

	if ((rhf >> 28 & 0xf) != endpoint->entries_read % 13 + 1)
		return false;
	*arrival = (struct arrival){
		.rhf = rhf,
		.errors = rhf >> 53 << 53,
		.expected = (rhf >> 12 & 7) == 0,
		.length = (rhf & 0xfff) * 4 - HEADER_BYTES - 4,
	};
	memcpy((uint8_t *)&arrival->header + 8, entry + (rhf >> 44 & 0x1ff) * 4, HEADER_BYTES);
	if (rhf & BIT(15)) {
		arrival->payload = endpoint->eager + (size_t)buffer * context->rcvegr_size + offset;
		endpoint->registers[ur_rcvegrindexhead] = buffer;
	}
	endpoint->registers[ur_rcvhdrhead] =
		++endpoint->entries_read % context->rcvhdrq_cnt * context->rcvhdrq_entsize / 4;
	return true;
}

static int tid_call(struct endpoint *endpoint, unsigned long request, struct hfi1_tid_info info)
{
	return endpoint->ioctl(endpoint, request, &info) ?: (int)info.tidcnt;
}

int endpoint_register(struct endpoint *endpoint, void *start, size_t length, uint32_t *tids)
{
	return tid_call(endpoint, HFI1_IOCTL_TID_UPDATE,
			(struct hfi1_tid_info){ (uintptr_t)start, (uintptr_t)tids, 0, length });
}

int endpoint_free(struct endpoint *endpoint, const uint32_t *tids, size_t count)
{
	return tid_call(endpoint, HFI1_IOCTL_TID_FREE,
			(struct hfi1_tid_info){ 0, (uintptr_t)tids, count });
}

int endpoint_invalid(struct endpoint *endpoint, uint32_t *tids)
{
	return tid_call(endpoint, HFI1_IOCTL_TID_INVAL_READ,
			(struct hfi1_tid_info){ 0, (uintptr_t)tids });
}

void sdma_prepare(struct sdma *sdma, const struct endpoint *from, const struct endpoint *to,
		  const void *payload, size_t length, size_t fragment)
{
	*sdma = (struct sdma){
		.head = { { 1 | EAGER << 4 | 2 << 8, DIV_ROUND_UP(length, fragment), fragment },
			  header_to(from, to, MIN(length, fragment)) },
		.vectors = { { &sdma->head, sizeof(sdma->head) }, { (void *)payload, length } },
		.count = 2,
	};
}

void sdma_aim(struct sdma *sdma, const uint32_t *tids, size_t count, uint32_t offset,
	      unsigned int flow, uint32_t psn, unsigned int packets)
{
	header_aim(&sdma->head.header, tids[0], offset, flow, psn);
	sdma->head.header.kdeth.ver_tid_offset |= htole32(KDETH_SUPPRESS);
	sdma->vectors[sdma->count++] = (struct iovec){ (void *)tids, count * sizeof(*tids) };
	sdma->head.info.ctrl = 1 | EXPECTED << 4 | sdma->count << 8;
	sdma->head.info.npkts = packets;
}

int sdma_submit(struct endpoint *endpoint, const struct sdma *sdma)
{
	return endpoint->writev(endpoint, sdma->vectors, sdma->count);
}

void fill_pattern(uint8_t *bytes, size_t length, uint32_t seed)
{
	for (size_t i = 0; i < length; i++)
		bytes[i] = (((uint32_t)i + seed * 0x9e3779b9U) * 0x85ebca6bU >> 24) | 1;
}

bool is_zero(const uint8_t *bytes, size_t length)
{
	return !length || (!bytes[0] && !memcmp(bytes, bytes + 1, length - 1));
}
