/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/traffic/syntax.h"

#include <ctype.h>
#include <math.h>

#include "emu/common/fault/spec.h"
#include "emu/common/text.h"
#include "emu/common/words.h"
#include "mad/node/port.h"

#define LEAST_RATE 1000
#define MOST_RATE UINT64_C(1000000000000000)
/* "softhfi traffic add", two hosts, and for each key its name, a number and a unit. */
#define MAX_WORDS (3 + 2 + 3 * FLOW_KEY_COUNT)
#define FORMS "a flow is FROM TO, shift:K, permutation, alltoall or incast:HOST"

static const char *const pattern_names[PATTERN_COUNT] = {
	[PATTERN_SHIFT] = "shift",
	[PATTERN_PERMUTATION] = "permutation",
	[PATTERN_ALLTOALL] = "alltoall",
	[PATTERN_INCAST] = "incast",
};

static bool is_among(const char *text, const char *const *choices)
{
	while (*choices && strcasecmp(*choices, text) != 0)
		choices++;
	return *choices;
}

/* A number alone is in Gb/s. "GB/s" is refused: it may be bytes, or bits in capitals. */
static bool parse_rate(const char *text, uint64_t *value)
{
	static const char prefixes[] = "kmgt";
	static const char *const units[] = { "",      "b",    "b/s",	"bps",	    "bit",
					     "bit/s", "bits", "bits/s", "bits/sec", NULL };
	char *unit;
	double number = strtod(text, &unit);

	if (!strchr("0123456789.", *text) || strpbrk(text, "xX"))
		return false;
	unit = (char *)skip_blanks(unit);
	if (!*unit)
		number *= 1e9;
	else if (strchr(prefixes, tolower((unsigned char)*unit)))
		number *=
			pow(1e3, 1 + strchr(prefixes, tolower((unsigned char)*unit++)) - prefixes);
	if (!is_among(unit, units) || (*unit == 'B' && tolower((unsigned char)unit[1]) != 'i') ||
	    !(number >= LEAST_RATE && number <= MOST_RATE))
		return false;
	*value = llround(number);
	return true;
}

static bool parse_size(const char *text, uint64_t *value)
{
	if (!take_number(&text, 0, value) || *value > MTU_MAX)
		return false;
	text = skip_blanks(text);
	if (is_among(text, (const char *const[]){ "k", "kb", "kib", NULL }))
		*value *= 1024;
	else if (!is_among(text, (const char *const[]){ "", "b", "bytes", NULL }))
		return false;
	return *value && *value <= MTU_MAX;
}

static bool parse_sl(const char *text, uint64_t *value)
{
	return number_from_text(text, SC_COUNT - 1, value);
}

/* With or without the bit of full membership, 0 is no partition. */
static bool parse_pkey(const char *text, uint64_t *value)
{
	return number_from_text(text, UINT16_MAX, value) && *value & INT16_MAX;
}

static const struct key {
	const char *name, *expected;
	bool (*parse)(const char *text, uint64_t *value);
	bool takes_unit;
} keys[FLOW_KEY_COUNT] = {
	[FLOW_RATE] = { "rate", "a rate in bits from 1kb/s up, such as 25Gb/s or 500Mb/s",
			parse_rate, true },
	[FLOW_SIZE] = { "size", "a packet's payload, from 1 to 10240 bytes", parse_size, true },
	[FLOW_SL] = { "sl", "a number from 0 to 31", parse_sl },
	[FLOW_PKEY] = { "pkey", "a P_Key, such as 0x8001", parse_pkey },
};

/* Whether the word is the name, alone or before the separator. */
static bool starts_with(const char *word, const char *name, const char *separator)
{
	size_t length = strlen(name);

	return !strncasecmp(word, name, length) && strchr(separator, word[length]);
}

static enum flow_key key_of(const char *word)
{
	enum flow_key key = 0;

	while (key < FLOW_KEY_COUNT && !starts_with(word, keys[key].name, "="))
		key++;
	return key;
}

static enum flow_pattern pattern_of(const char *word)
{
	for (enum flow_pattern pattern = PATTERN_SHIFT; pattern < PATTERN_COUNT; pattern++)
		if (starts_with(word, pattern_names[pattern], ":"))
			return pattern;
	return PATTERN_PAIR;
}

bool flow_words_name_file(int count, char *const *words)
{
	return pattern_of(words[0]) == PATTERN_PAIR &&
	       (count == 1 || key_of(words[1]) < FLOW_KEY_COUNT);
}

bool flow_word_is_reserved(const char *word)
{
	return pattern_of(word) != PATTERN_PAIR || key_of(word) < FLOW_KEY_COUNT ||
	       is_among(word, (const char *const[]){ "softhfi", "traffic", NULL });
}

