// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * The management network: an eth0 in each host, between which the daemon copies IPv4 packets. A
 * bridge would need neighbour entries, of which the kernel has 1,024 for all namespaces together,
 * and could not make a host when its first packet comes.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <poll.h>
#include <sys/ioctl.h>

/* These need libc's definitions first. */
#include <linux/if_tun.h>
#include <linux/virtio_net.h>

#include "emu/common/mounts.h"
#include "emu/daemon/cluster/internal.h"
#include "emu/daemon/control/control.h"
#include "emu/model/fabric/changes.h"
#include "hfi/pci/pci.h"

#define INTERFACE "eth0"
#define BURST 16 /* packets from one host before the daemon turns to others */

/* Checksums and segmentation that the sender left undone are passed on in the first header. */
struct __attribute__((packed)) frame {
	struct virtio_net_hdr offloads;
	struct iphdr ip;
	uint8_t rest[IP_MAXPACKET];
};

static struct node *first_adapter(const struct daemon *daemon, uint32_t host)
{
	return daemon->fabric->nodes[daemon->topology->hosts[host].adapters[0]];
}

static bool has_power(const struct daemon *daemon, uint32_t host)
{
	return !node_is_off(first_adapter(daemon, host));
}

/* A guest has no eth0, and nothing else may answer in its name. */
static bool is_guest(const struct daemon *daemon, uint32_t host)
{
	return topology_has_host(daemon->topology, host) && pci_of(first_adapter(daemon, host));
}

static bool deliver(struct daemon *daemon, const struct frame *frame, size_t size)
{
	if (size < offsetof(struct frame, rest) || frame->ip.version != IPVERSION)
		return false;

	int64_t to = cluster_management_host(ntohl(frame->ip.daddr));

	return to >= 0 && !is_guest(daemon, to) && !cluster_provide(daemon, to) &&
	       has_power(daemon, to) &&
	       write(daemon->cluster->hosts[to]->management.fd, frame, size) >= 0;
}

static void relay(struct watch *watch, short revents)
{
	static struct frame frame;
	struct cluster_host *host = container_of(watch, struct cluster_host, management);

	for (int i = 0; i < BURST; i++) {
		ssize_t size = read(watch->fd, &frame, sizeof(frame));

		if (size < 0) {
			/* Any other error lasts: a program has deleted the interface. */
			if (errno != EAGAIN)
				daemon_close_watch(host->daemon, &host->management);
			return;
		}
		if (has_power(host->daemon, host->number) && deliver(host->daemon, &frame, size))
			host->relayed++;
		else
			host->dropped++;
	}
}

static bool set_address(int control, unsigned long what, uint32_t value)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(value) } };
	struct ifreq request = { .ifr_name = INTERFACE };

	memcpy(&request.ifr_addr, &address, sizeof(address));
	return !ioctl(control, what, &request);
}

static bool configure(int control, const struct cluster_host *host)
{
	/* With the kernel's IPv6 left out, or /proc/sys read-only, the host works all the same. */
	write_text("/proc/sys/net/ipv6/conf/" INTERFACE "/disable_ipv6", 0, "1");
	write_text("/proc/sys/net/ipv4/ping_group_range", 0, "%u %u", getegid(), getegid());
	return !ioctl(host->management.fd, TUNSETOFFLOAD, (long)(TUN_F_CSUM | TUN_F_TSO4)) &&
	       !ioctl(control, SIOCSIFFLAGS,
		      &(struct ifreq){ .ifr_name = "lo", .ifr_flags = IFF_UP }) &&
	       set_address(control, SIOCSIFADDR, cluster_management_address(host->number)) &&
	       set_address(control, SIOCSIFNETMASK, CLUSTER_NETMASK) &&
	       !ioctl(control, SIOCSIFFLAGS,
		      &(struct ifreq){ .ifr_name = INTERFACE, .ifr_flags = IFF_UP | IFF_NOARP });
}

static int make_interface(void *argument)
{
	struct cluster_host *host = argument;

	host->management.fd = tun_open(INTERFACE, ARPHRD_NONE);
	if (host->management.fd < 0)
		return host->management.fd;

	int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int result = control >= 0 && configure(control, host) ? 0 : -errno;

	if (control >= 0)
		close(control);
	return result;
}

int management_start(struct cluster_host *host)
{
	int result = spaces_run(&host->spaces, make_interface, host);

	if (host->management.fd >= 0) {
		host->management = (struct watch){ host->management.fd, POLLIN, relay };
		daemon_watch(host->daemon, &host->management);
	}
	return result;
}

static void list_hosts(struct table *table, struct daemon *daemon, struct node *node)
{
	const struct topo_node *adapter = node_plan(node);

	if (!daemon->cluster || adapter->is_switch || adapter->unit ||
	    !cluster_is_made(daemon, adapter->host))
		return;

	const struct cluster_host *host = daemon->cluster->hosts[adapter->host];
	struct in_addr address = { htonl(cluster_management_address(host->number)) };

	table_row(table);
	table_text(table, "management", "%s", inet_ntoa(address));
	table_number(table, "relayed", host->relayed);
	table_number(table, "dropped", host->dropped);
}

REGISTER(control_tables, struct control_table, cluster) = { "cluster", list_hosts };
