/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The words of `softhfi fault add`, parsed. The command checks them, and the daemon acts on them. */
#pragma once

#include "trace/base/util.h"

enum fault_kind {
	FAULT_DROP,
	FAULT_CORRUPT,
	FAULT_DELAY,
	FAULT_DUPLICATE,
	FAULT_REORDER,
	FAULT_SILENT,
	FAULT_SLOW,
	FAULT_BUSY,
	FAULT_FLAP,
	FAULT_REBOOT,
	FAULT_RAMP,
	FAULT_ERRNO,
	FAULT_SDMA,
	FAULT_HALT,
	FAULT_FREEZE,
	FAULT_KIND_COUNT
};

enum fault_key {
	KEY_PROBABILITY, /* in units of 1 / CERTAIN */
	KEY_COUNT,
	KEY_SKIP,
	KEY_DIRECTION, /* FAULT_OUT, FAULT_IN or both */
	KEY_OPCODE,
	KEY_CLASS,
	KEY_ATTRIBUTE,
	KEY_RHF,
	KEY_TIME, /* nanoseconds */
	KEY_PERIOD,
	KEY_COUNTER, /* enum counter */
	KEY_RATE,
	KEY_CALL,
	KEY_DEVICE,
	KEY_ERROR,
	KEY_ENGINE,
	KEY_CONTEXT,
	FAULT_KEY_COUNT
};

#define CERTAIN (UINT64_C(1) << 48)
#define FAULT_OUT 1
#define FAULT_IN 2
#define FAULT_NAME_SIZE 32
#define FAULT_MAX_WORDS (2 + 2 * FAULT_KEY_COUNT)

struct fault_spec {
	enum fault_kind kind;
	uint64_t given; /* BIT(key) */
	uint64_t value[FAULT_KEY_COUNT]; /* the default, where not given */
	char call[FAULT_NAME_SIZE];
	char device[FAULT_NAME_SIZE];
};

/* Parses KIND TARGET [KEY VALUE]..., but for TARGET. Returns NULL, or a message to free. */
char *fault_parse(struct fault_spec *spec, int count, const char *const *words);

const char *fault_kind_name(enum fault_kind kind);

/* Whether the fault sits on a port rather than a node. */
bool fault_is_of_port(enum fault_kind kind);

/* "250ms", "1.5s", "2min"; seconds without a unit. At most a day. */
bool duration_from_text(const char *text, uint64_t *nanoseconds);

static inline bool fault_has(const struct fault_spec *spec, enum fault_key key)
{
	return spec->given & BIT(key);
}
