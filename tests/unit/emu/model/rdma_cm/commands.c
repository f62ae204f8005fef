// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Port spaces, addresses, event queues and malformed commands. */
#include "tests/unit/emu/model/rdma_cm/program.h"

static struct scene scene;
static struct program *const server = &scene.server, *const client = &scene.client;

static const struct {
	const char *first, *second;
	uint16_t second_space;
	bool reuse;
	int error;
} second_binds[] = {
	{ "127.77.0.1", "127.77.0.1", RDMA_PS_TCP, false, -EADDRINUSE },
	{ "0.0.0.0", "127.77.0.1", RDMA_PS_TCP, false, -EADDRNOTAVAIL },
	{ "::", "0.0.0.0", RDMA_PS_TCP, false, -EADDRNOTAVAIL },
	{ "127.77.0.1", "127.77.0.1", RDMA_PS_UDP, false, 0 },
	{ "127.77.0.1", "127.77.0.1", RDMA_PS_TCP, true, 0 },
	{ "127.77.0.1", "127.77.0.2", RDMA_PS_UDP, false, -EADDRNOTAVAIL },
	{ "127.77.0.1", "fe80::1", RDMA_PS_UDP, false, -EADDRNOTAVAIL },
};

LOOP_TEST(a_port_is_shared_by_the_rules_of_linux, ARRAY_SIZE(second_binds))
{
	scene_open(&scene, 1);

	uint32_t ids[] = { create_id(server, RDMA_PS_TCP),
			   create_id(server, second_binds[_i].second_space) };

	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(set_option(server, ids[i], RDMA_OPTION_ID_REUSEADDR,
					    second_binds[_i].reuse, sizeof(int)),
				 0);
	ck_assert_int_eq(bind_ip(server, ids[0], second_binds[_i].first, 5000), 0);
	ck_assert_int_eq(bind_ip(server, ids[1], second_binds[_i].second, 5000),
			 second_binds[_i].error);
	ck_assert_int_eq(COMMAND(server, LISTEN, listen, ids[0]),
			 second_binds[_i].reuse ? -EADDRINUSE : 0);
	ck_assert_int_eq(bind_ip(client, create_id(client, RDMA_PS_TCP), "0.0.0.0", 5000), 0);
	scene_close(&scene);
}

TEST(low_ports_are_privileged_and_ports_are_freed)
{
	scene_open(&scene, 1);

	uint32_t id = create_id(server, RDMA_PS_TCP);

	ck_assert_int_eq(bind_ip(server, id, "0.0.0.0", 1023), -EACCES);
	ck_assert_int_eq(bind_ip(server, id, "0.0.0.0", 1024), 0);
	ck_assert_int_eq(bind_ip(server, id, "0.0.0.0", 1025), -EINVAL);
	MUST(server, DESTROY_ID, destroy_id, 1, id);
	ck_assert_int_eq(bind_ip(server, create_id(server, RDMA_PS_TCP), "0.0.0.0", 1024), 0);
	scene_close(&scene);
}

static const struct {
	const char *listener, *target;
	bool arrives;
} local_connections[] = {
	{ "0.0.0.0", "127.0.0.1", true },
	{ "127.0.0.1", "127.0.0.1", true },
	{ "0.0.0.0", "127.77.0.1", true },
	{ "127.77.0.1", "127.0.0.1", false },
	{ "::", "::1", true },
	{ "::", "127.77.0.1", true },
	{ "0.0.0.0", "::1", false },
};

LOOP_TEST(a_host_reaches_itself, ARRAY_SIZE(local_connections))
{
	scene_open(&scene, 1);
	listen_on(server, RDMA_PS_TCP, local_connections[_i].listener, 0);
	connect_to(server, RDMA_PS_TCP, local_connections[_i].target, CLIENT_QPN);
	if (local_connections[_i].arrives)
		expect_event(server, EVENT_CONNECT_REQUEST, 0);
	else
		expect_event(server, EVENT_REJECTED, CM_REJECT_CONSUMER);
	scene_close(&scene);
}

TEST(an_address_of_no_host_is_an_error_that_can_be_retried)
{
	scene_open(&scene, 1);

	uint32_t id = create_id(client, RDMA_PS_TCP);

	MUST(client, RESOLVE_IP, resolve_ip, .id = id, .dst_addr = ip("127.77.0.5", 1));
	expect_event(client, EVENT_ADDR_ERROR, -EHOSTUNREACH);
	MUST(client, RESOLVE_IP, resolve_ip, .id = id, .dst_addr = ip("192.0.2.1", 1));
	expect_event(client, EVENT_ADDR_ERROR, -ENODEV);
	ck_assert_int_eq(COMMAND(client, RESOLVE_ROUTE, resolve_route, id, 1), -EINVAL);
	MUST(client, RESOLVE_IP, resolve_ip, .id = id, .dst_addr = ip("127.77.0.4", 1));
	expect_event(client, EVENT_ADDR_RESOLVED, 0);
	link_hold(rig_port(scene.rig, "host3", 1), HOLD_UNPLUGGED);
	MUST(client, RESOLVE_ROUTE, resolve_route, id, 1);
	expect_event(client, EVENT_ROUTE_ERROR, -EHOSTUNREACH);
	scene_close(&scene);
}

