// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A datagram of RDMA netlink requests. */
#include "emu/dev/netlink/netlink.h"

#include "emu/model/rdma_cm/ucma.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/rig.h"

static int walk(const struct nlattr *attribute, void *data)
{
	*(size_t *)data += MNL_ALIGN(attribute->nla_len);
	return MNL_CB_OK;
}

/* Each answer is whole attributes, and fits the buffer of a reader that has one page. */
static void check(void *context, const struct nlmsghdr *message)
{
	size_t size = 0;

	if (message->nlmsg_type < NLMSG_MIN_TYPE)
		return;
	mnl_attr_parse(message, 0, walk, &size);
	if (size != mnl_nlmsg_get_payload_len(message) || message->nlmsg_len > 4096)
		abort();
}

FUZZ_TARGET(netlink_requests)
{
	struct rig *rig = rig_new_active(NULL, 1);
	struct daemon daemon = { .topology = rig->topology,
				 .fabric = rig->fabric,
				 .model = &rig->fabric->model,
				 .ucma = ucma_new(rig->fabric, false) };
	struct nldev_query query = { &daemon, .port_id = 1, .send = check };

	nldev_receive(&query, data, size);
	ucma_free(daemon.ucma);
	rig_free(rig);
}
