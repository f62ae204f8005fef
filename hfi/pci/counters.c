// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The registers from which the driver's PMA and hw_counters read. They are the port's counters. */
#include "hfi/pci/counters.h"

#include "hfi/pci/function.h"

#define DCC(offset) (0x600000 + (offset))
#define LCB(offset) (R_DC_LCB + (offset))
#define RCV_32(index) (0x1000400 + 8 * (index))
#define RCV_64(index) (0x1000500 + 8 * (index))
#define SEND_32(index) (0x1800300 + 8 * (index))
#define SEND_64(index) (0x1800400 + 8 * (index))
#define RCV_HDR_OVFL_CNT 0x1100058

/* The driver ends the name of a 32-bit one in ",32". */
const struct hw_counter hw_device_counters[] = {
	{ "RcvOverflow,32", RCV_32(10), COUNTER_excessive_buffer_overruns },
	{ "RxLenErr,32", RCV_32(0), .tally = TALLY_LENGTH_ERRORS },
	{ "RxICrcErr,32", RCV_32(6), .tally = TALLY_ICRC_ERRORS },
	{ "RxTIDFullEr,32", RCV_32(18), .tally = TALLY_EAGER_FULL },
	{ "RxTIDInvalid,32", RCV_32(19), .tally = TALLY_TID_INVALID },
	{ "RxTidFLGMs,32", RCV_32(20), .tally = TALLY_TID_GENERATION },
	{ "RxTidFLSMs,32", RCV_32(23), .tally = TALLY_TID_SEQUENCE },
	{ "DcUnctblErr", DCC(0x100), COUNTER_uncorrectable_errors },
	{ "DcRecvErr", DCC(0x108), COUNTER_rcv_errors },
	{ "DcFmCfgErr", DCC(0x110), COUNTER_fm_config_errors },
	{ "DcRmtPhyErr", DCC(0x118), COUNTER_rcv_remote_physical_errors },
	{ "DcMcXmitPkts", DCC(0x128), COUNTER_multicast_xmit_packets },
	{ "DcMcRcvPkts", DCC(0x130), COUNTER_multicast_rcv_packets },
	{ "DcXmitFlits", DCC(0x190), COUNTER_xmit_data, FLIT_SIZE },
	{ "DcRcvFlits", DCC(0x198), COUNTER_rcv_data, FLIT_SIZE },
	{ "DcXmitPkts", DCC(0x1a0), COUNTER_xmit_packets },
	{ "DcRcvPkts", DCC(0x1a8), COUNTER_rcv_packets },
	{ "DcRxFlitVl#", DCC(0x1b0), COUNTER_rcv_data, FLIT_SIZE },
	{ "DcRxPktVl#", DCC(0x1f8), COUNTER_rcv_packets },
	{ "DcRcvFcn", DCC(0x240), COUNTER_rcv_fecn },
	{ "DcRcvFcnVl#", DCC(0x248), COUNTER_rcv_fecn },
	{ "DcRcvBcn", DCC(0x290), COUNTER_rcv_becn },
	{ "DcRcvBcnVl#", DCC(0x298), COUNTER_rcv_becn },
	{ "DcRcvBbl", DCC(0x2e0), COUNTER_rcv_bubble },
	{ "DcRcvBblVl#", DCC(0x2e8), COUNTER_rcv_bubble },
	{ "DcMarkFcn", DCC(0x330), COUNTER_mark_fecn },
	{ "DcMarkFcnVl#", DCC(0x338), COUNTER_mark_fecn },
	{ "DcRxReplay", LCB(0x358), COUNTER_local_link_integrity_errors },
	{ "DcLinkSeqCrc", LCB(0x360), COUNTER_link_error_recovery },
	{ NULL },
};

const struct hw_counter hw_port_counters[] = {
	{ "TxUnVLErr,32", SEND_32(0), .tally = TALLY_SEND_NO_VL },
	{ "TxInvalLen,32", SEND_32(1), .tally = TALLY_SEND_TOO_LONG },
	{ "TxDropped,32", SEND_32(5), .tally = TALLY_SEND_NO_LINK },
	{ "TxPkt", SEND_64(0), COUNTER_xmit_packets },
	{ "TxWords", SEND_64(1), COUNTER_xmit_data, WORD_SIZE },
	{ "TxWait", SEND_64(2), COUNTER_xmit_wait },
	{ "TxFlitVL#", SEND_64(3), COUNTER_xmit_data, FLIT_SIZE },
	{ "TxPktVL#", SEND_64(12), COUNTER_xmit_packets },
	{ "TxWaitVL#", SEND_64(21), COUNTER_xmit_wait },
	{ "RxPkt", RCV_64(0), COUNTER_rcv_packets },
	{ "RxWords", RCV_64(1), COUNTER_rcv_data, WORD_SIZE },
	{ NULL },
};

static bool find_among(const struct hw_counter *row, uint32_t offset, struct hw_counter *found,
		       unsigned int *vl)
{
	for (; row->name; row++) {
		*vl = (offset - row->offset) / 8;
		if (*vl < COUNTED_VLS && (!*vl || hw_counter_is_by_vl(row))) {
			*found = *row;
			return true;
		}
	}
	return false;
}

static bool find(uint32_t offset, struct hw_counter *found, unsigned int *vl)
{
	uint32_t context = (offset - RCV_HDR_OVFL_CNT) / R_RCV_CTXT_CTRL_STRIDE;

	if (context < RECEIVE_CONTEXTS && (uint8_t)offset == (uint8_t)RCV_HDR_OVFL_CNT) {
		*found = (struct hw_counter){ .tally = TALLY_HEADER_OVERFLOWS + context };
		return true;
	}
	return find_among(hw_device_counters, offset, found, vl) ||
	       find_among(hw_port_counters, offset, found, vl);
}

static uint64_t *storage(struct port *port, const struct hw_counter *row, unsigned int vl)
{
	struct port_counters *all = port_counters(port);

	if (row->tally)
		return &counters_rare(all)->tally[row->tally];
	return hw_counter_is_by_vl(row) ? counter_of_vl(all, row->counter, vl) :
					  &all->value[row->counter];
}

bool counter_register_read(struct port *port, uint32_t offset, uint64_t *value)
{
	struct hw_counter row;
	unsigned int vl = 0;

	if (!find(offset, &row, &vl))
		return false;
	*value = *storage(port, &row, vl) / (row.unit ?: 1);
	return true;
}

bool counter_register_write(struct port *port, uint32_t offset, uint64_t value)
{
	struct hw_counter row;
	unsigned int vl = 0;

	if (!find(offset, &row, &vl))
		return false;
	*storage(port, &row, vl) = value * (row.unit ?: 1);
	return true;
}