static struct __kernel_sockaddr_storage gid_address(const struct port *port, uint16_t number)
{
	struct sockaddr_ib address = { AF_IB, htobe16(PKEY_DEFAULT),
				       .sib_sid = htobe64(RDMA_PS_TCP << 16 | number),
				       .sib_sid_mask = UINT64_MAX };
	struct __kernel_sockaddr_storage storage = {};

	gid_make(address.sib_addr.sib_raw, port->gid_prefix, port->guid);
	memcpy(&storage, &address, sizeof(address));
	return storage;
}

TEST(a_gid_reaches_a_second_adapter)
{
	scene_open_on(&scene, rig_new_active("star:3,adapters=2", 1));

	const struct port *port = rig_port(scene.rig, "host0 hfi1_1", 1);
	struct __kernel_sockaddr_storage address = gid_address(port, SERVER_PORT);
	uint32_t listener = create_id(server, RDMA_PS_TCP), id = create_id(client, RDMA_PS_TCP);
	uint16_t size = sizeof(struct sockaddr_ib);

	ck_assert_int_eq(COMMAND(client, BIND, bind, id, size, .addr = address), -ENODEV);
	MUST(server, BIND, bind, listener, size, .addr = address);
	MUST(server, LISTEN, listen, listener);
	MUST(client, RESOLVE_ADDR, resolve_addr, id, .dst_size = size, .dst_addr = address);
	expect_event(client, EVENT_ADDR_RESOLVED, 0);
	MUST(client, RESOLVE_ROUTE, resolve_route, id, 1);
	expect_event(client, EVENT_ROUTE_RESOLVED, 0);
	MUST(client, CONNECT, connect, .id = id,
	     .conn_param = { .private_data = "raw", .private_data_len = 92, .valid = true });

	struct rdma_ucm_event_resp request = expect_event(server, EVENT_CONNECT_REQUEST, 0);

	ck_assert_str_eq((char *)request.param.conn.private_data, "raw");
	MUST(server, QUERY, query, 1, request.id, RDMA_USER_CM_QUERY_GID);
	ck_assert_uint_eq(be64toh(server->response.addresses.node_guid), port->node->guid);
	ck_assert_mem_eq(&server->response.addresses.src_addr, &address, size);
	scene_close(&scene);
}

TEST(a_program_may_bring_its_own_path)
{
	scene_open(&scene, 1);
	listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);

	uint32_t known = resolve_route(client, RDMA_PS_TCP, "127.77.0.1");
	uint32_t id = resolve_address(client, RDMA_PS_TCP, "127.77.0.1");

	MUST(client, QUERY, query, 1, known, RDMA_USER_CM_QUERY_PATH);

	struct ib_path_rec_data path = client->response.paths.first;
	struct rdma_ucm_set_option option = { 0, id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH,
					      sizeof(path) };

	path_record_set_mtu(path.path_rec, IBV_MTU_1024);
	ck_assert_int_eq(program_write(client, RDMA_USER_CM_CMD_SET_OPTION, &option, sizeof(option),
				       &path, sizeof(path)),
			 0);
	expect_event(client, EVENT_ROUTE_RESOLVED, 0);
	MUST(client, CONNECT, connect, .id = id, .conn_param.valid = true);
	id = expect_event(server, EVENT_CONNECT_REQUEST, 0).id;
	ck_assert_uint_eq(qp_attributes(server, id, IBV_QPS_RTR).path_mtu, IBV_MTU_1024);
	scene_close(&scene);
}

TEST(destroying_a_listener_withdraws_and_rejects_its_requests)
{
	scene_open(&scene, 1);

	uint32_t listener = listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);

	connect_to(client, RDMA_PS_TCP, "127.77.0.1", 1);

	uint32_t unseen = connect_to(client, RDMA_PS_TCP, "127.77.0.1", 2);

	expect_event(server, EVENT_CONNECT_REQUEST, 0);
	ck_assert_int_eq(COMMAND(server, DESTROY_ID, destroy_id, 1, unseen + 1), -ENOENT);
	MUST(server, DESTROY_ID, destroy_id, 1, listener);
	ck_assert_uint_eq(server->response.number, 1);
	expect_no_event(server);
	ck_assert_uint_eq(expect_event(client, EVENT_REJECTED, CM_REJECT_CONSUMER).id, unseen);
	expect_no_event(client);
	scene_close(&scene);
}

