// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Which interfaces there are: one for each adapter, and the children that users add. */
#include <errno.h>
#include <sys/ioctl.h>

#include "emu/dev/ipoib/netdev.h"
#include "emu/dev/sysfs/sysfs.h"
#include "emu/model/rdma_cm/address.h"

/* This needs libc's definitions first. */
#include <linux/if_tun.h>

struct netdevs {
	struct daemon *daemon;
	struct port_listener listener;
};

/* A host that is not made has no program to take a multicast. */
static bool deliver(struct ipoib *ipoib, const struct iovec *pieces, int count, bool unicast)
{
	struct netdev *netdev = netdev_of(ipoib);

	if (netdev->tun.fd < 0 && !unicast)
		return true;
	if (netdev->tun.fd < 0 && netdev->daemon->cluster)
		cluster_provide(netdev->daemon, netdev->host);
	return tun_deliver(netdev, pieces, count);
}

static void changed(struct ipoib *ipoib)
{
	tun_update(netdev_of(ipoib));
	sysfs_refresh(netdev_of(ipoib)->daemon, ipoib->port->node);
}

static void netdev_free(struct ipoib *ipoib)
{
	ipoib_close(ipoib);
	tun_unplug(netdev_of(ipoib));
	free(netdev_of(ipoib));
}

static const struct ipoib_ops ops = { deliver, changed, netdev_free };

/* What the host would have set at boot. A child's IPv4 address is for the user to choose. */
static void configure_as_new(struct netdev *netdev)
{
	struct ipoib *ipoib = &netdev->ipoib;
	uint32_t unit = node_plan(ipoib->port->node)->unit;
	struct ipoib_config config = { true, .addresses = xcalloc(2, sizeof(struct ip_prefix)) };

	config.addresses[config.address_count++] = ipoib_link_local(ipoib);
	if (!ipoib->child_pkey && unit < CLUSTER_UNITS_MAX)
		config.addresses[config.address_count++] =
			(struct ip_prefix){ ip_from_v4(cluster_ipoib_address(netdev->host, unit)),
					    IPV4_MAPPED_BITS + CLUSTER_PREFIX_BITS };
	ipoib_configure(ipoib, &config);
}

static struct netdev *netdev_new(struct daemon *daemon, struct port *port, uint16_t child_pkey)
{
	const struct topo_node *plan = node_plan(port->node);
	struct netdev *netdev = xmalloc(sizeof(*netdev));

	*netdev = (struct netdev){ { &ops, port, child_pkey, netdev_static_mtu(daemon) },
				   daemon,
				   plan->host,
				   .tun.fd = -1,
				   .notices.fd = -1 };
	snprintf(netdev->name, sizeof(netdev->name), child_pkey ? "ib%hhu.%04x" : "ib%hhu",
		 port->node->unit, child_pkey);
	ipoib_open(&netdev->ipoib);
	configure_as_new(netdev);
	return netdev;
}

/* Beside a guest, even hosts without a network of their own need ARP, for the RDMA CM. */
static bool are_wanted(const struct daemon *daemon)
{
	return daemon->cluster || options_get(&daemon->options, "guest");
}

uint16_t netdev_static_mtu(const struct daemon *daemon)
{
	return options_number(&daemon->options, "ipoib-mtu", IPOIB_MTU_DEFAULT);
}

struct netdev *netdev_parent(struct daemon *daemon, struct node *node)
{
	if (ipoib_first(node))
		return netdev_of(ipoib_first(node));
	if (!are_wanted(daemon) || !topo_is_of_host(node_plan(node)) || !kernel_of(hfi_of(node)) ||
	    daemon_foreign_node(daemon, fabric_node_index(node)))
		return NULL;
	return netdev_new(daemon, first_cabled_port(node) ?: &node->ports[1], 0);
}

int netdev_add_child(struct netdev *parent, uint16_t pkey)
{
	struct netdev *child = netdev_new(parent->daemon, parent->ipoib.port, pkey);
	int error = tun_plug(child);

	if (error)
		netdev_delete_child(child);
	else
		sysfs_refresh(parent->daemon, parent->ipoib.port->node);
	return error;
}

void netdev_delete_child(struct netdev *child)
{
	if (child->tun.fd >= 0)
		ioctl(child->tun.fd, TUNSETPERSIST, 0L);
	child->is_leaving = true;
	sysfs_refresh(child->daemon, child->ipoib.port->node);
	netdev_free(&child->ipoib);
}

static int plug_host(struct daemon *daemon, uint32_t number)
{
	const struct topo_host *host = &daemon->topology->hosts[number];
	int error = 0;

	for (uint32_t unit = 0; unit < host->adapter_count && !error; unit++) {
		struct netdev *netdev =
			netdev_parent(daemon, daemon->fabric->nodes[host->adapters[unit]]);

		error = netdev ? tun_plug(netdev) : 0;
	}
	return error;
}

static void unplug_host(struct daemon *daemon, uint32_t number)
{
	const struct topo_host *host = &daemon->topology->hosts[number];

	for (uint32_t unit = 0; unit < host->adapter_count; unit++) {
		struct ipoib *parent = ipoib_first(daemon->fabric->nodes[host->adapters[unit]]);

		if (!parent)
			continue;
		for (struct ipoib *child = parent->next, *next; child; child = next) {
			next = child->next;
			netdev_delete_child(netdev_of(child));
		}
		tun_unplug(netdev_of(parent));
		configure_as_new(netdev_of(parent));
	}
}

REGISTER(cluster_hooks, struct cluster_hook, ipoib) = { plug_host, unplug_host };

/* For an adapter that was added to the running fabric. */
static void port_changed(struct port_listener *listener, struct port *port, enum port_event event)
{
	if (event == PORT_EVENT_LINK_UP)
		netdev_parent(container_of(listener, struct netdevs, listener)->daemon, port->node);
}

static struct netdevs netdevs = { .listener.notify = port_changed };

static int start(struct daemon *daemon)
{
	netdevs.daemon = daemon;
	LIST_INSERT_HEAD(&daemon->model->listeners, &netdevs.listener, link);
	for (size_t i = 0; i < daemon->fabric->node_count; i++)
		netdev_parent(daemon, daemon->fabric->nodes[i]);
	return 0;
}

static void stop(struct daemon *daemon)
{
	LIST_REMOVE(&netdevs.listener, link);
	for (size_t i = 0; i < daemon->fabric->node_count; i++)
		while (ipoib_first(daemon->fabric->nodes[i]))
			netdev_free(ipoib_first(daemon->fabric->nodes[i]));
}

DAEMON_HOOK(ipoib) = { PHASE_SERVICES, start, stop };
