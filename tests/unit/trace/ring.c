// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The ring: its bytes, its two modes, and a reader racing a writer. */
#include <pthread.h>

#include "tests/unit/trace/memory.h"
#include "tests/unit/trace/samples.h"
#include "tests/unit/unit.h"
#include "trace/control.h"
#include "trace/pack.h"
#include "trace/writer.h"

static uint64_t now;

static struct trace_task new_task(size_t pages)
{
	struct trace_task task = { trace_memory_new(pages * TRACE_PAGE_SIZE), 7 };

	now = 1000;
	trace_memory_use_clock(task.writer, &now);
	return task;
}

static struct trace_stats stats_of(const struct trace_task *task)
{
	return trace_stats_of_cpu(trace_memory_session(task->writer), 0, 1);
}

static void fire(const struct trace_task *task, uint64_t first, uint64_t count)
{
	for (uint64_t serial = first; serial < first + count; serial++)
		trace(task, sample, .serial = serial, .text = "abc");
}

/* A sample with three characters takes 4 + 40 bytes. */
#define PER_PAGE (4080 / 44)

TEST(records_have_ftraces_layout)
{
	struct trace_task task = new_task(2);
	const struct trace_page *page = trace_memory_session(task.writer)->cpus[0].ring.pages;
	const uint8_t id = trace_event_sample.id, id_high = trace_event_sample.id >> 8;
	const uint8_t
		expected
			[] = {
				11,   0,       0,    0, /* 11 words, no time passed */
				id,   id_high, 0,    0,	   7,	    0, 0, 0, /* id, flags, preemption, pid */
				1,    2,       0,    0,	   0,	    0, 0, 0, /* serial */
				0xfe, 0xff,    0x12, 0x34, 2,	    0, 0, 0, /* delta, lid, colour */
				36,   0,       3,    0,	   8,	    9, 0, 0, 39,
				0,    4,       0, /* text's place, pair, words' place */
				'h',  'i',     0,    5,	   0,	    0, 0, 0, 30 | 3 << 5,
				0,    0,       0,    2,	   0,	    0, 0, /* time extend: 2 << 27 | 3 */
				0,    0,       0,    0,	   160 + 4, 0, 0, 0, /* a long record */
			};

	trace(&task, sample, 0x201, -2, 0x1234, 2, "hi", (uint8_t[]){ 8, 9 }, (uint32_t[]){ 5 }, 1);
	now += (2 << 27) + 3;
	trace(&task, sample, .words = (uint32_t[30]){ 0 }, .words_count = 30);
	ck_assert_uint_eq(page->time, 1000);
	ck_assert_uint_eq(page->commit, sizeof(expected) + 160);
	ck_assert_mem_eq(page->data, expected, sizeof(expected));
	ck_assert_str_eq(trace_memory_text(task.writer, "all"),
			 "7 sample: serial=513 lid=4660 colour=blue text=hi\n"
			 "7 sample: serial=0 lid=0 colour=red text=\n");
	trace_memory_free(task.writer);
}

TEST(a_disabled_event_evaluates_nothing)
{
	struct trace_task task = new_task(2);
	int evaluated = 0;

	trace_memory_enable(task.writer, "unit_test:sample", false);
	trace(&task, sample, .serial = ++evaluated);
	ck_assert_int_eq(evaluated, 0);
	ck_assert_uint_eq(stats_of(&task).entries, 0);
	trace_memory_free(task.writer);
}

TEST(oversized_fields_are_cut_to_fit_a_page)
{
	struct trace_task task = new_task(4);
	static char text[10000];
	size_t length;

	memset(text, 'x', sizeof(text) - 1);
	trace(&task, sample, .text = text, .words = text, .words_count = SIZE_MAX);

	struct trace_reader *reader = trace_reader_new(trace_memory_session(task.writer));
	const struct trace_record *record = trace_reader_next(reader);
	const uint8_t *kept = trace_record_bytes(record, "text", &length);

	ck_assert_uint_le(record->size, TRACE_RECORD_MAX);
	ck_assert_uint_gt(length, 3900);
	ck_assert_uint_eq(kept[length], 0);
	trace_reader_free(reader);
	trace_memory_free(task.writer);
}

TEST(packed_text_with_no_room_to_be_escaped_is_masked)
{
	struct trace_task task = new_task(2);
	static char text[3000];
	struct trace_page page;

	memset(text, '\033', sizeof(text) - 1);
	trace(&task, sample, .text = text);

	struct trace_reader *reader = trace_reader_new(trace_memory_session(task.writer));

	ck_assert(trace_pack(reader, &page));
	ck_assert_uint_eq(strspn((char *)page.data + 8 + 36, "?"), sizeof(text) - 1);
	trace_reader_free(reader);
	trace_memory_free(task.writer);
}

