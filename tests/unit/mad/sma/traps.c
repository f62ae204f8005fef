// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* M_Key protection and traps. */
#include <sys/mman.h>
#include <unistd.h>

#include "mad/sma/trap.h"
#include "tests/unit/mad/sma/console.h"

#define KEY 0x1122334455667788
#define INTERVAL (UINT64_C(4096) << 18)

/* host0 is the manager, and has configured host1 and sw0. */
static struct console *managed(uint8_t dialect)
{
	struct console *c = console_new(rig_new_active(NULL, 1), dialect);
	const char *paths[] = { HOST1, SW0 };

	port_set_is_sm(c->port, true);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		read_port(c, paths[i], 0);
		c->data[dialect == OPA ? 47 : 51] = 18;
		ck_assert_int_eq(write_port(c, paths[i], 0), OK);
	}
	return c;
}

static void protect(struct console *c, unsigned int level, unsigned int lease)
{
	bool opa = c->dialect == OPA;

	read_port(c, HOST1, 1);
	poke(c->data, opa ? 112 : 0, 8, KEY);
	poke(c->data, opa ? 98 : 26, 2, lease);
	c->data[opa ? 22 : 34] = level << 6;
	ck_assert_int_eq(write_port(c, HOST1, 1), OK);
}

LOOP_TEST(protection_level_decides_what_a_stranger_sees, 4)
{
	struct console *c = managed(OPA);

	protect(c, _i, 0);
	ck_assert_int_eq(ask(c, GET, HOST1, PORT_INFO, ONE), _i < 2 ? OK : NO_REPLY);
	if (_i < 2)
		ck_assert_uint_eq(peek(c->data, 112, 8), _i ? 0 : KEY);
	c->data[0] = 0x80;
	ck_assert_int_eq(ask(c, SET, HOST1, 0x31, ONE), NO_REPLY);
	ck_assert(!rig_port(c->rig, "host1", 1)->led);
	c->mkey = KEY;
	read_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 30, 2), _i < 2 ? 1 : 2);
	poke(c->data, 30, 2, 0);
	write_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 30, 2), 0);
	console_free(c);
}

TEST(lease_runs_from_a_violation_until_the_manager_returns)
{
	struct console *c = managed(IB);

	protect(c, 2, 10);
	fabric_advance(c->rig->fabric, 20 * NS_PER_S);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x11, 0), NO_REPLY);
	fabric_advance(c->rig->fabric, 9 * NS_PER_S);
	c->mkey = KEY;
	ck_assert_int_eq(ask(c, GET, HOST1, 0x11, 0), OK);
	c->mkey = 0;
	fabric_advance(c->rig->fabric, 9 * NS_PER_S);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x11, 0), NO_REPLY);
	fabric_advance(c->rig->fabric, 10 * NS_PER_S - 1);
	ck_assert_int_eq(ask(c, GET, HOST1, 0x11, 0), NO_REPLY);
	fabric_advance(c->rig->fabric, 1);
	ck_assert_int_eq(ask(c, GET, HOST1, PORT_INFO, 0), OK);
	ck_assert_uint_eq(peek(c->data, 0, 8), KEY);
	console_free(c);
}

TEST(trap_256_names_the_request)
{
	struct console *c = managed(OPA);

	protect(c, 2, 0);
	c->mkey = 0xbad;
	ask(c, GET, HOST1, PORT_INFO, ONE | 1);
	ck_assert_uint_eq(c->trap_count, 1);
	ck_assert_uint_eq(peek(c->trap, 32, 6), 0x820000010100);
	ck_assert_uint_eq(peek(c->trap, 32 + 32, 8), 0x00000002ffffffff);
	ck_assert_uint_eq(peek(c->trap, 32 + 40, 8), 0x0182001501000001);
	ck_assert_uint_eq(peek(c->trap, 32 + 48, 8), 0xbad);
	ck_assert_uint_eq(peek(c->trap, 32 + 56, 3), 0x000101);
	console_free(c);
}

LOOP_TEST(trap_128_is_resent_until_repressed, 2)
{
	struct console *c = managed(_i ? OPA : IB);
	struct fabric *fabric = c->rig->fabric;
	uint32_t lid = rig_port(c->rig, "sw0", 0)->lid;

	link_hold(rig_port(c->rig, "sw0", 2), HOLD_UNPLUGGED);
	fabric_settle(fabric);
	ck_assert_uint_eq(c->trap_count, 1);
	ck_assert_uint_eq(peek(c->trap, _i ? 32 : 64, 6), 0x810000020080);
	ck_assert_uint_eq(_i ? peek(c->trap, 64, 4) : peek(c->trap, 74, 2), lid);

	uint64_t tid = peek(c->trap, 8, 8);

	repress(c, "sw0", tid + 1);
	fabric_advance(fabric, 3 * INTERVAL);
	ck_assert_uint_eq(c->trap_count, 4);
	ck_assert_uint_eq(peek(c->trap, 8, 8), tid);
	repress(c, "sw0", tid);
	fabric_advance(fabric, 3 * INTERVAL);
	ck_assert_uint_eq(c->trap_count, 4);
	ck_assert_uint_eq(model_next_deadline(&fabric->model), TIME_NEVER);
	console_free(c);
}

