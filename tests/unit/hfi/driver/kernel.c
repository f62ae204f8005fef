// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The RHF's numbers come from the field positions in Linux's hfi1/common.h. */
#include "hfi/driver/management.h"
#include "tests/unit/rig.h"

static const uint8_t payload[MTU_MAX];

static struct packet ud_packet(uint32_t dlid, uint32_t qpn, size_t length)
{
	struct packet packet;

	packet_from_mad(&packet, &(struct mad_datagram){ payload, length, .dlid = dlid,
							 .destination_qpn = qpn, .pkey = 0xffff });
	return packet;
}

TEST(each_rhf_field_has_its_bits)
{
	ck_assert_uint_eq(rhf_make_dwords(UINT64_MAX), 0x0000000000000fff);
	ck_assert_uint_eq(rhf_make_type(UINT64_MAX), 0x0000000000007000);
	ck_assert_uint_eq(rhf_make_uses_eager(1), 0x0000000000008000);
	ck_assert_uint_eq(rhf_make_eager_index(UINT64_MAX), 0x0000000007ff0000);
	ck_assert_uint_eq(rhf_make_sc_high(1), 0x0000000008000000);
	ck_assert_uint_eq(rhf_make_sequence(UINT64_MAX), 0x00000000f0000000);
	ck_assert_uint_eq(rhf_make_eager_offset(UINT64_MAX), 0x00000fff00000000);
	ck_assert_uint_eq(rhf_make_header_offset(UINT64_MAX), 0x001ff00000000000);
	ck_assert_uint_eq(rhf_make_type_error(UINT64_MAX), 0x0700000000000000);
	ck_assert_uint_eq(RHF_KDETH_LENGTH_ERROR, 0x0020000000000000);
	ck_assert_uint_eq(RHF_UNCORRECTABLE_ERROR, 0x0040000000000000);
	ck_assert_uint_eq(RHF_LINK_ERROR, 0x0080000000000000);
	ck_assert_uint_eq(rhf_type_error(RHF_FLOW_SEQUENCE_ERROR), 2);
	ck_assert_uint_eq(rhf_type_error(RHF_FLOW_GENERATION_ERROR), 4);
	ck_assert_uint_eq(RHF_TID_ERROR, 0x0800000000000000);
	ck_assert_uint_eq(RHF_LENGTH_ERROR, 0x1000000000000000);
	ck_assert_uint_eq(RHF_ECC_ERROR, 0x2000000000000000);
	ck_assert_uint_eq(RHF_ICRC_ERROR, 0x8000000000000000);
}

static const struct {
	size_t length;
	unsigned int fit;
	const char *drop;
} floods[] = {
	{ 256, 2047, "reason=header_queue_full" },
	{ 8192, 32 * 32, "reason=eager_buffers_full" },
};

LOOP_TEST(a_full_kernel_context_stops_its_sender_and_loses_nothing, ARRAY_SIZE(floods))
{
	struct rig *rig = rig_new_active("pair", 0);
	struct port *from = rig_port(rig, "host0", 1), *to = rig_port(rig, "host1", 1);
	struct packet packet = ud_packet(to->lid, 2, floods[_i].length);
	unsigned int sent = 0;

	packet.sender = sender_new(NULL, NULL);
	for (; sender_may_send(packet.sender) && sent < 10000; sent++)
		hfi_send(from, &packet);
	ck_assert_uint_gt(sent, floods[_i].fit);
	ck_assert_uint_le(sent, floods[_i].fit + QUEUE_CREDITS / floods[_i].length);
	fabric_settle(rig->fabric);
	ck_assert(sender_may_send(packet.sender));
	ck_assert_uint_eq(rig_trace_count(rig, "reason=adapter_unused"), sent);
	ck_assert_uint_eq(port_counter(to, COUNTER_rcv_header_overflows), 0);
	sender_close(packet.sender);
	rig_free(rig);
}

LOOP_TEST(an_overrun_kernel_context_drops_counts_and_recovers, ARRAY_SIZE(floods))
{
	struct rig *rig = rig_new_active("pair", 0);
	struct port *from = rig_port(rig, "host0", 1), *to = rig_port(rig, "host1", 1);
	struct packet packet = ud_packet(to->lid, 2, floods[_i].length);
	uint64_t waiting = QUEUE_LIMIT / (sizeof(struct queued_packet) + floods[_i].length);

	for (unsigned int i = 0; i < floods[_i].fit + waiting + 5; i++)
		hfi_send(from, &packet);
	ck_assert_uint_eq(rig_trace_count(rig, floods[_i].drop), 5);
	ck_assert_uint_eq(port_counter(to, COUNTER_rcv_header_overflows), 5);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(port_counter(to, COUNTER_rcv_header_overflows), 5);
	rig_free(rig);
}

TEST(an_error_shows_in_the_rhf_before_the_packet_is_dropped)
{
	struct rig *rig = rig_new_active("pair", 0);
	struct port *from = rig_port(rig, "host0", 1), *to = rig_port(rig, "host1", 1);
	struct packet packet = ud_packet(to->lid, 1, 256);

	rig_trace_enable(rig, "hfi1_rx");
	packet.payload_length = 128;
	hfi_send(from, &packet);
	fabric_settle(rig->fabric);
	ck_assert_uint_eq(
		rig_trace_count(rig,
				"ctxt 1 eflags 0x1000000000000000 etype 2,IB hlen 28 tlen 288"),
		1);
	ck_assert_uint_eq(rig_trace_count(rig, "reason=rhf_error"), 1);
	ck_assert_uint_eq(port_counter(to, COUNTER_rcv_errors), 1);
	rig_free(rig);
}
