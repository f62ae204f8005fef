// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* How virtual lanes share a link: arbitration and buffer credits. */
#include <infiniband/umad_sm.h>

#include "mad/sma/layouts.h"
#include "mad/sma/port_info.h"

#define ATTRIBUTE_BUFFER_CONTROL 0x8a

enum section {
	SECTION_LOW,
	SECTION_HIGH,
	SECTION_PREEMPT_LIST,
	SECTION_PREEMPT_MATRIX
};

/* The first halves of the two tables; 16 entries leave the second halves absent. */
enum {
	IB_BLOCK_LOW = 1,
	IB_BLOCK_HIGH = 3
};

static enum section section_of(const struct smp *smp)
{
	if (smp_is_opa(smp))
		return modifier_bits(smp, 16, 8);
	return modifier_bits(smp, 16, 16) == IB_BLOCK_HIGH ? SECTION_HIGH : SECTION_LOW;
}

static bool select_opa_arbitration(struct smp *smp)
{
	return select_opa_ports(smp) && section_of(smp) <= SECTION_PREEMPT_MATRIX;
}

static bool select_ib_arbitration(struct smp *smp)
{
	uint32_t block = modifier_bits(smp, 16, 16);

	return (block == IB_BLOCK_LOW || block == IB_BLOCK_HIGH) &&
	       (!node_is_switch(smp_node(smp)) ||
		select_port_number(smp, modifier_bits(smp, 0, 16)));
}

static void get_arbitration(const struct smp *smp, uint8_t *data)
{
	const struct port_tables *tables = smp->port->tables;
	enum section section = section_of(smp);

	if (section <= SECTION_HIGH)
		memcpy(data, tables->vl_arbitration[section], sizeof(tables->vl_arbitration[0]));
	if (section == SECTION_PREEMPT_LIST)
		for (size_t entry = 0; entry < SC_COUNT; entry++)
			data[2 * entry] = VL_MANAGEMENT; /* an unused entry */
}

static uint16_t set_arbitration(struct smp *smp, const uint8_t *data)
{
	if (section_of(smp) > SECTION_HIGH)
		return MAD_UNSUPPORTED;

	struct port_tables *tables = port_own_tables(smp->port);

	memcpy(tables->vl_arbitration[section_of(smp)], data, sizeof(tables->vl_arbitration[0]));
	return MAD_OK;
}

SMA_ATTRIBUTE(arbitration) = {
	.id = UMAD_SM_ATTR_VL_ARB_TABLE,
	.opa = { 256, select_opa_arbitration, get_arbitration, set_arbitration, true },
	.ib = { 64, select_ib_arbitration, get_arbitration, set_arbitration },
};

WIRE_LAYOUT(limits, 4, BUFFER_LIMITS);

static size_t limits_at(size_t index)
{
	return (1 + (index < DATA_VLS ? index : VL_MANAGEMENT)) * limits_size;
}

/* An adapter's link starts with credits for VL15 alone. The defaults serve other managers. */
static struct buffer_control opa_buffers(const struct port *port)
{
	const struct buffer_control *buffers = &port->tables->buffers;

	if (node_is_switch(port->node) || port->credits_given || port->state > PORT_INIT)
		return *buffers;
	return (struct buffer_control){ .vl[DATA_VLS] = buffers->vl[DATA_VLS] };
}

unsigned int opa_credited_vls(const struct port *port)
{
	const struct buffer_control buffers = opa_buffers(port);
	unsigned int vls = 0;

	for (unsigned int vl = 0; vl < DATA_VLS; vl++)
		if (buffers.vl[vl].dedicated || buffers.vl[vl].shared)
			vls |= BIT(vl);
	return vls;
}

static void get_buffers(const struct smp *smp, uint8_t *data)
{
	const struct buffer_control shown = opa_buffers(smp->port), *buffers = &shown;

	limits_set_shared(data, buffers->overall_shared);
	for (size_t i = 0; i < ARRAY_SIZE(buffers->vl); i++) {
		limits_set_dedicated(data + limits_at(i), buffers->vl[i].dedicated);
		limits_set_shared(data + limits_at(i), buffers->vl[i].shared);
	}
}

/* Like hfi1, this drops the credits of lanes that do not exist. */
static uint16_t set_buffers(struct smp *smp, const uint8_t *data)
{
	struct buffer_control *buffers = &port_own_tables(smp->port)->buffers;

	smp->port->credits_given = true;
	buffers->overall_shared = limits_shared(data);
	for (size_t i = 0; i < ARRAY_SIZE(buffers->vl); i++) {
		buffers->vl[i].dedicated = limits_dedicated(data + limits_at(i));
		buffers->vl[i].shared = limits_shared(data + limits_at(i));
	}
	return MAD_OK;
}

SMA_ATTRIBUTE(buffers) = {
	.id = ATTRIBUTE_BUFFER_CONTROL,
	.opa = { (1 + SC_COUNT) * limits_size, select_opa_ports, get_buffers, set_buffers },
};
