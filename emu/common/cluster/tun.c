// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* This needs libc's definitions first. */
#include <linux/if_tun.h>

#include "emu/common/cluster/spaces.h"

int tun_open(const char *name, int link_type)
{
	struct ifreq request = { .ifr_flags = (short)(IFF_TUN | IFF_NO_PI | IFF_VNET_HDR |
						      IFF_TUN_EXCL) };

	if (strlen(name) >= sizeof(request.ifr_name))
		return -EINVAL;
	memcpy(request.ifr_name, name, strlen(name));

	int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (!ioctl(fd, TUNSETIFF, &request) && !ioctl(fd, TUNSETLINK, (long)link_type) &&
	    !ioctl(fd, TUNSETPERSIST, 1L))
		return fd;

	int error = errno;

	close(fd);
	return -error;
}
