/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/saved/format.h"

/* FIELD(key, member, ...) of TYPE; ELEMENT is one number of a member that has several. */
#define MEMBER(member) (((TYPE *)0)->member)
#define LIST(key, member, unit, ...)                                                   \
	{                                                                              \
		key, offsetof(TYPE, member), sizeof(MEMBER(member)), unit, __VA_ARGS__ \
	}
#define FIELD(key, member, ...) LIST(key, member, sizeof(MEMBER(member)), __VA_ARGS__)
#define FLAG(key, member) FIELD(key, member, .max = 1)
#define HEX(key, member) FIELD(key, member, FIELD_HEX)
#define TEXT(key, member) FIELD(key, member, FIELD_TEXT)
#define BYTES(key, member) LIST(key, member, 1, FIELD_BYTES)
#define MAP(key, member) LIST(key, member, 1, .max = SC_COUNT - 1)
#define WORD(key, member, names, ...) \
	FIELD(key, member, FIELD_WORD, ARRAY_SIZE(names) - 1, .words = names, __VA_ARGS__)

#define TYPE struct saved_header
const struct field saved_header_fields[] = {
	TEXT("manager", manager),     FIELD("manager_port", manager_port, .max = TOPO_MAX_PORTS),
	FLAG("reroute", reroute),     FLAG("traffic", traffic),
	TEXT("initiator", initiator), { 0 },
};
#undef TYPE

static const char *const types[] = { [SAVED_ADAPTER] = "adapter",
				     [SAVED_AGGREGATION_NODE] = "aggregation",
				     [SAVED_ROUTER] = "router",
				     [SAVED_SWITCH] = "switch" };

#define TYPE struct saved_node
const struct field saved_node_fields[] = {
	WORD("type", type, types),
	FIELD("ports", ports, .max = TOPO_MAX_PORTS, .usual = 1),
	HEX("guid", guid),
	HEX("system_guid", system_guid),
	HEX("vendor", vendor),
	HEX("device", device),
	FLAG("enhanced_port0", enhanced_port0),
	TEXT("description", description),
	TEXT("label", label),
	{ 0 },
};
#undef TYPE

#define TYPE struct switch_state
const struct field saved_switch_fields[] = {
	FIELD("lft_top", lft_top, .max = SAVED_LID_LIMIT - 1),
	HEX("mft_top", mft_top),
	FIELD("group_top", group_top),
	HEX("adaptive_routing", adaptive_routing),
	FIELD("packet_life", packet_life, .max = 31),
	FLAG("port_state_change", port_state_change),
	{ 0 },
};
#undef TYPE

static const char *const states[] = {
	[PORT_DOWN] = "down", [PORT_INIT] = "init", [PORT_ARMED] = "armed", [PORT_ACTIVE] = "active"
};
static const char *const dialects[] = {
	[DIALECT_NONE] = "none", [DIALECT_IB] = "ib", [DIALECT_OPA] = "opa"
};

#define TYPE struct saved_link
const struct field saved_link_fields[] = {
	WORD("state", port.state, states, .usual = PORT_DOWN),
	HEX("settings", settings),
	HEX("guid", port.guid),
	FIELD("lid", port.lid),
	FIELD("lmc", port.lmc, .max = 7),
	FIELD("kept_lid", kept_lid),
	FIELD("kept_lmc", kept_lmc, .max = 7),
	FIELD("sm_lid", port.sm_lid),
	FIELD("sm_sl", port.sm_sl, .max = SC_COUNT - 1),
	WORD("traps", port.manager_dialect, dialects),
	FIELD("gid_prefix", port.gid_prefix, FIELD_HEX, .usual = 0xfe80000000000000),
	FIELD("lanes", port.supported.lanes, .max = 12, .usual = 4),
	FIELD("lane_mbps", port.supported.lane_mbps, .usual = 25000),
	FIELD("trained_lanes", port.trained_lanes, .max = 12, .usual = 4),
	FIELD("trained_mbps", port.active.lane_mbps, .max = TOPO_XDR, .usual = 25000),
	FIELD("working_lanes", port.lane_limit, .max = 12),
	FIELD("quality", port.link_quality, .max = 5, .usual = 5),
	HEX("cable_serial", port.cable_serial),
	FIELD("link_ups", port.link_ups, .usual = 1),
	FIELD("init_reason", port.init_reason, .usual = 1),
	FIELD("down_reason", port.down_reason),
	FIELD("neighbor_down_reason", port.neighbor_down_reason),
	FIELD("neighbor_normal", port.neighbor_normal, .max = 1, .usual = 1),
	FLAG("config_started", port.config_started),
	FLAG("enforce_in", port.enforce_inbound),
	FLAG("enforce_out", port.enforce_outbound),
	FLAG("management_denied", port.management_denied),
	FLAG("led", port.led),
	FLAG("unplugged", unplugged),
	FLAG("disabled", disabled),
	FLAG("off", off),
	FLAG("no_driver", no_driver),
	{ 0 },
};
#undef TYPE

