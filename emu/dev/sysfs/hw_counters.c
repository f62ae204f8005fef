// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The files of the driver's hw_counters/ that move. It ends the name of a 32-bit one in ",32". */
#include "emu/dev/sysfs/hw_counters.h"

#include <inttypes.h>

#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/driver/user/user.h"

struct hw_counter {
	const char *name; /* with '#', there is one for each VL */
	enum counter counter;
	uint8_t unit; /* bytes, for data */
	enum tally tally; /* in place of the counter */
};

static const struct hw_counter per_device[] = {
	{ "RcvOverflow,32", COUNTER_excessive_buffer_overruns },
	{ "RxLenErr,32", .tally = TALLY_LENGTH_ERRORS },
	{ "RxICrcErr,32", .tally = TALLY_ICRC_ERRORS },
	{ "RxTIDFullEr,32", .tally = TALLY_EAGER_FULL },
	{ "RxTIDInvalid,32", .tally = TALLY_TID_INVALID },
	{ "RxTidFLGMs,32", .tally = TALLY_TID_GENERATION },
	{ "RxTidFLSMs,32", .tally = TALLY_TID_SEQUENCE },
	{ "DcUnctblErr", COUNTER_uncorrectable_errors },
	{ "DcRecvErr", COUNTER_rcv_errors },
	{ "DcFmCfgErr", COUNTER_fm_config_errors },
	{ "DcRmtPhyErr", COUNTER_rcv_remote_physical_errors },
	{ "DcMcXmitPkts", COUNTER_multicast_xmit_packets },
	{ "DcMcRcvPkts", COUNTER_multicast_rcv_packets },
	{ "DcXmitFlits", COUNTER_xmit_data, FLIT_SIZE },
	{ "DcRcvFlits", COUNTER_rcv_data, FLIT_SIZE },
	{ "DcXmitPkts", COUNTER_xmit_packets },
	{ "DcRcvPkts", COUNTER_rcv_packets },
	{ "DcRxFlitVl#", COUNTER_rcv_data, FLIT_SIZE },
	{ "DcRxPktVl#", COUNTER_rcv_packets },
	{ "DcRcvFcn", COUNTER_rcv_fecn },
	{ "DcRcvFcnVl#", COUNTER_rcv_fecn },
	{ "DcRcvBcn", COUNTER_rcv_becn },
	{ "DcRcvBcnVl#", COUNTER_rcv_becn },
	{ "DcRcvBbl", COUNTER_rcv_bubble },
	{ "DcRcvBblVl#", COUNTER_rcv_bubble },
	{ "DcMarkFcn", COUNTER_mark_fecn },
	{ "DcMarkFcnVl#", COUNTER_mark_fecn },
	{ "DcRxReplay", COUNTER_local_link_integrity_errors },
	{ "DcLinkSeqCrc", COUNTER_link_error_recovery },
	{ NULL },
};

static const struct hw_counter per_port[] = {
	{ "TxUnVLErr,32", .tally = TALLY_SEND_NO_VL },
	{ "TxInvalLen,32", .tally = TALLY_SEND_TOO_LONG },
	{ "TxDropped,32", .tally = TALLY_SEND_NO_LINK },
	{ "TxPkt", COUNTER_xmit_packets },
	{ "TxWords", COUNTER_xmit_data, WORD_SIZE },
	{ "TxWait", COUNTER_xmit_wait },
	{ "TxFlitVL#", COUNTER_xmit_data, FLIT_SIZE },
	{ "TxPktVL#", COUNTER_xmit_packets },
	{ "TxWaitVL#", COUNTER_xmit_wait },
	{ "RxPkt", COUNTER_rcv_packets },
	{ "RxWords", COUNTER_rcv_data, WORD_SIZE },
	{ "SwLinkDown,32", COUNTER_link_downed },
	{ "XmitDscd,32", COUNTER_xmit_discards },
	{ "XmitDscdVl#,32", COUNTER_xmit_discards },
	{ "XmitCstrErr", COUNTER_xmit_constraint_errors },
	{ "RcvCstrErr", COUNTER_rcv_constraint_errors },
	{ "LoopPkts", .tally = TALLY_LOOPED },
	{ "RcResend", .tally = TALLY_RC_RESENDS },
	{ "RnrNak", .tally = TALLY_RNR_NAKS },
	{ "OtherNak", .tally = TALLY_OTHER_NAKS },
	{ "RcTimeOut", .tally = TALLY_RC_TIMEOUTS },
	{ "PktDrop", COUNTER_driver_drops },
	{ "RcSeqNak", .tally = TALLY_RC_REQUEST_GAPS },
	{ "RcDupRew", .tally = TALLY_RC_DUPLICATES },
	{ "RdmaSeq", .tally = TALLY_RC_RESPONSE_GAPS },
	{ "SeqNak", .tally = TALLY_SEQUENCE_NAKS },
	{ "RcCrWait", .tally = TALLY_RC_CREDIT_WAITS },
	{ "RcAcks", .tally = TALLY_RC_ACKS },
	{ "RcQacks", .tally = TALLY_RC_QUEUED_ACKS },
	{ NULL },
};

