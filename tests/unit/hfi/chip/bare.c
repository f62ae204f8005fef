// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* A chip under a driver that is not ours, set up with the values that Linux's hfi1 writes. */
#include "hfi/chip/send.h"
#include "hfi/driver/management.h"
#include "tests/unit/hfi/chip/own_memory.h"
#include "tests/unit/rig.h"

#define CONTEXTS 8
#define ENTRIES 4
#define EAGER_AT 0x1000
#define TAIL_AT 0x800

static struct rig *rig;
static struct port *from, *to;
static struct steering steering;
static struct rcv_context contexts[CONTEXTS], *const first = contexts;
static struct rcv_registers registers[CONTEXTS];
static struct tid_entry array[4];
static uint64_t ram[0x4000 / 8];
static uint8_t payload[512];
static unsigned int interrupts, last_context;

static void *map(struct client_memory *memory, uint64_t address, size_t length)
{
	return address + length <= sizeof(ram) ? (uint8_t *)ram + address : NULL;
}

static int write_ram(struct client_memory *memory, const struct iovec *local, size_t local_count,
		     const struct iovec *remote, size_t remote_count)
{
	struct iovec there = { (uint8_t *)ram + (uintptr_t)remote->iov_base, remote->iov_len };

	return own_memory_ops.write(memory, local, local_count, &there, 1);
}

static struct client_memory memory = { &(const struct client_memory_ops){ .write = write_ram,
									  .map = map } };

static void interrupt(struct rcv_context *context, const struct packet *packet, uint64_t rhf)
{
	interrupts++;
	last_context = context->number;
}

static struct rcv_context *find(struct hfi_driver *driver, struct port *port, unsigned int number)
{
	return number < CONTEXTS ? &contexts[number] : NULL;
}

static void detach(struct hfi_driver *driver)
{
	for (int i = 0; i < CONTEXTS; i++)
		rcv_stop(&contexts[i]);
}

static void set_up(void)
{
	static struct hfi_driver driver = { &steering, find, detach };

	rig = rig_new_active("pair", 0);
	from = rig_port(rig, "host0", 1);
	to = rig_port(rig, "host1", 1);
	hfi_detach(hfi_of(to->node));
	hfi_of(to->node)->driver = &driver;
	steering = (struct steering){ .enabled = true };
	interrupts = 0;
	memset(ram, 0, sizeof(ram));
	for (size_t i = 0; i < sizeof(payload); i++)
		payload[i] = i + 1;
	for (size_t i = 0; i < ARRAY_SIZE(array); i++)
		array[i] = (struct tid_entry){ &memory, EAGER_AT + i * TID_PAGE, 1 };
	for (int i = 0; i < CONTEXTS; i++) {
		contexts[i] = (struct rcv_context){ to,
						    i,
						    &memory,
						    &registers[i],
						    .entry_count = ENTRIES,
						    .entry_size = 128,
						    .eager = array,
						    .eager_count = 2,
						    .eager_size = 512,
						    .interrupt = interrupt };
		rcv_start(&contexts[i]);
	}
}

static struct packet datagram(struct mad_datagram fields)
{
	struct packet packet;

	fields.data = payload;
	fields.slid = from->lid;
	fields.dlid = fields.dlid ?: to->lid;
	fields.pkey = fields.pkey ?: PKEY_DEFAULT;
	packet_from_mad(&packet, &fields);
	return packet;
}

static void send_datagram(struct mad_datagram fields)
{
	struct packet packet = datagram(fields);

	hfi_arrive(to, &packet);
}

#define SEND(...) send_datagram((struct mad_datagram){ __VA_ARGS__ })
#define STEERED(...) (last_context = CONTEXTS, SEND(__VA_ARGS__), last_context)
#define expect_drops(reason, count) ck_assert_uint_eq(rig_trace_count(rig, "reason=" reason), count)

static uint64_t rhf_at(unsigned int entry)
{
	return ram[entry * 16 + 15];
}

TEST(a_chip_without_a_driver_or_an_enabled_port_drops_everything)
{
	set_up();

	struct packet packet = datagram((struct mad_datagram){ .length = 8 });

	hfi_send(from, &packet);
	steering.enabled = false;
	hfi_send(from, &packet);
	hfi_detach(hfi_of(to->node));
	hfi_send(from, &packet);
	ck_assert_uint_eq(interrupts, 1);
	expect_drops("context_closed", 2);
	rig_free(rig);
}

