// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Send contexts. The driver writes packets into a ring of blocks, perhaps from several CPUs at
 * once. There is no doorbell: the oldest leaves when every byte of its blocks has been written.
 */
#include "hfi/pci/function.h"
#include "mad/core/drop.h"

#define BLOCK 64
#define BLOCKS_MAX 1024 /* that a context's window has room for */
#define START_OF_PACKET BIT(24) /* in the address of a packet's first block */
#define PBC_RETURN_CREDITS BIT(25)
#define CONTEXT_ENABLE BIT(0)
#define HALTED BIT(0)
#define INIT_ALL BIT(0)
#define INIT_ONE BIT(1)
#define CREDIT_INTERRUPT BIT(17)

/* The word that returns credits. */
#define CREDIT_COUNTER 0x7ff
#define CREDIT_HALTED BIT(11)
#define DUE_TO_PBC BIT(12)
#define DUE_TO_THRESHOLD BIT(13)
#define DUE_TO_ERROR BIT(14)
#define DUE_TO_FORCE BIT(15)

/* SEND_CTXT_ERR_STATUS */
#define INCONSISTENT_START BIT(0)
#define DISALLOWED_PACKET BIT(1)
#define WRITE_OVERFLOW BIT(3)
#define WRITE_OUT_OF_BOUNDS BIT(4)

DROP_REASON(send_stopped, COUNT,
	    "A guest's send context was halted, disabled or frozen while it held packets.");

struct pio_buffer {
	uint32_t head; /* the block that starts the oldest packet */
	uint32_t freed, returned; /* credits */
	uint64_t written[BLOCKS_MAX]; /* a bit for each byte */
	bool starts_packet[BLOCKS_MAX];
	uint8_t bytes[BLOCKS_MAX][BLOCK];
};

static unsigned int depth_of(struct pci *pci, unsigned int n)
{
	return MIN(field(REG_AT(pci, SEND_CTXT_CTRL, n), 48, 11), BLOCKS_MAX);
}

static bool is_running(struct pci *pci, unsigned int n)
{
	return pci->senders[n].buffer && REG_AT(pci, SEND_CTXT_CTRL, n) & CONTEXT_ENABLE &&
	       !(REG_AT(pci, SEND_CTXT_STATUS, n) & HALTED) && depth_of(pci, n);
}

static bool is_full(const struct pio_buffer *buffer, unsigned int block)
{
	return buffer->written[block] == UINT64_MAX;
}

/* Eight contexts share a line of memory for their credits. */
static void return_credits(struct pci *pci, unsigned int n, uint64_t reason)
{
	struct pio_buffer *buffer = pci->senders[n].buffer;
	uint64_t line = REG_AT(pci, SEND_CTXT_CREDIT_RETURN_ADDR, n) & ~UINT64_C(63);

	if (REG_AT(pci, SEND_CTXT_STATUS, n) & HALTED)
		reason |= CREDIT_HALTED;
	buffer->returned = buffer->freed;
	if (line)
		dma_store(pci, line + n % 8 * 8, reason | (buffer->freed & CREDIT_COUNTER));
	if (REG_AT(pci, SEND_CTXT_CREDIT_CTRL, n) & CREDIT_INTERRUPT)
		interrupt_raise(pci, SOURCE_SEND_CREDIT + n);
}

static void discard_packets(struct pci *pci, struct pio_buffer *buffer)
{
	for (unsigned int block = 0; buffer && block < BLOCKS_MAX; block++) {
		if (buffer->written[block] && buffer->starts_packet[block])
			port_drop(pci->port, &drop_send_stopped, pci->port->lid, 0);
		buffer->written[block] = 0;
	}
}

static void halt(struct pci *pci, unsigned int n, uint64_t error)
{
	REG_AT(pci, SEND_CTXT_STATUS, n) |= HALTED;
	discard_packets(pci, pci->senders[n].buffer);
	return_credits(pci, n, DUE_TO_ERROR);
	error_raise(pci, &REG_AT(pci, SEND_CTXT_ERR_STATUS, n), REG_AT(pci, SEND_CTXT_ERR_MASK, n),
		    error, SOURCE_SEND_ERROR + n);
}

bool pci_halt_context(struct pci *pci, unsigned int context)
{
	if (context >= CHIP_SEND_CONTEXTS || !is_running(pci, context))
		return false;
	halt(pci, context, INCONSISTENT_START);
	return true;
}

/* The blocks of the oldest packet, or 0 while it is not all there. It may halt the context. */
static unsigned int oldest_blocks(struct pci *pci, unsigned int n)
{
	const struct pio_buffer *buffer = pci->senders[n].buffer;
	unsigned int depth = depth_of(pci, n), blocks;

	if (!is_full(buffer, buffer->head % depth))
		return 0;
	blocks = MAX(DIV_ROUND_UP(pbc_dwords(buffer->bytes[buffer->head % depth]) * 4, BLOCK), 1);
	if (!buffer->starts_packet[buffer->head % depth] || blocks > depth) {
		halt(pci, n, blocks > depth ? WRITE_OVERFLOW : INCONSISTENT_START);
		return 0;
	}
	for (unsigned int i = blocks; i--;)
		if (!is_full(buffer, (buffer->head + i) % depth))
			return 0;
	return blocks;
}

