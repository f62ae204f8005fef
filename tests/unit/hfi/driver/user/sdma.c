// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* User SDMA: header generation, completions and bad requests. */
#include <endian.h>
#include <errno.h>
#include <sys/mman.h>

#include "tests/unit/hfi/driver/user/process.h"

#define ACK_REQUEST (1U << 31)

static struct cluster *cluster_with_data(bool stages)
{
	struct cluster *cluster = cluster_new();

	process_of(cluster->a)->stages = stages;
	fill_pattern(heap_of(cluster->a), 1 << 20, 1);
	return cluster;
}

/* Length, and the sizes of the vectors before the last. */
static const struct shape {
	uint32_t length, cuts[2];
} shapes[] = {
	{ 1 }, { 4 }, { 8192 }, { 8193 }, { 600003 }, { 30000, { 8191, 2 } }, { 16392, { 16384 } }
};

LOOP_TEST(eager_requests_become_numbered_packets, 2 * ARRAY_SIZE(shapes))
{
	const struct shape *shape = &shapes[_i / 2];
	struct cluster *cluster = cluster_with_data(_i % 2);
	const uint8_t *data = heap_of(cluster->a);
	uint32_t packets = DIV_ROUND_UP(shape->length, 8192), first_psn = 0x7ffffffe;
	struct arrival arrival;
	struct sdma sdma;

	sdma_prepare(&sdma, cluster->a, cluster->b, data, shape->length, 8192);
	for (int i = 0; i < 2 && shape->cuts[i]; i++) {
		struct iovec *last = &sdma.vectors[sdma.count++ - 1];

		last[1] = (struct iovec){ (char *)last->iov_base + shape->cuts[i],
					  last->iov_len - shape->cuts[i] };
		last->iov_len = shape->cuts[i];
		sdma.head.info.ctrl += 1 << 8;
	}
	sdma.head.info.comp_idx = 127;
	sdma.head.header.bth[2] = htobe32(first_psn);
	sdma.head.header.kdeth.swdata[6] = htole32(40);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	cluster_serve(cluster);
	ck_assert_int_eq(cluster->a->completions[127].status, COMPLETE);

	for (uint32_t i = 0; i < packets; i++) {
		uint32_t length = MIN(8192, shape->length - i * 8192);

		ck_assert(endpoint_receive(cluster->b, &arrival));
		ck_assert_uint_eq(arrival.errors, 0);
		ck_assert_uint_eq(arrival.length, ROUND_UP(length, 4));
		ck_assert(!memcmp(arrival.payload, data + i * 8192, length));
		ck_assert(is_zero(arrival.payload + length, arrival.length - length));
		ck_assert_uint_eq(be32toh(arrival.header.bth[2]),
				  ((first_psn + i) & ~ACK_REQUEST) |
					  (i && i == packets - 1 ? ACK_REQUEST : 0));
		ck_assert_uint_eq(le32toh(arrival.header.kdeth.swdata[6]), 40 + i * 8192);
	}
	ck_assert(!endpoint_receive(cluster->b, &arrival));
	cluster_free(cluster);
}

/* 64 pages, 2 and 1, entered 8192 bytes in and left 4064 short: 31 + 1 + 1 packets. */
#define SKIPPED 8192
#define EXPECTED_LENGTH (66 * PAGE + 32 - SKIPPED)

static void prepare_expected(struct cluster *cluster, struct sdma *sdma, uint32_t *tids)
{
	ck_assert_int_eq(endpoint_register(cluster->b, heap_of(cluster->b), 67 * PAGE, tids), 3);
	sdma_prepare(sdma, cluster->a, cluster->b, heap_of(cluster->a), EXPECTED_LENGTH, 8192);
	sdma_aim(sdma, tids, 3, SKIPPED, 31, FLOW_PSN(6, 2040), 33);
}

static void expect_placed(struct cluster *cluster)
{
	const uint8_t *heap = heap_of(cluster->b);

	ck_assert(!memcmp(heap + SKIPPED, heap_of(cluster->a), EXPECTED_LENGTH));
	ck_assert(is_zero(heap, SKIPPED) && is_zero(heap + SKIPPED + EXPECTED_LENGTH, 2 * PAGE));
}