#define TYPE struct port_tables
const struct field saved_settings_fields[] = {
	LIST("pkeys", pkeys, 2, FIELD_HEX),
	MAP("sl_to_sc", sl_to_sc),
	MAP("sc_to_sl", sc_to_sl),
	MAP("sc_to_vl", sc_to_vl),
	MAP("sc_to_neighbor_vl", sc_to_neighbor_vl),
	MAP("sc_to_received_vl", sc_to_received_vl),
	LIST("vl_mtu", vl_mtu, 2, .max = MTU_MAX),
	FIELD("operational_vls", operational_vls),
	LIST("arbitration_low", vl_arbitration[0], 1),
	LIST("arbitration_high", vl_arbitration[1], 1),
	FIELD("vl_high_limit", vl_high_limit),
	FIELD("vl_preempt_limit", vl_preempt_limit),
	HEX("preemption", preemption),
	LIST("transmit_queues", transmit_queues, 1, FIELD_HEX),
	FIELD("shared_credits", buffers.overall_shared),
	LIST("vl_credits", buffers.vl, 2),
	FIELD("vl15_credit_rate", vl15_credit_rate),
	HEX("flow_control_mask", flow_control_mask),
	HEX("mkey", mkey),
	FIELD("mkey_lease_period", mkey_lease_period),
	FIELD("mkey_protection", mkey_protection, .max = 3),
	FIELD("subnet_timeout", subnet_timeout, .max = 31),
	FIELD("trap_qpn", trap_qpn),
	FIELD("sa_qpn", sa_qpn),
	HEX("widths_disabled", widths_disabled),
	HEX("speeds_disabled", speeds_disabled),
	HEX("downgrades_disabled", downgrades_disabled),
	FLAG("active_optimize", active_optimize),
	HEX("error_action", error_action),
	HEX("pkey_8b", pkey_8b),
	HEX("pkey_10b", pkey_10b),
	HEX("formats_enabled", formats_enabled),
	HEX("crc_enabled", crc_enabled),
	HEX("crc_trained", crc_trained),
	FIELD("physical_error_threshold", physical_error_threshold),
	FIELD("overrun_threshold", overrun_threshold),
	{ 0 },
};
#undef TYPE

#define TYPE struct port_counters
#define C(name) FIELD(#name, value[COUNTER_##name]),
const struct field saved_counter_fields[] = {
	PORT_COUNTERS(C) LIST("unicast_offsets", unicast_offset, 8),
	{ 0 },
};
#undef C
#undef TYPE

#define NTH(key, index, count)                                                                \
	{                                                                                     \
		key, (index) * sizeof(uint64_t), (count) * sizeof(uint64_t), sizeof(uint64_t) \
	}

#define C(name) NTH(#name, COUNTER_##name, 1),
const struct field saved_vl_fields[] = { PORT_COUNTERS(C){ 0 } };
#undef C

