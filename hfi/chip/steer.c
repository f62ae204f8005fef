// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/steer.h"

/* What lies beyond the header reads as 0. */
static uint8_t header_bits(const struct packet *packet, unsigned int offset)
{
	size_t at = offset / 64 * sizeof(uint64_t);
	uint64_t word = 0;

	if (at < packet->header_length)
		memcpy(&word, packet->header + at, MIN(sizeof(word), packet->header_length - at));
	return (packet->bypass ? le64toh(word) : be64toh(word)) >> offset % 64;
}

static bool rule_matches(const struct rsm_rule *rule, const struct packet *packet)
{
	if (!rule->enabled || rule->type != packet_type(packet))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(rule->match); i++)
		if ((header_bits(packet, rule->match[i].offset) & rule->match[i].mask) !=
		    rule->match[i].value)
			return false;
	return true;
}

static uint8_t rule_entry(const struct rsm_rule *rule, const struct packet *packet)
{
	uint8_t index = 0;

	for (size_t i = 0; i < ARRAY_SIZE(rule->index); i++)
		index ^= header_bits(packet, rule->index[i].offset) &
			 wire_mask(MIN(rule->index[i].width, 8));
	return rule->base + index;
}

unsigned int steer(const struct steering *steering, const struct packet *packet)
{
	if (packet_sc(packet) == SC_MANAGEMENT)
		return steering->vl15_context;
	for (const struct rsm_rule *rule = steering->rules; rule < steering->rules + RSM_RULES;
	     rule++)
		if (rule_matches(rule, packet))
			return steering->rsm_map[rule_entry(rule, packet)];
	if (packet->bypass && !steering->bypass_as_9b)
		return steering->bypass_context;
	if (packet_is_kdeth(packet))
		return bth_kdeth_context(packet_bth(packet));
	if (lid_is_multicast(packet_dlid(packet)))
		return steering->multicast_context;
	return steer_qp(steering, packet_qpn(packet));
}
