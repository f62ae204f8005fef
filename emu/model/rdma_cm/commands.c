// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The commands written to the device: one table says what each needs, and one place checks it. */
#include "emu/model/rdma_cm/id.h"

#define PRIMARY_PATH (IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL)

union request {
	struct rdma_ucm_create_id create_id;
	struct rdma_ucm_destroy_id destroy_id;
	struct rdma_ucm_bind_ip bind_ip;
	struct rdma_ucm_bind bind;
	struct rdma_ucm_resolve_ip resolve_ip;
	struct rdma_ucm_resolve_addr resolve_addr;
	struct rdma_ucm_resolve_route resolve_route;
	struct rdma_ucm_query query;
	struct rdma_ucm_connect connect;
	struct rdma_ucm_listen listen;
	struct rdma_ucm_accept accept;
	struct rdma_ucm_reject reject;
	struct rdma_ucm_init_qp_attr init_qp_attr;
	struct rdma_ucm_set_option set_option;
	struct rdma_ucm_notify notify;
	struct rdma_ucm_join_ip_mcast join_ip_mcast;
	struct rdma_ucm_join_mcast join_mcast;
	struct rdma_ucm_migrate_id migrate_id;
	struct rdma_ucm_own_event own_event;
};

struct call {
	struct ucma_file *file;
	struct ucma_id *id;
	union request in;
	const uint8_t *extra; /* what follows the command */
	size_t extra_size;
	union ucma_response *out;
	size_t room; /* for the response, in the program */
	size_t out_size;
};

static int create_id(struct call *call)
{
	const struct rdma_ucm_create_id *in = &call->in.create_id;
	uint8_t qp_type = in->qp_type;

	if (in->ps == RDMA_PS_TCP)
		qp_type = IBV_QPT_RC;
	else if (in->ps == RDMA_PS_UDP || in->ps == RDMA_PS_IPOIB)
		qp_type = IBV_QPT_UD;
	else if (in->ps != RDMA_PS_IB)
		return -EINVAL;

	struct ucma_id *id = id_new(call->file, in->ps, qp_type);

	id->uid = in->uid;
	call->out->number = id->number;
	return 0;
}

static int destroy_id(struct call *call)
{
	call->out->number = call->id->events_reported;
	id_destroy(call->id);
	return 0;
}

/* The newer commands state each address's size. */
static bool read_sized(union address *address, const void *bytes, size_t size)
{
	return address_read(address, bytes, size) && size == address_size(address->family);
}

static int bind_ip(struct call *call)
{
	union address address;

	if (!address_read(&address, &call->in.bind_ip.addr, sizeof(struct sockaddr_in6)))
		return -EINVAL;
	return id_bind(call->id, &address);
}

static int bind_any(struct call *call)
{
	const struct rdma_ucm_bind *in = &call->in.bind;
	union address address;

	if (in->reserved || !read_sized(&address, &in->addr, in->addr_size))
		return -EINVAL;
	return id_bind(call->id, &address);
}

static int resolve_ip(struct call *call)
{
	const struct rdma_ucm_resolve_ip *in = &call->in.resolve_ip;
	bool has_source = in->src_addr.sin6_family;
	union address source, destination;

	if ((has_source && !address_read(&source, &in->src_addr, sizeof(in->src_addr))) ||
	    !address_read(&destination, &in->dst_addr, sizeof(in->dst_addr)))
		return -EINVAL;
	return id_resolve_address(call->id, has_source ? &source : NULL, &destination,
				  in->timeout_ms);
}

static int resolve_addr(struct call *call)
{
	const struct rdma_ucm_resolve_addr *in = &call->in.resolve_addr;
	union address source, destination;

	if (in->reserved || (in->src_size && !read_sized(&source, &in->src_addr, in->src_size)) ||
	    !read_sized(&destination, &in->dst_addr, in->dst_size))
		return -EINVAL;
	return id_resolve_address(call->id, in->src_size ? &source : NULL, &destination,
				  in->timeout_ms);
}

static int resolve_route(struct call *call)
{
	return id_resolve_route(call->id, call->in.resolve_route.timeout_ms);
}

static int query_route(struct call *call)
{
	id_describe_route(call->id, &call->out->route);
	return 0;
}

static int query_paths(struct call *call)
{
	call->out->paths.count = call->id->has_route;
	call->out_size = sizeof(struct rdma_ucm_query_path_resp);
	if (call->id->has_route && call->room >= sizeof(call->out->paths)) {
		call->out->paths.first.flags = PRIMARY_PATH;
		path_pack(&call->id->path, (uint8_t *)call->out->paths.first.path_rec);
		call->out_size = sizeof(call->out->paths);
	}
	return 0;
}

