// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Adds ib0 to what libc says of the interfaces. */
#include "emu/shim/ucma/ib0.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <unistd.h>

#include "emu/shim/core/shim.h"

/* These need libc's definitions first. */
#include <linux/if.h>
#include <linux/if_link.h>

#define FOLDER "/sys/class/net/" IB0_NAME "/"

static bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t length = read(fd, text, size - 1);

	close(fd);
	text[MAX(length, 0)] = '\0';
	return length > 0;
}

bool read_link_address(const char *path, uint8_t *address)
{
	char text[3 * IB0_LINK_ADDRESS_SIZE + 1] = {};

	if (!read_text(path, text, sizeof(text)) || strlen(text) != sizeof(text) - 1)
		return false;
	for (int i = 0; i < IB0_LINK_ADDRESS_SIZE; i++)
		address[i] = strtoul(text + 3 * i, NULL, 16);
	return true;
}

bool ib0_read(struct ib0 *ib0)
{
	int saved = errno;
	char speed[16];
	bool present = shim_dir() && !shim_in_cluster() &&
		       read_text(FOLDER "speed", speed, sizeof(speed)) &&
		       read_link_address(FOLDER "address", ib0->link_address) &&
		       read_link_address(FOLDER "broadcast", ib0->link_broadcast);

	errno = saved;
	if (!present)
		return false;
	ib0->speed = strtol(speed, NULL, 10);
	ib0->flags = IFF_UP | IFF_BROADCAST | IFF_MULTICAST |
		     (ib0->speed < 0 ? 0 : IFF_RUNNING | IFF_LOWER_UP);
	ib0->address.s_addr = htonl(ib0_address(shim_host()));
	ib0->netmask.s_addr = htonl(IB0_NETMASK);
	ib0->broadcast.s_addr = ib0->address.s_addr | ~ib0->netmask.s_addr;
	return true;
}

int socket_option(int fd, int option)
{
	int value, saved = errno;

	if (getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) }))
		value = -1;
	errno = saved;
	return value;
}

/* A sockaddr_ll has room for only 8 bytes of address. */
union link_address {
	struct sockaddr_ll head;
	uint8_t bytes[offsetof(struct sockaddr_ll, sll_addr) + IB0_LINK_ADDRESS_SIZE];
};

struct entries {
	struct ifaddrs link, ip;
	union link_address link_address, link_broadcast;
	struct rtnl_link_stats statistics;
	struct sockaddr_in address, netmask, broadcast;
};

/* Its address marks an entry as ours. */
static char name[IFNAMSIZ] = IB0_NAME;

static struct sockaddr *set_link_address(union link_address *address, const uint8_t *bytes)
{
	address->head = (struct sockaddr_ll){ AF_PACKET, .sll_ifindex = IB0_INDEX,
					      .sll_hatype = ARPHRD_INFINIBAND,
					      .sll_halen = IB0_LINK_ADDRESS_SIZE };
	memcpy(address->bytes + offsetof(struct sockaddr_ll, sll_addr), bytes,
	       IB0_LINK_ADDRESS_SIZE);
	return (struct sockaddr *)address;
}

static struct sockaddr *set_address(struct sockaddr_in *address, struct in_addr value)
{
	*address = (struct sockaddr_in){ AF_INET, 0, value };
	return (struct sockaddr *)address;
}

SHIM_EXPORT int getifaddrs(struct ifaddrs **list)
{
	struct entries *ours;
	struct ib0 ib0;

	if (REAL(getifaddrs)(list))
		return -1;
	if (!ib0_read(&ib0) || !(ours = calloc(1, sizeof(*ours))))
		return 0;
	ours->link = ours->ip = (struct ifaddrs){ .ifa_name = name, .ifa_flags = ib0.flags };
	ours->link.ifa_next = &ours->ip;
	ours->link.ifa_addr = set_link_address(&ours->link_address, ib0.link_address);
	ours->link.ifa_broadaddr = set_link_address(&ours->link_broadcast, ib0.link_broadcast);
	ours->link.ifa_data = &ours->statistics;
	ours->ip.ifa_addr = set_address(&ours->address, ib0.address);
	ours->ip.ifa_netmask = set_address(&ours->netmask, ib0.netmask);
	ours->ip.ifa_broadaddr = set_address(&ours->broadcast, ib0.broadcast);
	while (*list)
		list = &(*list)->ifa_next;
	*list = &ours->link;
	return 0;
}

SHIM_EXPORT void freeifaddrs(struct ifaddrs *list)
{
	struct ifaddrs **link = &list;

	while (*link && (*link)->ifa_name != name)
		link = &(*link)->ifa_next;
	free(*link);
	*link = NULL;
	REAL(freeifaddrs)(list);
}

/* if_freenameindex() frees each name, and then the list. */
SHIM_EXPORT struct if_nameindex *if_nameindex(void)
{
	struct if_nameindex *list = REAL(if_nameindex)(), *longer;
	struct ib0 ib0;
	size_t count = 0;

	if (!list || !ib0_read(&ib0))
		return list;
	while (list[count].if_index)
		count++;
	longer = reallocarray(list, count + 2, sizeof(*list));
	if (!longer)
		return list;
	longer[count + 1] = longer[count];
	longer[count].if_name = strdup(name);
	longer[count].if_index = longer[count].if_name ? IB0_INDEX : 0;
	return longer;
}

SHIM_EXPORT unsigned int if_nametoindex(const char *wanted)
{
	struct ib0 ib0;

	return !strcmp(wanted, name) && ib0_read(&ib0) ? IB0_INDEX : REAL(if_nametoindex)(wanted);
}

SHIM_EXPORT char *if_indextoname(unsigned int index, char result[IF_NAMESIZE])
{
	struct ib0 ib0;

	if (index == IB0_INDEX && ib0_read(&ib0))
		return memcpy(result, name, sizeof(IB0_NAME));
	return REAL(if_indextoname)(index, result);
}
