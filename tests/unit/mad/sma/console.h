/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A manager's seat on host0 of the default fabric. Tests spell out attribute numbers and byte
 * offsets from the kernel's and the tools' headers, so that they do not share the code's layouts.
 */
#pragma once

#include "mad/core/agent.h"
#include "tests/unit/rig.h"

#define HERE ""
#define SW0 "\1"
#define HOST1 "\1\2"
#define SW1 "\1\57"

enum {
	OK = 0,
	UNSUPPORTED = 0x0c,
	INVALID = 0x1c,
	NO_REPLY = -1
};
enum {
	GET = 1,
	SET = 2,
	IB = 1,
	OPA = 0x80
};
enum {
	PORT_INFO = 0x15,
	SWITCH_INFO = 0x12,
	ONE = 1 << 24,
	START = 1 << 9,
	ALL = 1 << 8
};

struct console {
	struct rig *rig;
	struct port *port;
	struct mad_agent *smi, *gsi;
	uint8_t dialect;
	uint8_t class_version; /* 0 for the dialect's */
	uint64_t mkey;
	uint8_t data[MAD_SIZE_OPA]; /* of the next request, and then of its reply */
	size_t length; /* of the reply's data */
	int status;
	uint8_t trap[MAD_SIZE_IB];
	unsigned int trap_count;
};

struct console *console_new(struct rig *rig, uint8_t dialect);
void console_leave(struct console *console);
/* Frees the rig too. */
void console_free(struct console *console);

/* These give the status. A Set sends `data`, so a Get and a Set read, change and write. */
int ask(struct console *console, uint8_t method, const char *path, uint16_t id, uint32_t modifier);
int ask_pma(struct console *console, uint8_t method, const char *node, uint16_t id,
	    uint32_t modifier);
/* A Get(PortInfo) that succeeds, with the states cleared so that writing it back keeps them. */
void read_port(struct console *console, const char *path, uint8_t port);
int write_port(struct console *console, const char *path, uint32_t port);
void repress(struct console *console, const char *node, uint64_t tid);

static inline uint64_t peek(const uint8_t *data, size_t at, size_t bytes)
{
	uint64_t value = 0;

	while (bytes--)
		value = value << 8 | data[at++];
	return value;
}

static inline void poke(uint8_t *data, size_t at, size_t bytes, uint64_t value)
{
	for (; bytes--; value >>= 8)
		data[at + bytes] = value;
}