static void write_file(struct hw_counter_reader *reader, const char *name, uint64_t value)
{
	sysfs_file(&container_of(reader, struct hw_counter_files, reader)->dir, name, "%" PRIu64,
		   value);
}

struct hw_counter_files hw_counter_files(const struct sysfs_adapter *adapter,
					 const struct port *port)
{
	return (struct hw_counter_files){
		{ write_file },
		port ? sysfs_subdir(&adapter->device, "ports/%u/hw_counters", port->number) :
		       sysfs_subdir(&adapter->device, "hw_counters")
	};
}

const char *hw_counter_name(char name[HW_NAME_SIZE], const char *pattern, unsigned int number)
{
	const char *mark = strchr(pattern, '#');

	if (!mark)
		return pattern;
	snprintf(name, HW_NAME_SIZE, "%.*s%u%s", (int)(mark - pattern), pattern, number, mark + 1);
	return name;
}

static uint64_t value_of(const struct hw_counter *row, const struct port *port, unsigned int vl)
{
	if (row->tally)
		return port_tallied(port, row->tally);

	uint64_t value = strchr(row->name, '#') ? port_vl_counter(port, row->counter, vl) :
						  port_counter(port, row->counter);

	return value / (row->unit ?: 1);
}

/* Gives the sums over `count` ports from `first` on. */
static void read_rows(struct hw_counter_reader *reader, const struct hw_counter *row,
		      const struct port *first, unsigned int count)
{
	char name[HW_NAME_SIZE];

	for (; row->name; row++) {
		for (unsigned int i = 0; i < (strchr(row->name, '#') ? COUNTED_VLS : 1); i++) {
			unsigned int vl = i < DATA_VLS ? i : VL_MANAGEMENT;
			uint64_t sum = 0;

			for (const struct port *port = first; port < first + count; port++)
				sum += MIN(value_of(row, port, vl), UINT64_MAX - sum);
			reader->take(reader, hw_counter_name(name, row->name, vl), sum);
		}
	}
}

void hw_read_port(struct hw_counter_reader *reader, const struct port *port)
{
	const struct user_adapter *user = user_adapter_of(hfi_of(port->node));
	unsigned int count =
		HFI_KERNEL_CONTEXTS + (user ? user->context_limit : USER_CONTEXTS_DEFAULT);
	char name[HW_NAME_SIZE];

	read_rows(reader, per_port, port, 1);
	reader->take(reader, "SwLinkUp,32", port->link_ups);
	for (unsigned int i = 0; i < count; i++)
		reader->take(reader, hw_counter_name(name, "RcvHdrOvr#", i),
			     port_tallied(port, TALLY_HEADER_OVERFLOWS + i));
}

/* The driver has one such number for all its adapters. */
static unsigned int open_contexts(const struct sysfs_host *host)
{
	const struct topo_host *plan = &host->daemon->topology->hosts[host->number];
	unsigned int count = 0;

	for (uint32_t unit = 0; unit < plan->adapter_count; unit++) {
		const struct user_adapter *user =
			user_adapter_of(hfi_of(host->daemon->fabric->nodes[plan->adapters[unit]]));

		count += user ? user->context_count : 0;
	}
	return count;
}

static void write_counters(const struct sysfs_adapter *adapter)
{
	struct hw_counter_files files = hw_counter_files(adapter, NULL);

	/* A real hfi1 has one port, and files some of its counters under the device. */
	read_rows(&files.reader, per_device, adapter->node->ports + 1, adapter->node->port_count);
	sysfs_file(&files.dir, "DRIVER_CtxtsOpen", "%u", open_contexts(adapter->host));
	for_each_port(adapter->node, port) {
		files = hw_counter_files(adapter, port);
		hw_read_port(&files.reader, port);
	}
}

REGISTER(sysfs_contributors, struct sysfs_contributor,
	 hw_counters) = { .counters = write_counters };
