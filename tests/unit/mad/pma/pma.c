// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/mad/sma/console.h"

static void select_ports(struct console *c, uint64_t ports, uint32_t select)
{
	memset(c->data, 0, sizeof(c->data));
	poke(c->data, 24, 8, ports);
	poke(c->data, 32, 4, select);
}

static const struct {
	const char *node;
	uint16_t id;
	uint8_t count;
	uint64_t ports;
	uint32_t vls;
	int status;
	size_t length;
} requests[] = {
	{ "sw0", 0x42, 3, 0x7, 0x8001, OK, 40 + 3 * (136 + 2 * 104) },
	{ "sw0", 0x42, 6, 0x3f, 0x8001, 0x100 },
	{ "sw0", 0x42, 2, 0x7, 0, 0x200 },
	{ "sw0", 0x42, 1, BIT(49), 0, INVALID },
	{ "sw0", 0x42, 1, 0x2, 0x100, INVALID },
	{ "sw0", 0x43, 2, 0x6, 0x8001, OK, 40 + 2 * (96 + 2 * 8) },
	{ "sw0", 0x44, 2, 0x6, 0, OK, 40 + 2 * 72 },
	{ "sw0", 0x41, 1, 0x2, 0, UNSUPPORTED },
	{ "host1", 0x42, 1, 0x1, 0, INVALID },
	{ "host1", 0x42, 2, 0x2, 0, INVALID },
	{ "host1", 0x42, 0, 0, 0, INVALID },
	{ "host1", 0x12, 0, 0, 0, UNSUPPORTED },
};

LOOP_TEST(pma_request_gets_its_status_and_length, ARRAY_SIZE(requests))
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	select_ports(c, requests[_i].ports, requests[_i].vls);
	ck_assert_int_eq(
		ask_pma(c, GET, requests[_i].node, requests[_i].id, requests[_i].count << 24),
		requests[_i].status);
	ck_assert_uint_eq(c->length, requests[_i].length);
	console_free(c);
}

TEST(error_summary_adds_the_errors_at_their_resolution)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);
	struct port *port = rig_port(c->rig, "sw0", 2);

	port_count(port, COUNTER_link_downed, 1);
	port_count(port, COUNTER_uncorrectable_errors, 1000);
	port_count(port, COUNTER_local_link_integrity_errors, 3 << 9);
	port_count(port, COUNTER_link_error_recovery, 5 << 4);
	select_ports(c, BIT(2), 0);
	c->data[39] = 0x12;
	ck_assert_int_eq(ask_pma(c, GET, "sw0", 0x42, ONE), OK);
	ck_assert_uint_eq(peek(c->data, 40 + 128, 8), 1 + 255 + 3 + 5);
	select_ports(c, BIT(2), BIT(5) | BIT(11) | BIT(7));
	ck_assert_int_eq(ask_pma(c, SET, "sw0", 0x41, ONE), OK);
	select_ports(c, BIT(2), 0);
	ask_pma(c, GET, "sw0", 0x42, ONE);
	ck_assert_uint_eq(peek(c->data, 40 + 128, 8), 1);
	console_free(c);
}

TEST(link_up_clears_the_link_errors_only)
{
	struct rig *rig = rig_new(NULL, 1);
	struct port *port = rig_port(rig, "host1", 1);

	port_count(port, COUNTER_rcv_errors, 4);
	port_count(port, COUNTER_xmit_discards, 5);
	link_request(port, LINK_POLL);
	ck_assert_uint_eq(port_counter(port, COUNTER_rcv_errors), 0);
	ck_assert_uint_eq(port_counter(port, COUNTER_xmit_discards), 5);
	ck_assert_uint_eq(port_counter(port, COUNTER_link_downed), 1);
	rig_free(rig);
}

static int ask_port_5(struct console *c, uint8_t method, uint16_t id, uint16_t select)
{
	memset(c->data, 0, sizeof(c->data));
	poke(c->data, 0, 4, 5 << 16 | select);
	return ask_pma(c, method, "sw0", id, 0);
}

TEST(infiniband_counters_saturate_and_clear_one_by_one)
{
	struct console *c = console_new(rig_new_active(NULL, 1), IB);
	struct port *port = rig_port(c->rig, "sw0", 5);

	port_count(port, COUNTER_link_downed, 300);
	port_count(port, COUNTER_excessive_buffer_overruns, 16);
	port_count(port, COUNTER_xmit_packets, 10);
	port_count(port, COUNTER_multicast_xmit_packets, 3);
	ck_assert_int_eq(ask_port_5(c, GET, 0x12, 0xffff), OK);
	ck_assert_uint_eq(c->data[7], 255);
	ck_assert_uint_eq(c->data[19], 0x0f);
	ck_assert_int_eq(ask_port_5(c, SET, 0x1d, BIT(2)), OK);
	ck_assert_uint_eq(peek(c->data, 24, 8), 0);
	ck_assert_uint_eq(peek(c->data, 40, 8), 7);
	ck_assert_uint_eq(peek(c->data, 88, 8), 300);
	ask_port_5(c, SET, 0x1d, BIT(4));
	ck_assert_uint_eq(peek(c->data, 40, 8), 0);
	ck_assert_uint_eq(peek(c->data, 56, 8), 3);
	console_free(c);
}

