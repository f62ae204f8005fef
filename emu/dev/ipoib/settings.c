// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A TUN device's settings, which are its host's to change. All of this runs inside the host. */
#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/route.h>
#include <sys/ioctl.h>

#include "emu/common/mounts.h"
#include "emu/dev/ipoib/netdev.h"

/* These need libc's definitions first. */
#include <linux/if_tun.h>
#include <linux/ipv6.h>
#include <linux/rtnetlink.h>

/* A TUN device cannot make a sender wait, so this must hold a burst while the daemon is away. */
#define QUEUE_LENGTH 4096
#define SCOPE_INTERFACE 1
#define TENTATIVE_LOOKS 10000
#define TENTATIVE_PAUSE_US 100

/* Any socket of the host's takes an interface's requests. */
static bool ask(const struct netdev *netdev, unsigned long what, struct ifreq *request)
{
	memcpy(request->ifr_name, netdev->name, sizeof(netdev->name));
	return !ioctl(netdev->notices.fd, what, request);
}

static bool set_ipv4(const struct netdev *netdev, int control, unsigned long what, uint32_t value)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(value) } };
	struct ifreq request = {};

	memcpy(request.ifr_name, netdev->name, sizeof(netdev->name));
	memcpy(&request.ifr_addr, &address, sizeof(address));
	return !ioctl(control, what, &request);
}

/*
 * Even without duplicate detection, a new IPv6 address is tentative until a kernel worker has run,
 * and the packet for which the host was made would be lost. The worker then adds the local route,
 * under the lock that the next change of the MTU waits for.
 */
static void await_address(int control, const struct in6_ifreq *added)
{
	struct sockaddr_in6 address = { AF_INET6, .sin6_addr = added->ifr6_addr,
					.sin6_scope_id = added->ifr6_ifindex };

	for (int looks = 0; looks < TENTATIVE_LOOKS; looks++) {
		if (!bind(control, (void *)&address, sizeof(address)) || errno != EADDRNOTAVAIL)
			return;
		usleep(TENTATIVE_PAUSE_US);
	}
}

static bool add_address(const struct netdev *netdev, const struct ip_prefix *own)
{
	bool v4 = ip_is_v4(&own->address), added;
	int control = socket(v4 ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	uint32_t host_bits = wire_mask(IP_ADDRESS_BITS - own->bits), address = ip_v4(&own->address);
	struct in6_ifreq request = { .ifr6_prefixlen = own->bits,
				     .ifr6_ifindex = if_nametoindex(netdev->name) };

	if (control < 0)
		return false;
	memcpy(&request.ifr6_addr, &own->address, sizeof(own->address));
	if (v4)
		added = set_ipv4(netdev, control, SIOCSIFADDR, address) &&
			set_ipv4(netdev, control, SIOCSIFNETMASK, ~host_bits) &&
			set_ipv4(netdev, control, SIOCSIFBRDADDR, address | host_bits);
	else
		added = !ioctl(control, SIOCSIFADDR, &request);
	if (added && !v4)
		await_address(control, &request);
	close(control);
	return added;
}

static bool set_mtu(struct netdev *netdev)
{
	netdev->mtu = MIN(netdev->chosen_mtu ?: UINT_MAX, netdev->ipoib.mtu);
	return ask(netdev, SIOCSIFMTU, &(struct ifreq){ .ifr_mtu = netdev->mtu });
}

/* The ioctl for this is only for the machine's root. */
static bool set_queue_length(const struct netdev *netdev)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct rtattr attribute;
		uint32_t length;
	} message = { { sizeof(message), RTM_SETLINK, NLM_F_REQUEST },
		      { .ifi_index = if_nametoindex(netdev->name) },
		      { RTA_LENGTH(sizeof(message.length)), IFLA_TXQLEN },
		      QUEUE_LENGTH };

	return send(netdev->notices.fd, &message, sizeof(message), 0) > 0;
}

/*
 * On a kernel without IPv6 the host works all the same. No router's advertisement would be
 * understood, for its long link address, so none is asked for.
 */
int settings_start(void *argument)
{
	struct netdev *netdev = argument;
	const struct ipoib_config *config = &netdev->ipoib.config;
	char path[64];

	snprintf(path, sizeof(path), "/proc/sys/net/ipv6/conf/%s/accept_ra", netdev->name);
	write_text(path, 0, "0");
	if (!set_mtu(netdev) || !set_queue_length(netdev) ||
	    !ask(netdev, SIOCSIFFLAGS,
		 &(struct ifreq){ .ifr_flags = IFF_UP | IFF_NOARP | IFF_MULTICAST }))
		return -errno;
	for (size_t i = 0; i < config->address_count; i++)
		if (!add_address(netdev, &config->addresses[i]) &&
		    ip_is_v4(&config->addresses[i].address))
			return -errno;
	return settings_sync(netdev);
}

static unsigned int count_bits(const struct ip_address *mask)
{
	return __builtin_popcountll(gid_prefix(mask->bytes)) +
	       __builtin_popcountll(gid_interface_id(mask->bytes));
}

static struct ip_prefix ipv4_prefix(in_addr_t address, in_addr_t mask)
{
	return (struct ip_prefix){ ip_from_v4(ntohl(address)),
				   IPV4_MAPPED_BITS + __builtin_popcount(mask) };
}

static struct ip_prefix prefix_of(const struct ifaddrs *entry)
{
	const struct sockaddr_in *v4 = (void *)entry->ifa_addr,
				 *v4_mask = (void *)entry->ifa_netmask;
	const struct sockaddr_in6 *v6 = (void *)v4, *v6_mask = (void *)v4_mask;

