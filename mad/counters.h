/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Port counters, as the PMA and sysfs show them. */
#pragma once

#include "trace/util.h"

#define DATA_VLS 8
#define VL_MANAGEMENT 15
#define FLIT_SIZE 8

#define PORT_COUNTERS(C)                                               \
	C(xmit_data) /* bytes */                                       \
	C(rcv_data)                                                    \
	C(xmit_packets)                                                \
	C(rcv_packets)                                                 \
	C(multicast_xmit_packets)                                      \
	C(multicast_rcv_packets)                                       \
	C(xmit_wait)                                                   \
	C(xmit_discards)                                               \
	C(xmit_constraint_errors)                                      \
	C(rcv_constraint_errors)                                       \
	C(rcv_errors)                                                  \
	C(rcv_switch_relay_errors)                                     \
	C(rcv_remote_physical_errors)                                  \
	C(local_link_integrity_errors)                                 \
	C(excessive_buffer_overruns)                                   \
	C(fm_config_errors)                                            \
	C(uncorrectable_errors)                                        \
	C(symbol_errors)                                               \
	C(link_error_recovery)                                         \
	C(link_downed)                                                 \
	C(vl15_dropped)                                                \
	C(rcv_header_overflows) /* the driver's own, in hw_counters */ \
	C(driver_drops)

enum counter {
#define C(name) COUNTER_##name,
	PORT_COUNTERS(C)
#undef C
	COUNTER_COUNT
};

struct vl_counters {
	uint64_t xmit_data;
	uint64_t rcv_data;
	uint64_t xmit_packets;
	uint64_t rcv_packets;
};

struct port_counters {
	uint64_t value[COUNTER_COUNT];
	/* Unicast packets are all less multicast, plus this, so that each clears on its own. */
	uint64_t unicast_offset[2]; /* transmitted, received */
	struct vl_counters vl[DATA_VLS + 1]; /* the last is VL15 */
};

/* In the order of the PMA's ErrorInfo. */
enum error_kind {
	ERROR_RCV,
	ERROR_OVERRUN,
	ERROR_XMIT_CONSTRAINT,
	ERROR_RCV_CONSTRAINT,
	ERROR_SWITCH_RELAY,
	ERROR_UNCORRECTABLE,
	ERROR_FM_CONFIG,
	ERROR_KINDS
};

struct error_info {
	bool latched;
	uint8_t code;
	uint16_t pkey;
	uint32_t slid;
	uint32_t dlid;
};

extern const char *const counter_names[COUNTER_COUNT];

static inline struct vl_counters *counters_of_vl(struct port_counters *counters, unsigned int vl)
{
	return &counters->vl[MIN(vl, DATA_VLS)];
}