TEST(an_entry_ends_with_the_header_and_its_rhf)
{
	set_up();

	struct packet packet = datagram((struct mad_datagram){ .length = 256 });

	first->tail_address = TAIL_AT;
	for (int i = 0; i < 3; i++) {
		packet.errors = i == 2 ? RHF_ICRC_ERROR : 0;
		hfi_arrive(to, &packet);
	}
	/* 72 dwords; the 28 header bytes start at dword 23; two payloads fill a buffer. */
	ck_assert_uint_eq(rhf_at(0), 0x000170001000a048);
	ck_assert_uint_eq(rhf_at(1), 0x000170042000a048);
	ck_assert_uint_eq(rhf_at(2), 0x800170003001a048);
	ck_assert_mem_eq((uint8_t *)ram + 128 + 92, packet.header, 28);
	ck_assert_mem_eq((uint8_t *)ram + EAGER_AT + 256, payload, 256);
	ck_assert_mem_eq((uint8_t *)ram + EAGER_AT + TID_PAGE, payload, 256);
	ck_assert_uint_eq(ram[TAIL_AT / 8], 3 * 32UL);
	rig_free(rig);
}

TEST(the_sequence_runs_from_1_to_13)
{
	set_up();
	for (unsigned int i = 0; i < 30; i++) {
		SEND(0);
		ck_assert_uint_eq(rhf_at(i % ENTRIES) >> 28 & 0xf, i % 13 + 1);
		registers->head = registers->tail | BIT(32); /* Linux's count of interrupts */
	}
	rig_free(rig);
}

TEST(payloads_wait_for_the_buffer_being_read_and_go_on_in_order)
{
	set_up();
	first->waits_for_eager = first->one_packet_per_buffer = true;
	for (int i = 0; i < 3; i++)
		SEND(.length = 8);
	SEND(0);
	ck_assert(!rcv_resume(first));
	ck_assert_uint_eq(interrupts, 2);
	registers->eager_head = 1;
	registers->head = 2 * 32UL;
	ck_assert(rcv_resume(first));
	ck_assert_uint_eq(interrupts, 4);
	ck_assert(rhf_uses_eager(rhf_at(2)) && !rhf_eager_index(rhf_at(2)));
	expect_drops("", 0);
	rig_free(rig);
}

TEST(a_16b_packet_queues_only_its_link_header)
{
	set_up();

	struct packet packet = datagram((struct mad_datagram){ .length = 64, .bypass = true });

	hfi_arrive(to, &packet);
	ck_assert_uint_eq(rhf_type(rhf_at(0)), 4);
	ck_assert_uint_eq(rhf_header_offset(rhf_at(0)), 26);
	ck_assert_mem_eq((uint8_t *)ram + 104, packet.header, 16);
	ck_assert_mem_eq((uint8_t *)ram + EAGER_AT, packet.header + 16, 8);
	ck_assert_mem_eq((uint8_t *)ram + EAGER_AT + 8, payload, 64);
	rig_free(rig);
}

TEST(each_kind_of_packet_has_its_context)
{
	set_up();
	steering.vl15_context = 1;
	steering.multicast_context = 2;
	steering.bypass_context = 3;
	steering.qp_map[0x91] = 4;
	/* Accelerated IPoIB: QPNs from 0x810000, by the entropy before the source QPN. */
	steering.rules[2] = (struct rsm_rule){ true,
					       RHF_IB,
					       16,
					       { { 48, 3, 2 }, { 64 + 16, 0xff, 0x81 } },
					       { { 192 + 56 + 3, 3 }, { 192 + 56, 3 } } };
	steering.rsm_map[16 + (5 ^ 3)] = 5;
	steering.rsm_map[16] = 200;
	ck_assert_uint_eq(STEERED(.sc = SC_MANAGEMENT, .bypass = true), 1);
	ck_assert_uint_eq(STEERED(.dlid = lid_from_16(0xc001)), 2);
	ck_assert_uint_eq(STEERED(.bypass = true), 3);
	ck_assert_uint_eq(STEERED(.destination_qpn = 0x323), 4);
	ck_assert_uint_eq(STEERED(.destination_qpn = 0x810323), CONTEXTS);

	struct packet packet = datagram((struct mad_datagram){ .destination_qpn = 0x810323 });

	packet.header[24] = 5 << 3 | 3;
	hfi_arrive(to, &packet);
	ck_assert_uint_eq(last_context, 5);
	steering.rules[2].enabled = false;
	hfi_arrive(to, &packet);
	ck_assert_uint_eq(last_context, 4);
	rig_free(rig);
}

