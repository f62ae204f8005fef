// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Expected receive: registration, placement, flows and invalidation. */
#include <endian.h>
#include <errno.h>

#include "hfi/driver/user/context.h"
#include "tests/unit/hfi/driver/user/process.h"

#define FLOW 5
#define LENGTH 256
#define PAIR (3 << 20)

/* Sends LENGTH bytes from the start of a's heap, and says whether a header came. */
static bool shoot(struct cluster *cluster, uint32_t tid, uint32_t offset, uint32_t psn,
		  uint32_t flags, struct arrival *arrival)
{
	struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, LENGTH);

	header_aim(&header, tid, offset, FLOW, psn);
	header.kdeth.ver_tid_offset |= htole32(flags);
	fill_pattern(heap_of(cluster->a), LENGTH, psn);
	endpoint_send(cluster->a, &header, heap_of(cluster->a), LENGTH);
	cluster_serve(cluster);
	return endpoint_receive(cluster->b, arrival);
}

static uint64_t errors_of(struct cluster *cluster, uint32_t tid, uint32_t offset)
{
	struct arrival arrival;

	ck_assert(shoot(cluster, tid, offset, 0, 0, &arrival));
	ck_assert(arrival.expected && !arrival.payload);
	return arrival.errors;
}

/* Whether that much of the last payload, from byte `from`, is at `offset`. It is then erased. */
static bool took(struct cluster *cluster, size_t offset, size_t from, size_t length)
{
	uint8_t *at = heap_of(cluster->b) + offset;
	bool same = !memcmp(at, heap_of(cluster->a) + from, length);

	memset(at, 0, length);
	return same;
}

static uint32_t register_one(struct cluster *cluster, size_t page, size_t pages)
{
	uint32_t tid;

	ck_assert_int_eq(endpoint_register(cluster->b, heap_of(cluster->b) + page * PAGE,
					   pages * PAGE, &tid),
			 1);
	return tid;
}

static void finish_untouched(struct cluster *cluster)
{
	ck_assert(is_zero(heap_of(cluster->b), 3 << 20));
	cluster_free(cluster);
}

TEST(a_range_is_split_into_powers_of_two)
{
	static const uint32_t sizes[] = { 512, 512, 256, 16, 2, 1 };
	struct cluster *cluster = cluster_new();
	uint32_t tids[8];
	struct hfi1_tid_info info = { (uintptr_t)heap_of(cluster->b), (uintptr_t)tids, 0,
				      1298 * PAGE + 1 };

	rig_trace_enable(cluster->rig, "hfi1_tid");
	ck_assert_int_eq(cluster->b->ioctl(cluster->b, HFI1_IOCTL_TID_UPDATE, &info), 0);
	ck_assert_uint_eq(info.tidcnt, 6);
	ck_assert_uint_eq(info.length, 1299 * PAGE);
	for (uint32_t i = 0; i < 6; i++)
		ck_assert_uint_eq(tids[i], i / 2 << 22 | (1 + i % 2) << 20 | sizes[i]);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_exp_tid_reg: [3:0] entry:"), 6);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, " order 10"), 2);
	ck_assert_int_eq(endpoint_free(cluster->b, tids, 6), 6);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_exp_tid_unreg"), 6);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_put_tid"), 12);
	ck_assert_int_eq(process_of(cluster->b)->memory.pinned_pages, 0);
	cluster_free(cluster);
}

TEST(eight_entries_take_a_group_of_their_own)
{
	struct cluster *cluster = cluster_new();
	uint32_t first = register_one(cluster, 0, 1), tids[9];

	ck_assert_int_eq(endpoint_register(cluster->b, heap_of(cluster->b), 511 * PAGE, tids), 9);
	ck_assert_uint_eq(entry_of_tid(first), 0);
	for (uint32_t i = 0; i < 8; i++)
		ck_assert_uint_eq(entry_of_tid(tids[i]), 8 + i);
	ck_assert_uint_eq(entry_of_tid(tids[8]), 1);
	ck_assert_int_eq(endpoint_free(cluster->b, &first, 1), 1);
	ck_assert_uint_eq(entry_of_tid(register_one(cluster, 0, 1)), 0);
	cluster_free(cluster);
}