	if (v4->sin_family == AF_INET)
		return ipv4_prefix(v4->sin_addr.s_addr, v4_mask->sin_addr.s_addr);

	struct ip_address mask = ip_from_v6(&v6_mask->sin6_addr);

	return (struct ip_prefix){ ip_from_v6(&v6->sin6_addr), count_bits(&mask) };
}

/* An alias is named NAME:LABEL. */
static bool read_addresses(struct ipoib_config *config, const char *name)
{
	struct ifaddrs *all;

	if (getifaddrs(&all))
		return false;
	for (const struct ifaddrs *each = all; each; each = each->ifa_next)
		if (each->ifa_addr && each->ifa_netmask &&
		    (each->ifa_addr->sa_family == AF_INET ||
		     each->ifa_addr->sa_family == AF_INET6) &&
		    strcspn(each->ifa_name, ":") == strlen(name) &&
		    !strncmp(each->ifa_name, name, strlen(name)))
			APPEND(config->addresses, config->address_count, prefix_of(each));
	freeifaddrs(all);
	return true;
}

struct reading {
	struct ipoib_config *config;
	const char *name;
	bool in_ours; /* lines that follow one with the interface's name */
};

static struct ip_address from_hex(const char *digits)
{
	struct ip_address address = {};

	for (size_t i = 0; i < sizeof(address.bytes) && strlen(digits) >= 2 * i + 2; i++)
		address.bytes[i] =
			strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	return address;
}

static uint32_t hex(const char *digits)
{
	return strtoul(digits, NULL, 16);
}

static void take_ipv4_route(struct reading *reading, char **word, size_t count)
{
	struct ipoib_config *config = reading->config;

	if (count > 7 && !strcmp(word[0], reading->name))
		APPEND(config->routes, config->route_count,
		       (struct ip_route){ ipv4_prefix(hex(word[1]), hex(word[7])),
					  ip_from_v4(ntohl(hex(word[2]))) });
}

static void take_ipv6_route(struct reading *reading, char **word, size_t count)
{
	struct ipoib_config *config = reading->config;

	if (count > 9 && !strcmp(word[9], reading->name))
		APPEND(config->routes, config->route_count,
		       (struct ip_route){ { from_hex(word[0]), MIN(hex(word[1]), IP_ADDRESS_BITS) },
					  from_hex(word[4]) });
}

/* An interface's line starts with its index, and those of its groups with eight digits. */
static void take_ipv4_group(struct reading *reading, char **word, size_t count)
{
	struct ipoib_config *config = reading->config;

	if (strlen(word[0]) != 8)
		reading->in_ours = strtoul(word[0], NULL, 10) == config->index;
	else if (reading->in_ours)
		APPEND(config->groups, config->group_count, ip_from_v4(ntohl(hex(word[0]))));
}

static void take_ipv6_group(struct reading *reading, char **word, size_t count)
{
	struct ipoib_config *config = reading->config;

	if (count > 2 && !strcmp(word[1], reading->name) &&
	    (from_hex(word[2]).bytes[1] & 0xf) > SCOPE_INTERFACE)
		APPEND(config->groups, config->group_count, from_hex(word[2]));
}

/* A kernel without IPv6, or without multicast, lacks its tables. */
static void read_table(struct reading *reading, const char *path,
		       void (*take)(struct reading *reading, char **word, size_t count))
{
	FILE *file = fopen(path, "re");
	char line[256], *word[16], *rest;

	while (file && fgets(line, sizeof(line), file)) {
		size_t count = 0;

		while (count < ARRAY_SIZE(word) &&
		       (word[count] = strtok_r(count ? NULL : line, " \t\n", &rest)))
			count++;
		if (count)
			take(reading, word, count);
	}
	if (file)
		fclose(file);
}

static bool sync_mtu(struct netdev *netdev)
{
	struct ifreq request = {};

	if (!ask(netdev, SIOCGIFMTU, &request))
		return false;
	if (request.ifr_mtu != (int)netdev->mtu)
		netdev->chosen_mtu = request.ifr_mtu;
	return set_mtu(netdev);
}

int settings_sync(void *argument)
{
	struct netdev *netdev = argument;
	struct ipoib_config config = {};
	struct reading reading = { &config, netdev->name };
	struct ip_prefix link_local = ipoib_link_local(&netdev->ipoib);
	struct ifreq request = {};

	if (ioctl(netdev->tun.fd, TUNGETIFF, &request))
		return -ENODEV;
	memcpy(netdev->name, request.ifr_name, sizeof(netdev->name));
	if (!sync_mtu(netdev) || !ask(netdev, SIOCGIFFLAGS, &request))
		return -errno;
	config.up = request.ifr_flags & IFF_UP;
	config.index = if_nametoindex(netdev->name);
	/* The kernel drops it when the device goes down, and cannot make it without a link address. */
	if (config.up && !netdev->ipoib.config.up)
		add_address(netdev, &link_local);
	if (!read_addresses(&config, netdev->name))
		return -errno;
	read_table(&reading, "/proc/self/net/route", take_ipv4_route);
	read_table(&reading, "/proc/self/net/ipv6_route", take_ipv6_route);
	read_table(&reading, "/proc/self/net/igmp", take_ipv4_group);
	read_table(&reading, "/proc/self/net/igmp6", take_ipv6_group);
	ipoib_configure(&netdev->ipoib, &config);
	return 0;
}
