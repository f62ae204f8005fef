/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Port counters, as the PMA and sysfs show them. */
#pragma once

#include "trace/base/util.h"

#define DATA_VLS 8
#define VL_MANAGEMENT 15
#define FLIT_SIZE 8
#define WORD_SIZE 4

#define PORT_COUNTERS(C)                                               \
	C(xmit_data) /* bytes */                                       \
	C(rcv_data)                                                    \
	C(xmit_packets)                                                \
	C(rcv_packets)                                                 \
	C(multicast_xmit_packets)                                      \
	C(multicast_rcv_packets)                                       \
	C(xmit_wait)                                                   \
	C(congestion_discards)                                         \
	C(rcv_fecn)                                                    \
	C(rcv_becn)                                                    \
	C(xmit_time_congestion)                                        \
	C(xmit_wasted_bandwidth)                                       \
	C(xmit_wait_data)                                              \
	C(rcv_bubble)                                                  \
	C(mark_fecn)                                                   \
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

/* Each VL has its own of the counters of traffic, and of those from xmit_wait to xmit_discards. */
#define VL_TRAFFIC_COUNTERS (COUNTER_rcv_packets + 1)
#define VL_CONGESTION_COUNTERS (COUNTER_xmit_discards - COUNTER_xmit_wait + 1)
#define COUNTED_VLS (DATA_VLS + 1) /* the last is VL15 */
#define RECEIVE_CONTEXTS 160

/* What only an adapter's driver counts, for hw_counters. No manager reads or clears these. */
enum tally {
	TALLY_NONE,
	TALLY_RC_ACKS,
	TALLY_RC_QUEUED_ACKS,
	TALLY_RC_CREDIT_WAITS,
	TALLY_RC_RESENDS,
	TALLY_RC_TIMEOUTS,
	TALLY_RC_RESPONSE_GAPS,
	TALLY_RC_REQUEST_GAPS,
	TALLY_RC_DUPLICATES,
	TALLY_RNR_NAKS,
	TALLY_SEQUENCE_NAKS,
	TALLY_OTHER_NAKS,
	TALLY_LOOPED,
	TALLY_ICRC_ERRORS,
	TALLY_LENGTH_ERRORS,
	TALLY_EAGER_FULL,
	TALLY_TID_INVALID,
	TALLY_TID_GENERATION,
	TALLY_TID_SEQUENCE,
	TALLY_SEND_NO_VL,
	TALLY_SEND_TOO_LONG,
	TALLY_SEND_NO_LINK,
	TALLY_HEADER_OVERFLOWS, /* plus the number of the context */
	TALLY_COUNT = TALLY_HEADER_OVERFLOWS + RECEIVE_CONTEXTS
};

/* Kept apart, since most ports of a large fabric never count any of it. */
struct rare_counters {
	uint64_t vl[COUNTED_VLS][VL_CONGESTION_COUNTERS];
	uint64_t tally[TALLY_COUNT];
};

struct port_counters {
	uint64_t value[COUNTER_COUNT];
	/* Unicast packets are all less multicast, plus this, so that each clears on its own. */
	uint64_t unicast_offset[2]; /* transmitted, received */
	struct rare_counters *rare; /* NULL until used */
	uint64_t vl[COUNTED_VLS][VL_TRAFFIC_COUNTERS];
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

static inline bool counter_is_by_vl(enum counter counter)
{
	return counter < VL_TRAFFIC_COUNTERS ||
	       (counter >= COUNTER_xmit_wait && counter <= COUNTER_xmit_discards);
}

static inline struct rare_counters *counters_rare(struct port_counters *counters)
{
	if (unlikely(!counters->rare))
		counters->rare = xcalloc(1, sizeof(*counters->rare));
	return counters->rare;
}

/* A VL's share of a counter for which counter_is_by_vl() holds. */
static inline uint64_t *counter_of_vl(struct port_counters *counters, enum counter counter,
				      unsigned int vl)
{
	vl = MIN(vl, DATA_VLS);
	return counter < VL_TRAFFIC_COUNTERS ?
		       &counters->vl[vl][counter] :
		       &counters_rare(counters)->vl[vl][counter - COUNTER_xmit_wait];
}

/* For a counter that is kept by VL too. */
static inline void counters_add(struct port_counters *counters, enum counter counter,
				unsigned int vl, uint64_t amount)
{
	counters->value[counter] += amount;
	*counter_of_vl(counters, counter, vl) += amount;
}
