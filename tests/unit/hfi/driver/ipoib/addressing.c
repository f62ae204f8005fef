// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Who gets a packet: neighbours, groups and partitions, and how they follow the fabric. */
#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>

#include "tests/unit/hfi/driver/ipoib/station.h"

static const char *const host3[] = { "10.0.0.4", "fd00::4" };
static struct rig *rig;
static struct station *host[4];

static void start(void)
{
	rig = rig_new_active(NULL, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(host); i++)
		host[i] = station_new(rig, i, 0, IPOIB_MTU_DEFAULT);
}

static unsigned int drops(const char *reason)
{
	char text[64];

	snprintf(text, sizeof(text), "reason=%s", reason);
	return rig_trace_count(rig, text);
}

static void set_pkey(const struct station *station, unsigned int index, uint16_t pkey)
{
	port_own_tables(station->ipoib.port)->pkeys[index] = pkey;
	port_announce(station->ipoib.port, PORT_EVENT_PKEYS);
	fabric_settle(rig->fabric);
}

LOOP_TEST(unicast_reaches_its_owner_alone, 2)
{
	start();
	station_say(host[0], host3[_i]);
	ck_assert_uint_eq(host[3]->received, 1);
	ck_assert_uint_eq(host[1]->received + host[2]->received, 0);
	ck_assert_mem_eq(host[3]->last.bytes, frame_to(host[0], host3[_i], IPPROTO_UDP, 100)->bytes,
			 100);

	uint64_t multicasts = port_counter(host[0]->ipoib.port, COUNTER_multicast_xmit_packets);

	station_say(host[0], host3[_i]);
	ck_assert_uint_eq(host[3]->received, 2);
	ck_assert_uint_eq(port_counter(host[0]->ipoib.port, COUNTER_multicast_xmit_packets),
			  multicasts);
	ck_assert_uint_eq(drops(""), 0);
	rig_free(rig);
}

LOOP_TEST(nobody_answers_and_the_host_is_told, 2)
{
	start();
	station_say(host[0], _i ? "fd00::99" : "10.0.0.99");
	fabric_advance(rig->fabric, 2900 * NS_PER_MS);
	ck_assert_uint_eq(host[0]->received, 0);
	fabric_advance(rig->fabric, 200 * NS_PER_MS);
	ck_assert_uint_eq(host[0]->received, 1);
	ck_assert_uint_eq(host[0]->last.bytes[_i ? 40 : 20], _i ? ICMP6_DST_UNREACH : ICMP_UNREACH);
	ck_assert_uint_eq(drops("ipoib_unresolved"), 1);
	ck_assert_ptr_null(host[0]->ipoib.neighbours);
	rig_free(rig);
}

TEST(a_neighbour_in_use_is_asked_again_and_an_idle_one_forgotten)
{
	start();
	for (int second = 0; second < 100; second++) {
		station_say(host[0], "10.0.0.4");
		fabric_advance(rig->fabric, NS_PER_S);
	}
	ck_assert_uint_eq(host[3]->received, 100);
	ck_assert_uint_eq(port_counter(host[0]->ipoib.port, COUNTER_multicast_xmit_packets), 4);
	fabric_advance(rig->fabric, 70 * NS_PER_S);
	ck_assert_ptr_null(host[0]->ipoib.neighbours);
	ck_assert_ptr_null(host[3]->ipoib.neighbours);
	rig_free(rig);
}

TEST(a_route_leads_to_its_gateway)
{
	start();
	station_configure(host[0], NULL, "10.0.0.3");
	station_say(host[0], "192.0.2.1");
	station_say(host[0], "10.0.0.4");
	ck_assert_uint_eq(host[2]->received, 1);
	ck_assert_uint_eq(host[3]->received, 1);
	rig_free(rig);
}

LOOP_TEST(broadcast_reaches_all_others, 3)
{
	start();
	station_say(host[0], (const char *[]){ "10.0.0.255", "255.255.255.255", "ff02::1" }[_i]);
	for (size_t i = 0; i < ARRAY_SIZE(host); i++)
		ck_assert_uint_eq(host[i]->received, i > 0);
	rig_free(rig);
}

LOOP_TEST(multicast_reaches_those_who_have_joined, 2)
{
	const char *group = _i ? "ff05::1234" : "239.1.2.3";

	start();
	station_configure(host[2], group, NULL);
	station_configure(host[3], group, NULL);
	station_say(host[0], group);
	station_configure(host[3], NULL, NULL);
	station_say(host[0], group);
	station_say(host[2], group);
	for (size_t i = 0; i < ARRAY_SIZE(host); i++)
		ck_assert_uint_eq(host[i]->received, ((unsigned int[]){ 0, 0, 2, 1 })[i]);

	/* The sender leaves when it has been silent for long. */
	uint64_t before = port_counter(host[0]->ipoib.port, COUNTER_rcv_packets);

	fabric_advance(rig->fabric, 121 * NS_PER_S);
	station_say(host[2], group);
	ck_assert_uint_eq(port_counter(host[0]->ipoib.port, COUNTER_rcv_packets), before);
	rig_free(rig);
}

TEST(the_carrier_follows_the_link)
{
	start();
	station_say(host[0], "10.0.0.4");
	link_hold(host[0]->ipoib.port, HOLD_UNPLUGGED);
	fabric_settle(rig->fabric);
	ck_assert(!host[0]->ipoib.carrier);
	station_say(host[0], "10.0.0.4");
	ck_assert_uint_eq(drops("ipoib_no_carrier"), 1);
	link_release(host[0]->ipoib.port, HOLD_UNPLUGGED);
	fabric_advance(rig->fabric, NS_PER_S);
	ck_assert(host[0]->ipoib.carrier);
	station_say(host[0], "10.0.0.4");
	ck_assert_uint_eq(host[3]->received, 2);
	rig_free(rig);
}

