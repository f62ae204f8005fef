// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/doorbell.h"
#include "tests/unit/unit.h"

#define NOW NS_PER_S

TEST(rings_are_read_once_and_in_order)
{
	struct doorbell_reader reader = { 0 };
	uint32_t ids[DOORBELL_SLOTS];

	ck_assert_int_eq(doorbell_open(&reader), 0);
	for (uint32_t id = 0; id < 3 * DOORBELL_SLOTS; id += 2) {
		doorbell_ring(reader.shared.base, id);
		doorbell_ring(reader.shared.base, id + 1);
		doorbell_sleep(&reader, NOW, TIME_NEVER);
		ck_assert(doorbell_read(&reader, NOW, ids) == 2 && ids[0] == id &&
			  ids[1] == id + 1);
	}
	for (uint32_t id = 0; id <= DOORBELL_SLOTS; id++)
		doorbell_ring(reader.shared.base, id);
	ck_assert_int_eq(doorbell_read(&reader, NOW, ids), -1);
	ck_assert_int_eq(doorbell_read(&reader, NOW, ids), 0);
	shared_memory_destroy(&reader.shared);
}

TEST(a_scribble_makes_the_reader_search_for_a_while)
{
	struct doorbell_reader reader = { 0 };
	uint32_t ids[DOORBELL_SLOTS];
	struct doorbell *doorbell;

	ck_assert_int_eq(doorbell_open(&reader), 0);
	doorbell = reader.shared.base;
	doorbell_ring(doorbell, 5);
	doorbell->rings += 1U << 30;
	ck_assert_int_eq(doorbell_read(&reader, NOW, ids), -1);
	doorbell_sleep(&reader, NOW, TIME_NEVER);
	ck_assert_int_eq(doorbell_read(&reader, NOW + NS_PER_MS, ids), -1);
	ck_assert_int_eq(doorbell_read(&reader, NOW + 2 * NS_PER_S, ids), 0);
	shared_memory_destroy(&reader.shared);
}

TEST(shared_memory_cannot_be_resized)
{
	struct shared_memory shared;

	ck_assert_int_eq(shared_memory_create(&shared, "test", 1), 0);
	ck_assert_int_eq(ftruncate(shared.fd, 0), -1);
	ck_assert_int_eq(ftruncate(shared.fd, 2 * shared.size), -1);
	shared_memory_destroy(&shared);
}
