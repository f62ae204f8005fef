// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The registers from which the driver's PMA and hw_counters read. They are the port's counters. */
#include "hfi/pci/function.h"

#define DCC(offset) (0x600000 + (offset))
#define LCB(offset) (R_DC_LCB + (offset))
#define RCV_32(index) (0x1000400 + 8 * (index))
#define RCV_64(index) (0x1000500 + 8 * (index))
#define SEND_32(index) (0x1800300 + 8 * (index))
#define SEND_64(index) (0x1800400 + 8 * (index))
#define RCV_HDR_OVFL_CNT 0x1100058

static const struct counter_register {
	uint32_t offset;
	enum counter counter;
	uint8_t unit; /* bytes, for data */
	bool by_vl; /* one for each VL, and last for VL15 */
	enum tally tally; /* in place of the counter */
} counters[] = {
	{ DCC(0x100), COUNTER_uncorrectable_errors },
	{ DCC(0x108), COUNTER_rcv_errors },
	{ DCC(0x110), COUNTER_fm_config_errors },
	{ DCC(0x118), COUNTER_rcv_remote_physical_errors },
	{ DCC(0x128), COUNTER_multicast_xmit_packets },
	{ DCC(0x130), COUNTER_multicast_rcv_packets },
	{ DCC(0x190), COUNTER_xmit_data, FLIT_SIZE },
	{ DCC(0x198), COUNTER_rcv_data, FLIT_SIZE },
	{ DCC(0x1a0), COUNTER_xmit_packets },
	{ DCC(0x1a8), COUNTER_rcv_packets },
	{ DCC(0x1b0), COUNTER_rcv_data, FLIT_SIZE, .by_vl = true },
	{ DCC(0x1f8), COUNTER_rcv_packets, .by_vl = true },
	{ DCC(0x240), COUNTER_rcv_fecn },
	{ DCC(0x248), COUNTER_rcv_fecn, .by_vl = true },
	{ DCC(0x290), COUNTER_rcv_becn },
	{ DCC(0x298), COUNTER_rcv_becn, .by_vl = true },
	{ DCC(0x2e0), COUNTER_rcv_bubble },
	{ DCC(0x2e8), COUNTER_rcv_bubble, .by_vl = true },
	{ DCC(0x330), COUNTER_mark_fecn },
	{ DCC(0x338), COUNTER_mark_fecn, .by_vl = true },
	{ LCB(0x358), COUNTER_local_link_integrity_errors },
	{ LCB(0x360), COUNTER_link_error_recovery },
	{ RCV_32(0), .tally = TALLY_LENGTH_ERRORS },
	{ RCV_32(6), .tally = TALLY_ICRC_ERRORS },
	{ RCV_32(10), COUNTER_excessive_buffer_overruns },
	{ RCV_32(18), .tally = TALLY_EAGER_FULL },
	{ RCV_32(19), .tally = TALLY_TID_INVALID },
	{ RCV_32(20), .tally = TALLY_TID_GENERATION },
	{ RCV_32(23), .tally = TALLY_TID_SEQUENCE },
	{ RCV_64(0), COUNTER_rcv_packets },
	{ RCV_64(1), COUNTER_rcv_data, WORD_SIZE },
	{ SEND_32(0), .tally = TALLY_SEND_NO_VL },
	{ SEND_32(1), .tally = TALLY_SEND_TOO_LONG },
	{ SEND_32(5), .tally = TALLY_SEND_NO_LINK },
	{ SEND_64(0), COUNTER_xmit_packets },
	{ SEND_64(1), COUNTER_xmit_data, WORD_SIZE },
	{ SEND_64(2), COUNTER_xmit_wait },
	{ SEND_64(3), COUNTER_xmit_data, FLIT_SIZE, .by_vl = true },
	{ SEND_64(12), COUNTER_xmit_packets, .by_vl = true },
	{ SEND_64(21), COUNTER_xmit_wait, .by_vl = true },
};

static bool find(uint32_t offset, struct counter_register *found, unsigned int *vl)
{
	uint32_t context = (offset - RCV_HDR_OVFL_CNT) / R_RCV_CTXT_CTRL_STRIDE;

	if (context < RECEIVE_CONTEXTS && (uint8_t)offset == (uint8_t)RCV_HDR_OVFL_CNT) {
		*found = (struct counter_register){ .tally = TALLY_HEADER_OVERFLOWS + context };
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		*vl = (offset - counters[i].offset) / 8;
		if (*vl < (counters[i].by_vl ? COUNTED_VLS : 1)) {
			*found = counters[i];
			return true;
		}
	}
	return false;
}

static uint64_t *storage(struct port *port, const struct counter_register *row, unsigned int vl)
{
	struct port_counters *all = port_counters(port);

	if (row->tally)
		return &counters_rare(all)->tally[row->tally];
	return row->by_vl ? counter_of_vl(all, row->counter, vl) : &all->value[row->counter];
}

bool counter_register_read(struct port *port, uint32_t offset, uint64_t *value)
{
	struct counter_register row;
	unsigned int vl = 0;

	if (!find(offset, &row, &vl))
		return false;
	*value = *storage(port, &row, vl) / (row.unit ?: 1);
	return true;
}

bool counter_register_write(struct port *port, uint32_t offset, uint64_t value)
{
	struct counter_register row;
	unsigned int vl = 0;

	if (!find(offset, &row, &vl))
		return false;
	*storage(port, &row, vl) = value * (row.unit ?: 1);
	return true;
}