/* Offsets are those of Linux's struct ib_pma_portcounters_ext. */
TEST(received_unicast_packets_outlast_a_clear_of_all_packets)
{
	struct console *c = console_new(rig_new_active(NULL, 1), IB);
	struct port *port = rig_port(c->rig, "sw0", 5);

	port_count(port, COUNTER_rcv_packets, 20);
	port_count(port, COUNTER_multicast_rcv_packets, 6);
	ck_assert_int_eq(ask_port_5(c, SET, 0x1d, BIT(3)), OK);
	ck_assert_uint_eq(peek(c->data, 32, 8), 0);
	ck_assert_uint_eq(peek(c->data, 40, 8), 0);
	ck_assert_uint_eq(peek(c->data, 48, 8), 14);
	ck_assert_uint_eq(peek(c->data, 64, 8), 6);
	console_free(c);
}

/* As libibmad's performance_reset_via() asks, by IB_PC_COUNTER_SELECT2_F. */
TEST(only_the_second_mask_clears_xmit_wait)
{
	struct console *c = console_new(rig_new_active(NULL, 1), IB);

	port_count(rig_port(c->rig, "sw0", 5), COUNTER_xmit_wait, 9);
	ck_assert_int_eq(ask_port_5(c, SET, 0x12, 0xffff), OK);
	ck_assert_uint_eq(peek(c->data, 40, 4), 9);
	c->data[18] = 1;
	ck_assert_int_eq(ask_pma(c, SET, "sw0", 0x12, 0), OK);
	ck_assert_uint_eq(peek(c->data, 40, 4), 0);
	console_free(c);
}

/* A MAD's packet adds an LRH, a BTH, a DETH and an ICRC. A flit is 8 bytes. */
#define FLITS(mad_bytes) ((8 + 12 + 8 + (mad_bytes) + 4) / 8)

/* Offsets are those of hfi1's struct opa_port_status_rsp. The query itself comes on VL0. */
TEST(each_vl_counts_its_own_traffic)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);
	const uint8_t *vl0 = c->data + 216, *vl15 = vl0 + 112;

	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(ask(c, GET, HOST1, 0x10, 0), OK); /* NodeDescription */
	poke(c->data, 0, 8, 0x0100000000008001);
	ck_assert_int_eq(ask_pma(c, GET, "host1", 0x40, ONE), OK);
	ck_assert_uint_eq(peek(c->data, 16, 8), 3 * FLITS(2048));
	ck_assert_uint_eq(peek(vl0, 0, 8), 0);
	ck_assert_uint_eq(peek(vl0, 8, 8), FLITS(2048));
	ck_assert_uint_eq(peek(vl0, 16, 8), 0);
	ck_assert_uint_eq(peek(vl0, 24, 8), 1);
	ck_assert_uint_eq(peek(vl15, 0, 8), 2 * FLITS(176 + 64));
	ck_assert_uint_eq(peek(vl15, 8, 8), 2 * FLITS(2048));
	ck_assert_uint_eq(peek(vl15, 16, 8), 2);
	ck_assert_uint_eq(peek(vl15, 24, 8), 2);
	console_free(c);
}

static void violate_partition(struct console *c, uint16_t pkey)
{
	port_record_error(rig_port(c->rig, "host1", 1), COUNTER_rcv_constraint_errors,
			  (struct error_info){ .pkey = pkey, .slid = 7 });
}

static void clear_error_info(struct console *c, uint32_t kinds)
{
	select_ports(c, BIT(1), kinds);
	ck_assert_int_eq(ask_pma(c, SET, "host1", 0x44, ONE), OK);
}

/* Status, P_Key and SLID: port_rcv_constraint_ei of hfi1's struct opa_port_error_info_msg. */
static uint64_t constraint_info(struct console *c)
{
	select_ports(c, BIT(1), 0);
	ck_assert_int_eq(ask_pma(c, GET, "host1", 0x44, ONE), OK);
	return peek(c->data, 40 + 48, 8);
}

/* As hfi1's ingress_pkey_table_fail(). ES_PORT_RCV_CONSTRAINT_ERROR_INFO is bit 28. */
TEST(error_info_keeps_the_first_error_until_its_own_kind_is_cleared)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	violate_partition(c, 0x8005);
	violate_partition(c, 0x8006);
	clear_error_info(c, 0xefffffff);
	ck_assert_uint_eq(constraint_info(c), 0x8000800500000007);
	clear_error_info(c, BIT(28));
	ck_assert_uint_eq(constraint_info(c) >> 63, 0);
	violate_partition(c, 0x8006);
	ck_assert_uint_eq(constraint_info(c), 0x8000800600000007);
	console_free(c);
}
