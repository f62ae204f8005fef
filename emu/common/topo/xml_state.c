/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The counters and routes of opareport -o snapshot -s -r. */
#include "emu/common/topo/xml.h"

static const struct {
	const char *name;
	enum counter counter;
} counters[] = {
	{ "XmitData", COUNTER_xmit_data },
	{ "RcvData", COUNTER_rcv_data },
	{ "XmitPkts", COUNTER_xmit_packets },
	{ "RcvPkts", COUNTER_rcv_packets },
	{ "MulticastXmitPkts", COUNTER_multicast_xmit_packets },
	{ "MulticastRcvPkts", COUNTER_multicast_rcv_packets },
	{ "XmitWait", COUNTER_xmit_wait },
	{ "CongDiscards", COUNTER_congestion_discards },
	{ "RcvFECN", COUNTER_rcv_fecn },
	{ "RcvBECN", COUNTER_rcv_becn },
	{ "XmitTimeCong", COUNTER_xmit_time_congestion },
	{ "XmitWastedBW", COUNTER_xmit_wasted_bandwidth },
	{ "XmitWaitData", COUNTER_xmit_wait_data },
	{ "RcvBubble", COUNTER_rcv_bubble },
	{ "MarkFECN", COUNTER_mark_fecn },
	{ "RcvConstraintErrors", COUNTER_rcv_constraint_errors },
	{ "RcvSwitchRelayErrors", COUNTER_rcv_switch_relay_errors },
	{ "XmitDiscards", COUNTER_xmit_discards },
	{ "XmitConstraintErrors", COUNTER_xmit_constraint_errors },
	{ "RcvRemotePhysicalErrors", COUNTER_rcv_remote_physical_errors },
	{ "LocalLinkIntegrityErrors", COUNTER_local_link_integrity_errors },
	{ "RcvErrors", COUNTER_rcv_errors },
	{ "ExcessiveBufferOverruns", COUNTER_excessive_buffer_overruns },
	{ "FMConfigErrors", COUNTER_fm_config_errors },
	{ "LinkErrorRecovery", COUNTER_link_error_recovery },
	{ "LinkDowned", COUNTER_link_downed },
	{ "UncorrectableErrors", COUNTER_uncorrectable_errors },
};

static const char *const tables[] = {
	[TOPO_LFT] = "LinearFDB",
	[TOPO_MFT] = "MulticastFDB",
	[TOPO_GROUP_BY_LID] = "PortGroupFDB",
	[TOPO_GROUPS] = "PortGroupElements",
};

bool xml_is_table(const char *name, enum topo_table *table)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (!strcasecmp(name, tables[i])) {
			*table = i;
			return true;
		}
	}
	return false;
}

struct xml_entry xml_entry_of(const char **attributes)
{
	struct xml_entry entry = { .index = UINT64_MAX };

	for (; *attributes; attributes += 2) {
		const char *name = attributes[0], *cursor = attributes[1];

		if (!strcasecmp(name, "pos"))
			take_number(&cursor, 0, &entry.word);
		else if (!strcasecmp(name, "LID") || !strcasecmp(name, "PortGroupNumber") ||
			 !strcasecmp(name, "Seg"))
			take_number(&cursor, 0, &entry.index);
	}
	return entry;
}

bool xml_read_number(struct topo_builder *builder, const char *name, const char *value,
		     uint64_t most, uint64_t *number)
{
	const char *cursor = value;

	if (take_number(&cursor, 0, number) && !*cursor && *number <= most)
		return true;
	*number = 0;
	return topo_fail(builder, "<%s> takes a number from 0 to %#jx, not \"%.40s\"", name,
			 (uintmax_t)most, value);
}

void xml_read_port_status(struct topo_builder *builder, struct xml_record *port, const char *name,
			  const char *value)
{
	uint64_t number;

	if (!strcasecmp(name, "LinkQualityIndicator") &&
	    xml_read_number(builder, name, value, LINK_QUALITY_BEST, &number))
		topo_port_state(&port->state)->link_quality = number;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		enum counter counter = counters[i].counter;
		bool is_data = counter == COUNTER_xmit_data || counter == COUNTER_rcv_data;

		if (!strcasecmp(name, counters[i].name) &&
		    xml_read_number(builder, name, value, UINT64_MAX, &number))
			topo_set_counter(&port->state, counter, number, is_data ? FLIT_SIZE : 1);
	}
}

void xml_read_switch_info(struct topo_builder *builder, struct xml_record *node, const char *name,
			  const char *value)
{
	struct switch_state *sw = topo_tables(&node->tables);
	uint64_t number;

	if (!strcasecmp(name, "LinearFDBTop") &&
	    xml_read_number(builder, name, value, LID16_MULTICAST_BASE - 1, &number))
		sw->lft_top = number;
	if (!strcasecmp(name, "MulticastFDBTop") &&
	    xml_read_number(builder, name, value, UINT32_MAX, &number))
		sw->mft_top = number <= UINT16_MAX ? lid_from_16(number) : number;
	if (!strcasecmp(name, "PortGroupTop") &&
	    xml_read_number(builder, name, value, UINT8_MAX, &number))
		sw->group_top = number;
	if (!strcasecmp(name, "AdaptiveRouting") &&
	    xml_read_number(builder, name, value, UINT16_MAX, &number))
		sw->adaptive_routing = number;
}
