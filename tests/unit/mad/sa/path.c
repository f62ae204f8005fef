// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sa/path.h"

#include <infiniband/verbs.h>

#include "tests/unit/rig.h"

/* A rate without a code of its own, as three lanes have, gets the next lower one. */
static const struct {
	uint32_t mbps;
	enum ibv_rate code;
} rates[] = {
	{ 2500, IBV_RATE_2_5_GBPS },   { 25000, IBV_RATE_25_GBPS }, { 40000, IBV_RATE_40_GBPS },
	{ 50000, IBV_RATE_50_GBPS },   { 56000, IBV_RATE_56_GBPS }, { 75000, IBV_RATE_60_GBPS },
	{ 100000, IBV_RATE_100_GBPS },
};

LOOP_TEST(a_static_path_has_the_rate_code_of_libibverbs, ARRAY_SIZE(rates))
{
	struct static_path found = { .mtu = 2048, .mbps = rates[_i].mbps };
	struct path path = { 0 };

	path_set_static(&path, &(struct port){ .lid = 1 }, &found);
	ck_assert_uint_eq(path.rate, rates[_i].code);
}

/* As Linux's ib_find_cached_pkey(). */
TEST(a_path_takes_the_full_key_of_its_partition_or_else_the_limited_one)
{
	struct rig *rig = rig_new_active(NULL, 0);
	struct port *port = rig_port(rig, "host0", 1);
	struct path path = { .pkey = 0x8005 };
	struct mad_address to;

	ck_assert(!path_mad_address(&path, port, &to));
	port_own_tables(port)->pkeys[4] = 0x0005;
	ck_assert(path_mad_address(&path, port, &to));
	ck_assert_uint_eq(to.pkey_index, 4);
	port_own_tables(port)->pkeys[6] = 0x8005;
	path.pkey = 0x0005;
	ck_assert(path_mad_address(&path, port, &to));
	ck_assert_uint_eq(to.pkey_index, 6);
	rig_free(rig);
}
