// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The function as a whole: attaching it, resets, freezes, and its way into memory. */
#include "hfi/pci/function.h"

#include <errno.h>

#define FREEZE BIT(8)
#define UNFREEZE BIT(9)
#define ALL_FROZEN 0xf
#define QP_MAP_UNCORRECTABLE BIT(6) /* of RCV_ERR_STATUS: one of the errors that freeze */

void *dma_map(struct pci *pci, uint64_t address, size_t length)
{
	return config_allows_dma(pci) ? pci->bus->map(pci->bus, address, length) : NULL;
}

void dma_store(struct pci *pci, uint64_t address, uint64_t value)
{
	uint64_t *word = address ? dma_map(pci, address & ~UINT64_C(7), sizeof(*word)) : NULL;

	if (word)
		__atomic_store_n(word, htole64(value), __ATOMIC_RELEASE);
}

static void *map_memory(struct client_memory *memory, uint64_t address, size_t length)
{
	return dma_map(container_of(memory, struct pci, memory), address, length);
}

static int write_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
			const struct iovec *remote, size_t remote_count)
{
	void *to = map_memory(memory, (uintptr_t)remote->iov_base, remote->iov_len);

	if (!to || remote_count != 1)
		return -EFAULT;
	for (size_t i = 0; i < local_count; i++)
		to = mempcpy(to, local[i].iov_base, local[i].iov_len);
	return 0;
}

void pci_finish_dma(struct pci *pci)
{
	tid_flush(&hfi_of(pci->port->node)->shared->writer);
}

bool is_frozen(struct pci *pci)
{
	return REG(pci, CCE_STATUS) & ALL_FROZEN;
}

/* What was on its way out is lost. The driver sets contexts and engines up again. */
static void freeze(struct pci *pci)
{
	REG(pci, CCE_STATUS) = ALL_FROZEN;
	pio_stop(pci);
	sdma_stop(pci);
	rxe_steer(pci, 0, 0);
}

void control_freeze(struct pci *pci, unsigned int n, uint64_t value)
{
	if (value & FREEZE) {
		freeze(pci);
	} else if (value & UNFREEZE) {
		REG(pci, CCE_STATUS) = 0;
		rxe_steer(pci, 0, 0);
	}
}

bool pci_freeze(struct pci *pci)
{
	if (!pci_is_probed(pci) || is_frozen(pci) || !REG(pci, RCV_ERR_MASK))
		return false;
	freeze(pci);
	error_raise(pci, &REG(pci, RCV_ERR_STATUS), REG(pci, RCV_ERR_MASK), QP_MAP_UNCORRECTABLE,
		    SOURCE_RCV_ERROR);
	return true;
}

static void stop(struct pci *pci)
{
	dc_reset(pci);
	rxe_stop(pci);
	pio_stop(pci);
	sdma_stop(pci);
}

void function_reset(struct pci *pci)
{
	stop(pci);
	node_reset(pci->port->node);
	registers_reset(pci);
	REG(pci, DC8051_CFG_LOCAL_GUID) = pci->port->node->guid;
	memset(pci->vector_busy, 0, sizeof(pci->vector_busy));
	memset(pci->array, 0, sizeof(pci->array));
	pci->qsfp = (struct qsfp){ 0 };
	firmware_reset(pci);
	rxe_steer(pci, 0, 0);
	rxe_set_pkeys(pci, 0, 0);
	txe_set_lanes(pci, 0, 0);
}

void pci_reset(struct pci *pci)
{
	function_reset(pci);
	config_reset(pci);
}

static void detach(struct hfi_driver *driver)
{
	struct pci *pci = container_of(driver, struct pci, driver);
	struct pci_bus *bus = pci->bus;

	stop(pci);
	dc_detach(pci);
	for (size_t i = 0; i < ARRAY_SIZE(pci->senders); i++)
		txe_close(&pci->senders[i].source);
	for (size_t i = 0; i < ARRAY_SIZE(pci->engines); i++)
		txe_close(&pci->engines[i].source);
	registers_free(pci);
	free(pci);
	bus->unplugged(bus);
}

struct pci *pci_attach(struct hfi *hfi, struct pci_bus *bus)
{
	static const struct client_memory_ops memory_ops = { .write = write_memory,
							     .map = map_memory };
	struct pci *pci = xcalloc(1, sizeof(*pci));

	hfi_detach(hfi);
	pci->driver.detach = detach;
	pci->port = &hfi->node.ports[1];
	pci->port->guid = hfi->node.guid; /* as Linux derives it */
	pci->model = hfi->node.model;
	pci->bus = bus;
	pci->memory.ops = &memory_ops;
	eprom_fill(pci);
	dc_attach(pci);
	rxe_attach(pci);
	pio_attach(pci);
	sdma_attach(pci);
	hfi->driver = &pci->driver;
	pci_reset(pci);
	return pci;
}

struct pci *pci_of(struct node *node)
{
	struct hfi_driver *driver = node_is_switch(node) ? NULL : hfi_of(node)->driver;

	return driver && driver->detach == detach ? container_of(driver, struct pci, driver) : NULL;
}
