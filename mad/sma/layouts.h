/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The fields of the attributes that the SMA serves and the trace decodes: see mad/wire.h. */
#pragma once

#define PORT_STATES(F, t)              \
	F(t, led, 1, 1, 1)             \
	F(t, config_started, 1, 2, 1)  \
	F(t, neighbor_normal, 1, 3, 1) \
	F(t, offline_reason, 1, 4, 4)  \
	F(t, physical, 3, 0, 4)        \
	F(t, logical, 3, 4, 4)

#define PORT_STATE_INFO(F, t)    \
	F(t, tx_width, 4, 0, 16) \
	F(t, rx_width, 6, 0, 16)

#define OPA_PORT_INFO(F, t)                   \
	F(t, lid, 0, 0, 32)                   \
	F(t, flow_control_mask, 4, 0, 32)     \
	F(t, vl_cap, 9, 3, 5)                 \
	F(t, vl_high_limit, 10, 0, 16)        \
	F(t, vl_preempt_limit, 12, 0, 16)     \
	F(t, high_arbitration_cap, 14, 0, 8)  \
	F(t, low_arbitration_cap, 15, 0, 8)   \
	F(t, states, 16, 0, 32)               \
	F(t, port_type, 20, 4, 4)             \
	F(t, lid_masks, 21, 0, 8)             \
	F(t, mkey_protection, 22, 0, 2)       \
	F(t, lmc, 22, 4, 4)                   \
	F(t, sm_sl, 23, 3, 5)                 \
	F(t, init_reason, 24, 0, 4)           \
	F(t, enforce_inbound, 24, 4, 1)       \
	F(t, enforce_outbound, 24, 5, 1)      \
	F(t, operational_vls, 25, 3, 5)       \
	F(t, pkey_8b, 26, 0, 16)              \
	F(t, pkey_10b, 28, 0, 16)             \
	F(t, mkey_violations, 30, 0, 16)      \
	F(t, pkey_violations, 32, 0, 16)      \
	F(t, qkey_violations, 34, 0, 16)      \
	F(t, trap_qpn, 36, 0, 32)             \
	F(t, sa_qpn, 40, 0, 32)               \
	F(t, neighbor_port, 44, 0, 8)         \
	F(t, down_reason, 45, 0, 8)           \
	F(t, neighbor_down_reason, 46, 0, 8)  \
	F(t, reregister, 47, 0, 1)            \
	F(t, subnet_timeout, 47, 3, 5)        \
	F(t, speeds_supported, 48, 0, 16)     \
	F(t, speeds_enabled, 50, 0, 16)       \
	F(t, speed_active, 52, 0, 16)         \
	F(t, widths_supported, 54, 0, 16)     \
	F(t, widths_enabled, 56, 0, 16)       \
	F(t, width_active, 58, 0, 16)         \
	F(t, downgrades_supported, 60, 0, 16) \
	F(t, downgrades_enabled, 62, 0, 16)   \
	F(t, tx_width, 64, 0, 16)             \
	F(t, rx_width, 66, 0, 16)             \
	F(t, link_modes, 68, 0, 16)           \
	F(t, crc_supported, 70, 4, 4)         \
	F(t, crc_enabled, 71, 0, 4)           \
	F(t, crc_active, 71, 4, 4)            \
	F(t, active_optimize, 73, 1, 1)       \
	F(t, formats_supported, 74, 0, 16)    \
	F(t, formats_enabled, 76, 0, 16)      \
	F(t, interleave, 78, 0, 16)           \
	F(t, preemption, 80, 0, 64)           \
	F(t, error_action, 92, 0, 32)         \
	F(t, mkey_lease_period, 98, 0, 16)    \
	F(t, vl15_initial, 101, 1, 12)        \
	F(t, vl15_credit_rate, 102, 5, 5)     \
	F(t, buffer_unit, 103, 5, 3)          \
	F(t, sm_lid, 108, 0, 32)              \
	F(t, mkey, 112, 0, 64)                \
	F(t, gid_prefix, 120, 0, 64)          \
	F(t, mtus, 128, 0, 128)               \
	F(t, transmit_queues, 144, 0, 256)    \
	F(t, neighbor_guid, 208, 0, 64)       \
	F(t, capabilities, 216, 0, 32)        \
	F(t, capabilities3, 222, 0, 16)       \
	F(t, buffer_space, 228, 0, 16)        \
	F(t, replay_buffer, 234, 0, 8)        \
	F(t, management_allowed, 236, 4, 1)   \
	F(t, neighbor_is_switch, 236, 6, 2)   \
	F(t, mtu_cap, 237, 4, 4)              \
	F(t, response_time, 238, 3, 5)        \
	F(t, arrival_port, 239, 0, 8)

