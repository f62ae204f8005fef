// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The text of the header events, as tables. From them come both the print format that travels
 * in a trace.dat and a direct printer, which is many times faster than interpreting that format.
 */
#include <inttypes.h>

#include "hfi/chip/headers.h"
#include "hfi/chip/rhf.h"
#include "hfi/events/ibhdrs.h"
#include "hfi/events/opcodes.h"
#include "trace/text.h"

/* A label and the value after it: a field of the record, or bytes after the BTH. */
struct piece {
	const char *label;
	char conversion; /* 'd', 'x', 's' for one of `names`, or 0 for no value */
	uint8_t digits;
	const char *field;
	uint8_t offset;
	uint8_t bytes;
	bool little_endian;
	uint8_t shift;
	uint32_t mask;
	const char *const *names;
	size_t name_count;
};

#define DECIMAL(text) .label = text, .conversion = 'd', .digits = 1
#define HEX(text, count) .label = text, .conversion = 'x', .digits = count
#define NAME(text, table) \
	.label = text, .conversion = 's', .names = table, .name_count = ARRAY_SIZE(table)
#define BE(at, count) .offset = at, .bytes = count
#define LE32(at) .offset = at, .bytes = 4, .little_endian = true
#define PIECES(...) ((const struct piece[]){ __VA_ARGS__, { 0 } })

static const char *const etypes[] = { "EXPECTED", "EAGER", "IB", "ERROR" };
static const char *const l2_types[] = { "0", "1", "16B", "9B" };
static const char *const next_headers[] = { [LNH_BTH] = "LRH_BTH", [LNH_GRH] = "LRH_GRH" };
static const char *const syndromes[] = { "ACK", "RNRNAK", "", "NAK", "", "", "", "" };

/* Kinds of packet. A section applies to a set of them. */
enum {
	IS_9B = 1,
	IS_16B_BTH = 2,
	IS_MANAGEMENT = 4
};
enum {
	IS_16B = IS_16B_BTH | IS_MANAGEMENT,
	HAS_BTH = IS_9B | IS_16B_BTH,
	ANY = IS_9B | IS_16B
};

#define NO_PARTS UINT32_MAX

struct section {
	unsigned int kinds;
	uint32_t part; /* if not 0, the opcode must have this part, or NO_PARTS at all */
	const struct piece *pieces;
};

#define RETH(at)                                                                                \
	PIECES({ HEX(" reth vaddr:0x", 16), BE(at, 8) }, { HEX(" rkey:0x", 8), BE(at + 8, 4) }, \
	       { HEX(" dlen:0x", 8), BE(at + 12, 4) })
#define AETH(at)                                                           \
	PIECES({ HEX(" aeth syn:0x", 2), BE(at, 1) },                      \
	       { NAME(" ", syndromes), BE(at, 1), .shift = 5, .mask = 7 }, \
	       { HEX(" msn:0x", 8), BE(at + 1, 3) })
#define KDETH0(from, bits) LE32(0), .shift = from, .mask = bits

static const struct section input_tag[] = {
	{ IS_9B, 0, PIECES({ NAME("", etypes), .field = "etype" }) },
	{ IS_16B, 0, PIECES({ NAME("", l2_types), .field = "l2" }) },
	{ 0 },
};

static const struct section output_tag[] = {
	{ IS_9B, 0, PIECES({ "9B" }) },
	{ IS_16B, 0, PIECES({ "16B" }) },
	{ 0 },
};