LOOP_TEST(an_expected_request_fills_its_tids_and_posts_one_header, 2)
{
	struct cluster *cluster = cluster_with_data(_i);
	volatile uint64_t *flow = &cluster->b->registers[ur_rcvtidflowtable + 31];
	struct arrival arrival;
	struct sdma sdma;
	uint32_t tids[3];

	prepare_expected(cluster, &sdma, tids);
	*flow = FLOW_VALID | FLOW_SUPPRESS | FLOW_PSN(6, 2040);
	process_of(cluster->b)->writes = 0;
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	cluster_serve(cluster);
	ck_assert(endpoint_receive(cluster->b, &arrival));
	ck_assert_uint_eq(arrival.errors, 0);
	ck_assert_uint_eq(be32toh(arrival.header.bth[2]), ACK_REQUEST | FLOW_PSN(6, 24));
	ck_assert(!endpoint_receive(cluster->b, &arrival));
	ck_assert_uint_eq(*flow, FLOW_VALID | FLOW_SUPPRESS | FLOW_PSN(6, 25));
	expect_placed(cluster);
	ck_assert_uint_le(process_of(cluster->b)->writes, 3);
	cluster_free(cluster);
}

TEST(later_headers_name_their_tid_and_choose_the_unit)
{
	struct cluster *cluster = cluster_with_data(true);
	struct arrival arrivals[33];
	struct sdma sdma;
	uint32_t tids[3];

	rig_trace_enable(cluster->rig, "hfi1_tx");
	prepare_expected(cluster, &sdma, tids);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	for (int i = 0; i < 33; i++)
		ck_assert(endpoint_receive(cluster->b, &arrivals[i]));
	ck_assert_uint_eq(le32toh(arrivals[0].header.kdeth.ver_tid_offset),
			  0x64000000 | SKIPPED / 4);
	ck_assert_uint_eq(le32toh(arrivals[1].header.kdeth.ver_tid_offset),
			  0x64008000 | 16384 / 64);
	ck_assert_uint_eq(le32toh(arrivals[31].header.kdeth.ver_tid_offset), 0x68000000);
	ck_assert_uint_eq(le32toh(arrivals[32].header.kdeth.ver_tid_offset), 0x44010000);
	expect_placed(cluster);

	ck_assert_uint_eq(rig_trace_count(cluster->rig, "SDMA from 3:0 (3)"), 1);
	ck_assert_uint_eq(
		rig_trace_count(cluster->rig, "ver/op=0x1, iovcnt=3, npkts=33, frag=8192"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "Using req/comp entry: 0"), 1);
	ck_assert_uint_eq(
		rig_trace_count(cluster->rig,
				"initial_tidoffset: [0000:18:00.0] SDMA [3:0:0] value: 8192"),
		1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig,
					  "data_length: [0000:18:00.0] SDMA [3:0:0] value: 262176"),
			  1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_sdma_user_compute_length"), 33);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_sdma_descriptor"), 3 * 32 + 2);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "flags:--F- amode:0 aidx:0 alen:0"), 33);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "flags:-H-L"), 33);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "len:4096"), 2 * 32);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "BTH=(0xc0008001 0x80f803 "), 33);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "TID offset 16384bytes 256units om 1"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "state QUEUED (0)"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "state COMPLETE (0)"), 1);
	cluster_free(cluster);
}

TEST(nothing_is_written_after_tid_free_returns)
{
	struct cluster *cluster = cluster_with_data(true);
	uint8_t *heap = heap_of(cluster->b);
	struct sdma sdma;
	uint32_t tid;

	ck_assert_int_eq(endpoint_register(cluster->b, heap, 16 * PAGE, &tid), 1);
	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), 16 * PAGE, 64);
	sdma_aim(&sdma, &tid, 1, 0, 0, 0, 1024);
	cluster->b->registers[ur_rcvtidflowtable] =
		FLOW_VALID | FLOW_SUPPRESS | FLOW_KEEP_AFTER_SEQUENCE;
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	ck_assert_int_eq(cluster->a->completions[0].status, QUEUED);
	ck_assert_int_eq(endpoint_free(cluster->b, &tid, 1), 1);
	ck_assert(!is_zero(heap, PAGE));
	memset(heap, 0, 16 * PAGE);
	cluster_serve(cluster);
	ck_assert_int_eq(cluster->a->completions[0].status, COMPLETE);
	ck_assert(is_zero(heap, 16 * PAGE));
	cluster_free(cluster);
}

