// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The cable's module, whose memory the driver reads over I2C by moving two lines itself. */
#include "hfi/pci/function.h"

#define CLOCK BIT(0)
#define DATA BIT(1)
#define NOT_IN_RESET BIT(2)
#define BUS_ADDRESS 0xa0

/* What the byte on the bus is. */
enum phase {
	IDLE,
	DEVICE,
	OFFSET,
	WRITTEN, /* to a memory without pages or controls, so it changes nothing */
	READ,
};

/* The two pins that read 0 say that the module is present, and has finished starting. */
uint64_t qsfp_pins(struct pci *pci, unsigned int n)
{
	return NOT_IN_RESET |
	       (~(pci->qsfp.lines | (pci->qsfp.pulls_data ? DATA : 0)) & (CLOCK | DATA));
}

bool qsfp_was_swapped(const struct pci *pci)
{
	uint8_t memory[CABLE_MEMORY_SIZE];

	cable_read_memory(pci->port, memory);
	return pci->qsfp.was_read && memcmp(memory, pci->qsfp.memory, sizeof(memory)) != 0;
}

static uint8_t next_byte(struct pci *pci)
{
	cable_read_memory(pci->port, pci->qsfp.memory);
	pci->qsfp.was_read = true;
	return pci->qsfp.memory[pci->qsfp.address++];
}

static enum phase take_byte(struct qsfp *qsfp)
{
	switch (qsfp->phase) {
	case DEVICE:
		if ((qsfp->byte & ~1) != BUS_ADDRESS)
			return IDLE;
		return qsfp->byte & 1 ? READ : OFFSET;
	case OFFSET:
		qsfp->address = qsfp->byte;
		return WRITTEN;
	default:
		qsfp->address++;
		return WRITTEN;
	}
}

/* In a read, a byte that is not acknowledged is the last. Our own answer to DEVICE counts. */
static void clock_rises(struct qsfp *qsfp, bool data)
{
	if (++qsfp->clocks <= 8 && qsfp->phase != READ)
		qsfp->byte = qsfp->byte << 1 | data;
	else if (qsfp->clocks > 8 && qsfp->phase == READ && data)
		qsfp->phase = IDLE;
}

static void clock_falls(struct pci *pci)
{
	struct qsfp *qsfp = &pci->qsfp;

	if (qsfp->clocks == 8 && qsfp->phase != READ) {
		qsfp->phase = take_byte(qsfp);
		qsfp->pulls_data = qsfp->phase != IDLE;
		return;
	}
	if (qsfp->clocks > 8) {
		qsfp->clocks = 0;
		qsfp->byte = qsfp->phase == READ ? next_byte(pci) : 0;
	}
	qsfp->pulls_data =
		qsfp->phase == READ && qsfp->clocks < 8 && !(qsfp->byte & 0x80 >> qsfp->clocks);
}

/* Enabling a pin's output pulls its line low. Data that moves under a high clock starts or stops. */
void qsfp_drive(struct pci *pci, unsigned int n, uint64_t value)
{
	struct qsfp *qsfp = &pci->qsfp;
	uint8_t moved = (qsfp->lines ^ value) & (CLOCK | DATA);

	qsfp->lines = value & (CLOCK | DATA);
	if (moved == DATA && !(value & CLOCK)) {
		qsfp->phase = value & DATA ? DEVICE : IDLE;
		qsfp->clocks = 0;
		qsfp->pulls_data = false;
	} else if (moved & CLOCK && qsfp->phase != IDLE) {
		if (value & CLOCK)
			clock_falls(pci);
		else
			clock_rises(qsfp, qsfp_pins(pci, 0) & DATA);
	}
}