static const struct section headers[] = {
	{ ANY, 0,
	  PIECES({ DECIMAL(") len:"), .field = "len" }, { DECIMAL(" sc:"), .field = "sc" },
		 { HEX(" dlid:0x", 4), .field = "dlid" },
		 { HEX(" slid:0x", 4), .field = "slid" }) },
	{ IS_9B, 0,
	  PIECES({ DECIMAL(" lnh:"), .field = "lnh" }, { NAME(",", next_headers), .field = "lnh" },
		 { DECIMAL(" lver:"), .field = "lver" }, { DECIMAL(" sl:"), .field = "sl" }) },
	{ IS_16B, 0,
	  PIECES({ DECIMAL(" age:"), .field = "age" }, { DECIMAL(" becn:"), .field = "becn" },
		 { DECIMAL(" fecn:"), .field = "fecn" }, { DECIMAL(" l4:"), .field = "l4" },
		 { DECIMAL(" rc:"), .field = "rc" }, { DECIMAL(" sc:"), .field = "sc" },
		 { HEX(" pkey:0x", 4), .field = "pkey" },
		 { HEX(" entropy:0x", 4), .field = "entropy" }) },
	{ ANY, 0,
	  PIECES({ HEX(" op:0x", 2), .field = "opcode" },
		 { NAME(",", ibhdr_opcode_names), .field = "opcode" }) },
	{ IS_MANAGEMENT, 0,
	  PIECES({ HEX(" dest_qpn:0x", 6), .field = "dest_qpn" },
		 { HEX(" src_qpn:0x", 6), .field = "src_qpn" }) },
	{ HAS_BTH, 0,
	  PIECES({ DECIMAL(" se:"), .field = "se" }, { DECIMAL(" m:"), .field = "mig" },
		 { DECIMAL(" pad:"), .field = "pad" }, { DECIMAL(" tver:"), .field = "tver" }) },
	{ IS_9B, 0,
	  PIECES({ HEX(" pkey:0x", 4), .field = "pkey" }, { DECIMAL(" f:"), .field = "fecn" },
		 { DECIMAL(" b:"), .field = "becn" }) },
	{ HAS_BTH, 0,
	  PIECES({ HEX(" qpn:0x", 6), .field = "qpn" }, { DECIMAL(" a:"), .field = "ack" },
		 { HEX(" psn:0x", 8), .field = "psn" }) },
	{ 0 },
};

static const struct section extensions[] = {
	{ IS_MANAGEMENT, 0, PIECES({ " mgmt pkt" }) },
	{ HAS_BTH, NO_PARTS, PIECES({ " " }) },
	{ HAS_BTH, PART_KDETH,
	  PIECES({ HEX(" kdeth0 0x", 1), LE32(0) }, { HEX(" kdeth1 0x", 1), LE32(4) }) },
	{ HAS_BTH, PART_KDETH_DATA,
	  PIECES({ HEX(" kdeth0 0x", 1), LE32(0) }, { DECIMAL(": kver "), KDETH0(30, 3) },
		 { DECIMAL(" sh "), KDETH0(29, 1) }, { DECIMAL(" intr "), KDETH0(28, 1) },
		 { DECIMAL(" tidctrl "), KDETH0(26, 3) }, { HEX(" tid ", 1), KDETH0(16, 0x3ff) },
		 { HEX(" offset ", 1), KDETH0(0, 0x7fff) }, { HEX(" kdeth1 0x", 1), LE32(4) },
		 { HEX(": jkey ", 1), BE(4, 1) }) },
	{ HAS_BTH, PART_RETH, RETH(0) },
	{ HAS_BTH, PART_KDETH_RETH, RETH(8) },
	{ HAS_BTH, PART_AETH, AETH(0) },
	{ HAS_BTH, PART_KDETH_AETH, AETH(8) },
	{ HAS_BTH, PART_IMMEDIATE, PIECES({ DECIMAL(" imm:"), BE(0, 4) }) },
	{ HAS_BTH, PART_RETH_IMMEDIATE, PIECES({ DECIMAL(" imm:"), BE(16, 4) }) },
	{ HAS_BTH, PART_ATOMIC_ACK, PIECES({ HEX(" origdata:", 1), BE(4, 8) }) },
	/* The driver prints this key without swapping it. */
	{ HAS_BTH, PART_ATOMIC,
	  PIECES({ HEX(" vaddr:0x", 1), BE(0, 8) }, { HEX(" rkey:0x", 8), LE32(8) },
		 { HEX(" sdata:", 1), BE(12, 8) }, { HEX(" cdata:", 1), BE(20, 8) }) },
	{ HAS_BTH, PART_DETH,
	  PIECES({ HEX(" deth qkey:0x", 8), BE(0, 4) }, { HEX(" sqpn:0x", 6), BE(5, 3) }) },
	{ HAS_BTH, PART_ENTROPY, PIECES({ HEX(" entropy:0x", 2), BE(4, 1) }) },
	{ HAS_BTH, PART_IETH, PIECES({ HEX(" ieth rkey:0x", 8), BE(0, 4) }) },
	{ HAS_BTH, PART_FLOW_PSN, PIECES({ HEX(" tid_flow_psn 0x", 1), BE(24, 4) }) },
	{ HAS_BTH, PART_ACK_PSNS,
	  PIECES({ HEX(" tid_flow_psn 0x", 1), BE(20, 4) },
		 { HEX(" verbs_psn 0x", 1), BE(24, 4) }) },
	{ HAS_BTH, PART_FLOW_QP, PIECES({ HEX(" tid_flow_qp 0x", 1), BE(28, 4) }) },
	{ HAS_BTH, PART_VERBS_QP, PIECES({ HEX(" verbs_qp 0x", 1), BE(32, 4) }) },
	{ HAS_BTH, PART_ORIGINAL_QP, PIECES({ HEX(" original_qp 0x", 1), BE(32, 4) }) },
	{ 0 },
};

