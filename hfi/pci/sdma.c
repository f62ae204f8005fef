// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* SDMA engines: each gathers packets from the descriptors between its ring's head and tail. */
#include "hfi/pci/function.h"

/* A ring may be long, and the daemon has others to serve. */
#define DESCRIPTORS_PER_TURN 256

/* SEND_DMA_CTRL */
#define ENABLE BIT(0)
#define HALT BIT(1)
#define CLEAN_UP BIT(2)
#define INTERRUPT_ENABLE BIT(3)

/* SEND_DMA_STATUS */
#define HALTED BIT(56)
#define CLEANED_UP BIT(57)

#define CHECK_GENERATION BIT(18) /* of SEND_DMA_LEN_GEN */
#define DISALLOWED_PACKET(engine) BIT(16 + (engine)) /* of SEND_EGRESS_ERR_STATUS */

/* SEND_DMA_ENG_ERR_STATUS. Each halts the engine. */
enum {
	WRONG_DWORDS = 1 << 0,
	GENERATION_MISMATCH = 1 << 1,
	TOO_LONG = 1 << 2,
	TAIL_OUT_OF_BOUNDS = 1 << 3,
	FIRST_DESCRIPTOR = 1 << 4,
	MEMORY_READ = 1 << 5,
	HALT_DONE = 1 << 6,
	LENGTH_MISMATCH = 1 << 7,
	HEADER_SELECT = 1 << 10,
	DESCRIPTOR_TABLE_UNCORRECTABLE = 1 << 14,
};

#define DESCRIPTOR_FIELDS(F, t)   \
	F(t, address, 0, 0, 48)   \
	F(t, bytes, 6, 0, 14)     \
	F(t, last, 7, 6, 1)       \
	F(t, first, 7, 7, 1)      \
	F(t, store_head, 8, 0, 1) \
	F(t, interrupt, 8, 1, 1)  \
	F(t, generation, 8, 2, 2) \
	F(t, header_mode, 8, 13, 3)
WIRE_LAYOUT_LE(descriptor, 16, DESCRIPTOR_FIELDS);

static bool is_running(struct pci *pci, unsigned int n)
{
	return REG_AT(pci, SEND_DMA_CTRL, n) & ENABLE &&
	       !(REG_AT(pci, SEND_DMA_STATUS, n) & HALTED);
}

static void halt(struct pci *pci, unsigned int n, uint64_t error)
{
	REG_AT(pci, SEND_DMA_STATUS, n) = HALTED;
	error_raise(pci, &REG_AT(pci, SEND_DMA_ENG_ERR_STATUS, n),
		    REG_AT(pci, SEND_DMA_ENG_ERR_MASK, n), error, SOURCE_SDMA_ERROR + n);
}

bool pci_fail_engine(struct pci *pci, unsigned int engine)
{
	if (engine >= CHIP_SDMA_ENGINES || !is_running(pci, engine))
		return false;
	halt(pci, engine, DESCRIPTOR_TABLE_UNCORRECTABLE);
	return true;
}

/* This and the next two give an error that halts the engine, or 0. A failed check does not. */
static unsigned int finish_packet(struct engine *engine)
{
	struct pci *pci = engine->source.pci;
	unsigned int n = engine->source.number;

	engine->in_packet = false;
	if (engine->length % 4)
		return WRONG_DWORDS;
	if (engine->length < pbc_size || engine->length != pbc_dwords(engine->packet) * 4)
		return LENGTH_MISMATCH;
	if (txe_check(pci, &REG_AT(pci, SEND_DMA_CHECK_ENABLE, n), engine->packet))
		txe_report(pci, DISALLOWED_PACKET(n));
	else
		txe_transmit(&engine->source, engine->packet);
	return 0;
}

/* Header generation is not modelled, so a descriptor that asks for it is an error. */
static unsigned int gather(struct engine *engine, const uint8_t *descriptor)
{
	size_t bytes = descriptor_bytes(descriptor);
	const void *from = dma_map(engine->source.pci, descriptor_address(descriptor), bytes);

	if (descriptor_first(descriptor) == engine->in_packet)
		return FIRST_DESCRIPTOR;
	if (descriptor_first(descriptor)) {
		if (descriptor_header_mode(descriptor))
			return HEADER_SELECT;
		engine->in_packet = true;
		engine->length = 0;
	}
	if (bytes > sizeof(engine->packet) - engine->length)
		return TOO_LONG;
	if (!from)
		return MEMORY_READ;
	memcpy(engine->packet + engine->length, from, bytes);
	engine->length += bytes;
	return descriptor_last(descriptor) ? finish_packet(engine) : 0;
}