static int query(struct call *call)
{
	uint32_t option = call->in.query.option;

	if (option == RDMA_USER_CM_QUERY_PATH)
		return query_paths(call);
	if (option != RDMA_USER_CM_QUERY_ADDR && option != RDMA_USER_CM_QUERY_GID)
		return -ENOSYS;
	if (call->room < offsetof(struct rdma_ucm_query_addr_resp, ibdev_index))
		return -ENOSPC;
	id_describe_addresses(call->id, option == RDMA_USER_CM_QUERY_GID, &call->out->addresses);
	return 0;
}

static int start_connecting(struct call *call)
{
	return id_connect(call->id, &call->in.connect);
}

static int start_listening(struct call *call)
{
	return id_listen(call->id, call->in.listen.backlog);
}

static int accept_peer(struct call *call)
{
	return id_accept(call->id, &call->in.accept);
}

static int reject_peer(struct call *call)
{
	return id_reject(call->id, &call->in.reject);
}

/* Succeeds whatever has become of the connection. */
static int disconnect(struct call *call)
{
	if (!call->id->connection)
		return -EINVAL;
	cm_disconnect(call->id->connection);
	return 0;
}

static int init_qp_attr(struct call *call)
{
	if (call->in.init_qp_attr.qp_state > IBV_QPS_ERR)
		return -EINVAL;
	call->out->qp.qp_state = call->in.init_qp_attr.qp_state;
	return id_qp_attributes(call->id, &call->out->qp);
}

static int get_event(struct call *call)
{
	return event_take(call->file, &call->out->event);
}

static int write_event(struct call *call)
{
	const struct rdma_ucm_own_event *in = &call->in.own_event;

	if ((in->event != EVENT_USER && in->event != EVENT_INTERNAL) || !call->id->uid)
		return -EINVAL;
	memcpy(&event_post(call->id, in->event, in->status)->response.param, &in->argument,
	       sizeof(in->argument));
	return 0;
}

static int set_id_option(struct ucma_id *id, uint32_t name, const uint8_t *value, size_t size)
{
	bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;
	bool on = size == sizeof(int) && memcmp(value, &(int){ 0 }, size) != 0;

	if (name > RDMA_OPTION_ID_ACK_TIMEOUT)
		return -ENOSYS;
	if (size != (is_flag ? sizeof(int) : 1))
		return -EINVAL;
	if (name == RDMA_OPTION_ID_TOS)
		id->type_of_service = *value;
	else if (name == RDMA_OPTION_ID_ACK_TIMEOUT && id->qp_type == IBV_QPT_RC)
		id->ack_timeout = *value;
	else if (name == RDMA_OPTION_ID_AFONLY && id->state <= ID_BOUND)
		id->family_only = on;
	else if (name == RDMA_OPTION_ID_REUSEADDR &&
		 (on ? id->state != ID_LISTENING : id->state == ID_IDLE))
		id->reuse_address = on;
	else
		return -EINVAL;
	return 0;
}

static int set_path(struct ucma_id *id, const uint8_t *value, size_t size)
{
	struct ib_path_rec_data path;

	if (size % sizeof(path))
		return -EINVAL;
	for (size_t at = 0; at < size; at += sizeof(path)) {
		memcpy(&path, value + at, sizeof(path));
		if (path.flags == PRIMARY_PATH)
			return id_set_route(id, (const uint8_t *)path.path_rec);
	}
	return -EINVAL;
}

static int set_option(struct call *call)
{
	const struct rdma_ucm_set_option *in = &call->in.set_option;

	if (in->optlen > call->extra_size)
		return -EINVAL;
	if (in->level == RDMA_OPTION_ID)
		return set_id_option(call->id, in->optname, call->extra, in->optlen);
	if (in->level == RDMA_OPTION_IB && in->optname == RDMA_OPTION_IB_PATH)
		return set_path(call->id, call->extra, in->optlen);
	return -ENOSYS;
}

static int notify(struct call *call)
{
	if (!call->id->connection || call->in.notify.event != IBV_EVENT_COMM_EST)
		return -EINVAL;
	return cm_data_arrived(call->id->connection);
}

static int join_ip_mcast(struct call *call)
{
	const struct rdma_ucm_join_ip_mcast *in = &call->in.join_ip_mcast;
	union address address;

	if (!address_read(&address, &in->addr, sizeof(in->addr)))
		return -EINVAL;
	return group_join(call->id, &address, RDMA_MC_JOIN_FLAG_FULLMEMBER, in->uid,
			  &call->out->number);
}

