// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The files of ib_core, ib_umad and hfi1 that describe an adapter and its ports. */
#include "emu/abi/umad.h"
#include "emu/common/topo/rate.h"
#include "emu/daemon/daemon.h"
#include "emu/dev/sysfs/sysfs.h"
#include "emu/dev/umad/umad.h"
#include "emu/model/fabric/fabric.h"
#include "hfi/driver/verbs/verbs.h"

#define SYSFS_VLS 16

#define QUADS "%04x:%04x:%04x:%04x"
#define QUAD(value, n) (unsigned int)((value) >> (48 - 16 * (n)) & 0xffff)
#define QUADS_OF(value) QUAD(value, 0), QUAD(value, 1), QUAD(value, 2), QUAD(value, 3)

/* hfi1 reports its widths of 2 and 3 lanes as 1X, and 12.5G as FDR. Linux counts FDR10 as 10G. */
static void write_rate(const struct sysfs_dir *dir, const struct port *port)
{
	struct link_rate rate = port->active.lanes ? port->active : port->supported;
	bool is_odd_width = rate.lane_mbps <= TOPO_EDR && (rate.lanes == 2 || rate.lanes == 3);
	unsigned int lanes = is_odd_width ? 1 : rate.lanes;
	const char *name =
		topo_speed_name(rate.lane_mbps == TOPO_OPA_12G ? TOPO_FDR : rate.lane_mbps);
	uint32_t speed = topo_speed_named(name, strlen(name)) ?: TOPO_SDR; /* if unknown */
	unsigned int mbps = (speed == TOPO_FDR10 ? TOPO_QDR : speed) * lanes;

	sysfs_file(dir, "rate", "%u%s Gb/sec (%uX %s)", mbps / 1000, mbps % 1000 ? ".5" : "", lanes,
		   topo_speed_name(speed));
}

static void write_states(const struct sysfs_dir *dir, const struct port *port)
{
	static const char *const states[] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE" };
	static const char *const phys_states[] = {
		[PHYS_POLLING] = "Polling", [PHYS_DISABLED] = "Disabled", [PHYS_LINK_UP] = "LinkUp"
	};
	const char *phys_state =
		port->phys_state < ARRAY_SIZE(phys_states) ? phys_states[port->phys_state] : NULL;

	sysfs_file(dir, "phys_state", "%u: %s", port->phys_state, phys_state ?: "<unknown>");
	sysfs_file(dir, "state", "%u: %s", port->state, states[port->state]);
}

static const char *numbered(char name[32], const char *folder, unsigned int index)
{
	snprintf(name, 32, "%s/%u", folder, index);
	return name;
}

static void write_tables(const struct sysfs_dir *dir, const struct port *port)
{
	const struct port_tables *tables = port->tables;
	char name[32];

	for (unsigned int i = 0; i < GIDS_PER_PORT; i++) {
		uint64_t guid = port_gid_id(port, i);

		sysfs_file(dir, numbered(name, "gids", i), QUADS ":" QUADS,
			   QUADS_OF(port->gid_prefix), QUADS_OF(guid));
		sysfs_file(dir, numbered(name, "gid_attrs/types", i), "IB/RoCE v1");
		sysfs_binary(dir, numbered(name, "gid_attrs/ndevs", i), "", 0); /* RoCE's alone */
	}
	for (unsigned int i = 0; i < port_pkey_count(port); i++)
		sysfs_file(dir, numbered(name, "pkeys", i), "0x%04x", tables->pkeys[i]);
	for (unsigned int i = 0; i < SC_COUNT; i++) {
		sysfs_file(dir, numbered(name, "sl2sc", i), "%u", tables->sl_to_sc[i]);
		sysfs_file(dir, numbered(name, "sc2vl", i), "%u", tables->sc_to_vl[i]);
	}
	for (unsigned int i = 0; i < SYSFS_VLS; i++)
		sysfs_file(dir, numbered(name, "vl2mtu", i), "%u", tables->vl_mtu[i]);
}

