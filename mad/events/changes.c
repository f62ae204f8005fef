// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/events/changes.h"

#include "mad/core/mad.h"
#include "mad/sma/layouts.h"

enum style {
	DECIMAL,
	HEX,
	HIDDEN,
	STATE,
	PHYSICAL_STATE,
	ROUTE,
	PORT_MASK,
	GROUP_MASK,
	VL_AND_WEIGHT
};

struct field {
	const char *name;
	unsigned int bit, width;
};

/* A layout's second argument is the byte at which it lies. */
#define FIELD(at, name, byte, bit, width) { #name, ((at) + (byte)) * 8 + (bit), width },
#define FIELDS(...)                      \
	.fields = (const struct field[]) \
	{                                \
		__VA_ARGS__              \
		{                        \
			0                \
		}                        \
	}

WIRE_LAYOUT(info, 242, OPA_PORT_INFO);

/* Other fields are decimal, and those of more than 64 bits are rows of bytes. */
static const struct field_style {
	const char *name;
	enum style style;
	unsigned int element_width;
} field_styles[] = {
	{ "states", HIDDEN }, /* its parts are shown */
	{ "state", STATE },
	{ "logical", STATE },
	{ "phys_state", PHYSICAL_STATE },
	{ "physical", PHYSICAL_STATE },
	{ "mtus", DECIMAL, 4 },
	{ "mkey", HEX },
	{ "gid_prefix", HEX },
	{ "neighbor_guid", HEX },
	{ "flow_control_mask", HEX },
	{ "error_action", HEX },
	{ "preemption", HEX },
	{ "pkey_8b", HEX },
	{ "pkey_10b", HEX },
	{ "mft_top", HEX },
	{ "adaptive_routing", HEX },
	{ "transmit_queues", HEX },
	{ "transmit_queue", HEX },
	{ "ingress", HEX },
	{ "egress", HEX },
	{ "victims", HEX },
};

#define OPA MAD_VERSION_OPA
#define IB MAD_VERSION_IB
#define BOTH 0
#define ROWS(name, width, how) .row = name, .row_width = width, .style = how

/* An attribute has fields, or rows of one value each, or rows of fields. */
static const struct shape {
	uint16_t attribute;
	uint8_t version;
	bool of_port;
	bool by_block; /* the rows' numbers go on from block to block */
	enum style style;
	const struct field *fields;
	const char *row;
	unsigned int row_width;
	int first_row;
} shapes[] = {
	{ 0x12, OPA, FIELDS(OPA_SWITCH_INFO(FIELD, 0)) },
	{ 0x12, IB, FIELDS(IB_SWITCH_INFO(FIELD, 0)) },
	{ 0x14, IB, true, ROWS("index", 64, HEX) },
	{ 0x15, OPA, true, FIELDS(OPA_PORT_INFO(FIELD, 0) PORT_STATES(FIELD, info_states_at)) },
	{ 0x15, IB, true, FIELDS(IB_PORT_INFO(FIELD, 0)) },
	{ 0x16, BOTH, true, ROWS("index", 16, HEX) },
	{ 0x17, OPA, true, ROWS("sl", 8, DECIMAL) },
	{ 0x17, IB, true, ROWS("sl", 4, DECIMAL) },
	{ 0x18, BOTH, true, ROWS("entry", 16, VL_AND_WEIGHT) },
	{ 0x19, BOTH, .by_block = true, ROWS("lid", 8, ROUTE) },
	{ 0x1b, OPA, .by_block = true, ROWS("mlid", 64, PORT_MASK),
	  .first_row = LID16_MULTICAST_BASE },
	{ 0x1b, IB, .by_block = true, ROWS("mlid", 16, PORT_MASK),
	  .first_row = LID16_MULTICAST_BASE },
	{ 0x31, BOTH, true, ROWS("bit", 1, DECIMAL) },
	{ 0x81, OPA, ROWS("sc", 8, DECIMAL) },
	{ 0x82, OPA, true, ROWS("sc", 8, DECIMAL) },
	{ 0x83, OPA, true, ROWS("sc", 8, DECIMAL) },
	{ 0x84, OPA, true, ROWS("sc", 8, DECIMAL) },
	{ 0x85, OPA, true, ROWS("sc", 8, DECIMAL) },
	{ 0x87, OPA, true, FIELDS(PORT_STATES(FIELD, 0) PORT_STATE_INFO(FIELD, 0)) },
	{ 0x88, OPA, .by_block = true, ROWS("lid", 8, ROUTE) },
	{ 0x89, OPA, .by_block = true, ROWS("group", 64, GROUP_MASK) },
	{ 0x8a, OPA, true, FIELDS(BUFFER_LIMITS(FIELD, 0)), ROWS("vl", 32, DECIMAL),
	  .first_row = -1 },
	{ 0x94, OPA, FIELDS(SC_MULTISET(FIELD, 0)) },
	{ 0xff90, IB, true, FIELDS(MELLANOX_INFO(FIELD, 0)) },
};

static const struct shape plain_bytes = { .of_port = true, ROWS("byte", 8, HEX) };

struct change {
	FILE *out;
	const struct mad_summary *mad;
	const uint8_t *before, *after; /* `before` is NULL if the attribute cannot be read */
	size_t bits;
	const char *separator;
};

static uint64_t bits_of(const uint8_t *bytes, unsigned int bit, unsigned int width)
{
	return bytes ? wire_get(bytes + bit / 8, bit % 8, width) : 0;
}