static int join_mcast(struct call *call)
{
	const struct rdma_ucm_join_mcast *in = &call->in.join_mcast;
	union address address;

	if (!read_sized(&address, &in->addr, in->addr_size))
		return -EINVAL;
	return group_join(call->id, &address, in->join_flags, in->uid, &call->out->number);
}

static int leave_mcast(struct call *call)
{
	struct ucma_group *group = group_find(call->file->ucma, call->in.destroy_id.id);

	if (!group)
		return -ENOENT;
	if (group->id->file != call->file)
		return -EINVAL;
	if (group->id->state == ID_REMOVED)
		return -ENXIO;
	call->out->number = group->events_reported;
	group_leave(group);
	return 0;
}

static struct ucma_id *known_id(const struct call *call, uint32_t number)
{
	struct ucma_id *id = id_find(call->file->ucma, number);

	return id && !id->unannounced ? id : NULL;
}

static int migrate_id(struct call *call)
{
	struct ucma_id *id = known_id(call, call->in.migrate_id.id);

	if (!id)
		return -ENOENT;
	if (id->file->ticket != call->in.migrate_id.fd || id->file->host != call->file->host)
		return -EINVAL;
	if (id->state == ID_REMOVED)
		return -ENXIO;
	call->out->number = id->events_reported;
	id_migrate(id, call->file);
	return 0;
}

/* Offsets are -1 where a command has no such member. */
struct command {
	const char *name;
	int (*run)(struct call *call);
	size_t in_size;
	enum {
		NEEDS_PORT = 1,
		ADDS_LOAD = 2
	} flags;
	int id_at;
	int response_at;
	size_t out_size, least_out_size; /* older programs leave out the last members */
};

#define AT(type, member) offsetof(struct rdma_ucm_##type, member)
#define ON_FILE(type, flags) sizeof(struct rdma_ucm_##type), flags, -1
#define ON_ID(type, flags) sizeof(struct rdma_ucm_##type), flags, AT(type, id)
#define ON_ID_UP_TO(type, last) AT(type, last), NEEDS_PORT, AT(type, id)
#define NO_RESPONSE -1
#define RESPONDS(type, member, least) \
	AT(type, response), sizeof((union ucma_response){}.member), least
#define RESPONDS_NUMBER(type) RESPONDS(type, number, sizeof(uint32_t))
#define CMD(name) [RDMA_USER_CM_CMD_##name]

static const struct command commands[] = {
	CMD(CREATE_ID) = { "create_id", create_id, ON_FILE(create_id, ADDS_LOAD),
			   RESPONDS_NUMBER(create_id) },
	CMD(DESTROY_ID) = { "destroy_id", destroy_id, ON_ID(destroy_id, 0),
			    RESPONDS_NUMBER(destroy_id) },
	CMD(BIND_IP) = { "bind_ip", bind_ip, ON_ID(bind_ip, 0), NO_RESPONSE },
	CMD(BIND) = { "bind", bind_any, ON_ID(bind, 0), NO_RESPONSE },
	CMD(RESOLVE_IP) = { "resolve_ip", resolve_ip, ON_ID(resolve_ip, ADDS_LOAD), NO_RESPONSE },
	CMD(RESOLVE_ADDR) = { "resolve_addr", resolve_addr, ON_ID(resolve_addr, ADDS_LOAD),
			      NO_RESPONSE },
	CMD(RESOLVE_ROUTE) = { "resolve_route", resolve_route,
			       ON_ID(resolve_route, NEEDS_PORT | ADDS_LOAD), NO_RESPONSE },
	CMD(QUERY_ROUTE) = { "query_route", query_route, ON_ID(query, 0),
			     RESPONDS(query, route, AT(query_route_resp, ibdev_index)) },
	CMD(QUERY) = { "query", query, ON_ID(query, 0),
		       RESPONDS(query, addresses, sizeof(struct rdma_ucm_query_path_resp)) },
	CMD(CONNECT) = { "connect", start_connecting, ON_ID_UP_TO(connect, ece), NO_RESPONSE },
	CMD(LISTEN) = { "listen", start_listening, ON_ID(listen, 0), NO_RESPONSE },
	CMD(ACCEPT) = { "accept", accept_peer, ON_ID_UP_TO(accept, ece), NO_RESPONSE },
	CMD(REJECT) = { "reject", reject_peer, ON_ID(reject, NEEDS_PORT), NO_RESPONSE },
	CMD(DISCONNECT) = { "disconnect", disconnect, ON_ID(disconnect, NEEDS_PORT), NO_RESPONSE },
	CMD(INIT_QP_ATTR) = { "init_qp_attr", init_qp_attr, ON_ID(init_qp_attr, NEEDS_PORT),
			      RESPONDS(init_qp_attr, qp, sizeof(struct ib_uverbs_qp_attr)) },
	CMD(GET_EVENT) = { "get_event", get_event, ON_FILE(get_event, 0),
			   RESPONDS(get_event, event, AT(event_resp, reserved)) },
	CMD(SET_OPTION) = { "set_option", set_option, ON_ID(set_option, 0), NO_RESPONSE },
	CMD(NOTIFY) = { "notify", notify, ON_ID(notify, NEEDS_PORT), NO_RESPONSE },
	CMD(JOIN_IP_MCAST) = { "join_ip_mcast", join_ip_mcast,
			       ON_ID(join_ip_mcast, NEEDS_PORT | ADDS_LOAD),
			       RESPONDS_NUMBER(join_ip_mcast) },
	CMD(JOIN_MCAST) = { "join_mcast", join_mcast, ON_ID(join_mcast, NEEDS_PORT | ADDS_LOAD),
			    RESPONDS_NUMBER(join_mcast) },
	CMD(LEAVE_MCAST) = { "leave_mcast", leave_mcast, ON_FILE(destroy_id, 0),
			     RESPONDS_NUMBER(destroy_id) },
	CMD(MIGRATE_ID) = { "migrate_id", migrate_id, ON_FILE(migrate_id, 0),
			    RESPONDS_NUMBER(migrate_id) },
	[UCMA_CMD_WRITE_EVENT] = { "write_cm_event", write_event, ON_ID(own_event, ADDS_LOAD),
				   NO_RESPONSE },
};

