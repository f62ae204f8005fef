// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* CableInfo: the SFF-8636 memory of the cable in a port. */
#include <inttypes.h>

#include "mad/sma/attribute.h"
#include "mad/sma/cable.h"

#define ATTRIBUTE_CABLE_INFO 0x32
#define QSFP28 0x11
#define STATUS_AT 2
#define STATUS_FLAT_MEMORY 0x04 /* there are no further pages */

static void put_text(uint8_t *field, size_t size, const char *text)
{
	memset(field, ' ', size);
	memcpy(field, text, strnlen(text, size));
}

static uint8_t checksum(const uint8_t *page, size_t from, size_t to)
{
	uint8_t sum = 0;

	while (from < to)
		sum += page[from++];
	return sum;
}

void cable_mend_checksums(uint8_t *page)
{
	cable_set_base_checksum(page, checksum(page, 0, cable_base_checksum_at));
	cable_set_extended_checksum(
		page, checksum(page, cable_base_checksum_at + 1, cable_extended_checksum_at));
}

/* One metre of passive copper. */
static void make_up_page(const struct port *port, uint8_t *page)
{
	char serial[17];

	snprintf(serial, sizeof(serial), "%08" PRIX32, port->cable_serial);
	cable_set_identifier(page, QSFP28);
	cable_set_connector(page, 0x23); /* not separable */
	cable_set_rate_100_mbps(page, 0xff); /* see the other field */
	cable_set_rate_250_mbps(page, 103);
	cable_set_metres(page, 1); /* as port_cable_metres() says */
	cable_set_technology(page, 0xa);
	put_text(page + cable_vendor_at, 16, "softhfi");
	put_text(page + cable_part_at, 16, "EMULATED-1M");
	put_text(page + cable_revision_at, 2, "A");
	put_text(page + cable_serial_at, 16, serial);
	put_text(page + cable_date_at, 8, "160101");
	cable_set_opa_certified(page, 0xab);
	cable_set_opa_rates(page, 0x02); /* 4 lanes of 25 Gb/s */
	cable_mend_checksums(page);
}

uint8_t *port_own_cable_info(struct port *port)
{
	if (!port->cable_info) {
		port->cable_info = xcalloc(1, CABLE_PAGE_SIZE);
		make_up_page(port, port->cable_info);
	}
	return port->cable_info;
}

void cable_read_memory(const struct port *port, uint8_t *memory)
{
	uint8_t *upper = memory + CABLE_PAGE_SIZE;

	memset(memory, 0, CABLE_MEMORY_SIZE);
	if (port->cable_info)
		memcpy(upper, port->cable_info, CABLE_PAGE_SIZE);
	else
		make_up_page(port, upper);
	cable_set_identifier(memory, cable_identifier(upper));
	memory[STATUS_AT] = STATUS_FLAT_MEMORY;
}

/* `block` is the address. A read stays within a page. */
static bool select_bytes(struct smp *smp)
{
	smp->block = modifier_bits(smp, 19, 12);
	smp->size = modifier_bits(smp, 13, 6) + 1;
	return smp->block % CABLE_PAGE_SIZE + smp->size <= CABLE_PAGE_SIZE &&
	       select_port_number(smp, modifier_bits(smp, 0, 8)) && smp->port->number;
}

static bool lacks_cable(const struct port *port)
{
	return !port->cable_serial;
}

/* Beyond the first two pages, the cable reads as zeros. */
static void get_cable_info(const struct smp *smp, uint8_t *data)
{
	uint8_t memory[CABLE_MEMORY_SIZE];

	cable_read_memory(smp->port, memory);
	if (smp->block < sizeof(memory))
		memcpy(data, memory + smp->block, smp->size);
}

SMA_ATTRIBUTE(cable_info) = {
	.id = ATTRIBUTE_CABLE_INFO,
	.opa = { 64, select_bytes, get_cable_info, .is_absent = lacks_cable },
};
