// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* ib0 in the daemon: its files, and whether its packets would reach another host. */
#include <arpa/inet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <net/route.h>

#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/daemon/fault/follow.h"
#include "emu/dev/sysfs/sysfs.h"
#include "emu/model/rdma_cm/address.h"
#include "mad/core/pkey.h"

/* Flags and a QP number, then a GID. No QP stands behind ours. */
static void write_link_address(const struct sysfs_dir *dir, const char *name, const char *qpn,
			       const uint8_t *gid)
{
	char text[3 * GID_SIZE + 1];

	for (int i = 0; i < GID_SIZE; i++)
		sprintf(text + 3 * i, ":%02x", gid[i]);
	sysfs_file(dir, name, "%s%s", qpn, text);
}

/* No IP packet crosses the fabric, so all are 0. */
static void write_statistics(const struct sysfs_dir *ib0)
{
	static const char *const names[] = {
		"collisions",	     "multicast",	    "rx_bytes",		 "rx_compressed",
		"rx_crc_errors",     "rx_dropped",	    "rx_errors",	 "rx_fifo_errors",
		"rx_frame_errors",   "rx_length_errors",    "rx_missed_errors",	 "rx_nohandler",
		"rx_over_errors",    "rx_packets",	    "tx_aborted_errors", "tx_bytes",
		"tx_carrier_errors", "tx_compressed",	    "tx_dropped",	 "tx_errors",
		"tx_fifo_errors",    "tx_heartbeat_errors", "tx_packets",	 "tx_window_errors",
	};
	struct sysfs_dir dir = sysfs_subdir(ib0, "statistics");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		sysfs_file(&dir, names[i], "0");
}

/* The shim adds these lines to the machine's tables. */
static void write_proc_lines(const struct sysfs_dir *dir)
{
	sysfs_file(dir, "dev",
		   "%6s: %7d %7d %4d %4d %4d %5d %10d %9d %8d %7d %4d %4d %4d %5d %7d %10d",
		   IB0_NAME, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
	sysfs_file(dir, "route", "%s\t%08X\t00000000\t%04X\t0\t0\t0\t%08X\t0\t0\t0", IB0_NAME,
		   htonl(IB0_NETWORK), RTF_UP, htonl(IB0_NETMASK));
}

/* The loopback's settings are the ones that apply to its traffic. */
static void link_settings(const struct sysfs_dir *root, const char *kind)
{
	struct sysfs_dir dir = sysfs_subdir(root, "proc/sys/net/ipv4/%s", kind);

	sysfs_link_out(&dir, IB0_NAME, "/proc/sys/net/ipv4/%s/lo", kind);
}

static void describe_ib0(const struct sysfs_adapter *adapter)
{
	const struct port *port = ib0_port(adapter->host->daemon->fabric, adapter->host->number);

	if (port->node != adapter->node || adapter->host->daemon->cluster)
		return;

	struct sysfs_dir ib0 = sysfs_class_device(&adapter->pci, "net", IB0_NAME);
	struct sysfs_dir proc = sysfs_subdir(&adapter->host->root, "proc/net");
	union address everyone = { .v4 = { AF_INET, .sin_addr = { INADDR_BROADCAST } } };
	bool active = port->state == PORT_ACTIVE;
	uint8_t gid[GID_SIZE];

	gid_make(gid, port->gid_prefix, port->guid);
	write_link_address(&ib0, "address", "00:00:00:00", gid);
	address_to_mgid(&everyone, ib0_pkey(port), false, gid);
	write_link_address(&ib0, "broadcast", "00:ff:ff:ff", gid);
	sysfs_file(&ib0, "addr_len", "%d", IB0_LINK_ADDRESS_SIZE);
	sysfs_file(&ib0, "carrier", "%d", active);
	sysfs_file(&ib0, "dev_id", "0x%x", port->number - 1);
	sysfs_file(&ib0, "dev_port", "%d", port->number - 1);
	sysfs_file(&ib0, "flags", "0x%x", IFF_UP | IFF_BROADCAST | IFF_MULTICAST);
	sysfs_file(&ib0, "ifindex", "%d", IB0_INDEX);
	sysfs_file(&ib0, "mode", "datagram");
	sysfs_file(&ib0, "mtu", "%d", IB0_MTU);
	sysfs_file(&ib0, "operstate", active ? "up" : "down");
	sysfs_file(&ib0, "pkey", "0x%04x", ib0_pkey(port));
	sysfs_file(&ib0, "type", "%d", ARPHRD_INFINIBAND);
	sysfs_file(&ib0, "dormant", "0");
	sysfs_file(&ib0, "duplex", active ? "full" : "unknown");
	sysfs_file(&ib0, "iflink", "%d", IB0_INDEX);
	sysfs_file(&ib0, "link_mode", "0");
	sysfs_file(&ib0, "speed", "%d",
		   active ? (int)(port->active.lanes * port->active.lane_mbps) : -1);
	sysfs_file(&ib0, "tx_queue_len", "%d", IB0_QUEUE_LENGTH);
	sysfs_file(&ib0, "uevent", "INTERFACE=%s\nIFINDEX=%d", IB0_NAME, IB0_INDEX);
	write_statistics(&ib0);
	write_proc_lines(&proc);
	link_settings(&adapter->host->root, "conf");
	link_settings(&adapter->host->root, "neigh");
}

REGISTER(sysfs_contributors, struct sysfs_contributor, ib0) = { .adapter = describe_ib0 };

/* ARP and TCP need the way back as well. Each way has the P_Key of its sender's ib0. */
static void tell_if_reached(struct request *request, const struct path *there,
			    const struct path *back)
{
	result_bool(request, "reaches",
		    !there->stop && !back->stop &&
			    pkey_same_partition(there->walk.label.pkey, back->walk.label.pkey));
}

static void handle_reaches(struct request *request)
{
	const struct fabric *fabric = request->daemon->fabric;
	int host = request_host_number(request);
	uint64_t peer;

	if (host < 0 || !request_number(request, "peer", fabric->topology->host_count - 1, &peer))
		return;
	follow_path(request,
		    &(struct path_query){ ib0_port(fabric, host), ib0_port(fabric, peer),
					  .retries = true },
		    true, tell_if_reached);
}

REGISTER(control_commands, struct control_command, ib0_reaches) = { "ib0-reaches", handle_reaches };
