/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/fault/spec.h"

#include <ctype.h>

#include "emu/common/text.h"
#include "hfi/chip/rhf.h"
#include "hfi/chip/send.h"
#include "hfi/events/opcodes.h"
#include "mad/core/mad.h"
#include "mad/events/names.h"

#define MAX_DURATION (24 * 3600 * NS_PER_S)
#define MAX_ERRNO 133
#define MIN_PERIOD NS_PER_MS

#define BY_CHANCE (BIT(KEY_PROBABILITY) | BIT(KEY_COUNT) | BIT(KEY_SKIP))
#define OF_PACKETS \
	(BY_CHANCE | BIT(KEY_DIRECTION) | BIT(KEY_OPCODE) | BIT(KEY_CLASS) | BIT(KEY_ATTRIBUTE))

static const struct kind {
	const char *name;
	bool of_port;
	uint64_t optional, required;
	uint64_t time; /* the default */
} kinds[FAULT_KIND_COUNT] = {
	[FAULT_DROP] = { "drop", true, OF_PACKETS },
	[FAULT_CORRUPT] = { "corrupt", true, OF_PACKETS | BIT(KEY_RHF) },
	[FAULT_DELAY] = { "delay", true, OF_PACKETS | BIT(KEY_TIME), 0, 10 * NS_PER_MS },
	[FAULT_DUPLICATE] = { "duplicate", true, OF_PACKETS },
	[FAULT_REORDER] = { "reorder", true, OF_PACKETS | BIT(KEY_TIME), 0, 10 * NS_PER_MS },
	[FAULT_SILENT] = { "silent" },
	[FAULT_SLOW] = { "slow", false, BIT(KEY_TIME), 0, 100 * NS_PER_MS },
	[FAULT_BUSY] = { "busy" },
	[FAULT_FLAP] = { "flap", true, BIT(KEY_PERIOD) | BIT(KEY_TIME) | BIT(KEY_COUNT) },
	[FAULT_REBOOT] = { "reboot", false, BIT(KEY_TIME), 0, NS_PER_S },
	[FAULT_RAMP] = { "ramp", true, BIT(KEY_RATE) | BIT(KEY_COUNT), BIT(KEY_COUNTER) },
	[FAULT_ERRNO] = { "errno", false, BY_CHANCE | BIT(KEY_DEVICE),
			  BIT(KEY_CALL) | BIT(KEY_ERROR) },
	[FAULT_SDMA] = { "sdma", false, BIT(KEY_ENGINE) },
	[FAULT_HALT] = { "halt", false, BIT(KEY_CONTEXT) },
	[FAULT_FREEZE] = { "freeze" },
};

struct name {
	const char *text;
	uint64_t value;
};

static const struct name directions[] = {
	{ "out", FAULT_OUT },
	{ "tx", FAULT_OUT },
	{ "in", FAULT_IN },
	{ "rx", FAULT_IN },
	{ "both", FAULT_OUT | FAULT_IN },
	{ NULL },
};

static const struct name classes[] = {
	{ "smp", UMAD_CLASS_SUBN_LID_ROUTED },
	{ "sa", UMAD_CLASS_SUBN_ADM },
	{ "pma", UMAD_CLASS_PERF_MGMT },
	{ "cm", UMAD_CLASS_CM },
	{ NULL },
};

static const struct name rhf_flags[] = {
	{ "icrc", RHF_ICRC_ERROR },
	{ "ecc", RHF_ECC_ERROR },
	{ "len", RHF_LENGTH_ERROR },
	{ "tid", RHF_TID_ERROR },
	{ "flow_gen", RHF_FLOW_GENERATION_ERROR },
	{ "flow_seq", RHF_FLOW_SEQUENCE_ERROR },
	{ "dc", RHF_LINK_ERROR },
	{ "dc_unc", RHF_UNCORRECTABLE_ERROR },
	{ "k_hdr_len", RHF_KDETH_LENGTH_ERROR },
	{ NULL },
};

static const struct name counters[] = {
#define C(name) { #name, COUNTER_##name },
	PORT_COUNTERS(C)
#undef C
		{ NULL },
};

static bool look_up(const struct name *names, const char *text, size_t length, uint64_t *value)
{
	for (; names && names->text; names++) {
		if (strlen(names->text) == length && !strncasecmp(names->text, text, length)) {
			*value = names->value;
			return true;
		}
	}
	return false;
}

/* Returns what follows a decimal fraction, or NULL if there is none. */
static const char *take_fraction(const char *text, double *number)
{
	char *end;

	if ((!isdigit((unsigned char)*text) && *text != '.') || strpbrk(text, "xX"))
		return NULL;
	*number = strtod(text, &end);
	return end == text ? NULL : end;
}