TEST(overwriting_keeps_the_newest_and_counts_the_rest)
{
	struct trace_task task = new_task(2);
	struct trace_page page;

	fire(&task, 0, 3 * PER_PAGE + 1);
	ck_assert_uint_eq(stats_of(&task).entries, PER_PAGE + 1);
	ck_assert_uint_eq(stats_of(&task).overrun, 2 * PER_PAGE);

	struct trace_reader *reader = trace_reader_new(trace_memory_session(task.writer));
	uint64_t lost;

	ck_assert_uint_eq(trace_record_number(trace_reader_peek(reader), "serial"), 2 * PER_PAGE);
	ck_assert(trace_pack(reader, &page));
	ck_assert_uint_eq(page.commit, 0xc0000000 | PER_PAGE * 44);
	memcpy(&lost, page.data + PER_PAGE * 44, sizeof(lost));
	ck_assert_uint_eq(lost, 2 * PER_PAGE);
	ck_assert(trace_pack(reader, &page));
	ck_assert_uint_eq(page.commit, 44);
	ck_assert(!trace_pack(reader, &page));
	trace_reader_free(reader);
	trace_memory_free(task.writer);
}

TEST(a_stopping_ring_keeps_the_oldest_until_they_are_read)
{
	struct trace_task task = new_task(2);
	struct trace_session *session = trace_memory_session(task.writer);

	trace_main_settings(session)->stop_when_full = true;
	fire(&task, 0, 2 * PER_PAGE + 5);
	ck_assert_uint_eq(stats_of(&task).dropped, 5);
	ck_assert_uint_eq(stats_of(&task).overrun, 0);

	struct trace_reader *reader = trace_reader_new(session);

	for (uint64_t serial = 0; serial < PER_PAGE; serial++)
		ck_assert_uint_eq(trace_record_number(trace_reader_next(reader), "serial"), serial);
	trace_reader_consume(reader);
	fire(&task, 1000, 1);
	ck_assert_uint_eq(stats_of(&task).entries, PER_PAGE + 1);
	ck_assert_uint_eq(stats_of(&task).read, PER_PAGE);
	ck_assert_uint_eq(trace_memory_count(task.writer, "all", "serial=1000 "), 1);
	trace_reader_free(reader);
	trace_memory_free(task.writer);
}

TEST(cleared_records_are_not_lost_ones)
{
	struct trace_task task = new_task(2);

	fire(&task, 0, 5 * PER_PAGE + 3);
	trace_memory_clear(task.writer);
	fire(&task, 1000, 1);

	struct trace_reader *reader = trace_reader_new(trace_memory_session(task.writer));

	ck_assert_uint_eq(trace_reader_next(reader)->lost, 0);
	ck_assert_ptr_null(trace_reader_next(reader));
	ck_assert_uint_eq(stats_of(&task).overrun, 0);
	trace_reader_free(reader);
	trace_memory_free(task.writer);
}

TEST(rings_merge_by_time)
{
	struct trace_task tasks[] = { new_task(2), new_task(2) };
	struct trace_session *session = trace_memory_session(tasks[0].writer);
	const unsigned int order[] = { 1, 0, 0, 1, 1, 0 };

	trace_session_add_ring(session, session->sources[0],
			       &trace_memory_session(tasks[1].writer)->cpus[0].ring);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++, now += NS_PER_S)
		fire(&tasks[order[i]], i, 1);

	struct trace_reader *reader = trace_reader_new(session);

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		const struct trace_record *record = trace_reader_next(reader);

		ck_assert_uint_eq(record->cpu, order[i]);
		ck_assert_uint_eq(record->time, 1000 + i * NS_PER_S);
	}
	trace_reader_free(reader);
	trace_memory_free(tasks[0].writer);
	trace_memory_free(tasks[1].writer);
}

TEST(the_clock_follows_clock_monotonic)
{
	struct trace_clock clock = { 0 };
	const uint64_t slack = 5 * NS_PER_US, end = monotonic_ns() + 10 * NS_PER_MS;

	for (uint64_t before; (before = monotonic_ns()) < end;) {
		uint64_t time = trace_clock_now(&clock);

		if (time + slack < before || time > monotonic_ns() + slack)
			ck_abort_msg("the clock is off by %ld ns", (long)(time - before));
	}
}

/*
 * The race. Everything in a record follows from the seed and its serial number, so that the
 * reader can tell a torn one.
 */

#define RACE_RECORDS 20000
#define WORDS_MAX 300

struct race {
	struct trace_task task;
	uint64_t seed;
	atomic_bool done;
	uint64_t next_serial;
	uint64_t seen;
	uint64_t lost;
};

static uint64_t scramble(uint64_t seed, uint64_t serial)
{
	uint64_t value = (seed << 32 ^ serial) * UINT64_C(0x9e3779b97f4a7c15);

	return value ^ value >> 29;
}

static size_t make_words(uint32_t words[WORDS_MAX], uint64_t seed, uint64_t serial)
{
	uint64_t random = scramble(seed, serial);
	size_t count = random % (random & 0x700 ? 24 : WORDS_MAX);

	for (size_t i = 0; i < count; i++)
		words[i] = random + i;
	return count;
}

/* Gaps on both sides of the 134 ms that need a time extend. */
static uint64_t time_of(uint64_t seed, uint64_t serial)
{
	return serial * 100 * NS_PER_MS + scramble(seed, serial) % (100 * NS_PER_MS) + 1000;
}