TEST(one_call_carries_several_requests_up_to_the_first_bad_one)
{
	struct cluster *cluster = cluster_with_data(true);
	struct sdma requests[3];
	struct iovec vectors[6];
	struct arrival arrival;
	int packets = 0;

	for (int i = 0; i < 3; i++) {
		sdma_prepare(&requests[i], cluster->a, cluster->b, heap_of(cluster->a), 128, 64);
		requests[i].head.info.comp_idx = i;
		memcpy(&vectors[2 * i], requests[i].vectors, 2 * sizeof(*vectors));
	}
	ck_assert_int_eq(cluster->a->writev(cluster->a, vectors, 6), 3);
	requests[2].head.info.comp_idx = 1;
	ck_assert_int_eq(cluster->a->writev(cluster->a, vectors, 6), -EBADSLT);
	cluster_serve(cluster);
	while (endpoint_receive(cluster->b, &arrival))
		packets++;
	ck_assert_int_eq(packets, 10);
	ck_assert_int_eq(cluster->a->completions[1].status, COMPLETE);
	cluster_free(cluster);
}

/* Each spoils a good expected request: -errno, and whether its slot reports the error too. */
#define BAD_REQUESTS(B)                                                                  \
	B(short_head, EINVAL, false, sdma->vectors[0].iov_len--)                         \
	B(no_head, EFAULT, false, sdma->vectors[0].iov_base = NULL)                      \
	B(slot, EINVAL, false, sdma->head.info.comp_idx = 128)                           \
	B(no_vectors, EINVAL, false, sdma->head.info.ctrl &= 0xff)                       \
	B(vectors_missing, EINVAL, false, sdma->count--)                                 \
	B(no_fragment, EINVAL, false, sdma->head.info.fragsize = 0)                      \
	B(no_payload, EINVAL, true, sdma->head.info.ctrl -= 1 << 8)                      \
	B(nine_payloads, EINVAL, true, sdma->head.info.ctrl += 8 << 8, sdma->count += 8) \
	B(no_packets, EINVAL, true, sdma->head.info.npkts = 0)                           \
	B(extra_packet, EFAULT, true, sdma->head.info.npkts++)                           \
	B(odd_fragment, EINVAL, true, sdma->head.info.fragsize += 4)                     \
	B(large_fragment, EINVAL, true, sdma->head.info.fragsize = 12288)                \
	B(huge_fragment, EMSGSIZE, true, sdma->head.info.fragsize = 16384)               \
	B(lost_and_odd, EINVAL, true, sdma->vectors[1].iov_base = NULL,                  \
	  sdma->head.info.fragsize += 4)                                                 \
	B(first_too_long, EINVAL, true, sdma->head.info.fragsize = 4096)                 \
	B(first_too_short, EINVAL, true, sdma->head.header.lrh[2] = 0)                   \
	B(opcode, EINVAL, true, sdma->head.header.bth[0] &= htobe32(0xffffff))           \
	B(lane, EINVAL, true, sdma->head.header.pbc[0] |= htole16(1 << 12))              \
	B(grh, EINVAL, true, sdma->head.header.lrh[0] |= htobe16(1))                     \
	B(pkey, EINVAL, true, sdma->head.header.bth[0] ^= htobe32(2))                    \
	B(empty_payload, EINVAL, true, sdma->vectors[1].iov_len = 0)                     \
	B(lost_payload, EFAULT, true, sdma->vectors[1].iov_base = NULL)                  \
	B(payload_too_short, EFAULT, true, sdma->vectors[1].iov_len = 100)               \
	B(no_tids, EINVAL, true, sdma->vectors[2].iov_len = 3)                           \
	B(lost_tids, EFAULT, true, sdma->vectors[2].iov_base = NULL)                     \
	B(too_few_tids, EFAULT, true, sdma->vectors[2].iov_len -= 4)                     \
	B(other_tid, EINVAL, true, tids[0] += 1 << 22)                                   \
	B(tid_too_small, EINVAL, true, tids[0] -= 61)                                    \
	B(zero_tid, EFAULT, true, tids[1] = 0)