bool duration_from_text(const char *text, uint64_t *nanoseconds)
{
	static const struct name units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "", NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ NULL },
	};
	double number;
	uint64_t unit;
	const char *rest = take_fraction(text, &number);

	if (!rest || !look_up(units, rest, strlen(rest), &unit) || number * unit > MAX_DURATION)
		return false;
	*nanoseconds = __builtin_llround(number * unit);
	return true;
}

static bool parse_probability(const char *text, uint64_t *value)
{
	double number;
	const char *rest = take_fraction(text, &number);

	if (rest && !strcmp(rest, "%"))
		number /= 100;
	else if (!rest || *rest)
		return false;
	if (number > 1)
		return false;
	*value = number * CERTAIN;
	return true;
}

static bool parse_opcode(const char *text, uint64_t *value)
{
	for (*value = 0; *value < ARRAY_SIZE(ibhdr_opcode_names); ++*value)
		if (ibhdr_opcode_names[*value] && !strcasecmp(ibhdr_opcode_names[*value], text))
			return true;
	return false;
}

/* Numbers repeat from class to class, so a name brings its class along, above bit 16. */
static bool parse_attribute(const char *text, uint64_t *value)
{
	for (const struct name *class = classes; class->text; class ++) {
		for (unsigned int i = 0; i <= 2 * UINT8_MAX + 1; i++) {
			uint8_t attribute = i / 2,
				version = i % 2 ? MAD_VERSION_OPA : MAD_VERSION_IB;
			const char *name = mad_attribute_name(class->value, version, attribute);

			*value = attribute <= UMAD_ATTR_INFORM_INFO ?
					 attribute :
					 class->value << 16 | attribute;
			if (name && !strcasecmp(name, text))
				return true;
		}
	}
	return false;
}

static bool parse_rhf(const char *text, uint64_t *value)
{
	if (number_from_text(text, UINT64_MAX, value))
		return *value && !(*value & ~RHF_ERRORS);
	for (*value = 0;; text++) {
		size_t length = strcspn(text, ",");
		uint64_t flag;

		if (!look_up(rhf_flags, text, length, &flag))
			return false;
		*value |= flag;
		text += length;
		if (!*text)
			return true;
	}
}

static bool parse_errno(const char *text, uint64_t *value)
{
	for (*value = 1; *value <= MAX_ERRNO; ++*value)
		if (!strcasecmp(strerrorname_np(*value) ?: "?", text))
			return true;
	return false;
}

static bool parse_name(const char *text, uint64_t *value)
{
	return *text && strlen(text) < FAULT_NAME_SIZE;
}

/* A value is one of `names`, a number from `least` to `most`, or what `parse` takes. */
static const struct key {
	const char *name;
	const char *expected;
	uint64_t usual, least, most;
	const struct name *names;
	bool (*parse)(const char *text, uint64_t *value);
} keys[FAULT_KEY_COUNT] = {
	[KEY_PROBABILITY] = { "probability", "a number from 0 to 1, or a percentage", CERTAIN,
			      .parse = parse_probability },
	[KEY_COUNT] = { "count", "a number, 1 or more", UINT64_MAX, 1, INT64_MAX },
	[KEY_SKIP] = { "skip", "a number", 0, 0, INT64_MAX },
	[KEY_DIRECTION] = { "direction", "one of", FAULT_OUT | FAULT_IN, .names = directions },
	[KEY_OPCODE] = { "opcode", "a number up to 0xff, or a name such as RC_ACKNOWLEDGE",
			 .most = UINT8_MAX, .parse = parse_opcode },
	[KEY_CLASS] = { "class", "a number up to 0xff, or one of", .most = UINT8_MAX,
			.names = classes },
	[KEY_ATTRIBUTE] = { "attribute", "a number up to 0xffff, or a name such as PortInfo",
			    .most = UINT16_MAX, .parse = parse_attribute },
	[KEY_RHF] = { "rhf", "a mask of bits 53 to 63, or a list with commas of", RHF_ICRC_ERROR,
		      .names = rhf_flags, .parse = parse_rhf },
	[KEY_TIME] = { "time", "a time up to a day, such as 50ms or 2s",
		       .parse = duration_from_text },
	[KEY_PERIOD] = { "period", "a time up to a day, such as 50ms or 2s", 2 * NS_PER_S,
			 .parse = duration_from_text },
	[KEY_COUNTER] = { "counter", "one of", .names = counters },
	[KEY_RATE] = { "rate", "a number a second, from 1 to 10^12", 1, 1, 1000000000000 },
	[KEY_CALL] = { "call", "a call's name, such as open or reg_mr", .parse = parse_name },
	[KEY_DEVICE] = { "device", "a device type, such as umad or uverbs", .parse = parse_name },
	[KEY_ERROR] = { "error", "an errno, such as ENOMEM", 0, 1, MAX_ERRNO,
			.parse = parse_errno },
	[KEY_ENGINE] = { "engine", "a number from 0 to 15", .most = CHIP_SDMA_ENGINES - 1 },
	[KEY_CONTEXT] = { "context", "a number from 0 to 159", .most = CHIP_SEND_CONTEXTS - 1 },
};