static void *write_records(void *argument)
{
	struct race *race = argument;
	uint32_t words[WORDS_MAX];

	for (uint64_t serial = 0; serial < RACE_RECORDS; serial++) {
		now = time_of(race->seed, serial);
		trace(&race->task, sample, .serial = serial, .words = words,
		      .words_count = make_words(words, race->seed, serial));
	}
	race->done = true;
	return NULL;
}

/* Check's assertions each write to a pipe, which would slow the reader out of the race. */
static void check_record(struct race *race, const struct trace_record *record, bool overwrites)
{
	uint64_t serial = trace_record_number(record, "serial");
	uint32_t words[WORDS_MAX];
	size_t length, size = 4 * make_words(words, race->seed, serial);
	const uint8_t *bytes = trace_record_bytes(record, "words", &length);

	if (length != size || memcmp(bytes, words, size) != 0 ||
	    record->time != time_of(race->seed, serial))
		ck_abort_msg("record %lu is torn", serial);
	if (serial < race->next_serial ||
	    record->lost != (overwrites ? serial - race->next_serial : 0))
		ck_abort_msg("record %lu is miscounted", serial);
	race->next_serial = serial + 1;
	race->lost += record->lost;
	race->seen++;
}

LOOP_TEST(a_racing_reader_sees_whole_records_and_exact_losses, 12)
{
	struct race race = { new_task(2 + _i % 3), .seed = _i };
	struct trace_session *session = trace_memory_session(race.task.writer);
	struct trace_reader *reader = trace_reader_new(session);
	bool overwrites = _i % 4, last;
	pthread_t thread;

	trace_main_settings(session)->stop_when_full = !overwrites;
	ck_assert_int_eq(pthread_create(&thread, NULL, write_records, &race), 0);
	do {
		last = race.done;
		trace_reader_fill(reader);
		for (const struct trace_record *record; (record = trace_reader_next(reader));)
			check_record(&race, record, overwrites);
		trace_reader_consume(reader);
	} while (!last);
	pthread_join(thread, NULL);
	ck_assert_uint_eq(race.seen + race.lost + stats_of(&race.task).dropped, RACE_RECORDS);
	trace_reader_free(reader);
	trace_memory_free(race.task.writer);
}

/* The same without threads, so that a seed fixes where the reader falls behind and is lapped. */
LOOP_TEST(a_lagging_reader_accounts_for_every_record, 8)
{
	struct race race = { new_task(2 + _i), .seed = _i };
	struct trace_reader *reader = trace_reader_new(trace_memory_session(race.task.writer));
	const struct trace_record *record;
	uint32_t words[WORDS_MAX];

	for (uint64_t serial = 0; serial < RACE_RECORDS; serial++) {
		uint64_t random = scramble(~race.seed, serial);

		now = time_of(race.seed, serial);
		trace(&race.task, sample, .serial = serial, .words = words,
		      .words_count = make_words(words, race.seed, serial));
		if (random % 200 == 0)
			trace_reader_fill(reader);
		if (random & 0x1000 && (record = trace_reader_next(reader)))
			check_record(&race, record, true);
	}
	for (trace_reader_fill(reader); (record = trace_reader_next(reader));)
		check_record(&race, record, true);
	ck_assert_uint_gt(race.lost, 0);
	ck_assert_uint_eq(race.seen + race.lost, RACE_RECORDS);
	trace_reader_free(reader);
	trace_memory_free(race.task.writer);
}

LOOP_TEST(a_scribbled_ring_harms_neither_writer_nor_reader, 8)
{
	struct trace_task task = new_task(4);
	const struct trace_ring *ring = &trace_memory_session(task.writer)->cpus[0].ring;
	size_t size = (uint8_t *)&ring->header->slots[4] - (uint8_t *)ring->pages;

	for (uint64_t round = 0; round < 50; round++) {
		fire(&task, 0, PER_PAGE);
		for (uint64_t i = 0; i < 100; i++)
			((uint8_t *)ring->pages)[scramble(_i, 100 * round + i) % size] = i * 37;
		trace_memory_text(task.writer, "all");
	}
	ring->header->consumed = 0;
	fire(&task, 1000, 4 * PER_PAGE);
	ck_assert_uint_eq(trace_memory_count(task.writer, "all", "serial=1300 "), 1);
	trace_memory_free(task.writer);
}

TEST(sizes_parse)
{
	ck_assert_uint_eq(trace_ring_parse_size("1408"), 1408 * 1024);
	ck_assert_uint_eq(trace_ring_parse_size("8m"), 8 * 1024 * 1024);
	ck_assert_uint_eq(trace_ring_parse_size("4G"), BIT(32));
	for (const char *const *bad = (const char *[]){ "", "0", "5G", "-1", "1KB", "M", "1.5M",
							"99999999999999999999", NULL };
	     *bad; bad++)
		ck_assert_uint_eq(trace_ring_parse_size(*bad), 0);
}
