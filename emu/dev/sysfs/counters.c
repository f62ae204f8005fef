// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* counters/, which ib_core reads from the PMA. */
#include <inttypes.h>

#include "emu/dev/sysfs/sysfs.h"
#include "mad/node/node.h"

struct counter_file {
	const char *name;
	enum counter counter;
	uint8_t bits; /* it sticks at its largest value */
};

static const struct counter_file files[] = {
	{ "symbol_error", COUNTER_symbol_errors, 16 },
	{ "link_error_recovery", COUNTER_link_error_recovery, 8 },
	{ "link_downed", COUNTER_link_downed, 8 },
	{ "port_rcv_errors", COUNTER_rcv_errors, 16 },
	{ "port_rcv_remote_physical_errors", COUNTER_rcv_remote_physical_errors, 16 },
	{ "port_rcv_switch_relay_errors", COUNTER_rcv_switch_relay_errors, 16 },
	{ "port_xmit_discards", COUNTER_xmit_discards, 16 },
	{ "port_xmit_constraint_errors", COUNTER_xmit_constraint_errors, 8 },
	{ "port_rcv_constraint_errors", COUNTER_rcv_constraint_errors, 8 },
	{ "local_link_integrity_errors", COUNTER_local_link_integrity_errors, 4 },
	{ "excessive_buffer_overrun_errors", COUNTER_excessive_buffer_overruns, 4 },
	{ "VL15_dropped", COUNTER_vl15_dropped, 16 },
	{ "port_xmit_wait", COUNTER_xmit_wait, 32 },
	{ "port_xmit_data", COUNTER_xmit_data, 64 },
	{ "port_rcv_data", COUNTER_rcv_data, 64 },
	{ "port_xmit_packets", COUNTER_xmit_packets, 64 },
	{ "port_rcv_packets", COUNTER_rcv_packets, 64 },
	{ "multicast_xmit_packets", COUNTER_multicast_xmit_packets, 64 },
	{ "multicast_rcv_packets", COUNTER_multicast_rcv_packets, 64 },
};

static void write_port(const struct sysfs_adapter *adapter, const struct port *port)
{
	struct sysfs_dir dir = sysfs_subdir(&adapter->device, "ports/%u/counters", port->number);

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		sysfs_file(&dir, files[i].name, "%" PRIu64,
			   MIN(port_ib_counter(port, files[i].counter),
			       UINT64_MAX >> (64 - files[i].bits)));
	sysfs_file(&dir, "unicast_xmit_packets", "%" PRIu64, port_unicast_packets(port, false));
	sysfs_file(&dir, "unicast_rcv_packets", "%" PRIu64, port_unicast_packets(port, true));
}

static void write_counters(const struct sysfs_adapter *adapter)
{
	for_each_port(adapter->node, port)
		write_port(adapter, port);
}

REGISTER(sysfs_contributors, struct sysfs_contributor, counters) = { .counters = write_counters };
