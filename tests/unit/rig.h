/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* A whole fabric on a virtual clock. Time moves by fabric_advance(), work by fabric_settle(). */
#pragma once

#include "tests/unit/clock.h"
#include "tests/unit/unit.h"

struct rig {
	struct topology *topology;
	struct fabric *fabric;
	struct trace_writer *writer;
};

/* `topology` is what `softhfi up -t` takes, or NULL for the default. Ports start in Init. */
struct rig *rig_new(const char *topology, uint64_t seed);
/* The same with static LIDs and routes, and every cabled port Active. */
struct rig *rig_new_active(const char *topology, uint64_t seed);
void rig_free(struct rig *rig);

struct node *rig_node(struct rig *rig, const char *name);
struct port *rig_port(struct rig *rig, const char *name, unsigned int number);

/* Turns on events, as `softhfi trace enable` names them. `softhfi:drop` is on from the start. */
void rig_trace_enable(struct rig *rig, const char *events);
/* The trace so far as text, valid until the next call. */
const char *rig_trace(struct rig *rig);
/* How many of its lines hold `text`. */
unsigned int rig_trace_count(struct rig *rig, const char *text);