TEST(results_are_partial_when_entries_or_pages_run_out)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *b = cluster->b;
	uint32_t tids[4];
	struct hfi1_tid_info info = { (uintptr_t)heap_of(b), (uintptr_t)tids, 0, 15 * PAGE };

	ck_assert_int_eq(endpoint_register(b, heap_of(b) + PROCESS_HEAP - 2 * PAGE, 8 * PAGE, tids),
			 1);
	ck_assert_uint_eq(pages_of_tid(tids[0]), 2);
	for (int i = 1; i < 2046; i++)
		endpoint_register(b, heap_of(b), PAGE, tids);
	ck_assert_int_eq(b->ioctl(b, HFI1_IOCTL_TID_UPDATE, &info), 0);
	ck_assert_uint_eq(info.tidcnt, 2);
	ck_assert_uint_eq(info.length, 12 * PAGE);
	ck_assert_int_eq(endpoint_register(b, heap_of(b), PAGE, tids), -ENOSPC);
	ck_assert_int_eq(endpoint_free(b, tids, 1), 1);
	ck_assert_int_eq(endpoint_register(b, heap_of(b), PAGE, tids), 1);
	user_close(&process_of(b)->file);
	ck_assert_int_eq(process_of(b)->memory.pinned_pages, 0);
	cluster_free(cluster);
}

TEST(bad_registrations_and_frees_get_the_drivers_errors)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *b = cluster->b;
	uint32_t tids[2];

	ck_assert_int_eq(endpoint_register(b, heap_of(b) + 64, PAGE, tids), -EINVAL);
	ck_assert_int_eq(endpoint_register(b, heap_of(b), 0, tids), -EINVAL);
	ck_assert_int_eq(endpoint_register(b, heap_of(b), 2049 * PAGE, tids), -EINVAL);
	ck_assert_int_eq(endpoint_register(b, heap_of(b) + PROCESS_HEAP, PAGE, tids), -EFAULT);
	ck_assert_int_eq(endpoint_register(b, heap_of(b), PAGE, NULL), -EFAULT);
	ck_assert_uint_eq(errors_of(cluster, 1 << 20, 0), ERROR_TID);

	tids[0] = tids[1] = register_one(cluster, 0, 1);
	ck_assert_int_eq(endpoint_free(b, tids, 2), -EINVAL);
	ck_assert_int_eq(endpoint_free(b, NULL, 1), -EFAULT);
	ck_assert_int_eq(endpoint_free(b, &(uint32_t){ tids[0] | PAIR }, 1), -EINVAL);
	ck_assert_int_eq(endpoint_free(b, &(uint32_t){ tids[0] & ~PAIR }, 1), -EINVAL);
	ck_assert_int_eq(endpoint_free(b, &(uint32_t){ tids[0] | 1U << 31 }, 1), -EBADF);
	ck_assert_int_eq(endpoint_free(b, tids, 1), 1);
	finish_untouched(cluster);
}

TEST(both_offset_units_place_the_payload)
{
	struct cluster *cluster = cluster_new();
	uint32_t tid = register_one(cluster, 1, 512);

	ck_assert_uint_eq(errors_of(cluster, tid, 131068), 0);
	ck_assert(took(cluster, PAGE + 131068, 0, LENGTH));
	ck_assert_uint_eq(errors_of(cluster, tid, 512 * PAGE - LENGTH), 0);
	ck_assert(took(cluster, 513 * PAGE - LENGTH, 0, LENGTH));
	finish_untouched(cluster);
}

TEST(an_offset_runs_through_a_pair)
{
	struct cluster *cluster = cluster_new();
	uint32_t even = register_one(cluster, 10, 2), odd = register_one(cluster, 4, 1);

	ck_assert_uint_eq(errors_of(cluster, even | odd, 2 * PAGE - 100), 0);
	ck_assert(took(cluster, 12 * PAGE - 100, 0, 100) &&
		  took(cluster, 4 * PAGE, 100, LENGTH - 100));
	ck_assert_uint_eq(errors_of(cluster, even | odd, 2 * PAGE + 8), 0);
	ck_assert(took(cluster, 4 * PAGE + 8, 0, LENGTH));
	ck_assert_uint_eq(errors_of(cluster, odd, 12), 0);
	ck_assert(took(cluster, 4 * PAGE + 12, 0, LENGTH));

	ck_assert_uint_eq(errors_of(cluster, even | odd, 3 * PAGE - 4), ERROR_TID | ERROR_LENGTH);
	ck_assert_int_eq(endpoint_free(cluster->b, &odd, 1), 1);
	ck_assert_uint_eq(errors_of(cluster, even | odd, 2 * PAGE), ERROR_TID);
	finish_untouched(cluster);
}

