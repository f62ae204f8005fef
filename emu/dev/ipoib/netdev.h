/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * --cluster: an IPoIB interface, and the TUN device that is its host's side. The interface is there
 * from the start, so that it joins the broadcast group and answers ARP. The device comes with the
 * host's namespaces, which the first unicast packet for the interface brings about.
 */
#pragma once

#include <net/if.h>

#include "emu/daemon/cluster/cluster.h"
#include "hfi/driver/ipoib/ipoib.h"

struct netdev {
	struct ipoib ipoib;
	struct daemon *daemon;
	uint32_t host;
	char name[IF_NAMESIZE];
	bool is_leaving; /* its sysfs files are to go */

	struct watch tun; /* its descriptor is -1 without a device */
	struct timer reader; /* runs instead of that watch, while packets keep coming */
	struct watch notices; /* rtnetlink, which tells when the host changes its settings */
	struct timer sync;
	uint64_t next_sync; /* the earliest time for it */
	bool changed; /* a notice has come since the settings were read */
	bool awaits_sync; /* the reader does, for that reason */
	unsigned int mtu; /* as last seen or set */
	unsigned int chosen_mtu; /* by the host, or 0 to follow the broadcast group's */
};

static inline struct netdev *netdev_of(const struct ipoib *ipoib)
{
	return container_of(ipoib, struct netdev, ipoib);
}

/* hosts.c */
uint16_t netdev_static_mtu(const struct daemon *daemon); /* --ipoib-mtu */
/* NULL for a guest's or another daemon's adapter, and on a fabric without IPoIB. */
struct netdev *netdev_parent(struct daemon *daemon, struct node *node);
/* Its host must be made. Returns 0 or a negative errno. */
int netdev_add_child(struct netdev *parent, uint16_t pkey);
void netdev_delete_child(struct netdev *child);

/* tun.c. This makes the device, up and with the interface's addresses; 0 or a negative errno. */
int tun_plug(struct netdev *netdev);
void tun_unplug(struct netdev *netdev);
bool tun_deliver(struct netdev *netdev, const struct iovec *pieces, int count);
/* Brings the device's carrier and MTU up to date. */
void tun_update(struct netdev *netdev);

/* settings.c. These are for cluster_run(). */
int settings_start(void *netdev);
/* Gives the interface what the host has set, and the device the MTU that follows. */
int settings_sync(void *netdev);