static void send_oldest(struct pci *pci, unsigned int n, unsigned int blocks)
{
	struct pio_buffer *buffer = pci->senders[n].buffer;
	unsigned int depth = depth_of(pci, n);
	uint8_t pbc[DIV_ROUND_UP(0xfff * 4, BLOCK) * BLOCK];

	for (unsigned int i = 0; i < blocks; i++) {
		memcpy(pbc + i * BLOCK, buffer->bytes[buffer->head % depth], BLOCK);
		buffer->written[buffer->head % depth] = 0;
		buffer->head = (buffer->head + 1) % depth;
	}
	if (txe_check(pci, &REG_AT(pci, SEND_CTXT_CHECK_ENABLE, n), pbc)) {
		halt(pci, n, DISALLOWED_PACKET);
		return;
	}
	buffer->freed += blocks;
	if (wire_load(pbc, pbc_size) & PBC_RETURN_CREDITS)
		return_credits(pci, n, DUE_TO_PBC);
	else if (buffer->freed - buffer->returned >=
		 field(REG_AT(pci, SEND_CTXT_CREDIT_CTRL, n), 0, 11))
		return_credits(pci, n, DUE_TO_THRESHOLD);
	txe_transmit(&pci->senders[n].source, pbc);
}

static void send_ready(struct work *work)
{
	struct txe_source *source = container_of(work, struct txe_source, resume);
	unsigned int blocks;

	while (is_running(source->pci, source->number) && txe_may_send(source) &&
	       (blocks = oldest_blocks(source->pci, source->number)))
		send_oldest(source->pci, source->number, blocks);
}

void pio_write(struct pci *pci, uint32_t offset, size_t size, const void *from)
{
	unsigned int n = field(offset, 16, 8), block = field(offset, 0, 16) / BLOCK;

	if (n >= CHIP_SEND_CONTEXTS || !is_running(pci, n))
		return;

	struct pio_buffer *buffer = pci->senders[n].buffer;

	if (block >= depth_of(pci, n) || is_full(buffer, block)) {
		halt(pci, n, block >= depth_of(pci, n) ? WRITE_OUT_OF_BOUNDS : WRITE_OVERFLOW);
		return;
	}
	memcpy(buffer->bytes[block] + offset % BLOCK, from, size);
	buffer->written[block] |= wire_mask(size) << offset % BLOCK;
	buffer->starts_packet[block] = offset & START_OF_PACKET;
	if (is_full(buffer, block))
		send_ready(&pci->senders[n].source.resume);
}

void pio_control(struct pci *pci, unsigned int n, uint64_t value)
{
	if (!(value & CONTEXT_ENABLE))
		discard_packets(pci, pci->senders[n].buffer);
}

uint64_t pio_credit_status(struct pci *pci, unsigned int n)
{
	const struct pio_buffer *buffer = pci->senders[n].buffer;

	return buffer ? (uint64_t)(buffer->freed & CREDIT_COUNTER) << 32 |
				(buffer->returned & CREDIT_COUNTER) :
			0;
}

void pio_force_credits(struct pci *pci, unsigned int n, uint64_t value)
{
	if (value & 1 && pci->senders[n].buffer)
		return_credits(pci, n, DUE_TO_FORCE);
}

static void drop_buffer(struct pci *pci, unsigned int n)
{
	discard_packets(pci, pci->senders[n].buffer);
	free(pci->senders[n].buffer);
	pci->senders[n].buffer = NULL;
}

void pio_init(struct pci *pci, unsigned int n, uint64_t value)
{
	unsigned int context = field(value, 8, 8);

	if (value & INIT_ALL)
		pio_stop(pci);
	if (value & INIT_ONE && context < CHIP_SEND_CONTEXTS) {
		drop_buffer(pci, context);
		pci->senders[context].buffer = xcalloc(1, sizeof(struct pio_buffer));
		REG_AT(pci, SEND_CTXT_STATUS, context) = 0;
	}
}

/* A process learns of a freeze from its credits, as it does of a halt. */
void pio_stop(struct pci *pci)
{
	for (unsigned int n = 0; n < CHIP_SEND_CONTEXTS; n++) {
		if (is_running(pci, n) && is_frozen(pci)) {
			REG_AT(pci, SEND_CTXT_STATUS, n) |= HALTED;
			return_credits(pci, n, DUE_TO_ERROR);
		}
		drop_buffer(pci, n);
	}
}

void pio_attach(struct pci *pci)
{
	for (unsigned int n = 0; n < CHIP_SEND_CONTEXTS; n++)
		txe_open(&pci->senders[n].source, pci, n, send_ready);
}