TEST(a_wrong_tid_or_offset_writes_nothing)
{
	struct cluster *cluster = cluster_new();
	uint32_t tid = register_one(cluster, 1, 1);

	register_one(cluster, 2, 1);
	ck_assert_uint_eq(errors_of(cluster, 1023U << 22 | PAIR, 0), ERROR_TID);
	ck_assert_uint_eq(errors_of(cluster, tid, PAGE), ERROR_TID);
	ck_assert_uint_eq(errors_of(cluster, tid, PAGE - LENGTH + 4), ERROR_TID | ERROR_LENGTH);
	ck_assert_int_eq(endpoint_free(cluster->b, &tid, 1), 1);
	ck_assert_uint_eq(errors_of(cluster, tid, 0), ERROR_TID);
	ck_assert_uint_eq(cluster_drops(cluster, "tid_invalid"), 3);
	ck_assert_uint_eq(cluster_drops(cluster, "tid_overrun"), 1);
	finish_untouched(cluster);
}

#define DUE FLOW_PSN(9, 2047)
#define STEPPED FLOW_PSN(9, 0)

static const struct flow_case {
	uint64_t flags;
	uint32_t psn, kdeth;
	bool payload, header;
	uint64_t errors;
	uint32_t after;
} flow_cases[] = {
	{ FLOW_VALID | FLOW_SUPPRESS, DUE, KDETH_SUPPRESS, true, false, 0, STEPPED },
	{ FLOW_VALID | FLOW_SUPPRESS, DUE, 0, true, true, 0, STEPPED },
	{ FLOW_VALID, DUE | 1U << 31, KDETH_SUPPRESS, true, true, 0, STEPPED },
	{ FLOW_SUPPRESS, 77, KDETH_SUPPRESS, true, true, 0, DUE },
	{ FLOW_VALID, DUE - 1, 0, false, false, 0, DUE },
	{ FLOW_VALID | FLOW_SUPPRESS | FLOW_KEEP_AFTER_SEQUENCE, DUE - 1, KDETH_SUPPRESS, true,
	  true, ERROR_SEQUENCE, DUE },
	{ FLOW_VALID | FLOW_KEEP_AFTER_SEQUENCE, FLOW_PSN(8, 0), 0, false, false, 0, DUE },
	{ FLOW_VALID | FLOW_KEEP_HEADER, FLOW_PSN(8, 2047), 0, false, true, ERROR_GENERATION, DUE },
	{ FLOW_VALID | FLOW_KEEP_PAYLOAD, FLOW_PSN(8, 2047), 0, true, false, 0, DUE },
};

LOOP_TEST(the_flow_register_decides, ARRAY_SIZE(flow_cases))
{
	const struct flow_case *row = &flow_cases[_i];
	struct cluster *cluster = cluster_new();
	volatile uint64_t *flow = &cluster->b->registers[ur_rcvtidflowtable + FLOW];
	uint32_t tid = register_one(cluster, 0, 1);
	struct arrival arrival = { 0 };

	*flow = row->flags | DUE;
	ck_assert_int_eq(shoot(cluster, tid, 0, row->psn, row->kdeth, &arrival), row->header);
	ck_assert_uint_eq(arrival.errors, row->errors);
	ck_assert_int_eq(took(cluster, 0, 0, LENGTH), row->payload);
	ck_assert_uint_eq(cluster_drops(cluster, "tid_"), !row->payload);
	ck_assert_uint_eq(*flow & ~(TID_FLOW_SEQUENCE_MISMATCH | TID_FLOW_STALLED),
			  row->flags | row->after);
	finish_untouched(cluster);
}

TEST(a_sequence_error_stalls_the_flow_until_it_is_written)
{
	struct cluster *cluster = cluster_new();
	volatile uint64_t *flow = &cluster->b->registers[ur_rcvtidflowtable + FLOW];
	uint64_t programmed = FLOW_VALID | FLOW_SUPPRESS | FLOW_KEEP_AFTER_SEQUENCE | DUE;
	uint32_t tid = register_one(cluster, 0, 1);
	struct arrival arrival;

	*flow = programmed;
	ck_assert(shoot(cluster, tid, 0, DUE - 1, KDETH_SUPPRESS, &arrival));
	ck_assert(shoot(cluster, tid, 0, DUE, KDETH_SUPPRESS, &arrival));
	ck_assert_uint_eq(arrival.errors, ERROR_SEQUENCE);
	ck_assert_uint_eq(*flow & TID_FLOW_PSN, DUE);
	*flow = programmed;
	ck_assert(!shoot(cluster, tid, 0, DUE, KDETH_SUPPRESS, &arrival));
	ck_assert_uint_eq(*flow & TID_FLOW_PSN, STEPPED);
	cluster_free(cluster);
}

