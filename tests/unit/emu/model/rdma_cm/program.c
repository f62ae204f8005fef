// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/emu/model/rdma_cm/program.h"

#include <arpa/inet.h>

static void readable(void *owner)
{
	struct program *program = owner;

	ck_assert_int_eq(program->pending++, 0);
}

void program_open(struct program *program, struct scene *scene, uint32_t host)
{
	*program = (struct program){ scene->rig->fabric };
	program->file = ucma_open(scene->ucma, host, readable, program);
}

void program_close(struct program *program)
{
	if (program->file)
		ucma_close(program->file);
	program->file = NULL;
	fabric_settle(program->fabric);
}

void scene_open_on(struct scene *scene, struct rig *rig)
{
	scene->rig = rig;
	scene->ucma = ucma_new(rig->fabric, false);
	rig_trace_enable(rig, "softhfi:cm_step");
	program_open(&scene->server, scene, 0);
	program_open(&scene->client, scene, 2);
}

void scene_open(struct scene *scene, uint64_t seed)
{
	scene_open_on(scene, rig_new_active(NULL, seed));
}

void scene_close(struct scene *scene)
{
	program_close(&scene->client);
	program_close(&scene->server);
	ck_assert(!scene->ucma->ids && !scene->ucma->groups && !scene->ucma->services);
	ucma_free(scene->ucma);
	rig_free(scene->rig);
}

int program_write(struct program *program, uint32_t code, const void *body, size_t size,
		  const void *extra, size_t extra_size)
{
	struct rdma_ucm_cmd_hdr header = { code, size, sizeof(program->response) };
	uint8_t bytes[1024];
	struct ucma_reply reply;

	memcpy(mempcpy(mempcpy(bytes, &header, sizeof(header)), body, size), extra ?: "",
	       extra_size);

	int error = ucma_call(program->file, UCMA_OP_WRITE, bytes,
			      sizeof(header) + size + extra_size, &reply);

	program->pending -= reply.drained;
	program->response = reply.response;
	fabric_settle(program->fabric);
	return error;
}

struct sockaddr_in6 ip(const char *text, uint16_t port)
{
	union address address = { .v6 = { strchr(text, ':') ? AF_INET6 : AF_INET, htons(port) } };
	void *host =
		address.family == AF_INET ? (void *)&address.v4.sin_addr : &address.v6.sin6_addr;

	ck_assert_int_eq(inet_pton(address.family, text, host), 1);
	return address.v6;
}

uint32_t create_id(struct program *program, uint16_t space)
{
	MUST(program, CREATE_ID, create_id, .uid = UID, .response = 1, .ps = space,
	     .qp_type = IBV_QPT_UC);
	return program->response.number;
}

int bind_ip(struct program *program, uint32_t id, const char *address, uint16_t port)
{
	return COMMAND(program, BIND_IP, bind_ip, .id = id, .addr = ip(address, port));
}

int set_option(struct program *program, uint32_t id, uint32_t name, uint32_t value, size_t size)
{
	struct rdma_ucm_set_option option = { .id = id, .optname = name, .optlen = size };

	return program_write(program, RDMA_USER_CM_CMD_SET_OPTION, &option, sizeof(option), &value,
			     size);
}

uint32_t listen_on(struct program *program, uint16_t space, const char *address, int backlog)
{
	uint32_t id = create_id(program, space);

	ck_assert_int_eq(bind_ip(program, id, address, SERVER_PORT), 0);
	MUST(program, LISTEN, listen, id, backlog);
	return id;
}

uint32_t resolve_address(struct program *program, uint16_t space, const char *address)
{
	uint32_t id = create_id(program, space);

	MUST(program, RESOLVE_IP, resolve_ip, .id = id, .dst_addr = ip(address, SERVER_PORT));
	expect_event(program, EVENT_ADDR_RESOLVED, 0);
	return id;
}

uint32_t resolve_route(struct program *program, uint16_t space, const char *address)
{
	uint32_t id = resolve_address(program, space, address);

	MUST(program, RESOLVE_ROUTE, resolve_route, id, 2000);
	expect_event(program, EVENT_ROUTE_RESOLVED, 0);
	return id;
}

uint32_t connect_to(struct program *program, uint16_t space, const char *address, uint32_t qpn)
{
	uint32_t id = resolve_route(program, space, address);

	MUST(program, CONNECT, connect, .id = id, .ece = { 0xabcdef, 0x11223344 },
	     .conn_param = { .qp_num = qpn,
			     .private_data = "hello",
			     .private_data_len = 5,
			     .responder_resources = 4,
			     .initiator_depth = 3,
			     .retry_count = 6,
			     .rnr_retry_count = 5,
			     .valid = true });
	return id;
}

void accept_request(struct program *program, uint32_t id, uint32_t qpn)
{
	MUST(program, ACCEPT, accept, .uid = UID, .id = id, .ece = { 0x123456, 0x55667788 },
	     .conn_param = { .qp_num = qpn,
			     .private_data = "welcome",
			     .private_data_len = 7,
			     .responder_resources = 2,
			     .initiator_depth = 1,
			     .rnr_retry_count = 200,
			     .valid = true });
}

struct ib_uverbs_qp_attr qp_attributes(struct program *program, uint32_t id, uint32_t state)
{
	MUST(program, INIT_QP_ATTR, init_qp_attr, 1, id, state);
	return program->response.qp;
}

struct rdma_ucm_event_resp expect_event(struct program *program, enum ucma_event_type type,
					int status)
{
	ck_assert_msg(program->pending == 1, "no event, in place of %d", type);
	MUST(program, GET_EVENT, get_event, 1);
	ck_assert_int_eq(program->response.event.event, type);
	ck_assert_int_eq((int)program->response.event.status, status);
	return program->response.event;
}

void expect_no_event(struct program *program)
{
	ck_assert_int_eq(COMMAND(program, GET_EVENT, get_event, 1), -EAGAIN);
	ck_assert_int_eq(program->pending, 0);
}

struct pair establish(struct scene *scene)
{
	struct pair pair = { listen_on(&scene->server, RDMA_PS_TCP, "0.0.0.0", 0) };

	pair.client = connect_to(&scene->client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);
	pair.server = expect_event(&scene->server, EVENT_CONNECT_REQUEST, 0).id;
	accept_request(&scene->server, pair.server, SERVER_QPN);
	expect_event(&scene->client, EVENT_CONNECT_RESPONSE, 0);
	MUST(&scene->client, ACCEPT, accept, .id = pair.client);
	expect_event(&scene->server, EVENT_ESTABLISHED, 0);
	return pair;
}

static bool spare(struct link_filter *filter, struct port *port, enum link_direction direction,
		  const struct packet *packet)
{
	struct loss *loss = container_of(filter, struct loss, filter);

	if (direction != LINK_OUT || mad_attribute(packet->payload) != loss->attribute)
		return true;
	memcpy(loss->last, packet->payload, sizeof(loss->last));
	return loss->seen++ >= loss->count;
}

void lose(struct loss *loss, struct port *port, uint16_t attribute, unsigned int count)
{
	*loss = (struct loss){ { spare }, attribute, count };
	port->end->filter = &loss->filter;
}