TEST(a_parent_follows_the_first_pkey)
{
	start();
	station_say(host[0], "10.0.0.4");
	set_pkey(host[3], 0, 0x8005);
	ck_assert_uint_eq(host[3]->ipoib.pkey, 0x8005);
	station_say(host[0], "10.0.0.4");
	ck_assert_uint_eq(host[3]->received, 1);
	ck_assert_uint_eq(drops("ipoib_pkey"), 1);
	set_pkey(host[0], 0, 0x8005);
	station_say(host[0], "10.0.0.4");
	ck_assert_uint_eq(host[3]->received, 2);
	rig_free(rig);
}

TEST(a_child_runs_while_its_port_is_in_the_partition)
{
	start();

	struct station *a = station_new(rig, 0, 0x8005, 2044),
		       *b = station_new(rig, 3, 0x8005, 2044);

	ck_assert(!a->ipoib.carrier);
	set_pkey(a, 5, 0x0005);
	set_pkey(b, 7, 0x0005);
	ck_assert(a->ipoib.carrier && b->ipoib.carrier);
	station_say(a, "10.0.1.4");
	ck_assert_msg(!b->received && drops("ipoib_pkey"), "two limited members have talked");
	set_pkey(b, 7, 0x8005);
	fabric_advance(rig->fabric, NS_PER_S);
	ck_assert_uint_eq(b->received, 1);
	ck_assert_uint_eq(host[3]->received, 0);
	station_close(b);
	station_say(a, "10.0.1.4");
	ck_assert_uint_eq(drops("ipoib_no_interface"), 1);
	rig_free(rig);
}

TEST(a_request_to_register_again_keeps_the_carrier_and_the_groups)
{
	start();
	station_configure(host[3], "239.1.2.3", NULL);
	port_announce(host[3]->ipoib.port, PORT_EVENT_REREGISTER);
	while (model_run(&rig->fabric->model, 1))
		ck_assert(host[3]->ipoib.carrier);
	station_say(host[0], "239.1.2.3");
	ck_assert_uint_eq(host[3]->received, 1);
	rig_free(rig);
}

LOOP_TEST(the_groups_mtu_is_the_limit, 4)
{
	uint16_t mtu = (uint16_t[]){ 2044, 4092, 8188, 10236 }[_i];

	rig = rig_new_active(NULL, 0);
	host[0] = station_new(rig, 0, 0, mtu);
	host[3] = station_new(rig, 3, 0, mtu);
	for (size_t length = mtu; length <= mtu + 1U; length++)
		station_post(host[0], frame_to(host[0], "10.0.0.4", IPPROTO_UDP, length - 20));
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(host[3]->received, 1);
	ck_assert_uint_eq(host[3]->last.length, mtu);
	ck_assert_uint_eq(drops("ipoib_too_long"), 1);
	rig_free(rig);
}

LOOP_TEST(only_the_qp_checks_the_qkey, 2)
{
	uint8_t payload[IPOIB_HEADER_SIZE + 28] = { 0x08 };
	struct packet packet;

	start();
	memcpy(payload + IPOIB_HEADER_SIZE, frame_to(host[0], "10.0.0.4", IPPROTO_UDP, 8)->bytes,
	       28);
	station_packet(&packet, host[0], host[3], _i, payload, sizeof(payload));
	deth_set_qkey((uint8_t *)packet_bth(&packet) + bth_size, 0x1234);
	hfi_arrive(host[3]->ipoib.port, &packet);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(host[3]->received, !_i);
	ck_assert_uint_eq(drops("ipoib_qkey"), _i);
	ck_assert_uint_eq(port_violations(host[3]->ipoib.port, VIOLATION_QKEY), _i);
	rig_free(rig);
}

static const struct {
	uint8_t bytes[72];
	size_t length;
} malformed[] = {
	{ { 0x08 }, 2 }, /* half a header */
	{ { 0x08, 0x00, 0, 0, 0x45, 0, 0, 99 }, 24 }, /* longer than its packet */
	{ { 0x08, 0x00, 0, 0, 0x41, 0, 0, 20 }, 24 }, /* a header of one word */
	{ { 0x86, 0xdd, 0, 0, 0x45, 0, 0, 20 }, 24 }, /* not of its EtherType */
	{ { 0x08, 0x06, 0, 0, 0, 1, 8, 0, 6, 4, 0, 1 }, 60 }, /* Ethernet's ARP */
	{ { 0x08, 0x06, 0, 0, 0, 32, 8, 0, 20, 4, 0, 1 }, 60 }, /* from QP0 */
	{ { 0x86, 0xdd, 0, 0, 0x60, 0, 0, 0, 0, 24, 58, 255, [44] = 135 }, 68 }, /* no checksum */
};

LOOP_TEST(a_malformed_packet_from_the_fabric_is_counted, ARRAY_SIZE(malformed))
{
	struct packet packet;

	start();
	station_packet(&packet, host[0], host[3], false, malformed[_i].bytes, malformed[_i].length);
	hfi_send(host[0]->ipoib.port, &packet);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(host[3]->received, 0);
	ck_assert_uint_eq(drops("ipoib_malformed"), 1);
	ck_assert_uint_eq(port_counter(host[3]->ipoib.port, COUNTER_driver_drops), 1);
	rig_free(rig);
}

TEST(what_the_host_refuses_is_counted)
{
	start();
	host[3]->refuses = true;
	station_say(host[0], "10.0.0.4");
	ck_assert_uint_eq(drops("ipoib_refused"), 1);
	rig_free(rig);
}