/* Takes KEY VALUE or KEY=VALUE. A unit may follow as a word of its own. */
static char *take_key(struct flow_keys *found, char *const **cursor, char *const *end)
{
	const char *word = *(*cursor)++, *equals = strchr(word, '=');
	enum flow_key key = key_of(word);

	if (key == FLOW_KEY_COUNT)
		return xasprintf("a flow has no '%s'; it takes: rate size sl pkey", word);
	if (found->given & BIT(key))
		return xasprintf("%s is given twice", keys[key].name);
	if (!equals && *cursor == end)
		return xasprintf("%s needs a value", keys[key].name);

	const char *value = equals ? equals + 1 : *(*cursor)++;
	bool has_unit = keys[key].takes_unit && *cursor < end &&
			isalpha((unsigned char)***cursor) && key_of(**cursor) == FLOW_KEY_COUNT;
	char *text = has_unit ? xasprintf("%s %s", value, *(*cursor)++) : xstrdup(value);
	char *error =
		keys[key].parse(text, &found->value[key]) ?
			NULL :
			xasprintf("%s '%s' is not %s", keys[key].name, text, keys[key].expected);

	found->given |= BIT(key);
	free(text);
	return error;
}

char *flow_parse_keys(struct flow_keys *found, int count, char *const *words)
{
	char *error = NULL;

	*found = (struct flow_keys){ 0 };
	for (char *const *end = words + count; words < end && !error;)
		error = take_key(found, &words, end);
	return error;
}

static char *parse_pattern(struct flow_line *flow, const char *word)
{
	const char *colon = strchr(word, ':');
	uint64_t shift;

	if (flow->pattern == PATTERN_INCAST) {
		flow->to = colon ? colon + 1 : "";
		return *flow->to ? NULL : xstrdup("incast needs a host, as in incast:host7");
	}
	if (flow->pattern != PATTERN_SHIFT)
		return colon ? xasprintf("%s takes nothing after it",
					 pattern_names[flow->pattern]) :
			       NULL;
	if (!colon || !number_from_text(colon + 1, UINT32_MAX, &shift) || !shift)
		return xasprintf("'%s' is not a shift by 1 or more, such as shift:4", word);
	flow->shift = shift;
	return NULL;
}

char *flow_parse(struct flow_line *flow, int count, char *const *words)
{
	if (!count)
		return xstrdup(FORMS);
	if (flow_words_name_file(count, words))
		return xasprintf("'%s' is neither two hosts nor a pattern: " FORMS, words[0]);
	*flow = (struct flow_line){ .pattern = pattern_of(words[0]) };
	if (flow->pattern != PATTERN_PAIR)
		return parse_pattern(flow, words[0]) ?:
			       flow_parse_keys(&flow->keys, count - 1, words + 1);
	flow->from = words[0];
	flow->to = words[1];
	return flow_parse_keys(&flow->keys, count - 2, words + 2);
}

char *flow_parse_line(struct flow_line *flow, char *line)
{
	char *words[MAX_WORDS] = { 0 };
	int count = 0, first = 0;

	while (!words_have_ended(line)) {
		if (count == MAX_WORDS)
			return xstrdup("there are too many words for one flow");
		words[count++] = line = (char *)skip_blanks(line);

		const char *problem = word_cut(&line, false);

		if (problem)
			return xstrdup(problem);
	}
	/* A command may be pasted whole. */
	first += count > 3 && !strcasecmp(words[0], "softhfi");
	if (count > first + 2 && !strcasecmp(words[first], "traffic") &&
	    !strcasecmp(words[first + 1], "add"))
		first += 2;
	else
		first = 0;
	return flow_parse(flow, count - first, words + first);
}

char *simulation_time_from_text(const char *text, uint64_t *nanoseconds)
{
	if (duration_from_text(text, nanoseconds) && *nanoseconds &&
	    *nanoseconds <= SIMULATION_MAX_NS)
		return NULL;
	return xasprintf("'%s' is not a time from 1ns to the limit of %jus, such as 2ms", text,
			 (uintmax_t)(SIMULATION_MAX_NS / NS_PER_S));
}

void flow_write(FILE *out, const struct flow_line *flow)
{
	const uint64_t *value = flow->keys.value, given = flow->keys.given;
	bool is_fast = value[FLOW_RATE] >= 1000000000;

	if (flow->pattern == PATTERN_PAIR)
		word_write(out, flow->from);
	else
		fputs(pattern_names[flow->pattern], out);
	if (flow->pattern == PATTERN_SHIFT)
		fprintf(out, ":%u", flow->shift);
	if (flow->to) {
		fputc(flow->pattern == PATTERN_PAIR ? ' ' : ':', out);
		word_write(out, flow->to);
	}
	if (given & BIT(FLOW_RATE))
		fprintf(out, " rate %.15g%cb/s", (double)value[FLOW_RATE] / (is_fast ? 1e9 : 1e6),
			is_fast ? 'G' : 'M');
	for (enum flow_key key = FLOW_SIZE; key < FLOW_KEY_COUNT; key++)
		if (given & BIT(key))
			fprintf(out, key == FLOW_PKEY ? " %s 0x%04jx" : " %s %ju", keys[key].name,
				(uintmax_t)value[key]);
}
