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

#define DESCRIPTOR_FIELDS(F, t)      \
	F(t, address, 0, 0, 48)      \
	F(t, bytes, 6, 0, 14)        \
	F(t, last, 7, 6, 1)          \
	F(t, first, 7, 7, 1)         \
	F(t, store_head, 8, 0, 1)    \
	F(t, interrupt, 8, 1, 1)     \
	F(t, generation, 8, 2, 2)    \
	F(t, header_dwords, 8, 4, 4) \
	F(t, header_index, 8, 8, 5)  \
	F(t, header_mode, 8, 13, 3)  \
	F(t, edit, 12, 0, 32)
WIRE_LAYOUT_LE(descriptor, 16, DESCRIPTOR_FIELDS);

/* Header generation: a packet stores its header, and later ones start with an edited copy. */
enum {
	HEADER_PLAIN,
	HEADER_STORE,
	HEADER_EDIT_ONCE,
	HEADER_EDIT_WITH_ONE_MORE_DESCRIPTOR,
	HEADER_EDIT_WITH_TWO_MORE_DESCRIPTORS,
};

#define EDIT_FIELDS(F, t)     \
	F(t, value, 0, 0, 16) \
	F(t, dword, 2, 0, 4)  \
	F(t, width, 2, 4, 4)  \
	F(t, shift, 3, 0, 5)  \
	F(t, enabled, 3, 7, 1)
WIRE_LAYOUT_LE(edit, 4, EDIT_FIELDS);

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

/* This, gather() and run_descriptor() give an error that halts the engine, or 0. A failed check does not. */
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

/* Here and in a header's dwords, 0 stands for 16. */
static void edit_header(struct engine *engine, const uint8_t *edit)
{
	unsigned int shift = edit_shift(edit), width = edit_width(edit) ?: 16;

	if (edit_enabled(edit))
		wire_set_le(engine->packet + (size_t)edit_dword(edit) * 4, shift,
			    MIN(width, 32 - shift), edit_value(edit));
}

static void start_packet(struct engine *engine, const uint8_t *descriptor)
{
	unsigned int mode = descriptor_header_mode(descriptor);

	engine->in_packet = true;
	engine->length = engine->edits_to_come = 0;
	if (mode < HEADER_EDIT_ONCE)
		return;
	engine->length = (descriptor_header_dwords(descriptor) ?: 16) * 4;
	engine->edits_to_come = mode - HEADER_EDIT_ONCE;
	memcpy(engine->packet, engine->headers[descriptor_header_index(descriptor)],
	       engine->length);
	edit_header(engine, descriptor + descriptor_edit_at);
}

static unsigned int gather(struct engine *engine, const uint8_t *descriptor)
{
	size_t bytes = descriptor_bytes(descriptor);
	const void *from = dma_map(engine->source.pci, descriptor_address(descriptor), bytes);

	if (descriptor_first(descriptor) == engine->in_packet)
		return FIRST_DESCRIPTOR;
	if (descriptor_first(descriptor)) {
		if (descriptor_header_mode(descriptor) > HEADER_EDIT_WITH_TWO_MORE_DESCRIPTORS)
			return HEADER_SELECT;
		start_packet(engine, descriptor);
	}
	if (bytes > sizeof(engine->packet) - engine->length)
		return TOO_LONG;
	if (bytes && !from)
		return MEMORY_READ;
	if (bytes)
		memcpy(engine->packet + engine->length, from, bytes);
	engine->length += bytes;
	if (descriptor_first(descriptor) && descriptor_header_mode(descriptor) == HEADER_STORE)
		memcpy(engine->headers[descriptor_header_index(descriptor)], engine->packet,
		       MIN(bytes, STORED_HEADER_SIZE));
	return descriptor_last(descriptor) ? finish_packet(engine) : 0;
}

static void advance_head(struct engine *engine, uint32_t count)
{
	uint64_t *head = &REG_AT(engine->source.pci, SEND_DMA_HEAD, engine->source.number);

	*head = (*head + 1) % count;
	engine->generation += !*head;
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
	if (engine->in_packet && engine->edits_to_come) {
		engine->edits_to_come--;
		for (size_t at = 0; at < descriptor_size; at += edit_size)
			edit_header(engine, descriptor + at);
		advance_head(engine, count);
		return 0;
	}
	if (ring & CHECK_GENERATION && descriptor_generation(descriptor) != engine->generation % 4)
		return GENERATION_MISMATCH;
	error = gather(engine, descriptor);
	if (error)
		return error;
	advance_head(engine, count);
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
