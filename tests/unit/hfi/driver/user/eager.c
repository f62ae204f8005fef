// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* PIO, and the receive side's queues and checks. */
#include <endian.h>

#include "tests/unit/hfi/driver/user/process.h"

static void send_numbered(struct cluster *cluster, struct endpoint *to, uint32_t number,
			  size_t length)
{
	struct hfi1_pkt_header header = header_to(cluster->a, to, length);

	header.kdeth.swdata[0] = number;
	fill_pattern(heap_of(cluster->a), length, number);
	endpoint_send(cluster->a, &header, heap_of(cluster->a), length);
	cluster_serve(cluster);
}

static void expect_numbered(struct cluster *cluster, struct endpoint *at, uint32_t number,
			    size_t length)
{
	struct arrival arrival;

	fill_pattern(heap_of(at), length, number);
	if (!endpoint_receive(at, &arrival) || arrival.errors || arrival.expected ||
	    arrival.header.kdeth.swdata[0] != number || arrival.length != length ||
	    (length ? memcmp(arrival.payload, heap_of(at), length) != 0 : !!arrival.payload))
		ck_abort_msg("packet %u is missing or wrong", number);
	cluster_serve(cluster);
}

TEST(packets_cross_the_switches_and_every_ring_wraps)
{
	struct cluster *cluster = cluster_new();

	for (uint32_t i = 0; i < 2200; i++) {
		size_t length = i % 7 ? i * 4 % 700 : i * 148 % 10244;

		send_numbered(cluster, cluster->b, i, length);
		expect_numbered(cluster, cluster->b, i, length);
	}
	ck_assert_uint_eq(*cluster->a->credits, cluster->a->blocks_written % 2048);
	ck_assert_uint_eq(port_counter(rig_port(cluster->rig, "sw1", 1), COUNTER_xmit_packets),
			  2200);
	cluster_free(cluster);
}

TEST(a_packet_for_the_own_lid_stays_in_the_adapter)
{
	struct cluster *cluster = cluster_new();

	send_numbered(cluster, cluster->a, 1, 100);
	expect_numbered(cluster, cluster->a, 1, 100);
	ck_assert_uint_eq(port_counter(rig_port(cluster->rig, "sw0", 1), COUNTER_rcv_packets), 0);
	cluster_free(cluster);
}

LOOP_TEST(a_writer_may_stop_for_a_minute_at_any_word, 23)
{
	struct cluster *cluster = cluster_new();
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, 100);
	uint8_t payload[100];

	fill_pattern(payload, sizeof(payload), 0);
	endpoint_write(cluster->a, &header, payload, sizeof(payload), 0, _i + 1);
	for (int i = 0; i < 2; i++) {
		cluster_serve(cluster);
		fabric_advance(cluster->rig->fabric, 30 * NS_PER_S);
	}
	ck_assert_uint_eq(*cluster->a->credits, 0);
	endpoint_finish(cluster->a, &header, payload, sizeof(payload), _i + 1);
	cluster_serve(cluster);
	expect_numbered(cluster, cluster->b, 0, sizeof(payload));
	cluster_free(cluster);
}

static void expect_halt_and_recovery(struct cluster *cluster)
{
	struct arrival arrival;

	cluster_serve(cluster);
	ck_assert(*cluster->a->credits & CREDIT_HALTED);
	ck_assert_uint_eq(cluster_drops(cluster, "pio_halt"), 1);
	send_numbered(cluster, cluster->b, 1, 8);
	ck_assert(!endpoint_receive(cluster->b, &arrival));
	ck_assert_int_eq(endpoint_reset(cluster->a), 0);
	ck_assert_uint_eq(*cluster->a->credits, 0);
	send_numbered(cluster, cluster->b, 2, 8);
	expect_numbered(cluster, cluster->b, 2, 8);
}

TEST(a_payload_that_equals_the_poison_halts_instead_of_wedging)
{
	struct cluster *cluster = cluster_new();
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, 8);
	uint64_t poison = cluster->a->pio[100];

	endpoint_send(cluster->a, &header, &poison, 8);
	send_numbered(cluster, cluster->b, 0, 0);
	ck_assert_uint_eq(*cluster->a->credits, 0);
	fabric_advance(cluster->rig->fabric, NS_PER_S);
	expect_halt_and_recovery(cluster);
	ck_assert_uint_ne(cluster->a->pio[100], poison);
	cluster_free(cluster);
}

/* A byte of PBC and header, and the bits to flip in it. */
static const struct damage {
	uint8_t byte, bits;
	const char *why;
} damages[] = {
	{ 0, 0x12, "too small" },
	{ 1, 0x0f, "too long" },
	{ 0, 0x01, "PBC and LRH lengths disagree" },
	{ 1, 0x10, "SC and VL disagree" },
	{ 3, 0x10, "bypass packet" },
	{ 9, 0x01, "no BTH after the LRH" },
	{ 15, 0x40, "wrong source LID" },
	{ 16, 0x80, "not a user opcode" },
	{ 19, 0x02, "wrong P_Key" },
	{ 21, 0x80, "not a KDETH packet" },
	{ 32, 0x01, "wrong job key" },
};

