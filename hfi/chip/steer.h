/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Which receive context a packet goes to. */
#pragma once

#include "hfi/chip/kdeth.h"
#include "hfi/chip/rhf.h"

#define RSM_RULES 4
#define STEERING_MAP_SIZE 256

/*
 * Receive side mapping. An offset is 64 times a quadword of the header plus a bit of it, counted
 * from the low end. Quadwords are big-endian in a 9B packet, and little-endian in a 16B one.
 */
struct rsm_rule {
	bool enabled;
	uint8_t type; /* enum rhf_type */
	uint8_t base; /* in rsm_map */
	struct {
		uint16_t offset;
		uint8_t mask, value;
	} match[2]; /* both must hold */
	struct {
		uint16_t offset;
		uint8_t width;
	} index[2]; /* their exclusive or is added to `base` */
};

/* The receive side's settings for a whole chip. Any values are safe, and may change at any time. */
struct steering {
	bool enabled; /* the port takes packets */
	bool bypass_as_9b; /* ours: a 16B packet is steered by its QP, and its header is not split */
	uint8_t pkey_types; /* a bit for each rhf_type whose P_Key must be in the port's table */
	uint8_t vl15_context;
	uint8_t multicast_context;
	uint8_t bypass_context;
	struct rsm_rule rules[RSM_RULES];
	uint8_t rsm_map[STEERING_MAP_SIZE];
	uint8_t qp_map[STEERING_MAP_SIZE];
};

unsigned int steer(const struct steering *steering, const struct packet *packet);

/* The QP map ignores a QPN's lowest bit. */
static inline unsigned int steer_qp(const struct steering *steering, uint32_t qpn)
{
	return steering->qp_map[(qpn >> 1) % STEERING_MAP_SIZE];
}

static inline enum rhf_type packet_type(const struct packet *packet)
{
	if (!packet_is_kdeth(packet))
		return packet->bypass ? RHF_BYPASS : RHF_IB;
	return kdeth_control(packet_kdeth(packet)) == TID_EAGER ? RHF_EAGER : RHF_EXPECTED;
}