static void print_ports(const struct change *change, uint64_t mask, unsigned int first)
{
	const struct mad_summary *mad = change->mad;
	const char *separator = "";

	/* The modifier says which slice of the whole mask this is. */
	first += mad->class_version == OPA ? (mad->modifier >> 22 & 3) * 64 :
					     (mad->modifier >> 28) * 16;
	fputc('{', change->out);
	for (; mask; mask &= mask - 1, separator = ",")
		fprintf(change->out, "%s%u", separator, first + __builtin_ctzll(mask));
	fputc('}', change->out);
}

static const char *value_name(enum style style, uint64_t value)
{
	static const char *const states[] = { NULL, "Down", "Init", "Armed", "Active" };
	static const char *const physical_states[] = {
		[2] = "Polling", [3] = "Disabled", [5] = "LinkUp", [9] = "Offline"
	};

	if (style == STATE && value < ARRAY_SIZE(states))
		return states[value];
	if (style == PHYSICAL_STATE && value < ARRAY_SIZE(physical_states))
		return physical_states[value];
	return style == ROUTE && value == UINT8_MAX ? "none" : NULL;
}

static void print_value(const struct change *change, enum style style, uintmax_t value)
{
	if (value_name(style, value))
		fputs(value_name(style, value), change->out);
	else if (style == PORT_MASK || style == GROUP_MASK)
		print_ports(change, value, style == GROUP_MASK);
	else if (style == VL_AND_WEIGHT)
		fprintf(change->out, "vl%ju*%ju", value >> 8, value & UINT8_MAX);
	else
		fprintf(change->out, style == HEX ? "%#jx" : "%ju", value);
}

static bool differs(const struct change *change, unsigned int bit, unsigned int width)
{
	return bits_of(change->before, bit, width) != bits_of(change->after, bit, width);
}

static void print_values(struct change *change, enum style style, unsigned int bit,
			 unsigned int width)
{
	if (change->before) {
		print_value(change, style, bits_of(change->before, bit, width));
		fputs(" -> ", change->out);
	}
	print_value(change, style, bits_of(change->after, bit, width));
	change->separator = ", ";
}

static bool are_alike(const struct change *change, unsigned int one, unsigned int other,
		      unsigned int width)
{
	return bits_of(change->before, one, width) == bits_of(change->before, other, width) &&
	       bits_of(change->after, one, width) == bits_of(change->after, other, width);
}

/* Neighbours that changed alike share an entry. */
static void print_rows(struct change *change, const struct field *rows, unsigned int width,
		       enum style style, unsigned int first)
{
	unsigned int count = rows->width / width;

	for (unsigned int row = 0, last; row < count; row = last + 1) {
		unsigned int bit = rows->bit + row * width;

		for (last = row; last + 1 < count &&
				 are_alike(change, bit, rows->bit + (last + 1) * width, width);)
			last++;
		if (!differs(change, bit, width))
			continue;
		fprintf(change->out, style == PORT_MASK ? "%s%s[%#x" : "%s%s[%u", change->separator,
			rows->name, first + row);
		if (last > row)
			fprintf(change->out, style == PORT_MASK ? "-%#x" : "-%u", first + last);
		fputs("] ", change->out);
		print_values(change, style, bit, width);
	}
}

static struct field_style style_of(const struct field *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(field_styles); i++)
		if (!strcmp(field_styles[i].name, field->name))
			return field_styles[i];
	return (struct field_style){ 0 };
}

static void print_fields(struct change *change, const struct field *fields, const char *prefix,
			 unsigned int offset)
{
	for (const struct field *field = fields; field->name; field++) {
		struct field placed = { field->name, offset + field->bit, field->width };

		if (placed.bit + placed.width > change->bits ||
		    (placed.width <= 64 && !differs(change, placed.bit, placed.width)))
			continue;

		struct field_style how = style_of(field);

		if (placed.width > 64) {
			print_rows(change, &placed, how.element_width ?: 8, how.style, 0);
		} else if (how.style != HIDDEN) {
			fprintf(change->out, "%s%s%s ", change->separator, prefix, placed.name);
			print_values(change, how.style, placed.bit, placed.width);
		}
	}
}

static void print_rows_of_fields(struct change *change, const struct shape *shape)
{
	for (unsigned int row = 0; row < change->bits / shape->row_width; row++) {
		int number = shape->first_row + (int)row;
		char prefix[32] = "overall ";

		if (number >= 0)
			snprintf(prefix, sizeof(prefix), "%s[%d] ", shape->row, number);
		print_fields(change, shape->fields, prefix, row * shape->row_width);
	}
}

static const struct shape *shape_of(const struct mad_summary *mad)
{
	for (const struct shape *shape = shapes; shape < shapes + ARRAY_SIZE(shapes); shape++)
		if (shape->attribute == mad->attribute &&
		    (shape->version == BOTH || shape->version == mad->class_version))
			return shape;
	return &plain_bytes;
}

void mad_print_change(FILE *out, const struct mad_summary *mad, const struct trace_record *record)
{
	const struct shape *shape = shape_of(mad);
	size_t size, size_before;
	struct change change = {
		.out = out,
		.mad = mad,
		.before = trace_record_bytes(record, "before", &size_before),
		.after = trace_record_bytes(record, "after", &size),
		.separator = ": ",
	};

	change.bits = 8 * size;
	if (size_before != size)
		change.before = NULL;
	if (shape->of_port)
		fprintf(out, " port %u", (unsigned int)trace_record_number(record, "port"));
	if (!shape->row) {
		print_fields(&change, shape->fields, "", 0);
	} else if (shape->fields) {
		print_rows_of_fields(&change, shape);
	} else {
		unsigned int block = shape->by_block ? trace_record_number(record, "block") : 0;

		print_rows(&change, &(struct field){ shape->row, 0, change.bits }, shape->row_width,
			   shape->style,
			   shape->first_row + block * (change.bits / shape->row_width));
	}
}
