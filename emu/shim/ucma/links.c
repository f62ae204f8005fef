// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Under --cluster, ib0 is a TUN device, which cannot have a link address. In what rtnetlink says of
 * it, the addresses take the place of the TUN details, so that no answer outgrows its buffer.
 */
#include <errno.h>
#include <net/if_arp.h>

#include "emu/shim/ucma/ib0.h"
#include "emu/shim/ucma/sockets.h"

/* This needs libc's definitions first. */
#include <linux/rtnetlink.h>

struct link_attribute {
	struct rtattr head;
	uint8_t bytes[IB0_LINK_ADDRESS_SIZE];
};

struct replacement {
	struct link_attribute address, broadcast;
	struct rtattr rest;
};

static struct rtattr *find_attribute(struct nlmsghdr *message, uint16_t type)
{
	int left = IFLA_PAYLOAD(message);

	for (struct rtattr *one = IFLA_RTA(NLMSG_DATA(message)); RTA_OK(one, left);
	     one = RTA_NEXT(one, left))
		if ((one->rta_type & NLA_TYPE_MASK) == type)
			return one;
	return NULL;
}

static bool read_attribute(struct link_attribute *attribute, uint16_t type,
			   const struct rtattr *name, const char *file)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/class/net/%.*s/%s", (int)RTA_PAYLOAD(name),
		 (const char *)RTA_DATA(name), file);
	attribute->head = (struct rtattr){ sizeof(*attribute), type };
	return read_link_address(path, attribute->bytes);
}

static void amend_link(struct nlmsghdr *message)
{
	struct rtattr *name = find_attribute(message, IFLA_IFNAME);
	struct rtattr *details = find_attribute(message, IFLA_LINKINFO);
	struct ifinfomsg *link = NLMSG_DATA(message);
	struct replacement ours;

	if (!name || !details || details->rta_len < sizeof(ours) ||
	    !read_attribute(&ours.address, IFLA_ADDRESS, name, "address") ||
	    !read_attribute(&ours.broadcast, IFLA_BROADCAST, name, "broadcast"))
		return;
	ours.rest =
		(struct rtattr){ details->rta_len - offsetof(struct replacement, rest), IFLA_PAD };
	memcpy(details, &ours, sizeof(ours));
	link->ifi_flags = (link->ifi_flags & ~(IFF_POINTOPOINT | IFF_NOARP)) | IFF_BROADCAST;
}

/* Runs for every receive, so it makes no system call unless the bytes look like a link's. */
void links_amend(int fd, void *buffer, size_t room, ssize_t received)
{
	struct nlmsghdr *message = buffer;
	int left = MIN(received, (ssize_t)MIN(room, (size_t)INT_MAX));

	if (left < (int)NLMSG_HDRLEN || !buffer || (uintptr_t)buffer % NLMSG_ALIGNTO ||
	    message->nlmsg_type != RTM_NEWLINK || !shim_in_cluster() || !is_rtnetlink(fd))
		return;

	int saved = errno;

	for (; left > 0 && NLMSG_OK(message, (unsigned int)left);
	     message = NLMSG_NEXT(message, left))
		if (message->nlmsg_type == RTM_NEWLINK &&
		    message->nlmsg_len >= NLMSG_SPACE(sizeof(struct ifinfomsg)) &&
		    ((struct ifinfomsg *)NLMSG_DATA(message))->ifi_type == ARPHRD_INFINIBAND)
			amend_link(message);
	errno = saved;
}
