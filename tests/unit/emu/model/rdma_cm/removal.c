// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An adapter is taken from under the ids that use it. */
#include "tests/unit/emu/model/rdma_cm/program.h"

#define DEVICE_REMOVAL 11 /* in librdmacm */

static struct scene scene;
static struct program *const server = &scene.server, *const client = &scene.client;

static void remove_adapter(const char *host)
{
	node_announce_removal(rig_node(scene.rig, host));
	fabric_settle(scene.rig->fabric);
}

TEST(each_id_on_the_adapter_is_told_once_and_its_peer_is_disconnected)
{
	scene_open(&scene, 1);

	struct pair pair = establish(&scene);
	uint32_t bound = listen_on(client, RDMA_PS_TCP, "127.77.0.3", 0);
	uint32_t anywhere = listen_on(client, RDMA_PS_UDP, "0.0.0.0", 0);

	remove_adapter("host2");
	remove_adapter("host2");
	ck_assert_uint_eq(expect_event(client, DEVICE_REMOVAL, 0).id, pair.client);
	ck_assert_uint_eq(expect_event(client, DEVICE_REMOVAL, 0).id, bound);
	ck_assert_uint_eq(expect_event(server, EVENT_DISCONNECTED, 0).id, pair.server);
	fabric_advance(scene.rig->fabric, 20 * ATTEMPT);
	expect_no_event(client);

	ck_assert_int_eq(COMMAND(client, DISCONNECT, disconnect, pair.client), -ENXIO);
	ck_assert_int_eq(COMMAND(client, QUERY_ROUTE, query, 1, bound), -ENXIO);
	MUST(client, QUERY_ROUTE, query, 1, anywhere);
	MUST(client, DESTROY_ID, destroy_id, 1, bound);
	ck_assert_uint_eq(client->response.number, 1);
	scene_close(&scene);
}

TEST(a_request_that_was_not_yet_read_leads_to_a_closed_id)
{
	scene_open(&scene, 1);
	listen_on(server, RDMA_PS_TCP, "0.0.0.0", 0);
	connect_to(client, RDMA_PS_TCP, "127.77.0.1", CLIENT_QPN);
	remove_adapter("host0");

	uint32_t id = expect_event(server, EVENT_CONNECT_REQUEST, 0).id;

	expect_no_event(server);
	expect_event(client, EVENT_REJECTED, CM_REJECT_CONSUMER);
	ck_assert_int_eq(COMMAND(server, QUERY_ROUTE, query, 1, id), -ENXIO);
	MUST(server, DESTROY_ID, destroy_id, 1, id);
	scene_close(&scene);
}

TEST(its_groups_are_left_without_a_further_event)
{
	scene_open(&scene, 1);

	uint32_t id = resolve_address(client, RDMA_PS_UDP, "239.1.1.1");

	MUST(client, JOIN_IP_MCAST, join_ip_mcast, 1, UID + 1, ip("239.1.1.1", 0), id);

	uint32_t group = expect_event(client, EVENT_MULTICAST_JOIN, 0).id;

	remove_adapter("host2");
	expect_event(client, DEVICE_REMOVAL, 0);
	port_announce(rig_port(scene.rig, "host2", 1), PORT_EVENT_REREGISTER);
	expect_no_event(client);
	ck_assert_int_eq(COMMAND(client, LEAVE_MCAST, destroy_id, 1, group), -ENXIO);
	MUST(client, DESTROY_ID, destroy_id, 1, id);
	scene_close(&scene);
}
