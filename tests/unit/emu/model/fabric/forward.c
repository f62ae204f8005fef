// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A packet from host0 to host2 of the default fabric, and each thing that can stop it. */
#include "hfi/driver/management.h"
#include "tests/unit/rig.h"

static const uint8_t payload[4096];
static struct rig *rig;
static struct mad_datagram datagram;
static struct packet packet;

struct sink {
	struct hfi_client client;
	unsigned int count;
	uint8_t sc;
};

static struct sink sinks[4];

static void on_receive(struct hfi_client *client, const struct hfi_received *received)
{
	struct sink *sink = container_of(client, struct sink, client);

	sink->count++;
	sink->sc = packet_sc(&received->packet);
}

static void set_up(void)
{
	rig = rig_new_active(NULL, 0);
	for (size_t i = 0; i < ARRAY_SIZE(sinks); i++) {
		sinks[i] = (struct sink){ .client.receive = on_receive };
		kernel_of(hfi_of(rig->fabric->nodes[rig->topology->hosts[i].adapters[0]]))->verbs =
			&sinks[i].client;
	}
	datagram = (struct mad_datagram){ payload,
					  sizeof(payload),
					  .slid = rig_port(rig, "host0", 1)->lid,
					  .dlid = rig_port(rig, "host2", 1)->lid,
					  .destination_qpn = 2,
					  .pkey = PKEY_DEFAULT };
	packet_from_mad(&packet, &datagram);
}

static void send_packet(void)
{
	hfi_send(rig_port(rig, "host0", 1), &packet);
	fabric_settle(rig->fabric);
}

static void readdress(uint32_t dlid, uint16_t pkey)
{
	datagram.dlid = dlid;
	datagram.pkey = pkey;
	packet_from_mad(&packet, &datagram);
}

static void route(const char *name, uint8_t port)
{
	rig_node(rig, name)->sw->lft[datagram.dlid] = port;
}

static struct port *last_hop(void)
{
	return rig_port(rig, "sw1", 1);
}

static void erase_route(void)
{
	route("sw1", LFT_NO_ROUTE);
}

static void lower_the_top(void)
{
	rig_node(rig, "sw0")->sw->lft_top = datagram.dlid - 1;
}

static void misroute(void)
{
	route("sw1", 2);
}

static void loop(void)
{
	route("sw0", 47);
	route("sw1", 48);
}

static void deactivate_sender(void)
{
	last_hop()->state = PORT_ARMED;
}

static void deactivate_receiver(void)
{
	rig_port(rig, "host2", 1)->state = PORT_INIT;
}

static void shrink_mtu(void)
{
	port_own_tables(last_hop())->vl_mtu[0] = 2048;
}

static void unmap_sc(void)
{
	port_own_tables(last_hop())->sc_to_vl[0] = VL_MANAGEMENT;
}

static void enforce_outbound(void)
{
	last_hop()->enforce_outbound = true;
	readdress(datagram.dlid, 0x8002);
}

static void enforce_inbound(void)
{
	rig_port(rig, "sw0", 1)->enforce_inbound = true;
	port_own_tables(rig_port(rig, "sw0", 1))->pkeys[0] = 0x0001;
}

static void cut_header(void)
{
	packet.header_length = 16;
}

static void aim_at_switch(void)
{
	readdress(rig_port(rig, "sw0", 0)->lid, PKEY_DEFAULT);
}

static void damage_for_switch(void)
{
	aim_at_switch();
	packet.errors = RHF_ICRC_ERROR;
}

static const struct {
	void (*cause)(void);
	const char *node;
	unsigned int port;
	const char *drop;
	enum counter counter;
} obstacles[] = {
	{ erase_route, "sw1", 0, "reason=no_route", COUNTER_rcv_switch_relay_errors },
	{ lower_the_top, "sw0", 1, "reason=no_route", COUNTER_rcv_switch_relay_errors },
	{ misroute, "host3", 1, "reason=wrong_dlid", COUNTER_rcv_errors },
	{ loop, "sw0", 48, "reason=forwarding_loop", COUNTER_COUNT },
	{ deactivate_sender, "sw1", 1, "reason=port_not_active", COUNTER_xmit_discards },
	{ deactivate_receiver, "host2", 1, "reason=port_not_armed", COUNTER_rcv_errors },
	{ shrink_mtu, "sw1", 1, "reason=mtu", COUNTER_xmit_discards },
	{ unmap_sc, "sw1", 1, "reason=no_vl", COUNTER_xmit_discards },
	{ enforce_outbound, "sw1", 1, "reason=pkey_outbound", COUNTER_xmit_constraint_errors },
	{ enforce_inbound, "sw0", 1, "reason=pkey_inbound", COUNTER_rcv_constraint_errors },
	{ cut_header, "host0", 1, "reason=malformed", COUNTER_rcv_errors },
	{ aim_at_switch, "sw0", 1, "reason=not_a_mad", COUNTER_driver_drops },
	{ damage_for_switch, "sw0", 1, "reason=switch_icrc", COUNTER_driver_drops },
};