const char *ucma_command_name(const void *written, size_t size)
{
	const struct rdma_ucm_cmd_hdr *header = written;

	if (size < sizeof(*header) || header->cmd >= ARRAY_SIZE(commands))
		return NULL;
	return commands[header->cmd].name;
}

bool ucma_has_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].name && strcmp(commands[i].name, name) == 0)
			return true;
	return false;
}

static int check_call(const struct command *command, struct call *call)
{
	uint32_t number;

	if (call->room < command->least_out_size)
		return -ENOSPC;
	if (command->flags & ADDS_LOAD && file_is_full(call->file))
		return -ENOMEM;
	if (command->id_at < 0)
		return 0;
	memcpy(&number, (uint8_t *)&call->in + command->id_at, sizeof(number));
	call->id = known_id(call, number);
	if (!call->id)
		return -ENOENT;
	if (call->id->file != call->file || (command->flags & NEEDS_PORT && !call->id->port))
		return -EINVAL;
	return call->id->state == ID_REMOVED && command->run != destroy_id ? -ENXIO : 0;
}

static int run_command(struct ucma_file *file, const uint8_t *data, size_t size,
		       struct ucma_reply *reply)
{
	struct rdma_ucm_cmd_hdr header;

	if (size < sizeof(header))
		return -EINVAL;
	memcpy(&header, data, sizeof(header));
	data += sizeof(header);
	size -= sizeof(header);
	if (header.cmd >= ARRAY_SIZE(commands) || header.in > size)
		return -EINVAL;

	const struct command *command = &commands[header.cmd];
	struct call call = { .file = file,
			     .extra = data + header.in,
			     .extra_size = size - header.in,
			     .out = &reply->response,
			     .room = header.out,
			     .out_size = command->out_size };

	if (!command->run)
		return -ENOSYS;
	if (header.in < command->in_size)
		return -EINVAL;
	memset(&call.in, 0, sizeof(call.in));
	memcpy(&call.in, data, MIN(header.in, sizeof(call.in)));
	if (command->response_at >= 0) {
		memcpy(&reply->address, data + command->response_at, sizeof(reply->address));
		if (!reply->address)
			return -EFAULT;
	}

	int error = check_call(command, &call) ?: command->run(&call);

	reply->size = MIN(call.out_size, call.room);
	return error;
}

int ucma_call(struct ucma_file *file, enum ucma_op op, const void *data, size_t size,
	      struct ucma_reply *reply)
{
	int error = -EINVAL;

	memset(reply, 0, sizeof(*reply));
	if (op == UCMA_OP_WRITE) {
		error = run_command(file, data, size, reply);
	} else if (op == UCMA_OP_TICKET) {
		reply->response.number = file->ticket;
		error = 0;
	}
	if (!error && file->signalled && TAILQ_EMPTY(&file->events)) {
		file->signalled = false;
		reply->drained = true;
	}
	return error;
}
