// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The files of the driver's hw_counters/ that move. */
#include "emu/dev/sysfs/hw_counters.h"

#include <inttypes.h>

#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/driver/user/user.h"
#include "hfi/pci/counters.h"

/* What the driver counts itself. */
static const struct hw_counter software_counters[] = {
	{ "SwLinkDown,32", .counter = COUNTER_link_downed },
	{ "XmitDscd,32", .counter = COUNTER_xmit_discards },
	{ "XmitDscdVl#,32", .counter = COUNTER_xmit_discards },
	{ "XmitCstrErr", .counter = COUNTER_xmit_constraint_errors },
	{ "RcvCstrErr", .counter = COUNTER_rcv_constraint_errors },
	{ "LoopPkts", .tally = TALLY_LOOPED },
	{ "RcResend", .tally = TALLY_RC_RESENDS },
	{ "RnrNak", .tally = TALLY_RNR_NAKS },
	{ "OtherNak", .tally = TALLY_OTHER_NAKS },
	{ "RcTimeOut", .tally = TALLY_RC_TIMEOUTS },
	{ "PktDrop", .counter = COUNTER_driver_drops },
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

	uint64_t value = hw_counter_is_by_vl(row) ? port_vl_counter(port, row->counter, vl) :
						    port_counter(port, row->counter);

	return value / (row->unit ?: 1);
}

/* Gives the sums over `count` ports from `first` on. */
static void read_rows(struct hw_counter_reader *reader, const struct hw_counter *row,
		      const struct port *first, unsigned int count)
{
	char name[HW_NAME_SIZE];

	for (; row->name; row++) {
		for (unsigned int i = 0; i < (hw_counter_is_by_vl(row) ? COUNTED_VLS : 1); i++) {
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

	read_rows(reader, hw_port_counters, port, 1);
	read_rows(reader, software_counters, port, 1);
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
	read_rows(&files.reader, hw_device_counters, adapter->node->ports + 1,
		  adapter->node->port_count);
	sysfs_file(&files.dir, "DRIVER_CtxtsOpen", "%u", open_contexts(adapter->host));
	for_each_port(adapter->node, port) {
		files = hw_counter_files(adapter, port);
		hw_read_port(&files.reader, port);
	}
}

REGISTER(sysfs_contributors, struct sysfs_contributor,
	 hw_counters) = { .counters = write_counters };