TEST(unmapping_invalidates_until_the_entry_is_freed)
{
	struct cluster *cluster = cluster_new();
	struct endpoint *b = cluster->b;
	struct user_file *file = &process_of(b)->file;
	uint32_t low = register_one(cluster, 0, 4), hit = register_one(cluster, 4, 4), invalid[2];
	uintptr_t heap = (uintptr_t)heap_of(b);

	rig_trace_enable(cluster->rig, "all");
	user_unmapped(file, heap + 8 * PAGE, heap + 9 * PAGE);
	ck_assert_uint_eq(*b->events, 0);

	user_unmapped(file, heap + 4 * PAGE, heap + 5 * PAGE);
	user_unmapped(file, heap + 5 * PAGE, heap + 6 * PAGE);
	ck_assert_uint_eq(*b->events, HFI1_EVENT_TID_MMU_NOTIFY);
	ck_assert_uint_eq(errors_of(cluster, hit, 2 * PAGE), ERROR_TID);
	ck_assert_uint_eq(errors_of(cluster, low, 0), 0);
	ck_assert(took(cluster, 0, 0, LENGTH));
	ck_assert_int_eq(endpoint_invalid(b, invalid), 1);
	ck_assert_uint_eq(invalid[0], hit);
	ck_assert_uint_eq(*b->events, 0);
	ck_assert_int_eq(endpoint_invalid(b, invalid), 0);

	ck_assert_uint_ne(entry_of_tid(register_one(cluster, 4, 4)), entry_of_tid(hit));
	ck_assert_int_eq(endpoint_free(b, &hit, 1), 1);
	ck_assert_uint_eq(register_one(cluster, 4, 4), hit);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_mmu_invalidate"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_exp_tid_inval"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "hfi1_exp_tid_unreg"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "Invalidated 1 entries"), 1);
	ck_assert_uint_eq(rig_trace_count(cluster->rig, "total mapped: tidpairs:1 pages:4"), 2);
	finish_untouched(cluster);
}

TEST(memory_that_vanished_unnoticed_is_a_drop)
{
	struct cluster *cluster = cluster_new();
	uint32_t tid = register_one(cluster, 0, 1);
	uint8_t *heap = heap_of(cluster->b);

	process_of(cluster->b)->confined = true;
	process_of(cluster->b)->heap += PAGE;
	ck_assert_uint_eq(errors_of(cluster, tid, 0), 0);
	ck_assert_uint_eq(cluster_drops(cluster, "tid_unmapped"), 1);
	process_of(cluster->b)->heap = heap;
	finish_untouched(cluster);
}

static bool damage(struct link_filter *filter, struct port *port, enum link_direction direction,
		   const struct packet *packet)
{
	struct packet copy = *packet;

	copy.payload_length -= 4;
	link_resume(port, direction, &copy);
	return false;
}

TEST(a_packet_of_the_wrong_length_loses_its_payload)
{
	struct cluster *cluster = cluster_new();
	struct link_filter filter = { damage };

	rig_port(cluster->rig, "host2", 1)->end->filter = &filter;
	ck_assert_uint_eq(errors_of(cluster, register_one(cluster, 0, 1), 0), ERROR_LENGTH);
	ck_assert_uint_eq(cluster_drops(cluster, "user_damaged"), 1);
	finish_untouched(cluster);
}

/* As from a cable to another part, where a header lies between each payload and the next. */
LOOP_TEST(payloads_of_a_batch_leave_together_and_others_at_once, 2)
{
	enum {
		PACKETS = TID_WRITER_SOURCES + 8,
		SPACING = LENGTH + 64
	};
	struct cluster *cluster = cluster_new();
	struct batch *batch = batch_new(0);
	uint32_t tid = register_one(cluster, 0, 4);
	uint8_t *source = heap_of(cluster->a);

	cluster->b->registers[ur_rcvtidflowtable + FLOW] = FLOW_VALID | FLOW_SUPPRESS;
	fill_pattern(source, PACKETS * SPACING, 1);
	process_of(cluster->b)->writes = 0;
	for (uint32_t i = 0; i < PACKETS; i++) {
		struct hfi1_pkt_header header = header_to(cluster->a, cluster->b, LENGTH);

		header_aim(&header, tid, i * LENGTH, FLOW, i);
		header.kdeth.ver_tid_offset |= htole32(KDETH_SUPPRESS);
		egress_send(process_of(cluster->a)->file.context, (const uint8_t *)&header,
			    source + i * SPACING, LENGTH, _i ? batch : NULL);
	}
	fabric_settle(cluster->rig->fabric);
	ck_assert_uint_eq(batch->holders, 1);
	batch_drop(batch);
	ck_assert_uint_eq(process_of(cluster->b)->writes, _i ? 2 : PACKETS);
	for (size_t i = 0; i < PACKETS; i++)
		ck_assert(took(cluster, i * LENGTH, i * SPACING, LENGTH));
	finish_untouched(cluster);
}