LOOP_TEST(an_obstacle_drops_the_packet_and_is_counted_where_it_stands, ARRAY_SIZE(obstacles))
{
	set_up();
	obstacles[_i].cause();

	/* Port 0 in the table stands for the link by which sw0 sends to host2. */
	unsigned int port =
		obstacles[_i].port ?: switch_lookup(rig_node(rig, "sw0")->sw, datagram.dlid);

	send_packet();
	ck_assert_msg(rig_trace_count(rig, obstacles[_i].drop) == 1, "%s", rig_trace(rig));

	struct port *where = rig_port(rig, obstacles[_i].node, port);

	if (obstacles[_i].counter == COUNTER_COUNT)
		ck_assert_uint_eq(port_counter(where, COUNTER_xmit_discards), 0);
	else
		ck_assert_uint_eq(port_counter(where, obstacles[_i].counter), 1);
	ck_assert_uint_eq(sinks[2].count + sinks[3].count, 0);
	rig_free(rig);
}

TEST(a_packet_follows_the_tables_and_is_counted_at_every_port)
{
	set_up();
	route("sw0", 48);
	send_packet();
	ck_assert_uint_eq(sinks[2].count, 1);
	ck_assert_uint_eq(port_counter(rig_port(rig, "host0", 1), COUNTER_xmit_data),
			  28 + 4096 + 4);
	ck_assert_uint_eq(port_counter(rig_port(rig, "sw0", 47), COUNTER_xmit_packets), 0);
	ck_assert_uint_eq(port_counter(rig_port(rig, "sw0", 48), COUNTER_xmit_packets), 1);
	ck_assert_uint_eq(port_counter(rig_port(rig, "sw1", 48), COUNTER_rcv_packets), 1);
	ck_assert_uint_eq(port_counter(rig_port(rig, "host2", 1), COUNTER_rcv_data), 28 + 4096 + 4);
	rig_free(rig);
}

TEST(a_switch_changes_the_sc_but_not_the_senders_packet)
{
	set_up();

	struct port *in = rig_port(rig, "sw0", 1);

	route("sw0", 47);
	in->sc_to_sc = xcalloc(49, SC_COUNT);
	in->sc_to_sc[47][0] = 17;
	send_packet();
	ck_assert_uint_eq(sinks[2].sc, 17);
	ck_assert_uint_eq(packet_sc(&packet), 0);
	rig_free(rig);
}

static void set_group(uint64_t sw0_ports, uint64_t sw1_ports)
{
	switch_reserve_mft(rig_node(rig, "sw0")->sw, 2)[1][0] = sw0_ports;
	switch_reserve_mft(rig_node(rig, "sw1")->sw, 2)[1][0] = sw1_ports;
	readdress(LID_MULTICAST_BASE + 1, PKEY_DEFAULT);
}

TEST(multicast_reaches_every_member_but_the_sender)
{
	set_up();
	set_group(BIT(1) | BIT(2) | BIT(47), BIT(2) | BIT(47));
	send_packet();
	for (size_t i = 0; i < ARRAY_SIZE(sinks); i++)
		ck_assert_uint_eq(sinks[i].count, i % 2);
	ck_assert_uint_eq(port_counter(rig_port(rig, "sw1", 47), COUNTER_multicast_rcv_packets), 1);
	rig_free(rig);
}

TEST(a_multicast_storm_ends)
{
	set_up();
	link_connect(rig_port(rig, "sw0", 46), rig_port(rig, "sw1", 46));
	fabric_settle(rig->fabric);
	set_group(UINT64_C(7) << 46, UINT64_C(7) << 46);
	send_packet();
	ck_assert_uint_gt(rig_trace_count(rig, "reason=forwarding_loop"), 0);
	rig_free(rig);
}

TEST(a_link_is_up_only_while_neither_end_holds_it)
{
	rig = rig_new(NULL, 0);

	struct port *near = rig_port(rig, "sw0", 47), *far = rig_port(rig, "sw1", 47);

	link_request(near, LINK_DISABLE);
	link_hold(far, HOLD_UNPLUGGED);
	ck_assert_int_eq(near->phys_state, PHYS_DISABLED);
	ck_assert_int_eq(far->state, PORT_DOWN);
	link_request(near, LINK_POLL);
	ck_assert_int_eq(near->state, PORT_DOWN);
	link_release(far, HOLD_UNPLUGGED);
	ck_assert_int_eq(near->state, PORT_INIT);
	ck_assert_uint_eq(near->neighbor.node_guid, far->node->guid);
	ck_assert_uint_eq(port_counter(far, COUNTER_link_downed), 1);
	rig_free(rig);
}