const struct field saved_tally_fields[] = {
	NTH("rc_acks", TALLY_RC_ACKS, 1),
	NTH("rc_queued_acks", TALLY_RC_QUEUED_ACKS, 1),
	NTH("rc_credit_waits", TALLY_RC_CREDIT_WAITS, 1),
	NTH("rc_resends", TALLY_RC_RESENDS, 1),
	NTH("rc_timeouts", TALLY_RC_TIMEOUTS, 1),
	NTH("rc_response_gaps", TALLY_RC_RESPONSE_GAPS, 1),
	NTH("rc_request_gaps", TALLY_RC_REQUEST_GAPS, 1),
	NTH("rc_duplicates", TALLY_RC_DUPLICATES, 1),
	NTH("rnr_naks", TALLY_RNR_NAKS, 1),
	NTH("sequence_naks", TALLY_SEQUENCE_NAKS, 1),
	NTH("other_naks", TALLY_OTHER_NAKS, 1),
	NTH("looped", TALLY_LOOPED, 1),
	NTH("icrc_errors", TALLY_ICRC_ERRORS, 1),
	NTH("length_errors", TALLY_LENGTH_ERRORS, 1),
	NTH("eager_full", TALLY_EAGER_FULL, 1),
	NTH("tid_invalid", TALLY_TID_INVALID, 1),
	NTH("tid_generation", TALLY_TID_GENERATION, 1),
	NTH("tid_sequence", TALLY_TID_SEQUENCE, 1),
	NTH("send_no_vl", TALLY_SEND_NO_VL, 1),
	NTH("send_too_long", TALLY_SEND_TOO_LONG, 1),
	NTH("send_no_link", TALLY_SEND_NO_LINK, 1),
	NTH("header_overflows", TALLY_HEADER_OVERFLOWS, RECEIVE_CONTEXTS),
	{ 0 },
};

#define TYPE struct port_extras
const struct field saved_violation_fields[] = {
	FIELD("mkey", violations[VIOLATION_MKEY]),
	FIELD("pkey", violations[VIOLATION_PKEY]),
	FIELD("qkey", violations[VIOLATION_QKEY]),
	{ 0 },
};
#undef TYPE

const char *const saved_error_kinds[ERROR_KINDS] = {
	[ERROR_RCV] = "rcv",
	[ERROR_OVERRUN] = "overrun",
	[ERROR_XMIT_CONSTRAINT] = "xmit_constraint",
	[ERROR_RCV_CONSTRAINT] = "rcv_constraint",
	[ERROR_SWITCH_RELAY] = "switch_relay",
	[ERROR_UNCORRECTABLE] = "uncorrectable",
	[ERROR_FM_CONFIG] = "fm_config",
};

#define TYPE struct error_info
const struct field saved_error_fields[] = {
	FLAG("latched", latched), FIELD("code", code), HEX("pkey", pkey),
	FIELD("slid", slid),	  FIELD("dlid", dlid), { 0 },
};
#undef TYPE

#define TYPE struct congestion_settings
const struct field saved_congestion_fields[] = {
	BYTES("adapter", adapter),
	BYTES("switch", whole_switch),
	BYTES("port", port),
	FIELD("table_limit", table_limit, .max = sizeof(MEMBER(table)) / sizeof(uint16_t) - 1),
	BYTES("table", table),
	{ 0 },
};
#undef TYPE

const struct field saved_cable_fields[] = {
	{ "page", 0, CABLE_PAGE_SIZE, 1, FIELD_BYTES },
	{ 0 },
};

#define TYPE struct saved_fault
const struct field saved_fault_fields[] = {
	FIELD("port", port, .max = TOPO_MAX_PORTS),
	TEXT("kind", kind),
	TEXT("settings", settings),
	FIELD("seen", seen),
	FIELD("hits", hits),
	HEX("random", random),
	FLAG("down", is_down),
	FIELD("age_ns", age, .max = INT64_MAX),
	FIELD("due_ns", due, .max = 24 * 3600 * NS_PER_S),
	{ 0 },
};
#undef TYPE

static void free_port(struct saved_port *saved)
{
	struct port *port = &saved->link.port;

	if (port->counters)
		free(port->counters->rare);
	free(port->counters);
	free(port->extras);
	free(port->sc_to_sc);
	free(port->vl_by_ingress);
	free(saved->congestion);
}

void saved_free_ports(struct topology *topology)
{
	struct saved *saved = topology->saved;

	for (uint32_t i = 0; saved->ports && i < saved->node_count; i++) {
		for (int number = 0; number <= topology->nodes[i].port_count; number++)
			free_port(&saved->ports[i][number]);
		free(saved->ports[i]);
	}
	free(saved->ports);
	saved->ports = NULL;
}

void saved_free(struct topology *topology)
{
	struct saved *saved = topology->saved;

	if (!saved)
		return;
	saved_free_ports(topology);
	while (saved->settings_count)
		free(saved->settings[--saved->settings_count]);
	while (saved->text_count)
		free(saved->texts[--saved->text_count]);
	free(saved->settings);
	free(saved->texts);
	free(saved->faults);
	free(saved->keys);
	free(saved->flows);
	free(saved->vacancies);
	free(saved->source);
	free(saved);
}
