// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/netlink/netlink.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>

#include "emu/abi/spin.h"
#include "emu/shim/core/conversation.h"
#include "emu/shim/core/filter.h"

#define NO_PATH "netlink:rdma"

/* An abstract name that is as long as a netlink address, so that it can become one in place. */
struct name {
	sa_family_t family;
	char mark[5];
	bool of_program;
	uint32_t port_id;
};

_Static_assert(sizeof(struct name) == sizeof(struct sockaddr_nl), "one replaces the other");

static const struct name pattern = { AF_UNIX, { 0, 's', 'h', 'f', 'i' } };

static int name_ends(const int ends[2])
{
	struct name name = pattern;

	for (name.port_id = monotonic_ns() % INT32_MAX + 1;
	     REAL(bind)(ends[1], (struct sockaddr *)&name, sizeof(name));
	     name.port_id = name.port_id % INT32_MAX + 1)
		if (errno != EADDRINUSE)
			return -errno;
	name.of_program = true;
	return REAL(bind)(ends[0], (struct sockaddr *)&name, sizeof(name)) ? -errno :
									     (int)name.port_id;
}

static int substitute(struct shim_file *file, int fd)
{
	return shim_begin_conversation(fd, name_ends);
}

SHIM_DEVICE(netlink) = { NETLINK_DEVICE, NO_PATH, .substitute = substitute };

/* It never reaches the machine's own, whose devices libibverbs would then list. */
int netlink_open(int type)
{
	int flags = (type & SOCK_CLOEXEC ? O_CLOEXEC : 0) | (type & SOCK_NONBLOCK ? O_NONBLOCK : 0);
	int fd;

	if (shim_open_device(NO_PATH, flags, &fd) && fd >= 0)
		return fd;
	errno = fd == -EMFILE || fd == -ENFILE ? -fd : EPROTONOSUPPORT;
	return -1;
}

void netlink_translate(void *address, socklen_t size, socklen_t room)
{
	struct name name;

	if (!address || size != sizeof(name) || room < size ||
	    memcmp(address, &pattern, offsetof(struct name, of_program)) != 0)
		return;
	memcpy(&name, address, size);
	memcpy(address,
	       &(struct sockaddr_nl){ AF_NETLINK, .nl_pid = name.of_program ? name.port_id : 0 },
	       size);
}

SHIM_EXPORT int getsockname(int fd, __SOCKADDR_ARG address, socklen_t *size)
{
	socklen_t room = size ? *size : 0;
	int result = REAL(getsockname)(fd, address, size);

	if (!result && room)
		netlink_translate(address.__sockaddr__, *size, room);
	return result;
}

/* The socket has its port ID already, and talks to nobody but the kernel. */
static int take_address(int fd, const struct sockaddr *address, socklen_t size)
{
	struct name own = {};
	int saved = errno;

	if (address && size >= sizeof(own) && address->sa_family == AF_NETLINK)
		REAL(getsockname)(fd, (struct sockaddr *)&own, &(socklen_t){ sizeof(own) });
	errno = saved;
	return memcmp(&own, &pattern, offsetof(struct name, of_program)) ? FILTER_DECLINED : 0;
}

SHIM_FILTER(netlink) = { .bind = take_address, .connect = take_address };
