// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Socket options that name ib0. The kernel knows its traffic as the loopback's. */
#include "emu/shim/core/pages.h"
#include "emu/shim/core/syscall.h"
#include "emu/shim/ucma/ib0.h"

#ifndef SO_BINDTOIFINDEX /* since Linux 5.0 */
#define SO_BINDTOIFINDEX 62
#endif

static const struct indexed_option {
	int level, name;
	size_t at; /* where its value has the interface's index */
	bool big_endian;
} indexed_options[] = {
	{ SOL_SOCKET, SO_BINDTOIFINDEX },
	{ SOL_IP, IP_UNICAST_IF, 0, true },
	{ SOL_IP, IP_MULTICAST_IF, offsetof(struct ip_mreqn, imr_ifindex) },
	{ SOL_IP, IP_ADD_MEMBERSHIP, offsetof(struct ip_mreqn, imr_ifindex) },
	{ SOL_IP, IP_DROP_MEMBERSHIP, offsetof(struct ip_mreqn, imr_ifindex) },
	{ SOL_IP, MCAST_JOIN_GROUP },
	{ SOL_IP, MCAST_LEAVE_GROUP },
	{ SOL_IP, MCAST_JOIN_SOURCE_GROUP },
	{ SOL_IP, MCAST_LEAVE_SOURCE_GROUP },
	{ SOL_IP, MCAST_BLOCK_SOURCE },
	{ SOL_IP, MCAST_UNBLOCK_SOURCE },
};

union option_value {
	char name[IFNAMSIZ];
	struct group_source_req largest;
};

static bool has_ib0(void)
{
	struct ib0 ib0;

	return ib0_read(&ib0);
}

/* If the value names ib0, gives one of the same size that names the loopback. */
static bool translate(union option_value *ours, int level, int name, const char *value,
		      socklen_t size)
{
	if (!value || size > sizeof(*ours))
		return false;
	if (level == SOL_SOCKET && name == SO_BINDTODEVICE) {
		*ours = (union option_value){ "lo" };
		return is_readable(value, size) && strnlen(value, size) == strlen(IB0_NAME) &&
		       !memcmp(value, IB0_NAME, strlen(IB0_NAME)) && has_ib0();
	}
	for (size_t i = 0; i < ARRAY_SIZE(indexed_options); i++) {
		const struct indexed_option *option = &indexed_options[i];
		uint32_t ib0 = option->big_endian ? htonl(IB0_INDEX) : IB0_INDEX;
		uint32_t loopback = option->big_endian ? htonl(LOOPBACK_INDEX) : LOOPBACK_INDEX;

		if (option->level != level || option->name != name ||
		    size < option->at + sizeof(ib0) || !is_readable(value, size) ||
		    memcmp(value + option->at, &ib0, sizeof(ib0)) != 0)
			continue;
		memcpy(ours, value, size);
		memcpy((char *)ours + option->at, &loopback, sizeof(loopback));
		return has_ib0();
	}
	return false;
}

SHIM_EXPORT int setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
	union option_value ours;

	return REAL(setsockopt)(fd, level, name,
				translate(&ours, level, name, value, size) ? &ours : value, size);
}

SYSCALL_AS(setsockopt,
	   translate(&(union option_value){}, word[1], word[2], (void *)word[3], word[4]),
	   setsockopt(word[0], word[1], word[2], (void *)word[3], word[4]));
