// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Answers the ioctls of netdevice(7) for ib0. */
#include <errno.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include "emu/shim/core/filter.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/ucma/ib0.h"

/* These need libc's definitions first. */
#include <linux/ethtool.h>
#include <linux/sockios.h>

static int give_address(struct ifreq *request, struct in_addr address)
{
	struct sockaddr_in given = { AF_INET, 0, address };

	memcpy(&request->ifr_addr, &given, sizeof(given));
	return 0;
}

static int ask_driver(void *data, const struct ib0 *ib0)
{
	uint32_t command;

	if (!data)
		return EFAULT;
	memcpy(&command, data, sizeof(command));
	if (command == ETHTOOL_GLINK) {
		((struct ethtool_value *)data)->data = !!(ib0->flags & IFF_RUNNING);
	} else if (command == ETHTOOL_GDRVINFO) {
		*(struct ethtool_drvinfo *)data = (struct ethtool_drvinfo){ command, "ib_ipoib" };
	} else if (command == ETHTOOL_GSET) {
		*(struct ethtool_cmd *)data =
			(struct ethtool_cmd){ command, .duplex = DUPLEX_FULL, .port = PORT_OTHER,
					      .autoneg = AUTONEG_ENABLE };
		ethtool_cmd_speed_set(data, ib0->speed);
	} else {
		return EOPNOTSUPP;
	}
	return 0;
}

/* Returns an errno, or 0. */
static int answer(unsigned int code, struct ifreq *request, const struct ib0 *ib0)
{
	switch (code) {
	case SIOCGIFADDR:
	case SIOCGIFDSTADDR:
		return give_address(request, ib0->address);
	case SIOCGIFBRDADDR:
		return give_address(request, ib0->broadcast);
	case SIOCGIFNETMASK:
		return give_address(request, ib0->netmask);
	case SIOCETHTOOL:
		return ask_driver(request->ifr_data, ib0);
	case SIOCGIFNAME:
		memcpy(request->ifr_name, IB0_NAME, sizeof(IB0_NAME));
		return 0;
	case SIOCGIFINDEX:
		request->ifr_ifindex = IB0_INDEX;
		return 0;
	case SIOCGIFFLAGS:
		request->ifr_flags = (short)ib0->flags;
		return 0;
	case SIOCGIFMETRIC:
		request->ifr_metric = 0;
		return 0;
	case SIOCGIFMTU:
		request->ifr_mtu = IB0_MTU;
		return 0;
	case SIOCGIFTXQLEN:
		request->ifr_qlen = IB0_QUEUE_LENGTH;
		return 0;
	case SIOCGIFMAP:
		request->ifr_map = (struct ifmap){};
		return 0;
	case SIOCGIFHWADDR: /* Linux gives as much as fits */
		request->ifr_hwaddr.sa_family = ARPHRD_INFINIBAND;
		memcpy(request->ifr_hwaddr.sa_data, ib0->link_address,
		       sizeof(request->ifr_hwaddr.sa_data));
		return 0;
	default:
		return EPERM;
	}
}

static int list_interfaces(int fd, struct ifconf *list)
{
	struct ifreq entry = { .ifr_name = IB0_NAME };
	int room = list->ifc_len;
	struct ib0 ib0;

	if (REAL(ioctl)(fd, SIOCGIFCONF, list))
		return -1;
	if ((list->ifc_buf && room - list->ifc_len < (int)sizeof(entry)) || !ib0_read(&ib0))
		return 0;
	give_address(&entry, ib0.address);
	if (list->ifc_buf)
		memcpy(list->ifc_buf + list->ifc_len, &entry, sizeof(entry));
	list->ifc_len += sizeof(entry);
	return 0;
}

static bool is_about_ib0(unsigned int code, const struct ifreq *request)
{
	if (code == SIOCGIFNAME)
		return request->ifr_ifindex == IB0_INDEX;
	return !strncmp(request->ifr_name, IB0_NAME, IFNAMSIZ);
}

static int control(int fd, unsigned long request, void *argument)
{
	unsigned int code = request;
	struct ib0 ib0;

	/* All that take a struct ifreq, or a list of them. */
	if (likely(code < SIOCGIFNAME || (code > SIOCETHTOOL && code != SIOCGIFMAP)) ||
	    !is_readable(argument, sizeof(struct ifconf)) || socket_option(fd, SO_TYPE) < 0)
		return FILTER_DECLINED;
	if (code == SIOCGIFCONF)
		return list_interfaces(fd, argument);
	if (!is_about_ib0(code, argument) || !ib0_read(&ib0))
		return FILTER_DECLINED;

	int error = answer(code, argument, &ib0);

	return error ? shim_fail(error) : 0;
}

SHIM_FILTER(netdevice) = { .ioctl = control };