const char *fault_kind_name(enum fault_kind kind)
{
	return kinds[kind].name;
}

bool fault_is_of_port(enum fault_kind kind)
{
	return kinds[kind].of_port;
}

static char *add_choice(char *message, const char *choice)
{
	char *longer = xasprintf("%s %s", message, choice);

	free(message);
	return longer;
}

static char *bad_value(const struct key *key, const char *text)
{
	char *message = xasprintf("%s '%s' is not %s", key->name, text, key->expected);

	for (const struct name *name = key->names; name && name->text; name++)
		message = add_choice(message, name->text);
	return message;
}

static char *bad_key(const struct kind *kind, const char *word)
{
	uint64_t allowed = kind->optional | kind->required;
	char *message = xasprintf("a %s fault has no '%s'; it takes%s", kind->name, word,
				  allowed ? ":" : " nothing more");

	for (int key = 0; key < FAULT_KEY_COUNT; key++)
		if (allowed & BIT(key))
			message = add_choice(message, keys[key].name);
	return message;
}

static bool parse_value(const struct key *key, const char *text, uint64_t *value)
{
	return look_up(key->names, text, strlen(text), value) ||
	       (key->most && number_from_text(text, key->most, value) && *value >= key->least) ||
	       (key->parse && key->parse(text, value));
}

static char *parse_pair(struct fault_spec *spec, const char *word, const char *text)
{
	const struct kind *kind = &kinds[spec->kind];
	int key = 0;

	while (key < FAULT_KEY_COUNT && strcasecmp(keys[key].name, word) != 0)
		key++;
	if (!((kind->optional | kind->required) & BIT(key)))
		return bad_key(kind, word);
	if (!text || fault_has(spec, key))
		return xasprintf(text ? "%s is given twice" : "%s needs a value", keys[key].name);
	if (!parse_value(&keys[key], text, &spec->value[key]))
		return bad_value(&keys[key], text);
	if (key == KEY_CALL || key == KEY_DEVICE)
		snprintf(key == KEY_CALL ? spec->call : spec->device, FAULT_NAME_SIZE, "%s", text);
	spec->given |= BIT(key);
	return NULL;
}

static char *complete(struct fault_spec *spec)
{
	uint64_t missing = kinds[spec->kind].required & ~spec->given, *value = spec->value;

	if (missing)
		return xasprintf("this fault needs '%s'", keys[__builtin_ctzll(missing)].name);
	if (value[KEY_ATTRIBUTE] >> 16 && !fault_has(spec, KEY_CLASS)) {
		value[KEY_CLASS] = value[KEY_ATTRIBUTE] >> 16;
		spec->given |= BIT(KEY_CLASS);
	}
	value[KEY_ATTRIBUTE] &= UINT16_MAX;
	if (spec->kind != FAULT_FLAP)
		return NULL;
	if (!fault_has(spec, KEY_TIME))
		value[KEY_TIME] = value[KEY_PERIOD] / 2;
	if (value[KEY_PERIOD] < MIN_PERIOD || value[KEY_TIME] >= value[KEY_PERIOD])
		return xstrdup(
			"the period must be 1ms or more, and longer than the time spent down");
	return NULL;
}

static char *bad_kind(const char *word)
{
	char *message = xasprintf("no fault is called '%s'; there are:", word);

	for (int kind = 0; kind < FAULT_KIND_COUNT; kind++)
		message = add_choice(message, kinds[kind].name);
	return message;
}

char *fault_parse(struct fault_spec *spec, int count, const char *const *words)
{
	*spec = (struct fault_spec){ 0 };
	if (count < 2)
		return xstrdup("a fault needs a kind and a node or port");
	while (strcasecmp(kinds[spec->kind].name, words[0]) != 0)
		if (++spec->kind == FAULT_KIND_COUNT)
			return bad_kind(words[0]);
	for (int key = 0; key < FAULT_KEY_COUNT; key++)
		spec->value[key] = keys[key].usual;
	spec->value[KEY_TIME] = kinds[spec->kind].time;
	for (int i = 2; i < count; i += 2) {
		char *error = parse_pair(spec, words[i], i + 1 < count ? words[i + 1] : NULL);

		if (error)
			return error;
	}
	return complete(spec);
}