LOOP_TEST(a_bad_pio_packet_halts_the_send_context, ARRAY_SIZE(damages))
{
	struct cluster *cluster = cluster_new();
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, 8);

	rig_trace_enable(cluster->rig, "hfi1_dbg:hfi1_PIO");
	((uint8_t *)&header)[damages[_i].byte] ^= damages[_i].bits;
	endpoint_send(cluster->a, &header, "payload", 8);
	expect_halt_and_recovery(cluster);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, damages[_i].why), 1);
	cluster_free(cluster);
}

TEST(the_receiver_checks_job_key_pkey_version_and_context)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *stranger = cluster_spawn(cluster, "host2"), nobody = *cluster->b;
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, 0);
	struct port *port = rig_port(cluster->rig, "host2", 1);
	struct arrival arrival;

	process_of(stranger)->file.uid = 33;
	ck_assert_int_eq(endpoint_open(stranger, NULL), 0);
	ck_assert_uint_eq(stranger->base.jkey, 0x8021);
	send_numbered(cluster, stranger, 0, 8);
	ck_assert_uint_eq(cluster_drops(cluster, "job_key"), 1);

	header.kdeth.ver_tid_offset = 0;
	endpoint_send(cluster->a, &header, NULL, 0);
	nobody.context.ctxt = 255;
	send_numbered(cluster, &nobody, 0, 8);
	ck_assert_uint_eq(cluster_drops(cluster, "kdeth_header"), 1);
	ck_assert_uint_eq(cluster_drops(cluster, "context_closed"), 1);

	port_own_tables(port)->pkeys[0] = 0x8002;
	send_numbered(cluster, cluster->b, 0, 8);
	ck_assert_uint_eq(port_counter(port, COUNTER_rcv_constraint_errors), 1);
	ck_assert(!endpoint_receive(cluster->b, &arrival) && !endpoint_receive(stranger, &arrival));
	cluster_free(cluster);
}

static struct endpoint *spawn_dropper(struct cluster *cluster)
{
	struct endpoint *dropper = cluster_spawn(cluster, "host1");

	cluster_adapter(cluster, "host1")->drop_when_full = true;
	ck_assert_int_eq(endpoint_open(dropper, NULL), 0);
	ck_assert(!(dropper->context.runtime_flags & HFI1_CAP_NODROP_RHQ_FULL));
	return dropper;
}

TEST(a_strict_fabric_drops_without_being_told)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *endpoint;

	cluster->rig->fabric->model.options.strict = true;
	endpoint = cluster_spawn(cluster, "host3");
	ck_assert_int_eq(endpoint_open(endpoint, NULL), 0);
	for (uint32_t i = 0; i < 2050; i++)
		send_numbered(cluster, endpoint, i, 0);
	ck_assert_uint_eq(
		port_counter(rig_port(cluster->rig, "host3", 1), COUNTER_rcv_header_overflows), 3);
	cluster_free(cluster);
}

TEST(a_full_header_queue_drops_when_told_to)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *dropper = spawn_dropper(cluster);

	for (uint32_t i = 0; i < 2050; i++)
		send_numbered(cluster, dropper, i, 0);
	ck_assert_uint_eq(
		port_counter(rig_port(cluster->rig, "host1", 1), COUNTER_rcv_header_overflows), 3);
	for (uint32_t i = 0; i < 2047; i++)
		expect_numbered(cluster, dropper, i, 0);
	send_numbered(cluster, dropper, 9999, 0);
	expect_numbered(cluster, dropper, 9999, 0);
	cluster_free(cluster);
}

TEST(full_eager_buffers_leave_a_header_with_a_tid_error)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *dropper = spawn_dropper(cluster);
	struct arrival arrival;

	for (uint32_t i = 0; i <= 128; i++)
		send_numbered(cluster, dropper, i, 8192);
	/* This is how the library knows that they are full. */
	ck_assert_uint_eq(dropper->registers[ur_rcvegrindextail], 15);
	ck_assert_uint_eq(dropper->registers[ur_rcvhdrtail], 129 * 32);
	for (uint32_t i = 0; i < 128; i++)
		expect_numbered(cluster, dropper, i, 8192);
	ck_assert(endpoint_receive(dropper, &arrival));
	ck_assert(arrival.errors == ERROR_TID && !arrival.expected && !arrival.payload);
	ck_assert_uint_eq(cluster_drops(cluster, "user_eager_full"), 1);
	cluster_free(cluster);
}

LOOP_TEST(by_default_full_queues_lose_nothing_and_delay_nobody_else, 2)
{
	struct cluster *cluster = cluster_new();
	uint32_t count = _i ? 300 : 2500, length = _i ? 8192 : 0;

	ck_assert(cluster->b->context.runtime_flags & HFI1_CAP_NODROP_EGR_FULL);
	for (uint32_t i = 0; i < count; i++)
		send_numbered(cluster, cluster->b, i, length);
	send_numbered(cluster, cluster->a, 5, 64);
	expect_numbered(cluster, cluster->a, 5, 64);
	fabric_advance(cluster->rig->fabric, 60 * NS_PER_S);
	for (uint32_t i = 0; i < count; i++)
		expect_numbered(cluster, cluster->b, i, length);
	ck_assert_uint_eq(cluster_drops(cluster, ""), 0);
	cluster_free(cluster);
}

