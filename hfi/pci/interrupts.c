// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From 768 sources to MSI-X. A vector is sent once, until one of its sources has been cleared. */
#include "hfi/pci/function.h"

static uint8_t vector_of(struct pci *pci, unsigned int word, uint64_t sources)
{
	return REG_BYTE(pci, CCE_INT_MAP, word * 64 + __builtin_ctzll(sources));
}

static void send_due(struct pci *pci, unsigned int word)
{
	uint64_t due = REG_AT(pci, CCE_INT_STATUS, word) & REG_AT(pci, CCE_INT_MASK, word);

	for (; due; due &= due - 1) {
		uint8_t vector = vector_of(pci, word, due);

		if (!pci->vector_busy[vector])
			pci->vector_busy[vector] = pci->bus->interrupt(pci->bus, vector);
	}
}

void pci_resend_interrupts(struct pci *pci)
{
	for (unsigned int word = 0; word < INTERRUPT_WORDS; word++)
		send_due(pci, word);
}

void interrupts_changed(struct pci *pci, unsigned int n, uint64_t value)
{
	pci_resend_interrupts(pci);
}

void interrupts_cleared(struct pci *pci, unsigned int n, uint64_t value)
{
	for (; value; value &= value - 1)
		pci->vector_busy[vector_of(pci, n, value)] = false;
	pci_resend_interrupts(pci);
}

void interrupts_forced(struct pci *pci, unsigned int n, uint64_t value)
{
	REG_AT(pci, CCE_INT_STATUS, n) |= value;
	send_due(pci, n);
}

void interrupt_raise(struct pci *pci, unsigned int source)
{
	interrupts_forced(pci, source / 64, BIT(source % 64));
}

void error_raise(struct pci *pci, uint64_t *status, uint64_t mask, uint64_t errors,
		 unsigned int source)
{
	*status |= errors;
	if (errors & mask)
		interrupt_raise(pci, source);
}