TEST(migration_takes_the_events_along)
{
	struct program other;
	struct ucma_reply reply;

	scene_open(&scene, 1);
	program_open(&other, &scene, 0);

	uint32_t listener = listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);
	uint32_t ticket = server->file->ticket;

	connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);
	ck_assert_int_eq(COMMAND(&other, LISTEN, listen, listener), -EINVAL);
	ck_assert_int_eq(COMMAND(&other, MIGRATE_ID, migrate_id, 1, listener, ticket + 1), -EINVAL);
	ck_assert_int_eq(COMMAND(client, MIGRATE_ID, migrate_id, 1, listener, ticket), -EINVAL);
	MUST(&other, MIGRATE_ID, migrate_id, 1, listener, ticket);
	ck_assert_int_eq(ucma_call(server->file, UCMA_OP_TICKET, NULL, 0, &reply), 0);
	ck_assert(reply.drained);
	program_close(server);
	accept_request(&other, expect_event(&other, EVENT_CONNECT_REQUEST, 0).id, SERVER_QPN);
	expect_event(client, EVENT_CONNECT_RESPONSE, 0);
	program_close(&other);
	scene_close(&scene);
}

static int write_header(uint32_t code, uint16_t in, uint16_t out, size_t size)
{
	struct {
		struct rdma_ucm_cmd_hdr header;
		struct rdma_ucm_create_id body;
	} command = { { code, in, out }, { .response = 1, .ps = RDMA_PS_TCP } };
	struct ucma_reply reply;

	return ucma_call(server->file, UCMA_OP_WRITE, &command, size, &reply);
}

TEST(malformed_commands_get_the_errno_of_linux)
{
	scene_open(&scene, 1);

	uint32_t id = create_id(server, RDMA_PS_UDP);

	ck_assert_int_eq(write_header(RDMA_USER_CM_CMD_CREATE_ID, 24, 4, 32), 0);
	ck_assert_int_eq(write_header(RDMA_USER_CM_CMD_CREATE_ID, 24, 4, 7), -EINVAL);
	ck_assert_int_eq(write_header(RDMA_USER_CM_CMD_CREATE_ID, 24, 4, 31), -EINVAL);
	ck_assert_int_eq(write_header(RDMA_USER_CM_CMD_CREATE_ID, 24, 3, 32), -ENOSPC);
	ck_assert_int_eq(write_header(RDMA_USER_CM_CMD_GET_OPTION, 24, 4, 32), -ENOSYS);
	ck_assert_int_eq(write_header(UCMA_CMD_WRITE_EVENT + 1, 24, 4, 32), -EINVAL);
	ck_assert_int_eq(COMMAND(server, CREATE_ID, create_id, .ps = RDMA_PS_TCP), -EFAULT);
	ck_assert_int_eq(COMMAND(server, CREATE_ID, create_id, .response = 1, .ps = 7), -EINVAL);
	ck_assert_int_eq(COMMAND(server, LISTEN, listen, 999), -ENOENT);
	ck_assert_int_eq(COMMAND(server, BIND_IP, bind_ip, .id = id, .addr = { AF_IB }), -EINVAL);
	ck_assert_int_eq(COMMAND(server, INIT_QP_ATTR, init_qp_attr, 1, id, 1), -EINVAL);
	ck_assert_int_eq(COMMAND(server, DISCONNECT, disconnect, id), -EINVAL);
	ck_assert_int_eq(COMMAND(server, QUERY, query, 1, id, 3), -ENOSYS);
	ck_assert_int_eq(set_option(server, id, RDMA_OPTION_ID_TOS, 0, sizeof(int)), -EINVAL);
	ck_assert_int_eq(set_option(server, id, RDMA_OPTION_ID_ACK_TIMEOUT, 0, 1), -EINVAL);
	ck_assert_int_eq(set_option(server, id, 4, 0, 1), -ENOSYS);
	scene_close(&scene);
}

static int write_event(uint32_t id, uint32_t type)
{
	/* As librdmacm 65 writes it. */
	uint32_t words[84] = { id, 0, type, -5, 0x89abcdef, 0x01234567 };

	return program_write(server, 24, words, sizeof(words), NULL, 0);
}

TEST(a_program_writes_events_of_its_own)
{
	scene_open(&scene, 1);

	uint32_t id = create_id(server, RDMA_PS_TCP), argument[2];

	for (uint32_t type = 18; type <= 19; type++) {
		ck_assert_int_eq(write_event(id, type), 0);

		struct rdma_ucm_event_resp event = expect_event(server, type, -5);

		memcpy(argument, &event.param, sizeof(argument));
		ck_assert(event.id == id && event.uid == UID);
		ck_assert(argument[0] == 0x89abcdef && argument[1] == 0x01234567);
	}
	ck_assert_int_eq(write_event(id, EVENT_CONNECT_REQUEST), -EINVAL);
	ck_assert_int_eq(write_event(id + 1, EVENT_USER), -ENOENT);
	expect_no_event(server);
	scene_close(&scene);
}

TEST(a_program_that_reads_no_events_is_stopped)
{
	scene_open(&scene, 1);

	uint32_t id = create_id(client, RDMA_PS_TCP);
	struct sockaddr_in6 nobody = ip("127.77.9.9", 1);
	int error;

	while (!(error = COMMAND(client, RESOLVE_IP, resolve_ip, .id = id, .dst_addr = nobody)))
		continue;
	ck_assert_int_eq(error, -ENOMEM);
	MUST(client, DESTROY_ID, destroy_id, 1, id);
	create_id(client, RDMA_PS_TCP);
	scene_close(&scene);
}
