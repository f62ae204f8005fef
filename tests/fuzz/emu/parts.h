/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A fabric in several parts on one virtual clock, joined by a network that misbehaves on request. */
#pragma once

#include "emu/model/udp/trunk.h"
#include "tests/unit/rig.h"

#define MAX_TEST_PARTS 3
/* Of the default fabric. Part 0 has host0 and sw0, and part 1 has host2 and sw1. */
#define TWO_PARTS "a 10.0.0.1:1 host[01] sw0\nb 10.0.0.2:1 host[23] sw1\n"
#define THREE_PARTS "a 10.0.0.1:1 host0 sw0\nb 10.0.0.2:1 host[23] sw1\nc 10.0.0.3:1 host1\n"

struct test_part {
	struct network network;
	struct parts *parts;
	struct rig *rig; /* NULL while it does not run */
	struct placement_file *placement;
	struct cables *cables;
	bool is_cut_off;
	bool is_mute; /* it still hears */
};

struct parts {
	struct test_part part[MAX_TEST_PARTS];
	TAILQ_HEAD(, datagram) in_flight;
	uint32_t datagram_size;
	unsigned int lost, repeated, overtaking, damaged; /* in a hundred datagrams */
	unsigned int seed;
	uint64_t runs;
};

struct parts *parts_new(unsigned int seed);
void parts_free(struct parts *parts);

/* Starts a part of a statically routed fabric. */
void parts_start(struct parts *parts, uint32_t index, const char *topology, const char *placement);
/* Without `goodbye`, as if it were killed. */
void parts_stop(struct parts *parts, uint32_t index, bool goodbye);

void parts_advance(struct parts *parts, uint64_t duration);

/* Gives a frame its right checksum. */
void frame_seal(uint8_t *frame, size_t size);