TEST(pkeys_are_checked_on_request_but_never_on_vl15)
{
	set_up();
	SEND(.pkey = 0x8123);
	steering.pkey_types = BIT(RHF_IB);
	SEND(.pkey = 0x8123);
	SEND(.pkey = 0x8123, .sc = SC_MANAGEMENT);
	SEND(.pkey = to->tables->pkeys[0]);
	ck_assert_uint_eq(interrupts, 3);
	ck_assert_uint_eq(port_counter(to, COUNTER_rcv_constraint_errors), 1);
	rig_free(rig);
}

TEST(wild_geometry_costs_only_the_packet)
{
	set_up();
	contexts[0].entry_count = 0;
	contexts[1].entry_size = 8;
	contexts[2].queue = sizeof(ram);
	contexts[3].eager_count = 0;
	contexts[4].eager_size = 64;
	contexts[5].eager = &array[3];
	contexts[6].eager = &(struct tid_entry){ 0 };
	for (int i = 0; i < 7; i++) {
		contexts[i].waits_for_queue = contexts[i].waits_for_eager = true;
		steering.qp_map[0] = i;
		SEND(.length = 128);
	}
	expect_drops("context_memory", 7);
	ck_assert(rhf_at(0) & RHF_TID_ERROR);
	rig_free(rig);
}

/* Aims at the last 64 bytes of a pair's even entry, which is all that the context has. */
static void send_expected(uint32_t psn, size_t length)
{
	struct packet packet;
	uint8_t *bth = packet_begin(&packet, &(struct packet_route){ to->lid, from->lid });
	uint8_t *kdeth = packet_extend(&packet, KDETH_HEADER_SIZE);

	first->expected = &array[1];
	first->expected_count = 1;
	bth_set_opcode(bth, KDETH_OPCODE_MIN);
	bth_set_kdeth_prefix(bth, KDETH_QP_PREFIX);
	bth_set_psn(bth, psn);
	kdeth_set_version(kdeth, KDETH_VERSION);
	kdeth_set_control(kdeth, TID_BOTH);
	kdeth_set_offset(kdeth, (TID_PAGE - 64) / 4);
	packet_finish(&packet, payload, length, NULL);
	hfi_arrive(to, &packet);
}

TEST(a_gap_stalls_the_flow_until_its_register_is_written)
{
	const uint64_t settings = TID_FLOW_VALID | TID_FLOW_KEEP_AFTER_SEQUENCE_ERROR;
	static _Atomic uint64_t flows[TID_FLOWS];

	set_up();
	first->flows = flows;
	flows[0] = settings;
	send_expected(1, 64);
	ck_assert(flows[0] & BIT(37));
	send_expected(0, 64);
	ck_assert_uint_eq(rhf_at(1) & RHF_ERRORS, RHF_FLOW_SEQUENCE_ERROR);
	flows[0] = settings;
	send_expected(0, 64);
	ck_assert_uint_eq(flows[0], settings + 1);
	rig_free(rig);
}

LOOP_TEST(expected_payload_stays_within_the_contexts_entries, 2)
{
	set_up();
	send_expected(0, _i ? 128 : 64);
	ck_assert_uint_eq(!!(rhf_at(0) & RHF_TID_ERROR), _i);
	ck_assert_int_eq(!memcmp((uint8_t *)ram + array[2].address - 64, payload, 64), !_i);
	ck_assert_uint_eq(ram[array[2].address / 8], 0);
	rig_free(rig);
}

/* hfi1_pkt_default_send_ctxt_mask() for a kernel context. A 16B packet brings its own tail. */
LOOP_TEST(a_kernel_send_context_passes_both_formats_and_refuses_wrong_lengths, 2)
{
	set_up();

	struct send_checks checks = { 0x3fc3f7, 4096, from->lid, 0xffff };
	struct packet packet = datagram((struct mad_datagram){ .length = 64, .bypass = _i });
	uint8_t pbc[pbc_size + PACKET_HEADER_MAX] = { 0 };

	memcpy(pbc + pbc_size, packet.header, packet.header_length);
	pbc_set_bypass(pbc, _i);
	pbc_set_dwords(pbc, _i ? 2 + 24 : 2 + 23);
	ck_assert_ptr_null(send_objection(&checks, from, pbc, sizeof(pbc)));
	checks.longest = 64;
	ck_assert_str_eq(send_objection(&checks, from, pbc, sizeof(pbc)), "too long");
	pbc_set_dwords(pbc, 12);
	ck_assert_str_eq(send_objection(&checks, from, pbc, sizeof(pbc)),
			 "PBC and LRH lengths disagree");
	pbc_set_dwords(pbc, 4);
	ck_assert_str_eq(send_objection(&checks, from, pbc, sizeof(pbc)), "too small");
	checks.enabled = 0;
	ck_assert_ptr_null(send_objection(&checks, from, pbc, sizeof(pbc)));
	rig_free(rig);
}
