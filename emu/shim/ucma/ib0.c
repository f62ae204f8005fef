// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Adds ib0 to what libc says of the interfaces. */
#include "emu/shim/ucma/ib0.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <unistd.h>

#include "emu/shim/core/shim.h"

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

static bool read_link_address(const char *path, uint8_t *address)
{
	char text[3 * IB0_LINK_ADDRESS_SIZE + 1] = {};

	if (!read_text(path, text, sizeof(text)))
		return false;
	for (int i = 0; i < IB0_LINK_ADDRESS_SIZE; i++)
		address[i] = strtoul(text + 3 * i, NULL, 16);
	return true;
}

bool ib0_read(struct ib0 *ib0)
{
	int saved = errno;
	char carrier[2];
	bool present = shim_dir() && read_text(FOLDER "carrier", carrier, sizeof(carrier)) &&
		       read_link_address(FOLDER "address", ib0->link_address) &&
		       read_link_address(FOLDER "broadcast", ib0->link_broadcast);

	errno = saved;
	if (!present)
		return false;
	ib0->flags = IFF_UP | IFF_BROADCAST | IFF_MULTICAST | (*carrier == '1' ? IFF_RUNNING : 0);
	ib0->address.s_addr = htonl(ib0_address(shim_host()));
	ib0->netmask.s_addr = htonl(UINT32_MAX << (32 - IB0_PREFIX_BITS));
	ib0->broadcast.s_addr = ib0->address.s_addr | ~ib0->netmask.s_addr;
	return true;
}

struct entry {
	struct ifaddrs head;
	struct sockaddr_in address, netmask, broadcast;
};

/* Its address marks the entry as ours. */
static char name[IFNAMSIZ] = IB0_NAME;

SHIM_EXPORT int getifaddrs(struct ifaddrs **list)
{
	struct entry *entry;
	struct ib0 ib0;

	if (REAL(getifaddrs)(list))
		return -1;
	if (!ib0_read(&ib0) || !(entry = malloc(sizeof(*entry))))
		return 0;
	*entry = (struct entry){
		.head = { .ifa_name = name,
			  .ifa_flags = ib0.flags,
			  .ifa_addr = (struct sockaddr *)&entry->address,
			  .ifa_netmask = (struct sockaddr *)&entry->netmask,
			  .ifa_broadaddr = (struct sockaddr *)&entry->broadcast },
		.address = { AF_INET, 0, ib0.address },
		.netmask = { AF_INET, 0, ib0.netmask },
		.broadcast = { AF_INET, 0, ib0.broadcast },
	};
	while (*list)
		list = &(*list)->ifa_next;
	*list = &entry->head;
	return 0;
}

SHIM_EXPORT void freeifaddrs(struct ifaddrs *list)
{
	for (struct ifaddrs **link = &list; *link; link = &(*link)->ifa_next) {
		struct ifaddrs *entry = *link;

		if (entry->ifa_name == name) {
			*link = entry->ifa_next;
			free(entry);
			break;
		}
	}
	REAL(freeifaddrs)(list);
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