/* The state comes last, since programs that poll it go on to read the rest. */
static void describe_port(const struct sysfs_adapter *adapter, const struct port *port)
{
	struct sysfs_dir dir = sysfs_subdir(&adapter->device, "ports/%u", port->number);

	sysfs_file(&dir, "lid", "0x%x", port->lid);
	sysfs_file(&dir, "lid_mask_count", "%u", port->lmc);
	sysfs_file(&dir, "sm_lid", "0x%x", port->sm_lid);
	sysfs_file(&dir, "sm_sl", "%u", port->sm_sl);
	sysfs_file(&dir, "cap_mask", "0x%08x", port->capabilities);
	sysfs_file(&dir, "link_layer", "InfiniBand");
	/* Made later, they would change their parents' mtime, which libibverbs watches. */
	sysfs_mkdir(&dir, "counters");
	sysfs_mkdir(&dir, "hw_counters");
	write_rate(&dir, port);
	write_tables(&dir, port);
	write_states(&dir, port);
}

static void describe_mad_device(const struct sysfs_adapter *adapter, const struct port *port,
				const char *kind, unsigned int first_minor)
{
	unsigned int number = umad_number(adapter->host->daemon, port);
	char node[32];

	snprintf(node, sizeof(node), "infiniband/%s%u", kind, number);

	struct sysfs_dir dir = sysfs_char_device(&adapter->pci, "infiniband_mad", node, UMAD_MAJOR,
						 first_minor + number);

	sysfs_file(&dir, "ibdev", "%s", adapter->name);
	sysfs_file(&dir, "port", "%u", port->number);
}

static void describe_adapter(const struct sysfs_adapter *adapter)
{
	const struct sysfs_dir *dir = &adapter->device;
	const struct node *node = adapter->node;

	sysfs_file(dir, "uevent", "NAME=%s", adapter->name);
	sysfs_file(dir, "node_type", "1: CA");
	sysfs_file(dir, "node_guid", QUADS, QUADS_OF(node->guid));
	sysfs_file(dir, "sys_image_guid", QUADS, QUADS_OF(node->system_guid));
	sysfs_file(dir, "node_desc", "%s", node->description);
	sysfs_file(dir, "fw_ver", "%d.%d.0", HFI_FIRMWARE_MAJOR, HFI_FIRMWARE_MINOR);
	sysfs_file(dir, "hw_rev", "%x", HFI_REVISION);
	sysfs_file(dir, "board_id", "softhfi emulated Omni-Path Host Fabric Interface Adapter");
	sysfs_file(dir, "boardversion", "ChipABI 3.0, ChipRev 7.17, SW Compat 3");
	sysfs_file(dir, "serial", "0x%08x",
		   (unsigned int)((node->guid & 0xffffff) | (node->guid >> 11 & 0xf000000)));
	sysfs_mkdir(dir, "hw_counters");
	for_each_port(node, port) {
		describe_port(adapter, port);
		describe_mad_device(adapter, port, "umad", 0);
		describe_mad_device(adapter, port, "issm", ISSM_FIRST_MINOR);
	}
}

static void describe_host(const struct sysfs_host *host)
{
	sysfs_mkdir(&host->root, "sys/class/infiniband");
	sysfs_file(&host->root, "sys/class/infiniband_mad/abi_version", "%d",
		   IB_USER_MAD_ABI_VERSION);
	sysfs_file(&host->root, "sys/module/hfi1/initstate", "live");
	sysfs_file(&host->parameters, "max_mtu", "%d", MTU_MAX);
	sysfs_file(&host->parameters, "num_vls", "%d", DATA_VLS);
	sysfs_file(&host->parameters, "krcvqs", "%d", HFI_KERNEL_CONTEXTS - 1);

	/* The places in which a distribution's packages let managers and diagnostics write. */
	sysfs_mkdir(&host->root, "var/lib/opa-fm");
	sysfs_mkdir(&host->root, "var/cache/infiniband-diags");
	sysfs_mkdir(&host->root, "var/cache/opensm");
	sysfs_mkdir(&host->root, "var/crash");
	sysfs_mkdir(&host->root, "var/log");
}

REGISTER(sysfs_contributors, struct sysfs_contributor, adapter) = {
	.host = describe_host,
	.adapter = describe_adapter,
};