/* What tells the two directions apart. */
struct direction {
	const struct section *tag;
	const char *type_field;
	unsigned int type_16b;
};

static const struct direction input = { input_tag, "etype", RHF_BYPASS };
static const struct direction output = { output_tag, "hdr_type", 1 };

static bool opcode_has(unsigned int opcode, uint32_t part)
{
	uint32_t parts = ibhdr_opcodes[opcode].parts;

	return part == NO_PARTS ? !parts : parts & part;
}

static unsigned int byte_shift(const struct piece *piece, unsigned int index)
{
	return 8 * (piece->little_endian ? index : piece->bytes - 1 - index);
}

/*
 * The print format. It cannot branch, so every piece is always there and may vanish: an empty
 * label, and zero printed with precision zero. Every operation needs its parentheses.
 */

struct generator {
	const struct direction *direction;
	FILE *format;
	FILE *arguments;
};

static void write_kinds(FILE *out, const struct direction *direction, unsigned int kinds)
{
	if (kinds == IS_MANAGEMENT || kinds == HAS_BTH)
		fprintf(out, "(REC->l4 %s %d)",
			kinds == IS_MANAGEMENT ? "==" : "!=", L4_MANAGEMENT);
	else
		fprintf(out, "(REC->%s %s %u)", direction->type_field,
			kinds == IS_16B ? "==" : "!=", direction->type_16b);
}

/* Each test takes 64 opcodes at a time, as a mask. */
static void write_opcodes(FILE *out, uint32_t part)
{
	const char *separator = "";

	for (unsigned int base = 0; base < 256; base += 64) {
		uint64_t mask = 0;

		for (unsigned int i = 0; i < 64; i++)
			mask |= (uint64_t)opcode_has(base + i, part) << i;
		if (!mask)
			continue;
		fprintf(out,
			"%s(((REC->opcode >> 6) == %u) & (0x%" PRIx64 " >> (REC->opcode & 63)))",
			separator, base / 64, mask);
		separator = " | ";
	}
}

static void write_condition(char *buffer, size_t size, const struct direction *direction,
			    const struct section *section)
{
	FILE *out = must_have(fmemopen(buffer, size, "w"));

	if (section->part) {
		fputs("((", out);
		write_opcodes(out, section->part);
		fputs(") && ", out);
	}
	if (section->kinds == ANY)
		fputs("1", out);
	else
		write_kinds(out, direction, section->kinds);
	if (section->part)
		fputs(")", out);
	fclose(out);
}

static void write_value(char *buffer, size_t size, const struct piece *piece)
{
	FILE *out = must_have(fmemopen(buffer, size, "w"));

	if (piece->field)
		fprintf(out, "REC->%s", piece->field);
	if (piece->mask)
		fputs("((", out);
	for (unsigned int i = 0; i < piece->bytes; i++)
		fprintf(out, "%s(((u8 *)__get_dynamic_array(ehdrs))[%u] << %u)%s", i ? " | " : "(",
			piece->offset + i, byte_shift(piece, i), i + 1 < piece->bytes ? "" : ")");
	if (piece->mask)
		fprintf(out, " >> %u) & 0x%x)", piece->shift, piece->mask);
	fclose(out);
}

