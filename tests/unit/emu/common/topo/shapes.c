/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Generators, hosts and names. */
#include "emu/common/topo/topology.h"
#include "tests/unit/unit.h"

static struct topology *load(const char *source)
{
	char *error;
	struct topology *topology = strchr(source, '\n') ?
					    topology_parse("f", source, strlen(source), &error) :
					    topology_load(source, &error);

	ck_assert_msg(topology, "%s", error);
	return topology;
}

static const struct {
	const char *source;
	uint32_t hosts, nodes, links, planes;
} shapes[] = {
	{ "default", 4, 4 + 2, 4 + 2, 1 },
	{ "pair", 2, 2, 1, 1 },
	{ "pair,adapters=2", 2, 4, 2, 2 },
	{ "STAR:254", 254, 254 + 1, 254, 1 },
	{ "star:3,planes=2,adapters=2", 3, 12 + 2, 12, 2 },
	{ "fattree:1", 1, 1 + 1 + 1, 1 + 24, 1 },
	{ "fattree:1000", 1000, 1000 + 42 + 24, 1000 + 42 * 24, 1 },
	{ "fattree:1153", 1153, 1153 + 49 + 3 * 24 + 24 * 2, 1153 + 49 * 24 + 72 * 24, 1 },
	{ "fattree:400,leaf=40", 400, 400 + 10 + 2, 400 + 10 * 8, 1 },
	{ "fattree:16,radix=4", 16, 16 + 8 + 8 + 4, 3 * 16, 1 },
	{ "torus:3x4x5,hosts=2", 120, 120 + 60, 120 + 3 * 60, 1 },
	{ "torus:2x1", 2, 2 + 2, 2 + 2, 1 },
};

LOOP_TEST(a_generator_makes_its_shape, ARRAY_SIZE(shapes))
{
	struct topology *topology = load(shapes[_i].source);

	ck_assert_uint_eq(topology->host_count, shapes[_i].hosts);
	ck_assert_uint_eq(topology->node_count, shapes[_i].nodes);
	ck_assert_uint_eq(topology->link_count, shapes[_i].links);
	ck_assert_uint_eq(topology_plane_count(topology), shapes[_i].planes);
	ck_assert_str_eq(topology->nodes[0].description, "host0 hfi1_0");
	ck_assert_uint_eq(topology->nodes[0].ports[1].guid, topology->nodes[0].guid);
	topology_free(topology);
}

static void expect_cable(const struct topology *topology, const char *a, const char *b)
{
	struct topo_end near, far;

	ck_assert(topology_find_port(topology, a, &near, NULL));
	ck_assert(topology_find_port(topology, b, &far, NULL));

	const struct topo_end *peer = topology_peer(topology, near.node, near.port);

	ck_assert_msg(peer && peer->node == far.node && peer->port == far.port, "%s - %s", a, b);
}

TEST(the_default_is_cabled_as_the_manual_says)
{
	struct topology *topology = load("default");

	expect_cable(topology, "host0", "sw0/1");
	expect_cable(topology, "host1/1", "sw0/2");
	expect_cable(topology, "host2 hfi1_0", "sw1/1");
	expect_cable(topology, "0x0011750101000004/1", "sw1/2");
	expect_cable(topology, "sw0/47", "sw1/47");
	expect_cable(topology, "sw0/48", "0011:7501:0200:0002/48");
	topology_free(topology);
}

TEST(a_torus_wraps_in_each_dimension)
{
	struct topology *topology = load("torus:3x4");

	expect_cable(topology, "sw2/47", "sw0/48");
	expect_cable(topology, "sw1/45", "sw4/46");
	expect_cable(topology, "sw10/45", "sw1/46");
	topology_free(topology);
}

