// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From an access to BAR 0 to a register's storage and handlers. */
#include "hfi/pci/function.h"

#define R(name, ...) { __VA_ARGS__ },
static const struct pci_register registers[] = { PCI_REGISTERS(R) };
#undef R

uint64_t *register_word(struct pci *pci, uint32_t offset)
{
	uint64_t **page = &pci->pages[offset / REGISTER_PAGE];

	if (!*page)
		*page = xcalloc(1, REGISTER_PAGE);
	return *page + offset % REGISTER_PAGE / 8;
}

static const struct pci_register *find(uint32_t offset, unsigned int *n)
{
	static const struct pci_register storage;

	for (const struct pci_register *row = registers; row < registers + ARRAY_SIZE(registers);
	     row++) {
		uint32_t distance = offset - row->offset;

		if (distance < row->count * row->stride && distance % row->stride == 0) {
			*n = distance / row->stride;
			return row;
		}
	}
	return &storage;
}

uint64_t register_read(struct pci *pci, uint32_t offset)
{
	unsigned int n = 0;
	const struct pci_register *row = find(offset, &n);
	uint64_t value;

	if (row->read)
		return row->read(pci, n);
	return counter_register_read(pci->port, offset, &value) ? value :
								  *register_word(pci, offset);
}

void register_write(struct pci *pci, uint32_t offset, uint64_t value)
{
	unsigned int n = 0;
	const struct pci_register *row = find(offset, &n);

	if (row->clears)
		*register_word(pci, row->clears + n * row->stride) &= ~value;
	else if (!row->read_only && !counter_register_write(pci->port, offset, value))
		*register_word(pci, offset) = value;
	if (row->write)
		row->write(pci, n, value);
}

void registers_free(struct pci *pci)
{
	for (size_t i = 0; i < ARRAY_SIZE(pci->pages); i++) {
		free(pci->pages[i]);
		pci->pages[i] = NULL;
	}
}

void registers_reset(struct pci *pci)
{
	registers_free(pci);
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (registers[i].reset)
			*register_word(pci, registers[i].offset) = registers[i].reset;
}

static bool is_natural(uint64_t offset, size_t size)
{
	return offset < PCI_BAR_SIZE && size <= 8 && __builtin_popcountl(size) == 1 &&
	       offset % size == 0;
}

bool pci_read(struct pci *pci, uint64_t offset, size_t size, void *to)
{
	if (!is_natural(offset, size))
		return false;
	wire_store(to, size,
		   offset < R_PIO ? register_read(pci, offset & ~7) >> offset % 8 * 8 : 0);
	return true;
}

bool pci_write(struct pci *pci, uint64_t offset, size_t size, const void *from)
{
	if (!is_natural(offset, size))
		return false;
	if (offset >= R_PIO) {
		pio_write(pci, offset - R_PIO, size, from);
	} else {
		uint8_t word[8];

		wire_store(word, 8, *register_word(pci, offset));
		memcpy(word + offset % 8, from, size);
		register_write(pci, offset & ~7, wire_load(word, 8));
	}
	return true;
}
