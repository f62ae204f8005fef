// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The board's EPROM. It holds the least platform configuration that takes any QSFP cable. */
#include "hfi/chip/crc.h"
#include "hfi/pci/function.h"

#define CONFIG_ADDRESS (128 << 10)
#define CONFIG_MAGIC 0x3d4f5041
#define LAYOUT_WORDS 32
#define VALUE_WORDS 8

enum {
	TABLE_SYSTEM = 1,
	TABLE_PORT,
	TABLE_LAST = 6
};

/* Each has a word of its table's values. The fields left out have no bits, and so read 0. */
static const struct {
	uint8_t table, field, value;
} settings[] = {
	{ TABLE_SYSTEM, 6, 5 }, /* the version of the format */
	{ TABLE_SYSTEM, 9, 7 }, /* the highest power class */
	{ TABLE_PORT, 1, 4 }, /* the type: QSFP */
};

static uint32_t *add_record(uint32_t *at, unsigned int table, unsigned int record,
			    const uint32_t *words, unsigned int count)
{
	at[0] = table << 28 | count << 16 | record;
	at[1] = ~at[0];
	memcpy(at + 2, words, count * sizeof(*words));
	at[2 + count] = crc32_add(0, (const uint8_t *)words, count * sizeof(*words));
	return at + 3 + count;
}

/* Record 0 of a table gives each field's width and first bit in record 1. */
static uint32_t *add_table(uint32_t *at, unsigned int table)
{
	uint32_t layout[LAYOUT_WORDS] = { 0 }, values[VALUE_WORDS] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (settings[i].table == table) {
			layout[settings[i].field] = 8 << 16 | 32 * i;
			values[i] = settings[i].value;
		}
	}
	return add_record(add_record(at, table, 0, layout, LAYOUT_WORDS), table, 1, values,
			  VALUE_WORDS);
}

void eprom_fill(struct pci *pci)
{
	uint32_t *at = pci->eprom + 2;

	for (unsigned int table = TABLE_SYSTEM; table <= TABLE_LAST; table++)
		at = add_table(at, table);
	pci->eprom[0] = CONFIG_MAGIC;
	pci->eprom[1] = at - pci->eprom;
}

void eprom_seek(struct pci *pci, unsigned int n, uint64_t value)
{
	pci->eprom_address = field(value, 0, 24);
}

uint64_t eprom_next_word(struct pci *pci, unsigned int n)
{
	uint32_t index = (pci->eprom_address - CONFIG_ADDRESS) / 4;

	pci->eprom_address += 4;
	return index < EPROM_WORDS ? pci->eprom[index] : UINT32_MAX;
}
