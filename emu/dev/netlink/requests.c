// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Takes requests apart, hands each to its command, and ends its answer as netlink does. */
#include "emu/daemon/conversation.h"
#include "emu/dev/netlink/netlink.h"
#include "hfi/driver/verbs/verbs.h"

/* What a request must name. A dump of EACH_DEVICE or EACH_PORT goes through them all instead. */
enum subject {
	NOTHING,
	DEVICE,
	PORT,
	EACH_DEVICE,
	EACH_PORT,
};

static int need_privilege(struct nldev_query *query)
{
	return -EPERM;
}

static const struct command {
	int (*answer)(struct nldev_query *query);
	enum subject subject;
	bool dumps;
} commands[RDMA_NLDEV_NUM_OPS] = {
#define COMMAND(name) [RDMA_NLDEV_CMD_##name]
	COMMAND(GET) = { nldev_device, EACH_DEVICE, true },
	COMMAND(PORT_GET) = { nldev_port, EACH_PORT, true },
	COMMAND(GET_CHARDEV) = { nldev_character_device },
	COMMAND(SYS_GET) = { nldev_system },
	COMMAND(STAT_GET) = { nldev_statistics, DEVICE, true },
	COMMAND(STAT_GET_STATUS) = { nldev_counter_names, PORT },
	COMMAND(RES_GET) = { nldev_resource_summary, EACH_DEVICE, true },
	COMMAND(RES_PD_GET) = { nldev_resources, DEVICE, true },
	COMMAND(RES_CQ_GET) = { nldev_resources, DEVICE, true },
	COMMAND(RES_QP_GET) = { nldev_resources, DEVICE, true },
	COMMAND(RES_CM_ID_GET) = { nldev_resources, DEVICE, true },
	COMMAND(RES_MR_GET) = { nldev_resources, DEVICE, true },
	COMMAND(RES_CTX_GET) = { nldev_resources, DEVICE, true },
	COMMAND(RES_SRQ_GET) = { nldev_resources, DEVICE, true },
	COMMAND(SET) = { need_privilege },
	COMMAND(NEWLINK) = { need_privilege },
	COMMAND(DELLINK) = { need_privilege },
	COMMAND(SYS_SET) = { need_privilege },
	COMMAND(STAT_SET) = { need_privilege },
	COMMAND(STAT_DEL) = { need_privilege },
	COMMAND(RES_QP_GET_RAW) = { need_privilege, NOTHING, true },
	COMMAND(RES_CQ_GET_RAW) = { need_privilege, NOTHING, true },
	COMMAND(RES_MR_GET_RAW) = { need_privilege, NOTHING, true },
};

void answer_begin(struct nldev_query *query, struct node *node)
{
	query->answer = mnl_nlmsg_put_header(query->buffer);
	query->answer->nlmsg_type = query->request->nlmsg_type;
	query->answer->nlmsg_flags = query->dump ? NLM_F_MULTI : 0;
	query->answer->nlmsg_seq = query->request->nlmsg_seq;
	query->answer->nlmsg_pid = query->request->nlmsg_pid ?: query->port_id;
	if (node) {
		PUT(u32, DEV_INDEX, node->unit);
		PUT(strz, DEV_NAME, hfi_of(node)->name);
	}
}

void answer_send(struct nldev_query *query)
{
	query->send(query->context, query->answer);
}

static void conclude(struct nldev_query *query, uint16_t type, const void *body, size_t size)
{
	answer_begin(query, NULL);
	query->answer->nlmsg_type = type;
	if (type == NLMSG_ERROR)
		query->answer->nlmsg_flags = NLM_F_CAPPED;
	memcpy(mnl_nlmsg_put_extra_header(query->answer, size), body, size);
	answer_send(query);
}

static int note_attribute(const struct nlattr *attribute, void *data)
{
	struct nldev_query *query = data;
	uint16_t type = mnl_attr_get_type(attribute);

	/* All that we read, but for this string, are numbers of 32 bits. */
	if (type < ARRAY_SIZE(query->attributes) &&
	    !mnl_attr_validate(attribute,
			       type == NLDEV(CHARDEV_TYPE) ? MNL_TYPE_STRING : MNL_TYPE_U32))
		query->attributes[type] = attribute;
	return MNL_CB_OK;
}

