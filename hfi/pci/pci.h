/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * An adapter as a PCI function, for a real driver: registers in front of the chip. The driver is
 * not trusted. Whatever it writes harms only this adapter, and costs bounded time and memory.
 */
#pragma once

#include "hfi/chip/hfi.h"
#include "hfi/chip/send.h"

#define PCI_BAR_SIZE (64 << 20)
#define PCI_CONFIG_SIZE 4096
#define PCI_VECTORS 256

struct pci;

/* The machine that the adapter is plugged into. */
struct pci_bus {
	/* Where that stretch of memory is, or NULL. It keeps the address's alignment. */
	void *(*map)(struct pci_bus *bus, uint64_t address, size_t length);
	/* False if nobody listens to the vector yet: see pci_resend_interrupts(). */
	bool (*interrupt)(struct pci_bus *bus, unsigned int vector);
	/* hfi_detach() has freed the function. */
	void (*unplugged)(struct pci_bus *bus);
};

/* Takes a one-port adapter from its driver. The link stays down until the new one asks for it. */
struct pci *pci_attach(struct hfi *hfi, struct pci_bus *bus);
/* NULL for a switch, and for an adapter with another driver. */
struct pci *pci_of(struct node *node);
/* As at power-on. */
void pci_reset(struct pci *pci);

/* In BAR 0. False unless `size` is 1, 2, 4 or 8, and `offset` is a multiple of it. */
bool pci_read(struct pci *pci, uint64_t offset, size_t size, void *to);
bool pci_write(struct pci *pci, uint64_t offset, size_t size, const void *from);
/* False if that leaves the configuration space. */
bool pci_read_config(struct pci *pci, uint64_t offset, size_t size, void *to);
bool pci_write_config(struct pci *pci, uint64_t offset, size_t size, const void *from);

/* Call it before taking memory away. */
void pci_finish_dma(struct pci *pci);
void pci_resend_interrupts(struct pci *pci);
/* Whether a driver has come to the end of its probe since the last reset. */
bool pci_is_probed(const struct pci *pci);

/* Errors of the silicon. Each gives false, and does nothing, if that part is not running. */
bool pci_fail_engine(struct pci *pci, unsigned int engine);
bool pci_halt_context(struct pci *pci, unsigned int context);
bool pci_freeze(struct pci *pci);
