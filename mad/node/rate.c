// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/node/rate.h"
#include "mad/node/node.h"

#define FULL_WIDTH 4
#define OPA_MBPS 25000
#define FDR10_MBPS 10300

struct step {
	uint32_t value; /* lanes, or the least Mb/s a lane; 0 ends the scale */
	uint8_t code[RATE_FIELDS];
};

static const struct step widths[] = {
	{ 1, { [OPA_WIDTH] = 1, [IB_WIDTH] = 1 } },
	{ 2, { [OPA_WIDTH] = 2, [IB_WIDTH] = 16 } },
	{ 3, { [OPA_WIDTH] = 4 } },
	{ FULL_WIDTH, { [OPA_WIDTH] = 8, [IB_WIDTH] = 2 } },
	{ 8, { [IB_WIDTH] = 4 } },
	{ 12, { [IB_WIDTH] = 8 } },
	{ 0 },
};

/* Like Linux, this takes Omni-Path's two speeds for FDR and EDR. */
static const struct step speeds[] = {
	{ 2500, { [IB_SPEED] = 1 } },
	{ 5000, { [IB_SPEED] = 2 } },
	{ 10000, { [IB_SPEED] = 4 } },
	{ FDR10_MBPS, { [MELLANOX_SPEED] = 1 } },
	{ 12500, { [IB_EXTENDED_SPEED] = 1, [OPA_SPEED] = 1 } },
	{ OPA_MBPS, { [IB_EXTENDED_SPEED] = 2, [OPA_SPEED] = 2 } },
	{ 50000, { [IB_EXTENDED_SPEED] = 4 } },
	{ 100000, { [IB_EXTENDED_SPEED] = 8 } },
	{ 0 },
};

static bool is_width(enum rate_field field)
{
	return field <= IB_WIDTH;
}

static const struct step *scale_of(enum rate_field field)
{
	return is_width(field) ? widths : speeds;
}

static unsigned int steps_up_to(const struct step *scale, uint32_t value)
{
	unsigned int count = 0;

	while (scale[count].value && scale[count].value <= value)
		count++;
	return BIT(count) - 1;
}

static unsigned int encode(enum rate_field field, unsigned int steps)
{
	unsigned int codes = 0;

	for (; steps; steps &= steps - 1)
		codes |= scale_of(field)[__builtin_ctz(steps)].code[field];
	return codes;
}

/* The steps that have one of these codes. */
static unsigned int decode(enum rate_field field, unsigned int codes)
{
	const struct step *scale = scale_of(field);
	unsigned int steps = 0;

	for (unsigned int i = 0; scale[i].value; i++)
		if (scale[i].code[field] & codes)
			steps |= BIT(i);
	return steps;
}

static unsigned int highest(unsigned int steps)
{
	return steps ? BIT(31 - __builtin_clz(steps)) : 0;
}

/* The code of the value's step, else of the nearest step below that has one, else the lowest. */
static unsigned int encode_rounded(enum rate_field field, uint32_t value)
{
	unsigned int coded = decode(field, ~0U);
	unsigned int below = highest(coded & steps_up_to(scale_of(field), value));

	return encode(field, below ? below : coded & -coded);
}

/* A port that trains to fewer than four lanes has a bad cable, not a narrower connector. */
static unsigned int supported_widths(const struct port *port)
{
	return steps_up_to(widths, MAX(port->supported.lanes, FULL_WIDTH));
}

static unsigned int supported_speeds(const struct port *port)
{
	unsigned int steps = steps_up_to(speeds, port->supported.lane_mbps);

	if (port->node->vendor_id != VENDOR_MELLANOX && port->supported.lane_mbps != FDR10_MBPS)
		steps &= ~decode(MELLANOX_SPEED, ~0U);
	return steps;
}

static uint32_t best(const struct step *scale, unsigned int supported, unsigned int disabled,
		     uint32_t limit)
{
	unsigned int step = highest(supported & ~disabled);

	if (!step || step == highest(supported))
		return limit;
	return MIN(limit, scale[__builtin_ctz(step)].value);
}

struct link_rate port_offer(const struct port *port)
{
	return (struct link_rate){
		.lane_mbps = best(speeds, supported_speeds(port), port->tables->speeds_disabled,
				  port->supported.lane_mbps),
		.lanes = best(widths, supported_widths(port), port->tables->widths_disabled,
			      port->supported.lanes),
	};
}

unsigned int rate_supported(const struct port *port, enum rate_field field)
{
	/* An Omni-Path port has the one speed, unless its link is set to a slower one. */
	if (field == OPA_SPEED)
		return encode_rounded(field, OPA_MBPS) |
		       encode_rounded(field, port->supported.lane_mbps);
	return encode(field, is_width(field) ? supported_widths(port) : supported_speeds(port));
}

unsigned int rate_enabled(const struct port *port, enum rate_field field)
{
	const struct port_tables *tables = port->tables;

	return rate_supported(port, field) &
	       ~encode(field, is_width(field) ? tables->widths_disabled : tables->speeds_disabled);
}

unsigned int rate_active(const struct port *port, enum rate_field field)
{
	struct link_rate rate = port->number ? port->active : port->supported;

	if (port->state == PORT_DOWN)
		return 0;
	if (field == IB_EXTENDED_SPEED || field == MELLANOX_SPEED)
		return encode(field, highest(steps_up_to(speeds, rate.lane_mbps)));
	return encode_rounded(field, is_width(field) ? rate.lanes : rate.lane_mbps);
}

unsigned int rate_trained_width(const struct port *port)
{
	if (!port->number || port->state == PORT_DOWN)
		return rate_active(port, OPA_WIDTH);
	return encode_rounded(OPA_WIDTH, port->trained_lanes);
}

bool rate_enable(struct port *port, enum rate_field field, unsigned int codes)
{
	unsigned int supported = rate_supported(port, field);

	if (codes & ~supported)
		return false;

	struct port_tables *tables = port_own_tables(port);
	uint16_t *disabled = is_width(field) ? &tables->widths_disabled : &tables->speeds_disabled;

	*disabled = (*disabled | decode(field, supported)) & ~decode(field, codes);
	return true;
}