TEST(what_is_held_is_bounded_and_freed_at_close)
{
	struct cluster *cluster = cluster_new();
	unsigned int dropped;

	for (uint32_t i = 0; i < 1200; i++)
		send_numbered(cluster, cluster->b, i, 8192);
	dropped = cluster_drops(cluster, "user_eager_full");
	ck_assert_uint_gt(dropped, 1200 - 128 - 1024 - 1);
	user_close(&process_of(cluster->b)->file);
	ck_assert_uint_eq(cluster_drops(cluster, "context_closed"), 1200 - 128 - dropped);
	cluster_free(cluster);
}

TEST(wild_head_registers_stay_within_the_queues)
{
	struct cluster *cluster = cluster_new();

	for (uint32_t i = 0; i < 300; i++) {
		cluster->b->registers[ur_rcvhdrhead] = UINT64_MAX - i * 1001;
		cluster->b->registers[ur_rcvegrindexhead] = UINT64_MAX - i;
		send_numbered(cluster, cluster->b, i, 8192);
	}
	ck_assert_uint_lt(cluster->b->registers[ur_rcvegrindextail], 16);
	ck_assert(is_zero((const uint8_t *)cluster->b->completions, PAGE));
	send_numbered(cluster, cluster->a, 5, 64);
	expect_numbered(cluster, cluster->a, 5, 64);
	cluster_free(cluster);
}

TEST(receiving_can_be_stopped_and_starts_afresh)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *b = cluster->b;

	send_numbered(cluster, b, 1, 8);
	ck_assert_int_eq(b->ioctl(b, HFI1_IOCTL_RECV_CTRL, &(int){ 0 }), 0);
	send_numbered(cluster, b, 2, 8);
	ck_assert_uint_eq(cluster_drops(cluster, "context_closed"), 1);
	ck_assert_int_eq(b->ioctl(b, HFI1_IOCTL_RECV_CTRL, &(int){ 1 }), 0);
	send_numbered(cluster, b, 3, 8);
	expect_numbered(cluster, b, 3, 8);
	cluster_free(cluster);
}

TEST(interrupts_follow_the_poll_type)
{
	struct cluster *cluster = cluster_new();
	struct process *b = process_of(cluster->b);
	struct hfi1_pkt_header urgent = header_to(cluster->a, cluster->b, 0);

	ck_assert_int_eq(user_poll(&b->file), 0);
	ck_assert_uint_eq(b->interrupts, 0);
	send_numbered(cluster, cluster->b, 1, 0);
	send_numbered(cluster, cluster->b, 2, 0);
	ck_assert_uint_eq(b->interrupts, 1);
	ck_assert_int_eq(user_poll(&b->file), 0);
	ck_assert_uint_eq(b->interrupts, 2);

	cluster->b->ioctl(cluster->b, HFI1_IOCTL_POLL_TYPE, &(int){ HFI1_POLL_TYPE_URGENT });
	send_numbered(cluster, cluster->b, 3, 0);
	ck_assert_uint_eq(b->interrupts, 2);
	urgent.kdeth.ver_tid_offset |= htole32(KDETH_INTERRUPT);
	endpoint_send(cluster->a, &urgent, NULL, 0);
	cluster_serve(cluster);
	ck_assert_uint_eq(b->interrupts, 3);

	cluster->b->ioctl(cluster->b, HFI1_IOCTL_POLL_TYPE, &(int){ 2 });
	ck_assert_int_lt(user_poll(&b->file), 0);
	cluster_free(cluster);
}

TEST(headers_are_traced_unless_strict)
{
	struct cluster *cluster = cluster_new();

	rig_trace_enable(cluster->rig, "hfi1_rx");
	send_numbered(cluster, cluster->b, 1, 8);
	cluster->rig->fabric->model.options.strict = true;
	send_numbered(cluster, cluster->b, 2, 8);
	ck_assert_uint_eq(
		rig_trace_count(cluster->rig, "ctxt 3 eflags 0x0 etype 1,EAGER hlen 56 tlen 68"),
		1);
	cluster_free(cluster);
}

/* hfi1's PBC_DC_INFO is bit 30, and its RHF_DC_INFO_SMASK bit 27. */
TEST(the_fifth_bit_of_the_sc_goes_from_the_pbc_to_the_rhf)
{
	struct cluster *cluster = cluster_new();
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->a, 0);
	struct arrival arrival;

	port_own_tables(rig_port(cluster->rig, "host0", 1))->sc_to_vl[16] = 0;
	header.pbc[1] |= htole16(BIT(30 - 16));
	endpoint_send(cluster->a, &header, NULL, 0);
	cluster_serve(cluster);
	ck_assert(endpoint_receive(cluster->a, &arrival));
	ck_assert_uint_eq(arrival.rhf & BIT(27), BIT(27));
	cluster_free(cluster);
}
