// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* counters/, which ib_core reads from the PMA, and the driver's own hw_counters/. */
#include "emu/sysfs/sysfs.h"
#include "mad/node.h"

#define WORD 4
#define FLIT 8

struct counter_file {
	const char *name;
	enum counter counter;
	uint8_t bits; /* it sticks at its largest value */
	uint8_t unit; /* bytes, for counters of data */
};

static const struct counter_file port_files[] = {
	{ "counters/symbol_error", COUNTER_symbol_errors, 16 },
	{ "counters/link_error_recovery", COUNTER_link_error_recovery, 8 },
	{ "counters/link_downed", COUNTER_link_downed, 8 },
	{ "counters/port_rcv_errors", COUNTER_rcv_errors, 16 },
	{ "counters/port_rcv_remote_physical_errors", COUNTER_rcv_remote_physical_errors, 16 },
	{ "counters/port_rcv_switch_relay_errors", COUNTER_rcv_switch_relay_errors, 16 },
	{ "counters/port_xmit_discards", COUNTER_xmit_discards, 16 },
	{ "counters/port_xmit_constraint_errors", COUNTER_xmit_constraint_errors, 8 },
	{ "counters/port_rcv_constraint_errors", COUNTER_rcv_constraint_errors, 8 },
	{ "counters/local_link_integrity_errors", COUNTER_local_link_integrity_errors, 4 },
	{ "counters/excessive_buffer_overrun_errors", COUNTER_excessive_buffer_overruns, 4 },
	{ "counters/VL15_dropped", COUNTER_vl15_dropped, 16 },
	{ "counters/port_xmit_wait", COUNTER_xmit_wait, 32 },
	{ "counters/port_xmit_data", COUNTER_xmit_data, 64, WORD },
	{ "counters/port_rcv_data", COUNTER_rcv_data, 64, WORD },
	{ "counters/port_xmit_packets", COUNTER_xmit_packets, 64 },
	{ "counters/port_rcv_packets", COUNTER_rcv_packets, 64 },
	{ "hw_counters/TxPkt", COUNTER_xmit_packets, 64 },
	{ "hw_counters/RxPkt", COUNTER_rcv_packets, 64 },
	{ "hw_counters/TxWords", COUNTER_xmit_data, 64, WORD },
	{ "hw_counters/RxWords", COUNTER_rcv_data, 64, WORD },
	{ "hw_counters/TxWait", COUNTER_xmit_wait, 64 },
	{ "hw_counters/XmitDscd", COUNTER_xmit_discards, 64 },
	{ "hw_counters/SwLinkDown", COUNTER_link_downed, 64 },
	{ "hw_counters/PktDrop", COUNTER_driver_drops, 64 },
};

/* A real hfi1 has one port, so these belong to the device. */
static const struct counter_file device_files[] = {
	{ "hw_counters/DcXmitFlits", COUNTER_xmit_data, 64, FLIT },
	{ "hw_counters/DcRcvFlits", COUNTER_rcv_data, 64, FLIT },
	{ "hw_counters/DcXmitPkts", COUNTER_xmit_packets, 64 },
	{ "hw_counters/DcRcvPkts", COUNTER_rcv_packets, 64 },
	{ "hw_counters/DcMcXmitPkts", COUNTER_multicast_xmit_packets, 64 },
	{ "hw_counters/DcMcRcvPkts", COUNTER_multicast_rcv_packets, 64 },
	{ "hw_counters/DcRecvErr", COUNTER_rcv_errors, 64 },
	{ "hw_counters/DcFmCfgErr", COUNTER_fm_config_errors, 64 },
	{ "hw_counters/DcUnctblErr", COUNTER_uncorrectable_errors, 64 },
	{ "hw_counters/DcRmtPhyErr", COUNTER_rcv_remote_physical_errors, 64 },
	{ "hw_counters/RcvOverflow", COUNTER_excessive_buffer_overruns, 64 },
	{ "hw_counters/DRIVER_EgrHdrFull", COUNTER_rcv_header_overflows, 64 },
};

static void write_counter(const struct sysfs_dir *dir, const struct counter_file *file,
			  uint64_t count)
{
	uint64_t value = count / (file->unit ?: 1);

	sysfs_file(dir, file->name, "%ju", (uintmax_t)MIN(value, UINT64_MAX >> (64 - file->bits)));
}

static void write_counters(const struct sysfs_adapter *adapter)
{
	for_each_port(adapter->node, port) {
		struct sysfs_dir dir = sysfs_subdir(&adapter->device, "ports/%u", port->number);

		for (size_t i = 0; i < ARRAY_SIZE(port_files); i++)
			write_counter(&dir, &port_files[i],
				      port_counter(port, port_files[i].counter));
	}
	for (size_t i = 0; i < ARRAY_SIZE(device_files); i++) {
		uint64_t sum = 0;

		for_each_port(adapter->node, port)
			sum += port_counter(port, device_files[i].counter);
		write_counter(&adapter->device, &device_files[i], sum);
	}
}

REGISTER(sysfs_contributors, struct sysfs_contributor, counters) = { .counters = write_counters };
