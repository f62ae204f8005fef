// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What `rdma dev`, `link`, `system` and `statistic` ask, and libibverbs and librdmacm. */
#include <rdma/ib_user_ioctl_verbs.h>
#include <sys/sysmacros.h>

#include "emu/abi/rdma_cm.h"
#include "emu/abi/umad.h"
#include "emu/abi/uverbs.h"
#include "emu/dev/netlink/netlink.h"
#include "emu/dev/sysfs/hw_counters.h"
#include "emu/dev/umad/umad.h"
#include "emu/dev/uverbs/uverbs.h"

/* Older headers lack its name. */
#define SYS_ATTR_PRIVILEGED_QKEY (NLDEV(STAT_HWCOUNTER_DYNAMIC) + 1)

int nldev_device(struct nldev_query *query)
{
	struct node *node = query->node;
	struct ib_uverbs_query_device_resp device;
	char firmware[16];

	uverbs_describe_device(node, &device);
	snprintf(firmware, sizeof(firmware), "%d.%d.0", HFI_FIRMWARE_MAJOR, HFI_FIRMWARE_MINOR);
	answer_begin(query, node);
	PUT(u32, PORT_INDEX, node->port_count);
	PUT(u64, CAP_FLAGS, device.device_cap_flags);
	PUT(strz, FW_VERSION, firmware);
	PUT(u64, NODE_GUID, node->guid);
	PUT(u64, SYS_IMAGE_GUID, node->system_guid);
	PUT(u8, DEV_NODE_TYPE, IBV_NODE_CA);
	PUT(u8, DEV_DIM, false);
	PUT(strz, DEV_PROTOCOL, "opa");
	answer_send(query);
	return 0;
}

int nldev_port(struct nldev_query *query)
{
	const struct port *port = query->port;

	answer_begin(query, query->node);
	PUT(u32, PORT_INDEX, port->number);
	PUT(u64, CAP_FLAGS, port->capabilities);
	PUT(u64, SUBNET_PREFIX, port->gid_prefix);
	PUT(u32, LID, port->lid);
	PUT(u32, SM_LID, port->sm_lid);
	PUT(u8, LMC, port->lmc);
	PUT(u8, PORT_STATE, port->state);
	PUT(u8, PORT_PHYS_STATE, port->phys_state);
	answer_send(query);
	return 0;
}

static const struct character_device {
	const char *type;
	enum {
		OF_HOST,
		OF_ADAPTER,
		OF_PORT
	} owner;
	unsigned int major, first_minor, abi_version;
} character_devices[] = {
	{ "uverbs", OF_ADAPTER, UVERBS_MAJOR, UVERBS_FIRST_MINOR, PROVIDER_ABI_VERSION },
	{ "umad", OF_PORT, UMAD_MAJOR, 0, IB_USER_MAD_ABI_VERSION },
	{ "issm", OF_PORT, UMAD_MAJOR, ISSM_FIRST_MINOR, IB_USER_MAD_ABI_VERSION },
	{ UCMA_DEVICE, OF_HOST, UCMA_MAJOR, UCMA_MINOR, RDMA_USER_CM_ABI_VERSION },
};

static int describe(struct nldev_query *query, const struct character_device *device)
{
	unsigned int number = 0;
	char name[32];

	if (!query->node != (device->owner == OF_HOST))
		return -EOPNOTSUPP;
	if (!query->port == (device->owner == OF_PORT))
		return -EINVAL;
	if (query->node)
		number = query->port ? umad_number(query->daemon, query->port) : query->node->unit;
	snprintf(name, sizeof(name), "%s%u", device->type, number);
	answer_begin(query, NULL);
	if (device->owner == OF_ADAPTER)
		PUT(u32, UVERBS_DRIVER_ID, RDMA_DRIVER_HFI1);
	PUT(u64, CHARDEV, makedev(device->major, device->first_minor + number));
	PUT(u64, CHARDEV_ABI, device->abi_version);
	PUT(strz, CHARDEV_NAME, query->node ? name : device->type);
	answer_send(query);
	return 0;
}

int nldev_character_device(struct nldev_query *query)
{
	const struct nlattr *type = query->attributes[NLDEV(CHARDEV_TYPE)];

	if (!type)
		return -EINVAL;

	size_t length = strnlen(mnl_attr_get_str(type), mnl_attr_get_payload_len(type));

	for (size_t i = 0; i < ARRAY_SIZE(character_devices); i++)
		if (strlen(character_devices[i].type) == length &&
		    !memcmp(character_devices[i].type, mnl_attr_get_str(type), length))
			return describe(query, &character_devices[i]);
	return -EOPNOTSUPP;
}

int nldev_system(struct nldev_query *query)
{
	answer_begin(query, NULL);
	mnl_attr_put_u8(query->answer, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, true); /* shared */
	mnl_attr_put_u8(query->answer, SYS_ATTR_PRIVILEGED_QKEY,
			!query->daemon->model->options.strict);
	mnl_attr_put_u8(query->answer, RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK, true);
	answer_send(query);
	return 0;
}

struct counter_list {
	struct hw_counter_reader reader;
	struct nldev_query *query;
	bool with_values;
	uint32_t count;
	bool too_long;
};

static void put_counter(struct hw_counter_reader *reader, const char *name, uint64_t value)
{
	struct counter_list *list = container_of(reader, struct counter_list, reader);
	struct nldev_query *query = list->query;

	list->too_long |= query->answer->nlmsg_len > ANSWER_SIZE - 2 * HW_NAME_SIZE;
	if (list->too_long)
		return;

	struct nlattr *entry = mnl_attr_nest_start(query->answer, NLDEV(STAT_HWCOUNTER_ENTRY));

	PUT(strz, STAT_HWCOUNTER_ENTRY_NAME, name);
	if (list->with_values)
		PUT(u64, STAT_HWCOUNTER_ENTRY_VALUE, value);
	else
		PUT(u32, STAT_HWCOUNTER_INDEX, list->count++);
	mnl_attr_nest_end(query->answer, entry);
}

static int list_counters(struct nldev_query *query, bool with_values)
{
	struct counter_list list = { { put_counter }, query, with_values };

	answer_begin(query, query->node);
	PUT(u32, PORT_INDEX, query->port->number);

	struct nlattr *table = mnl_attr_nest_start(query->answer, NLDEV(STAT_HWCOUNTERS));

	hw_read_port(&list.reader, query->port);
	hw_read_idle_port(&list.reader);
	mnl_attr_nest_end(query->answer, table);
	if (list.too_long)
		return -EMSGSIZE;
	answer_send(query);
	return 0;
}

int nldev_counter_names(struct nldev_query *query)
{
	return list_counters(query, false);
}

/* hfi1 has no counters for a QP or a region, so there are none to dump, and none is bound. */
int nldev_statistics(struct nldev_query *query)
{
	const struct nlattr *kind = query->attributes[NLDEV(STAT_RES)];
	uint32_t resource = kind ? mnl_attr_get_u32(kind) : NLDEV(UNSPEC);

	if (query->dump)
		return resource == NLDEV(RES_QP) || resource == NLDEV(RES_MR) ? 0 : -EINVAL;
	if (query->port && !kind)
		return list_counters(query, true);
	if (!query->port || resource != NLDEV(RES_QP) || !query->attributes[NLDEV(STAT_MODE)])
		return -EINVAL;
	answer_begin(query, query->node);
	PUT(u32, PORT_INDEX, query->port->number);
	PUT(u32, STAT_MODE, RDMA_COUNTER_MODE_NONE);
	answer_send(query);
	return 0;
}
