// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The paths that belong to an emulated host. */
#include "emu/shim/paths/resolve.h"
#include "emu/shim/sysfs/description.h"

/* Counters move with every packet, so their files are written only when someone looks. */
static int open_adapter_file(const struct path *path, int flags, mode_t mode)
{
	if (is_description(path))
		return description_open(path, flags);
	if (strstr(path->seen, "counters/"))
		ask_about_host("counters", NULL, 0);
	return PATH_DECLINED;
}

/* Their directories are empty until then, so listing them or asking for a status counts too. */
static void need_counter_files(const struct path *path)
{
	static atomic_bool asked;

	if (!asked && strstr(path->seen, "counters"))
		asked = ask_about_host("counters", NULL, 0);
}

#define ADAPTER_FILES .read_only = true, .prepare = need_counter_files, .open = open_adapter_file
#define RULE(name, ...) REGISTER(path_rules, struct path_rule, name) = { .prefix = __VA_ARGS__ }

RULE(classes, "/sys/class/infiniband*", ADAPTER_FILES);
RULE(devices, "/sys/devices/platform/softhfi", ADAPTER_FILES);
RULE(pci, "/sys/bus/pci/devices/0000:*", ADAPTER_FILES, .if_present = true);
RULE(driver, "/sys/bus/pci/drivers/hfi1", ADAPTER_FILES);
RULE(hfi1_class, "/sys/class/hfi1*", .read_only = true);
RULE(interfaces, "/sys/class/net/ib*", .read_only = true, .if_present = true);
RULE(cm_class, "/sys/class/misc/rdma_cm", .read_only = true);
RULE(cm_device, "/sys/devices/virtual/misc/rdma_cm", .read_only = true);
RULE(module, "/sys/module/hfi1", .read_only = true);
RULE(rdma_nodes, "/dev/infiniband");
RULE(hfi1_nodes, "/dev/hfi1_*");

/* The machine's address daemon knows nothing of this fabric. */
RULE(ibacm, "/run/ibacm.*");

/* Where managers and diagnostics keep their state. */
RULE(diagnostics_cache, "/var/cache/infiniband-diags");
RULE(opafm_state, "/var/lib/opa-fm");
RULE(opafm_cores, "/var/crash/opafm");
RULE(opafm_logs, "/var/log/opafm*");
RULE(opensm_cache, "/var/cache/opensm");
RULE(opensm_logs, "/var/log/opensm*");
RULE(opensm_dumps, "/var/log/osm.*");

REGISTER(shm_rules, struct shm_rule, psm2) = { "/psm2_shm." };