#define IB_PORT_INFO(F, t)                       \
	F(t, mkey, 0, 0, 64)                     \
	F(t, gid_prefix, 8, 0, 64)               \
	F(t, lid, 16, 0, 16)                     \
	F(t, sm_lid, 18, 0, 16)                  \
	F(t, capabilities, 20, 0, 32)            \
	F(t, mkey_lease_period, 26, 0, 16)       \
	F(t, arrival_port, 28, 0, 8)             \
	F(t, widths_enabled, 29, 0, 8)           \
	F(t, widths_supported, 30, 0, 8)         \
	F(t, width_active, 31, 0, 8)             \
	F(t, speeds_supported, 32, 0, 4)         \
	F(t, state, 32, 4, 4)                    \
	F(t, phys_state, 33, 0, 4)               \
	F(t, down_default, 33, 4, 4)             \
	F(t, mkey_protection, 34, 0, 2)          \
	F(t, lmc, 34, 5, 3)                      \
	F(t, speed_active, 35, 0, 4)             \
	F(t, speeds_enabled, 35, 4, 4)           \
	F(t, mtu, 36, 0, 4)                      \
	F(t, sm_sl, 36, 4, 4)                    \
	F(t, vl_cap, 37, 0, 4)                   \
	F(t, vl_high_limit, 38, 0, 8)            \
	F(t, high_arbitration_cap, 39, 0, 8)     \
	F(t, low_arbitration_cap, 40, 0, 8)      \
	F(t, mtu_cap, 41, 4, 4)                  \
	F(t, transmit_queue, 42, 0, 8)           \
	F(t, operational_vls, 43, 0, 4)          \
	F(t, enforce_inbound, 43, 4, 1)          \
	F(t, enforce_outbound, 43, 5, 1)         \
	F(t, mkey_violations, 44, 0, 16)         \
	F(t, pkey_violations, 46, 0, 16)         \
	F(t, qkey_violations, 48, 0, 16)         \
	F(t, guid_cap, 50, 0, 8)                 \
	F(t, reregister, 51, 0, 1)               \
	F(t, subnet_timeout, 51, 3, 5)           \
	F(t, response_time, 52, 3, 5)            \
	F(t, physical_error_threshold, 53, 0, 4) \
	F(t, overrun_threshold, 53, 4, 4)        \
	F(t, capabilities2, 60, 0, 16)           \
	F(t, extended_active, 62, 0, 4)          \
	F(t, extended_supported, 62, 4, 4)       \
	F(t, extended_enabled, 63, 3, 5)

#define MELLANOX_INFO(F, t)      \
	F(t, supported, 7, 0, 8) \
	F(t, enabled, 11, 0, 8)  \
	F(t, active, 15, 0, 8)

#define OPA_SWITCH_INFO(F, t)             \
	F(t, lft_cap, 0, 0, 32)           \
	F(t, group_by_lid_cap, 4, 0, 32)  \
	F(t, mft_cap, 8, 0, 32)           \
	F(t, lft_top, 12, 0, 32)          \
	F(t, mft_top, 16, 0, 32)          \
	F(t, packet_life, 67, 0, 5)       \
	F(t, port_state_change, 67, 5, 1) \
	F(t, pkey_count, 70, 0, 16)       \
	F(t, group_cap, 72, 0, 8)         \
	F(t, group_top, 73, 0, 8)         \
	F(t, routing_supported, 74, 0, 8) \
	F(t, routing_enabled, 75, 0, 8)   \
	F(t, enhanced_port0, 76, 4, 1)    \
	F(t, lid_masks, 77, 0, 8)         \
	F(t, adaptive_routing, 78, 0, 16) \
	F(t, can_adapt, 81, 7, 1)