#define B(name, error, reported, ...)                               \
	static void spoil_##name(struct sdma *sdma, uint32_t *tids) \
	{                                                           \
		__VA_ARGS__;                                        \
	}
BAD_REQUESTS(B)
#undef B

static const struct bad_request {
	void (*spoil)(struct sdma *sdma, uint32_t *tids);
	int error;
	bool reported;
} bad_requests[] = {
#define B(name, error, reported, ...) { spoil_##name, error, reported },
	BAD_REQUESTS(B)
#undef B
};

LOOP_TEST(a_bad_request_gets_its_errno_and_sends_nothing, ARRAY_SIZE(bad_requests))
{
	const struct bad_request *bad = &bad_requests[_i];
	struct cluster *cluster = cluster_new();
	struct port *port = rig_port(cluster->rig, "host0", 1);
	struct sdma sdma;
	uint32_t tids[3];

	rig_trace_enable(cluster->rig, "hfi1_dbg:hfi1_SDMA");
	port->enforce_outbound = true;
	prepare_expected(cluster, &sdma, tids);
	bad->spoil(&sdma, tids);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), -bad->error);
	cluster_serve(cluster);
	ck_assert_int_eq(cluster->a->completions[0].status, bad->reported ? ERROR : FREE);
	ck_assert_int_eq(cluster->a->completions[0].errcode, bad->reported ? bad->error : 0);
	ck_assert_uint_eq(port_counter(port, COUNTER_xmit_packets), 0);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_SDMA: (refuse)"), 1);

	prepare_expected(cluster, &sdma, tids);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	cluster_free(cluster);
}

TEST(a_template_that_cannot_be_read_fails_its_slot)
{
	struct cluster *cluster = cluster_with_data(false);
	struct sdma sdma;
	struct sdma_req_info *last = (void *)(heap_of(cluster->a) + PROCESS_HEAP - sizeof(*last));

	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), 64, 64);
	*last = sdma.head.info;
	sdma.vectors[0].iov_base = last;
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), -EFAULT);
	ck_assert_int_eq(cluster->a->completions[0].status, ERROR);
	cluster_free(cluster);
}

TEST(only_the_packets_that_are_made_must_fit)
{
	struct cluster *cluster = cluster_with_data(false);
	struct arrival arrival;
	struct sdma sdma;

	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), PAGE, 32768);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	ck_assert(endpoint_receive(cluster->b, &arrival) && arrival.length == PAGE);
	cluster_free(cluster);
}

TEST(one_vector_may_hold_the_longest_request)
{
	size_t length = (size_t)UINT16_MAX * MTU_MAX;
	void *payload = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct cluster *cluster = cluster_new();
	struct sdma sdma;

	sdma_prepare(&sdma, cluster->a, cluster->b, payload, length, MTU_MAX);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	ck_assert_int_eq(cluster->a->completions[0].status, QUEUED);
	cluster_free(cluster);
	munmap(payload, length);
}

TEST(a_request_sends_the_old_bytes_of_pages_that_go)
{
	const uint32_t length = 1 << 20;
	struct cluster *cluster = cluster_with_data(false);
	uint8_t *data = heap_of(cluster->a), *old = memcpy(xmalloc(length), data, length);
	struct arrival arrival;
	struct sdma sdma;

	sdma_prepare(&sdma, cluster->a, cluster->b, data, length, 8192);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	ck_assert_int_eq(cluster->a->completions[0].status, QUEUED);
	user_unmapped(&process_of(cluster->a)->file, (uintptr_t)data, (uintptr_t)data + length);
	memset(data, 0, length);
	for (uint32_t at = 0; at < length; at += 8192) {
		cluster_serve(cluster);
		ck_assert(endpoint_receive(cluster->b, &arrival));
		ck_assert(!memcmp(arrival.payload, old + at, 8192));
	}
	ck_assert_int_eq(cluster->a->completions[0].status, COMPLETE);
	free(old);
	cluster_free(cluster);
}