static void write_piece(const struct generator *to, const char *condition,
			const struct piece *piece)
{
	char value[1024];

	fputs("%s", to->format);
	fprintf(to->arguments, ", (%s ? \"%s\" : \"\")", condition, piece->label);
	if (!piece->conversion)
		return;
	write_value(value, sizeof(value), piece);
	if (piece->names) {
		fputs("%s", to->format);
		fprintf(to->arguments, ", (%s ? ", condition);
		trace_print_symbolic(to->arguments, value, piece->names, piece->name_count);
		fputs(" : \"\")", to->arguments);
	} else {
		fprintf(to->format, "%%.*%s%c", piece->bytes > 4 ? "ll" : "", piece->conversion);
		fprintf(to->arguments, ", (%s ? %u : 0), (%s ? %s : 0)", condition, piece->digits,
			condition, value);
	}
}

static void write_sections(const struct generator *to, const struct section *section)
{
	for (; section->pieces; section++) {
		char condition[512];

		write_condition(condition, sizeof(condition), to->direction, section);
		for (const struct piece *piece = section->pieces; piece->label; piece++)
			write_piece(to, condition, piece);
	}
}

static void write_format(FILE *out, const struct direction *direction)
{
	char *arguments;
	size_t size;
	struct generator to = { direction, out, must_have(open_memstream(&arguments, &size)) };

	fputs("\"[%s] (", out);
	write_sections(&to, direction->tag);
	write_sections(&to, headers);
	fputs(" hlen:%d", out);
	fputs(", __get_dynamic_array_len(ehdrs)", to.arguments);
	write_sections(&to, extensions);
	fclose(to.arguments);
	fprintf(out, "\", __get_str(dev)%s", arguments);
	free(arguments);
}

void ibhdr_print_input_format(FILE *out)
{
	write_format(out, &input);
}

void ibhdr_print_output_format(FILE *out)
{
	write_format(out, &output);
}

/*
 * The direct printer.
 */

struct header_record {
	const struct trace_record *record;
	unsigned int kind;
	uint8_t opcode;
	uint8_t extension[IBHDR_EXTENSION_MAX];
};

static uint64_t piece_value(const struct header_record *header, const struct piece *piece)
{
	uint64_t value = piece->field ? trace_record_number(header->record, piece->field) : 0;

	for (unsigned int i = 0; i < piece->bytes; i++)
		value |= (uint64_t)header->extension[piece->offset + i] << byte_shift(piece, i);
	return piece->mask ? value >> piece->shift & piece->mask : value;
}

static void print_piece(FILE *out, const struct piece *piece, uint64_t value)
{
	fputs(piece->label, out);
	if (piece->conversion == 'd')
		fprintf(out, "%d", (int)value);
	else if (piece->conversion == 'x')
		fprintf(out, "%.*" PRIx64, piece->digits, value);
	else if (value < piece->name_count && piece->names[value])
		fputs(piece->names[value], out);
	else if (piece->names)
		fprintf(out, "0x%" PRIx64, value);
}

static void print_sections(FILE *out, const struct header_record *header,
			   const struct section *section)
{
	for (; section->pieces; section++) {
		if (!(section->kinds & header->kind) ||
		    (section->part && !opcode_has(header->opcode, section->part)))
			continue;
		for (const struct piece *piece = section->pieces; piece->label; piece++)
			print_piece(out, piece, piece_value(header, piece));
	}
}

static void print_header(FILE *out, const struct trace_record *record, void *state)
{
	const struct direction *direction =
		trace_format_field(record->format, input.type_field) ? &input : &output;
	struct header_record header = { record, IS_9B, trace_record_number(record, "opcode") };
	size_t dev_length, length;
	const uint8_t *dev = trace_record_bytes(record, "dev", &dev_length);
	const uint8_t *extension = trace_record_bytes(record, "ehdrs", &length);

	if (trace_record_number(record, direction->type_field) == direction->type_16b)
		header.kind = trace_record_number(record, "l4") == L4_MANAGEMENT ? IS_MANAGEMENT :
										   IS_16B_BTH;
	memcpy(header.extension, extension, MIN(length, sizeof(header.extension)));
	fprintf(out, "[%.*s] (", (int)dev_length, dev);
	print_sections(out, &header, direction->tag);
	print_sections(out, &header, headers);
	fprintf(out, " hlen:%zu", length);
	print_sections(out, &header, extensions);
}

REGISTER(trace_printers, struct trace_printer, ibhdrs) = { "hfi1_ibhdrs", .print = print_header };