/* The descriptor is copied first, since the guest may change it meanwhile. */
static unsigned int run_descriptor(struct engine *engine)
{
	struct pci *pci = engine->source.pci;
	unsigned int n = engine->source.number, error;
	uint64_t ring = REG_AT(pci, SEND_DMA_LEN_GEN, n), *head = &REG_AT(pci, SEND_DMA_HEAD, n);
	uint32_t count = field(ring, 6, 10) * 64;
	const void *stored = dma_map(
		pci, REG_AT(pci, SEND_DMA_BASE_ADDR, n) + *head * descriptor_size, descriptor_size);
	uint8_t descriptor[descriptor_size];

	if (REG_AT(pci, SEND_DMA_TAIL, n) >= count)
		return TAIL_OUT_OF_BOUNDS;
	if (!stored)
		return MEMORY_READ;
	memcpy(descriptor, stored, descriptor_size);
	if (ring & CHECK_GENERATION && descriptor_generation(descriptor) != engine->generation % 4)
		return GENERATION_MISMATCH;
	error = gather(engine, descriptor);
	if (error)
		return error;
	*head = (*head + 1) % count;
	engine->generation += !*head;
	if (descriptor_store_head(descriptor))
		dma_store(pci, REG_AT(pci, SEND_DMA_HEAD_ADDR, n), *head);
	if (descriptor_interrupt(descriptor) && REG_AT(pci, SEND_DMA_CTRL, n) & INTERRUPT_ENABLE)
		interrupt_raise(pci, SOURCE_SDMA + n);
	return 0;
}

static bool is_idle(struct pci *pci, unsigned int n)
{
	return REG_AT(pci, SEND_DMA_HEAD, n) == REG_AT(pci, SEND_DMA_TAIL, n);
}

static void run(struct work *work)
{
	struct engine *engine = container_of(work, struct engine, source.resume);
	struct pci *pci = engine->source.pci;
	unsigned int n = engine->source.number, done = 0;

	for (; is_running(pci, n) && !is_idle(pci, n) && txe_may_send(&engine->source); done++) {
		if (done == DESCRIPTORS_PER_TURN) {
			model_defer(pci->model, work);
			break;
		}

		unsigned int error = run_descriptor(engine);

		if (error)
			halt(pci, n, error);
	}
	if (done && is_running(pci, n) && REG_AT(pci, SEND_DMA_CTRL, n) & INTERRUPT_ENABLE)
		interrupt_raise(pci,
				(is_idle(pci, n) ? SOURCE_SDMA_IDLE : SOURCE_SDMA_PROGRESS) + n);
}

void sdma_tail_moved(struct pci *pci, unsigned int n, uint64_t value)
{
	run(&pci->engines[n].source.resume);
}

static void rewind_ring(struct pci *pci, unsigned int n)
{
	REG_AT(pci, SEND_DMA_HEAD, n) = REG_AT(pci, SEND_DMA_TAIL, n) = 0;
	REG_AT(pci, SEND_DMA_STATUS, n) &= ~HALTED;
	pci->engines[n].in_packet = false;
}

/* This is all that the driver does to an engine after a freeze. */
void sdma_set_ring(struct pci *pci, unsigned int n, uint64_t value)
{
	rewind_ring(pci, n);
	pci->engines[n].generation = field(value, 16, 2);
}

/* The driver starts an engine by halting it, and goes no further until that is reported. */
void sdma_control(struct pci *pci, unsigned int n, uint64_t value)
{
	if (value & HALT) {
		halt(pci, n, HALT_DONE);
		dc_note_probed(pci);
	} else if (value & CLEAN_UP) {
		rewind_ring(pci, n);
		REG_AT(pci, SEND_DMA_STATUS, n) = CLEANED_UP;
	}
	sdma_tail_moved(pci, n, 0);
}

void sdma_stop(struct pci *pci)
{
	for (unsigned int n = 0; n < CHIP_SDMA_ENGINES; n++) {
		REG_AT(pci, SEND_DMA_STATUS, n) |= HALTED;
		pci->engines[n].in_packet = false;
	}
}

void sdma_attach(struct pci *pci)
{
	for (unsigned int n = 0; n < CHIP_SDMA_ENGINES; n++)
		txe_open(&pci->engines[n].source, pci, n, run);
}