TEST(a_request_needs_an_operational_vl)
{
	struct cluster *cluster = cluster_new();
	struct port_tables *tables = port_own_tables(rig_port(cluster->rig, "host0", 1));
	struct sdma sdma;

	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), 64, 64);
	sdma.head.header.pbc[0] |= htole16(1 << 12);
	tables->sc_to_vl[0] = 1;
	tables->operational_vls = 1;
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), -EINVAL);
	tables->operational_vls = 2;
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	cluster_free(cluster);
}

TEST(late_faults_show_in_the_completion)
{
	struct cluster *cluster = cluster_with_data(false);
	struct process *a = process_of(cluster->a);
	struct sdma sdma;

	sdma_prepare(&sdma, cluster->a, cluster->b, a->heap, 1 << 19, 8192);
	sdma.head.header.lrh[3] = htobe16(99);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	ck_assert_int_eq((int)cluster->a->completions[0].errcode, -2);
	ck_assert_uint_eq(cluster_drops(cluster, "sdma_source_lid"), 1);

	sdma_prepare(&sdma, cluster->a, cluster->b, a->heap, 1 << 19, 8192);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	a->confined = true;
	a->heap += 1 << 19;
	cluster_serve(cluster);
	a->heap -= 1 << 19;
	ck_assert_int_eq(cluster->a->completions[0].status, ERROR);
	ck_assert_int_eq(cluster->a->completions[0].errcode, EFAULT);
	cluster_free(cluster);
}

/* As user_sdma_send_pkts() in hfi1. The second of four packets takes what is left of a page. */
LOOP_TEST(a_packet_of_up_to_32_bytes_keeps_its_header, 2)
{
	struct cluster *cluster = cluster_with_data(true);
	uint32_t rest = _i ? 36 : 32, tids[2];
	unsigned int headers = 0;
	struct arrival arrival;
	struct sdma sdma;

	for (size_t i = 0; i < ARRAY_SIZE(tids); i++)
		ck_assert_int_eq(endpoint_register(cluster->b, heap_of(cluster->b) + i * PAGE, PAGE,
						   &tids[i]),
				 1);
	cluster->b->registers[ur_rcvtidflowtable] = FLOW_VALID | FLOW_SUPPRESS;
	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), 3 * 64 + rest, 64);
	sdma_aim(&sdma, tids, 2, PAGE - 64 - rest, 0, 0, 4);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	cluster_serve(cluster);
	for (; endpoint_receive(cluster->b, &arrival); headers++)
		ck_assert_uint_eq(arrival.errors, 0);
	ck_assert_uint_eq(headers, _i ? 1 : 2);
	cluster_free(cluster);
}

/* Keeps what leaves a port, and has no credit. */
struct gate {
	struct link_filter filter;
	struct queue queue;
};

static bool keep_out(struct link_filter *filter, struct port *port, enum link_direction direction,
		     const struct packet *packet)
{
	queue_keep(&container_of(filter, struct gate, filter)->queue, packet);
	return false;
}

LOOP_TEST(a_context_without_credit_waits_until_it_is_woken, 2)
{
	struct cluster *cluster = cluster_with_data(_i);
	struct port *port = rig_port(cluster->rig, "host0", 1);
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, 0);
	struct gate gate = { { keep_out } };
	struct arrival arrival;
	struct sdma sdma;

	port->end->filter = &gate.filter;
	sdma_prepare(&sdma, cluster->a, cluster->b, heap_of(cluster->a), 3 * 8192, 8192);
	ck_assert_int_eq(sdma_submit(cluster->a, &sdma), 1);
	endpoint_send(cluster->a, &header, NULL, 0);
	cluster_serve(cluster);
	ck_assert_uint_eq(port_counter(port, COUNTER_xmit_packets), 1);
	ck_assert_int_eq(cluster->a->completions[0].status, QUEUED);

	port->end->filter = NULL;
	link_resume(port, LINK_OUT, queue_first(&gate.queue));
	ck_assert_uint_eq(process_of(cluster->a)->wakes, 0);
	queue_release_first(&gate.queue);
	ck_assert_uint_eq(process_of(cluster->a)->wakes, 1);
	cluster_serve(cluster);
	for (int i = 0; i < 4; i++)
		ck_assert(endpoint_receive(cluster->b, &arrival));
	ck_assert_int_eq(cluster->a->completions[0].status, COMPLETE);
	cluster_free(cluster);
}
