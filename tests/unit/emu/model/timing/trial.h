/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Flows on a rig with static routes. Expected values are worked out in the tests, by hand. */
#pragma once

#include "emu/model/traffic/simulation.h"
#include "tests/unit/rig.h"

/* One flow alone: 100 Gb/s, less 24 bytes of headers for 8192 of payload. */
#define L (100.0 * 8192 / 8216)

/* host0 to host3 are on sw0, and host4 to host7 on sw1. Routes use only the cable in sw0/47. */
#define TWO_SWITCHES "torus:2,hosts=4"

struct trial {
	struct rig *rig;
	struct flow_spec specs[16];
	size_t count;
	uint64_t seed;
	struct simulation *simulation;
};

struct trial *trial_new(const char *topology);
void trial_free(struct trial *trial);

struct port *trial_host(struct trial *trial, unsigned int number);
struct flow_spec *trial_add(struct trial *trial, unsigned int from, unsigned int to);
struct flow_spec *trial_pattern(struct trial *trial, enum flow_pattern pattern);
/* Simulates from the start. */
void trial_run(struct trial *trial, uint64_t microseconds);

struct flow_result trial_flow(struct trial *trial, size_t index);
struct port_load trial_port(struct trial *trial, const char *node, unsigned int number);
uint64_t trial_counter(struct trial *trial, const char *node, unsigned int number,
		       enum counter counter);

void set_lanes(struct port *port, uint8_t lanes);
/* Sends the settings of opafm.xml with CongestionControl enabled, as SMPs. */
void enable_congestion_control(struct rig *rig, bool marks_victims);

#define for_all_ports(rig, port)                                           \
	for (size_t node_ = 0; node_ < (rig)->fabric->node_count; node_++) \
		for_each_port((rig)->fabric->nodes[node_], port)

#define expect_near(value, wanted, percent) \
	ck_assert_double_eq_tol(value, wanted, (wanted) * (percent) / 100.0)
#define expect_rate(trial, flow, wanted) expect_near(trial_flow(trial, flow).gbps, wanted, 1)