#define IB_SWITCH_INFO(F, t)                 \
	F(t, lft_cap, 0, 0, 16)              \
	F(t, mft_cap, 4, 0, 16)              \
	F(t, lft_top, 6, 0, 16)              \
	F(t, packet_life, 11, 0, 5)          \
	F(t, port_state_change, 11, 5, 1)    \
	F(t, sl_map_wildcards, 11, 7, 1)     \
	F(t, pkey_count, 14, 0, 16)          \
	F(t, can_enforce_inbound, 16, 0, 1)  \
	F(t, can_enforce_outbound, 16, 1, 1) \
	F(t, enhanced_port0, 16, 4, 1)       \
	F(t, mft_top, 18, 0, 16)

/* BufferControlTable is a row of these: one for the whole port, then one for each of 32 VLs. */
#define BUFFER_LIMITS(F, t)       \
	F(t, dedicated, 0, 0, 16) \
	F(t, shared, 2, 0, 16)

#define SC_MULTISET(F, t)        \
	F(t, ingress, 0, 0, 256) \
	F(t, egress, 32, 0, 256) \
	F(t, map, 64, 0, 256)

#define NOTICE_HEADER(F, t)      \
	F(t, generic, 0, 0, 1)   \
	F(t, type, 0, 1, 7)      \
	F(t, producer, 1, 0, 24) \
	F(t, number, 4, 0, 16)

/* The details of the different traps overlay one another. */
#define OPA_NOTICE(F, t)                    \
	NOTICE_HEADER(F, t)                 \
	F(t, issuer, 8, 0, 32)              \
	F(t, link_lid, 32, 0, 32)           \
	F(t, change_lid, 32, 0, 32)         \
	F(t, capabilities, 36, 0, 32)       \
	F(t, capabilities3, 42, 0, 16)      \
	F(t, description_changed, 45, 7, 1) \
	F(t, mkey_lid, 32, 0, 32)           \
	F(t, dr_slid, 36, 0, 32)            \
	F(t, method, 40, 0, 8)              \
	F(t, directed, 41, 0, 1)            \
	F(t, truncated, 41, 1, 1)           \
	F(t, hop_count, 41, 2, 6)           \
	F(t, attribute, 42, 0, 16)          \
	F(t, modifier, 44, 0, 32)           \
	F(t, mkey, 48, 0, 64)               \
	F(t, return_path, 56, 0, 240)       \
	F(t, slid, 32, 0, 32)               \
	F(t, dlid, 36, 0, 32)               \
	F(t, key, 40, 0, 32)                \
	F(t, sl, 44, 0, 5)                  \
	F(t, source_qpn, 81, 0, 24)         \
	F(t, destination_qpn, 85, 0, 24)

#define IB_NOTICE(F, t)                     \
	NOTICE_HEADER(F, t)                 \
	F(t, issuer, 6, 0, 16)              \
	F(t, link_lid, 10, 0, 16)           \
	F(t, change_lid, 12, 0, 16)         \
	F(t, capabilities, 16, 0, 32)       \
	F(t, capabilities2, 22, 0, 16)      \
	F(t, other_changes, 15, 7, 1)       \
	F(t, description_changed, 21, 7, 1) \
	F(t, mkey_lid, 12, 0, 16)           \
	F(t, dr_slid, 14, 0, 16)            \
	F(t, method, 16, 0, 8)              \
	F(t, attribute, 18, 0, 16)          \
	F(t, modifier, 20, 0, 32)           \
	F(t, mkey, 24, 0, 64)               \
	F(t, directed, 33, 0, 1)            \
	F(t, truncated, 33, 1, 1)           \
	F(t, hop_count, 33, 2, 6)           \
	F(t, return_path, 34, 0, 240)       \
	F(t, slid, 12, 0, 16)               \
	F(t, dlid, 14, 0, 16)               \
	F(t, key, 16, 0, 32)                \
	F(t, sl, 20, 0, 4)                  \
	F(t, source_qpn, 21, 0, 24)         \
	F(t, destination_qpn, 25, 0, 24)