static const char *const bad_generators[][2] = {
	{ "star", "expected star:HOSTS" },
	{ "star:4x", "expected star:HOSTS" },
	{ "star:-1", "expected star:HOSTS" },
	{ "pair:2", "expected pair" },
	{ "star:4,leaf=2", "expected star:HOSTS" },
	{ "star:0", "1 to 200000 nodes" },
	{ "star:255", "use fattree:255" },
	{ "fattree:27649", "3 levels hold 27648 adapters at most" },
	{ "fattree:1153,levels=2", "2 levels hold 1152 adapters at most" },
	{ "fattree:99999999999999999999", "1 to 200000 nodes" },
	{ "fattree:9,leaf=48", "leaves no uplink" },
	{ "fattree:9,radix=3", "radix= takes a number from 4 to 254" },
	{ "torus:65536x65536x65536x65536", "1 to 200000 nodes" },
	{ "torus:2x2,hosts=45", "each switch needs 49 ports" },
	{ "ring:4", "no such file or generator" },
	{ "/", "Is a directory" },
	{ "/dev/zero", "it is not text" },
};

LOOP_TEST(a_bad_source_is_explained, ARRAY_SIZE(bad_generators))
{
	char *error;

	ck_assert_ptr_null(topology_load(bad_generators[_i][0], &error));
	ck_assert_msg(strstr(error, bad_generators[_i][1]), "%s", error);
	free(error);
}

#define ADAPTER(guid, description) "Ca 1 \"H-00000000000000" #guid "\" # \"" description "\"\n"

TEST(adapters_share_a_host_unless_that_is_absurd)
{
	struct topology *topology = load(
		ADAPTER(01, "a mlx5_10") ADAPTER(02, "localhost hfi1_0") ADAPTER(03, "a mlx5_2")
			ADAPTER(04, "localhost hfi1_0")
				ADAPTER(05, "MT4099 ConnectX3 Mellanox Technologies")
					ADAPTER(06, "MT4099 ConnectX3Pro Mellanox Technologies")
						ADAPTER(07, "") ADAPTER(08, "0x1"));
	char *error;

	ck_assert_uint_eq(topology->host_count, 7);
	ck_assert_str_eq(topology->hosts[0].name, "a");
	ck_assert(topology->nodes[2].unit == 0 && topology->nodes[0].unit == 1);
	ck_assert_int_eq(topology_find_node(topology, "a", NULL), 2);
	ck_assert_str_eq(topology_node_name(topology, 0), "a mlx5_10");
	ck_assert_str_eq(topology_node_name(topology, 3), "host-0000000000000004");
	ck_assert_int_eq(topology_find_host(topology, "localhost hfi1_0", &error), -1);
	ck_assert_ptr_nonnull(strstr(error, "name one by its GUID"));
	free(error);
	for (uint32_t i = 0; i < topology->node_count; i++)
		ck_assert_int_eq(
			topology_find_node(topology, topology_node_name(topology, i), NULL), i);
	topology_free(topology);
}

static const char *const bad_ports[][2] = {
	{ "MF0;ib5:SX6036/U1", "is a switch: name one of its ports" },
	{ "MF0;ib5:SX6036/U1/37", "has no port 37: its ports are 1 to 36" },
	{ "a/0", "a has no port 0" },
	{ "a/257", "a has no port 257" },
	{ "b/1", "no node is called \"b\"" },
	{ "", "no node is called" },
};

LOOP_TEST(a_port_that_does_not_exist_is_explained, ARRAY_SIZE(bad_ports))
{
	struct topology *topology = load("Switch 36 \"MF0;ib5:SX6036/U1\"\n[4] \"a\"[2]\n"
					 "Ca 2 \"a\"\n[2] \"MF0;ib5:SX6036/U1\"[4]\n");
	struct topo_end end;
	char *error;

	expect_cable(topology, "a", "MF0;ib5:SX6036/U1/4");
	ck_assert(!topology_find_port(topology, bad_ports[_i][0], &end, &error));
	ck_assert_msg(strstr(error, bad_ports[_i][1]), "%s", error);
	free(error);
	topology_free(topology);
}
