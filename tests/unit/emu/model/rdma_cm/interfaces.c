// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Addresses of IPoIB interfaces. host0 has 10.0.0.1 and fd00::1, and its child 10.0.1.1. */
#include "tests/unit/emu/model/rdma_cm/program.h"
#include "tests/unit/hfi/driver/ipoib/station.h"

static struct scene scene;
static struct program *const server = &scene.server, *const client = &scene.client;

static struct station *start(void)
{
	scene_open(&scene, 1);
	station_new(scene.rig, 0, 0, IPOIB_MTU_DEFAULT);
	return station_new(scene.rig, 2, 0, IPOIB_MTU_DEFAULT);
}

static uint32_t start_resolving(const char *address)
{
	uint32_t id = create_id(client, RDMA_PS_TCP);

	MUST(client, RESOLVE_IP, resolve_ip, .id = id, .dst_addr = ip(address, SERVER_PORT),
	     .timeout_ms = 5000);
	return id;
}

LOOP_TEST(a_request_reaches_the_owner_of_the_address, 2)
{
	const char *address = _i ? "fd00::1" : "10.0.0.1";
	char text[ADDRESS_TEXT_SIZE];

	start();
	ck_assert_int_eq(bind_ip(client, create_id(client, RDMA_PS_TCP), address, 0),
			 -EADDRNOTAVAIL);
	listen_on(server, RDMA_PS_TCP, address, 1);
	connect_to(client, RDMA_PS_TCP, address, CLIENT_QPN);

	struct ucma_id *id = id_find(scene.ucma, expect_event(server, EVENT_CONNECT_REQUEST, 0).id);

	ck_assert_ptr_nonnull(
		strstr(address_text(&id->destination, text), _i ? "[fd00::3]:" : "10.0.0.3:"));
	scene_close(&scene);
}

TEST(a_childs_address_is_in_its_partition)
{
	start();
	for (unsigned int host = 0; host <= 2; host += 2) {
		port_own_tables(ib0_port(scene.rig->fabric, host))->pkeys[5] = 0x8005;
		station_new(scene.rig, host, 0x8005, IPOIB_MTU_DEFAULT);
	}
	listen_on(server, RDMA_PS_TCP, "0.0.0.0", 1);
	connect_to(client, RDMA_PS_TCP, "10.0.1.1", CLIENT_QPN);
	ck_assert_uint_eq(
		id_find(scene.ucma, expect_event(server, EVENT_CONNECT_REQUEST, 0).id)->path.pkey,
		0x8005);
	scene_close(&scene);
}

TEST(asking_goes_on_until_the_programs_timeout)
{
	start();
	start_resolving("10.0.0.2");
	start_resolving("10.0.0.99");
	MUST(client, DESTROY_ID, destroy_id, .id = start_resolving("10.0.0.99"), .response = 1);
	fabric_advance(scene.rig->fabric, 3500 * NS_PER_MS);
	expect_no_event(client);
	station_new(scene.rig, 1, 0, IPOIB_MTU_DEFAULT);
	fabric_advance(scene.rig->fabric, NS_PER_S);
	expect_event(client, EVENT_ADDR_RESOLVED, 0);
	fabric_advance(scene.rig->fabric, NS_PER_S);
	expect_event(client, EVENT_ADDR_ERROR, -ETIMEDOUT);
	expect_no_event(client);
	scene_close(&scene);
}

TEST(an_interface_that_goes_ends_its_lookups)
{
	struct station *station = start();

	start_resolving("10.0.0.99");
	station_close(station);
	expect_event(client, EVENT_ADDR_ERROR, -ENODEV);
	scene_close(&scene);
}
