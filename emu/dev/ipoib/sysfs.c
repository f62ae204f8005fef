// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* /sys/class/net/ib0: what ib_ipoib would show, and links to what the TUN device knows. */
#include "emu/dev/sysfs/sysfs.h"
#include "emu/dev/ipoib/netdev.h"

static const char *const kernels[] = {
	"carrier", "carrier_changes", "dormant",      "flags", "ifalias",
	"ifindex", "iflink",	      "link_mode",    "mtu",   "operstate",
	"queues",  "statistics",      "tx_queue_len", "type",  "uevent"
};

static void describe(const struct sysfs_adapter *adapter, const struct netdev *netdev)
{
	struct sysfs_dir dir = sysfs_class_device(&adapter->pci, "net", netdev->name);
	const struct ipoib *ipoib = &netdev->ipoib;
	const struct port *port = ipoib->port;
	uint8_t broadcast[link_address_size];
	char text[LINK_ADDRESS_TEXT_SIZE];

	ipoib_broadcast_address(ipoib, broadcast);
	sysfs_file(&dir, "address", "%s", link_address_text(ipoib->address, text));
	sysfs_file(&dir, "broadcast", "%s", link_address_text(broadcast, text));
	sysfs_file(&dir, "addr_len", "%d", link_address_size);
	sysfs_file(&dir, "dev_id", "0x%x", port->number - 1);
	sysfs_file(&dir, "dev_port", "%d", port->number - 1);
	sysfs_file(&dir, "mode", "datagram");
	sysfs_file(&dir, "pkey", "0x%04x", ipoib->pkey);
	sysfs_file(&dir, "duplex", ipoib->carrier ? "full" : "unknown");
	sysfs_file(&dir, "speed", "%d",
		   ipoib->carrier ? (int)(port->active.lanes * port->active.lane_mbps) : -1);
	if (ipoib->child_pkey)
		sysfs_file(&dir, "parent", "%s", netdev_of(ipoib_first(adapter->node))->name);
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		sysfs_link_out(&dir, kernels[i], "/sys/devices/virtual/net/%s/%s", netdev->name,
			       kernels[i]);
}

static void describe_all(const struct sysfs_adapter *adapter)
{
	struct sysfs_dir class = sysfs_subdir(&adapter->host->root, "sys/class/net");
	struct sysfs_dir own = sysfs_subdir(&adapter->pci, "net");

	if (!adapter->host->daemon->cluster)
		return;
	for (const struct ipoib *ipoib = ipoib_first(adapter->node); ipoib; ipoib = ipoib->next) {
		const struct netdev *netdev = netdev_of(ipoib);

		if (!netdev->is_leaving) {
			describe(adapter, netdev);
			continue;
		}
		sysfs_remove(&class, netdev->name);
		sysfs_remove(&own, netdev->name);
	}
}

REGISTER(sysfs_contributors, struct sysfs_contributor, ipoib) = { .adapter = describe_all };
