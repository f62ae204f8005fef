// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* counters/, which ib_core reads from the PMA, and the driver's own hw_counters/. */
#include <inttypes.h>

#include "emu/sysfs/sysfs.h"
#include "mad/node.h"

#define WORD_SIZE 4

struct counter_file {
	const char *name;
	enum counter counter;
	uint8_t bits; /* it sticks at its largest value */
	uint8_t unit; /* bytes, for data that is not counted as by the PMA */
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
	{ "counters/port_xmit_data", COUNTER_xmit_data, 64 },
	{ "counters/port_rcv_data", COUNTER_rcv_data, 64 },
	{ "counters/port_xmit_packets", COUNTER_xmit_packets, 64 },
	{ "counters/port_rcv_packets", COUNTER_rcv_packets, 64 },
	{ "counters/multicast_xmit_packets", COUNTER_multicast_xmit_packets, 64 },
	{ "counters/multicast_rcv_packets", COUNTER_multicast_rcv_packets, 64 },
	{ "hw_counters/TxPkt", COUNTER_xmit_packets, 64 },
	{ "hw_counters/RxPkt", COUNTER_rcv_packets, 64 },
	{ "hw_counters/TxWords", COUNTER_xmit_data, 64, WORD_SIZE },
	{ "hw_counters/RxWords", COUNTER_rcv_data, 64, WORD_SIZE },
	{ "hw_counters/TxWait", COUNTER_xmit_wait, 64 },
	{ "hw_counters/XmitDscd", COUNTER_xmit_discards, 64 },
	{ "hw_counters/SwLinkDown", COUNTER_link_downed, 64 },
	{ "hw_counters/PktDrop", COUNTER_driver_drops, 64 },
};

/* A real hfi1 has one port, so these belong to the device. */
static const struct counter_file device_files[] = {
	{ "hw_counters/DcXmitFlits", COUNTER_xmit_data, 64, FLIT_SIZE },
	{ "hw_counters/DcRcvFlits", COUNTER_rcv_data, 64, FLIT_SIZE },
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

static uint64_t value_of(const struct counter_file *file, const struct port *port)
{
	uint64_t value = file->unit ? port_counter(port, file->counter) / file->unit :
				      port_ib_counter(port, file->counter);

	return MIN(value, UINT64_MAX >> (64 - file->bits));
}

static void write_port(const struct sysfs_adapter *adapter, const struct port *port)
{
	struct sysfs_dir dir = sysfs_subdir(&adapter->device, "ports/%u", port->number);

	for (size_t i = 0; i < ARRAY_SIZE(port_files); i++)
		sysfs_file(&dir, port_files[i].name, "%" PRIu64, value_of(&port_files[i], port));
	sysfs_file(&dir, "counters/unicast_xmit_packets", "%" PRIu64,
		   port_unicast_packets(port, false));
	sysfs_file(&dir, "counters/unicast_rcv_packets", "%" PRIu64,
		   port_unicast_packets(port, true));
}

static void write_counters(const struct sysfs_adapter *adapter)
{
	for_each_port(adapter->node, port)
		write_port(adapter, port);
	for (size_t i = 0; i < ARRAY_SIZE(device_files); i++) {
		uint64_t sum = 0;

		for_each_port(adapter->node, port)
			sum += value_of(&device_files[i], port);
		sysfs_file(&adapter->device, device_files[i].name, "%" PRIu64, sum);
	}
}

REGISTER(sysfs_contributors, struct sysfs_contributor, counters) = { .counters = write_counters };
