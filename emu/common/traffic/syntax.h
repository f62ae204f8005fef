/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The words of `softhfi traffic add`, which are also a line of a flow file. That is a stored format:
 * see docs/traffic.md.
 */
#pragma once

#include "emu/common/lines.h"

#define FLOWS_MAX 100000 /* as flow_spec_count() counts them */
#define FLOW_FILE_MAX_SIZE (12 << 20)
#define SIMULATION_MAX_NS (10 * NS_PER_S)

/* Patterns run over the hosts in the topology's order, each by its first cabled port. */
enum flow_pattern {
	PATTERN_PAIR, /* `from` to `to` */
	PATTERN_SHIFT, /* host i to host i + `shift`, wrapping round */
	PATTERN_PERMUTATION, /* drawn from the seed; no host sends to itself */
	PATTERN_ALLTOALL, /* one flow a host, which sends a packet to each other host in turn */
	PATTERN_INCAST, /* every other host to `to` */
	PATTERN_COUNT
};

enum flow_key {
	FLOW_RATE, /* bits of payload a second */
	FLOW_SIZE,
	FLOW_SL,
	FLOW_PKEY,
	FLOW_KEY_COUNT
};

struct flow_keys {
	uint64_t given; /* BIT(key) */
	uint64_t value[FLOW_KEY_COUNT]; /* 0 where not given */
};

struct flow_line {
	enum flow_pattern pattern;
	const char *from, *to; /* they lie in the words */
	uint32_t shift;
	struct flow_keys keys;
};

/* Whether the words are FILE [KEY VALUE]..., and neither a pair nor a pattern. */
bool flow_words_name_file(int count, char *const *words);
/* Whether a host of this name would be taken for something else. */
bool flow_word_is_reserved(const char *word);

/* These return NULL, or a message to free. */
char *flow_parse(struct flow_line *flow, int count, char *const *words);
char *flow_parse_keys(struct flow_keys *keys, int count, char *const *words);
char *flow_parse_line(struct flow_line *flow, char *line); /* cuts it up */
char *simulation_time_from_text(const char *text, uint64_t *nanoseconds);

/* Writes what flow_parse_line() reads, without a newline. */
void flow_write(FILE *out, const struct flow_line *flow);