static const struct topo_host *own_host(const struct nldev_query *query)
{
	return &query->daemon->topology->hosts[query->host];
}

static struct node *adapter_at(const struct nldev_query *query, uint32_t unit)
{
	if (unit >= own_host(query)->adapter_count)
		return NULL;

	struct node *node = query->daemon->fabric->nodes[own_host(query)->adapters[unit]];

	return adapter_is_absent(&node->ports[1]) ? NULL : node;
}

/* False if the request names something that is not there. */
static bool find_subject(struct nldev_query *query)
{
	const struct nlattr *device = query->attributes[NLDEV(DEV_INDEX)];
	const struct nlattr *port = query->attributes[NLDEV(PORT_INDEX)];

	query->node = device ? adapter_at(query, mnl_attr_get_u32(device)) : NULL;
	query->port =
		port && query->node ? adapter_port(query->node, mnl_attr_get_u32(port)) : NULL;
	return (!device || query->node) && (!port || query->port);
}

static int run(struct nldev_query *query, const struct command *command)
{
	bool needs_port = command->subject == PORT || command->subject == EACH_PORT;
	bool found = find_subject(query);

	if (query->dump && command->subject == EACH_DEVICE) {
		for (uint32_t unit = 0; unit < own_host(query)->adapter_count; unit++) {
			query->node = adapter_at(query, unit);
			if (query->node)
				command->answer(query);
		}
		return 0;
	}
	if (query->dump && command->subject == EACH_PORT && query->node) {
		for_each_port(query->node, port) {
			query->port = port;
			command->answer(query);
		}
		return 0;
	}
	if (!found || (command->subject && !query->node) || (needs_port && !query->port))
		return -EINVAL;
	return command->answer(query);
}

static int execute(struct nldev_query *query)
{
	const struct nlmsghdr *request = query->request;
	unsigned int operation = RDMA_NL_GET_OP(request->nlmsg_type);

	if (!(request->nlmsg_flags & NLM_F_REQUEST) || request->nlmsg_type < NLMSG_MIN_TYPE)
		return 0;
	if (RDMA_NL_GET_CLIENT(request->nlmsg_type) != RDMA_NL_NLDEV ||
	    operation >= ARRAY_SIZE(commands) || !commands[operation].answer ||
	    (request->nlmsg_flags & NLM_F_DUMP && !commands[operation].dumps))
		return -EINVAL;
	query->dump = request->nlmsg_flags & NLM_F_DUMP;
	memset(query->attributes, 0, sizeof(query->attributes));
	mnl_attr_parse(request, 0, note_attribute, query);
	return run(query, &commands[operation]);
}

void nldev_receive(struct nldev_query *query, const void *datagram, size_t size)
{
	int left = size;

	/* libmnl 1.0.4 compares the length as a signed number. */
	for (const struct nlmsghdr *request = datagram;
	     mnl_nlmsg_ok(request, left) && request->nlmsg_len <= size;
	     request = mnl_nlmsg_next(request, &left)) {
		query->request = request;
		query->dump = false;

		struct nlmsgerr outcome = { execute(query), *request };

		if (query->dump && !outcome.error)
			conclude(query, NLMSG_DONE, &outcome.error, sizeof(outcome.error));
		else if (outcome.error || request->nlmsg_flags & NLM_F_ACK)
			conclude(query, NLMSG_ERROR, &outcome, sizeof(outcome));
	}
}

static void say(void *conversation, const struct nlmsghdr *message)
{
	conversation_say(conversation, message, message->nlmsg_len);
}

static void hear(struct conversation *conversation, const void *datagram, size_t size)
{
	struct nldev_query query = { conversation->daemon, conversation->host, conversation->number,
				     say, conversation };

	nldev_receive(&query, datagram, size);
}

static int open_file(struct device_file *file)
{
	return 0;
}

static int begin(struct device_file *file, struct device_call *call)
{
	return conversation_begin(call, hear) ? 0 : -errno;
}

DEVICE_TYPE(netlink) = { .name = NETLINK_DEVICE, .open = open_file, .call = begin };
