// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Packets between a TUN device and its interface. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "emu/abi/spin.h"
#include "emu/dev/ipoib/netdev.h"

/* These need libc's definitions first. */
#include <linux/if_tun.h>
#include <linux/rtnetlink.h>

/* What one host may send in a pass of the daemon's loop, after which all others have their turn. */
#define TURN_PACKETS 32
#define TURN_BYTES (48 << 10)
/* Reading a host's settings takes a process, so a host that keeps changing them must wait. */
#define SYNC_INTERVAL (5 * NS_PER_MS)
#define SYNC_COST_FACTOR 10 /* it also waits this many times as long as the last reading took */

#define NOTICES                                                                      \
	(RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV4_ROUTE | RTMGRP_IPV6_IFADDR | \
	 RTMGRP_IPV6_ROUTE)

static void sync_soon(struct netdev *netdev)
{
	struct model *model = netdev->daemon->model;

	if (netdev->tun.fd >= 0 && !timer_running(&netdev->sync))
		timer_start(model, &netdev->sync, MAX(netdev->next_sync, model->now) - model->now);
}

/* A timer that is due at once fires in the next pass, with no word from the I/O thread. */
static void read_in_next_pass(struct netdev *netdev)
{
	timer_start(netdev->daemon->model, &netdev->reader, 1);
}

static void sync_now(struct timer *timer)
{
	struct netdev *netdev = container_of(timer, struct netdev, sync);
	uint64_t began = monotonic_ns();
	int error = cluster_run(netdev->daemon, netdev->host, settings_sync, netdev);

	netdev->next_sync = netdev->daemon->model->now + SYNC_INTERVAL +
			    SYNC_COST_FACTOR * (monotonic_ns() - began);
	if (error && error != -ENODEV)
		daemon_log("%s: cannot read the settings of %s: %s", netdev->ipoib.port->node->name,
			   netdev->name, strerror(-error));
	if (netdev->awaits_sync)
		read_in_next_pass(netdev);
	netdev->changed = false;
}

/* What a notice says does not matter, nor whether some were lost. */
static void hear_notices(struct watch *watch, short revents)
{
	struct netdev *netdev = container_of(watch, struct netdev, notices);

	for (int i = 0; i < TURN_PACKETS; i++) {
		if (recv(watch->fd, NULL, 0, MSG_DONTWAIT) < 0 && errno != ENOBUFS)
			break;
		netdev->changed = true;
		sync_soon(netdev);
	}
}

/* No notice tells of a join or leave, but the host sends IGMP, or MLD behind a hop-by-hop header. */
static bool reports_groups(const uint8_t *bytes, size_t length)
{
	return length >= ipv4_size &&
	       (ipv4_version(bytes) == 4 ? ipv4_protocol(bytes) == IPPROTO_IGMP :
					   ipv6_protocol(bytes) == IPPROTO_HOPOPTS);
}

static void lose_device(struct netdev *netdev)
{
	if (netdev->ipoib.child_pkey) {
		netdev_delete_child(netdev);
		return;
	}
	tun_unplug(netdev);
	ipoib_configure(&netdev->ipoib, &(struct ipoib_config){});
}

static void read_packets(struct timer *timer)
{
	enum {
		header = sizeof(struct virtio_net_hdr)
	};
	static uint8_t frame[header + ipv6_size + IP_PACKET_MAX];
	struct netdev *netdev = container_of(timer, struct netdev, reader);
	size_t bytes = 0;
	ssize_t size = 0;

	/* A packet may need a route that was added just before. One turn follows each reading. */
	if (!netdev->awaits_sync)
		hear_notices(&netdev->notices, 0);
	netdev->awaits_sync = netdev->changed && !netdev->awaits_sync;
	if (netdev->awaits_sync)
		return;
	for (int i = 0; i < TURN_PACKETS && bytes < TURN_BYTES; i++, bytes += size) {
		if ((size = read(netdev->tun.fd, frame, sizeof(frame))) < header)
			break;
		ipoib_send(&netdev->ipoib, frame, MIN((size_t)size, sizeof(frame)));
		if (reports_groups(frame + header, size - header))
			sync_soon(netdev);
	}
	if (size < 0 && errno == EBADFD) /* a program has deleted it */
		lose_device(netdev);
	else if (bytes)
		read_in_next_pass(netdev);
	else
		daemon_watch(netdev->daemon, &netdev->tun);
}

static void start_reading(struct netdev *netdev)
{
	if (timer_running(&netdev->reader) || netdev->awaits_sync)
		return;
	daemon_unwatch(netdev->daemon, &netdev->tun);
	read_in_next_pass(netdev);
}

static void readable(struct watch *watch, short revents)
{
	start_reading(container_of(watch, struct netdev, tun));
}

/* The host's stack runs inside the write, and never makes it wait. Its answer is there after. */
bool tun_deliver(struct netdev *netdev, const struct iovec *pieces, int count)
{
	if (netdev->tun.fd < 0)
		return false;
	start_reading(netdev);
	return writev(netdev->tun.fd, pieces, count) >= 0;
}

static bool set_carrier(const struct netdev *netdev, int carrier)
{
	return !ioctl(netdev->tun.fd, TUNSETCARRIER, &carrier);
}

void tun_update(struct netdev *netdev)
{
	if (netdev->tun.fd >= 0)
		set_carrier(netdev, netdev->ipoib.carrier);
	sync_soon(netdev);
}

/* Until its carrier has been off once, a device's state reads as unknown. */
static int open_device(struct netdev *netdev)
{
	struct sockaddr_nl notices = { AF_NETLINK, .nl_groups = NOTICES };
	struct daemon *daemon = netdev->daemon;

	netdev->tun.fd = cluster_open_interface(daemon, netdev->host, netdev->name);
	if (netdev->tun.fd < 0)
		return netdev->tun.fd;
	if (ioctl(netdev->tun.fd, TUNSETOFFLOAD, (long)(TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6)) ||
	    !set_carrier(netdev, false) || !set_carrier(netdev, netdev->ipoib.carrier))
		return -errno;
	netdev->notices.fd =
		cluster_socket(daemon, netdev->host, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	if (netdev->notices.fd < 0)
		return netdev->notices.fd;
	if (!descriptor_may_stay(netdev->notices.fd) ||
	    bind(netdev->notices.fd, (struct sockaddr *)&notices, sizeof(notices)))
		return -errno;
	return cluster_run(daemon, netdev->host, settings_start, netdev);
}

int tun_plug(struct netdev *netdev)
{
	netdev->tun = (struct watch){ -1, POLLIN, readable };
	netdev->notices = (struct watch){ -1, POLLIN, hear_notices };
	netdev->reader.fire = read_packets;
	netdev->sync.fire = sync_now;
	netdev->chosen_mtu = 0;
	netdev->changed = netdev->awaits_sync = false;

	int error = open_device(netdev);

	if (error)
		return error;
	daemon_watch(netdev->daemon, &netdev->tun);
	daemon_watch(netdev->daemon, &netdev->notices);
	return 0;
}

void tun_unplug(struct netdev *netdev)
{
	timer_stop(netdev->daemon->model, &netdev->reader);
	timer_stop(netdev->daemon->model, &netdev->sync);
	daemon_close_watch(netdev->daemon, &netdev->tun);
	daemon_close_watch(netdev->daemon, &netdev->notices);
}