TEST(changes_after_a_trap_was_sent_raise_one_more)
{
	struct console *c = managed(OPA);

	for (int i = 0; i < 3; i++) {
		link_request(rig_port(c->rig, "sw0", 2), LINK_POLL);
		fabric_settle(c->rig->fabric);
	}
	for (int i = 0; i < 3; i++) {
		repress(c, "sw0", peek(c->trap, 8, 8));
		fabric_advance(c->rig->fabric, INTERVAL);
	}
	ck_assert_uint_eq(c->trap_count, 2);
	ask(c, GET, SW0, SWITCH_INFO, 0);
	ck_assert_uint_eq(c->data[67] & 4, 4);
	ask(c, SET, SW0, SWITCH_INFO, 0);
	ck_assert_uint_eq(c->data[67] & 4, 0);
	console_free(c);
}

TEST(security_traps_go_before_informational_ones)
{
	struct console *c = managed(IB);
	struct port *port = rig_port(c->rig, "host1", 1);

	port_set_is_sm(port, true);
	trap_bad_key(port, VIOLATION_QKEY, &(struct bad_key){ 0xabcd, 3, 2, 0x11, 0x22, 5 });
	fabric_settle(c->rig->fabric);
	ck_assert_uint_eq(peek(c->trap, 64 + 4, 2), 258);
	ck_assert_uint_eq(peek(c->trap, 64 + 12, 8), 0x000300020000abcd);
	ck_assert_uint_eq(peek(c->trap, 64 + 20, 8), 0x5000001100000022);
	repress(c, "host1", peek(c->trap, 8, 8));
	fabric_advance(c->rig->fabric, INTERVAL);
	ck_assert_uint_eq(peek(c->trap, 64 + 4, 2), 144);
	ck_assert_uint_eq(peek(c->trap, 64 + 16, 4) & 2, 2);
	read_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 44, 6), 1);
	console_free(c);
}

TEST(fabric_that_no_manager_has_touched_sends_no_trap)
{
	struct console *c = console_new(rig_new_active(NULL, 1), OPA);

	link_hold(rig_port(c->rig, "sw0", 2), HOLD_UNPLUGGED);
	fabric_settle(c->rig->fabric);
	ck_assert_uint_eq(model_next_deadline(&c->rig->fabric->model), TIME_NEVER);
	console_free(c);
}

/* As hfi1's __subn_get_opa_portinfo(). */
TEST(a_hidden_mkey_is_shown_to_whoever_knows_it)
{
	struct console *c = managed(OPA);

	protect(c, 1, 0);
	c->mkey = KEY;
	read_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 112, 8), KEY);
	console_free(c);
}

/* As hfi1's check_mkey(). */
TEST(the_count_of_mkey_violations_stops_at_its_top)
{
	struct console *c = managed(OPA);

	protect(c, 2, 0);
	port_extras(rig_port(c->rig, "host1", 1))->violations[VIOLATION_MKEY] = 0xfffe;
	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(ask(c, GET, HOST1, PORT_INFO, ONE), NO_REPLY);
	c->mkey = KEY;
	read_port(c, HOST1, 1);
	ck_assert_uint_eq(peek(c->data, 30, 2), 0xffff);
	console_free(c);
}

/* PortStateChange is cleared by writing 1, so that a manager cannot lose a change unawares. */
LOOP_TEST(writing_zero_leaves_port_state_change_set, 2)
{
	struct console *c = managed(_i ? OPA : IB);
	size_t at = _i ? 67 : 11;

	link_request(rig_port(c->rig, "sw0", 2), LINK_POLL);
	ck_assert_int_eq(ask(c, GET, SW0, SWITCH_INFO, 0), OK);
	c->data[at] &= ~4;
	ck_assert_int_eq(ask(c, SET, SW0, SWITCH_INFO, 0), OK);
	ck_assert_uint_eq(c->data[at] & 4, 4);
	console_free(c);
}

static struct rig *rig_with_a_two_port_adapter(void)
{
	int fd = memfd_create("topology", 0);
	char path[32];

	dprintf(fd, "Ca 1 \"host0\"\n[1] \"two\"[1]\nCa 2 \"two\"\n[1] \"host0\"[1]\n");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	struct rig *rig = rig_new(path, 1);

	close(fd);
	return rig;
}

/* As subn_get_portinfo() of Linux's qib, whose adapters have two ports. */
TEST(an_open_port_is_no_way_round_the_mkey_of_the_other)
{
	struct console *c = console_new(rig_with_a_two_port_adapter(), IB);

	read_port(c, "\1", 2);
	poke(c->data, 0, 8, KEY);
	c->data[34] = 2 << 6;
	ck_assert_int_eq(write_port(c, "\1", 2), OK);
	ck_assert_int_eq(ask(c, GET, "\1", PORT_INFO, 1), OK);
	ck_assert_int_eq(ask(c, GET, "\1", PORT_INFO, 2), NO_REPLY);
	c->mkey = KEY;
	ck_assert_int_eq(ask(c, GET, "\1", PORT_INFO, 2), OK);
	console_free(c);
}
