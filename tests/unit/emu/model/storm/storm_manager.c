// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The simulation's manager. It writes whole tables, so a late answer does not lead it astray. */
#include "tests/unit/emu/model/storm/storm.h"
#include "tests/unit/mad/sma/console.h"

enum {
	PKEY_TABLE = 0x16,
	FORWARDING_TABLE = 0x19,
	PORT_STATE_INFO = 0x87,
	BUFFER_CONTROL = 0x8a,
};

/* Byte 3 of PortStateInfo. */
enum {
	TO_ARMED = 3,
	TO_ACTIVE = 4,
	TO_POLLING = 2 << 4,
	TO_DISABLED = 3 << 4,
};

#define PARTITION_ENFORCEMENT_AT 24
#define ENFORCE_BOTH_WAYS 0x0c

struct place {
	const char *path;
	uint8_t port;
};

/* Each cable, with the end first that stays within reach when it is down. */
static const struct place cables[][2] = {
	{ { HERE, 1 }, { SW0, 1 } },	 { { SW0, 47 }, { SW1, 47 } },
	{ { SW0, 48 }, { SW1, 48 } },	 { { SW0, 2 }, { HOST1, 1 } },
	{ { SW1, 1 }, { SW1 "\1", 1 } }, { { SW1, 2 }, { SW1 "\2", 1 } },
};

#define FIRST_EDGE 3 /* from here on they lead to the other hosts */

/* On a wire, it waits for the answer until the MAD's timeout. */
static int ask_and_wait(struct storm *storm, uint8_t method, const char *path, uint16_t attribute,
			uint32_t modifier)
{
	struct fabric *fabric = storm->rig->fabric;

	ask(storm->manager, method, path, attribute, ONE | modifier);
	for (int i = 0; fabric->model.wire && storm->manager->status == NO_REPLY && i < 10; i++)
		fabric_advance(fabric, NS_PER_MS / 10);
	return storm->manager->status;
}

static void set(struct storm *storm, const char *path, uint16_t attribute, uint32_t modifier,
		const uint8_t *data, size_t size)
{
	struct console *console = storm->manager;

	memset(console->data, 0, sizeof(console->data));
	memcpy(console->data, data, size);
	ask_and_wait(storm, SET, path, attribute, modifier);
}

static void set_state(struct storm *storm, const struct place *place, uint8_t state)
{
	set(storm, place->path, PORT_STATE_INFO, START | place->port, (uint8_t[]){ 0, 0, 0, state },
	    4);
}

/* An adapter will not arm without. */
static void give_credits(struct storm *storm, const struct place *place)
{
	uint8_t table[4 + 4 * DATA_VLS] = { 0 };

	for (size_t vl = 0; vl < DATA_VLS; vl++)
		table[4 + 4 * vl] = 1;
	set(storm, place->path, BUFFER_CONTROL, place->port, table, sizeof(table));
}

static void set_partition(struct storm *storm, const struct place *place, uint16_t pkey)
{
	const uint8_t table[] = { pkey >> 8, pkey, 0x7f, 0xff, 0xff, 0xff };

	set(storm, place->path, PKEY_TABLE, place->port << 16, table, sizeof(table));
}

/* The hosts have LIDs 1 to 4, and the switches 5 and 6. With a `lid` of 0 the table is right. */
static void set_routes(struct storm *storm, bool far_switch, uint8_t lid, uint8_t exit)
{
	uint8_t trunk = 47 + draw(storm, 2);
	uint8_t tables[2][7] = { { 0, 1, 2, trunk, trunk, 0, trunk },
				 { 0, trunk, trunk, 1, 2, trunk, 0 } };

	tables[far_switch][lid] = exit;
	set(storm, far_switch ? SW1 : SW0, FORWARDING_TABLE, 0, tables[far_switch], 7);
}

void manager_start(struct storm *storm)
{
	struct console *console = storm->manager = console_new(storm->rig, OPA);

	if (storm->manager_is_alone) {
		console->port->capabilities |= PORT_CAP_IS_SM;
		port_announce(console->port, PORT_EVENT_OTHER);
	}
	for (size_t i = 2 * FIRST_EDGE; i < 2 * ARRAY_SIZE(cables); i++) {
		const struct place *place = &cables[i / 2][i % 2];

		read_port(console, place->path, place->port);
		console->data[PARTITION_ENFORCEMENT_AT] |= ENFORCE_BOTH_WAYS;
		ck_assert_int_eq(write_port(console, place->path, place->port), OK);
	}
}

void manager_misroute(struct storm *storm)
{
	static const uint8_t exits[] = { 1, 2, 47, 48, LFT_NO_ROUTE };
	bool far_switch = draw(storm, 2);
	uint8_t lid = 1 + draw(storm, 4);

	set_routes(storm, far_switch, lid, exits[draw(storm, ARRAY_SIZE(exits))]);
}

/* Into another partition, or to limited membership. */
void manager_repartition(struct storm *storm)
{
	const struct place *ends =
		cables[FIRST_EDGE + draw(storm, ARRAY_SIZE(cables) - FIRST_EDGE)];
	uint16_t pkey = draw(storm, 2) ? 0x8002 : 0x0001;

	set_partition(storm, &ends[draw(storm, 2)], pkey);
}

/* Its own link is only bounced: while that is down, the port lacks the key that it sends with. */
void manager_take_link_down(struct storm *storm)
{
	size_t cable = draw(storm, ARRAY_SIZE(cables));

	set_state(storm, cables[cable], cable && draw(storm, 2) ? TO_DISABLED : TO_POLLING);
}

/* A late answer to another question can only cause a needless bounce. */
static bool is_disabled(struct storm *storm, const struct place *place)
{
	return ask_and_wait(storm, GET, place->path, PORT_STATE_INFO, place->port) == OK &&
	       (storm->manager->data[3] & 0xf0) == TO_DISABLED;
}

void manager_sweep(struct storm *storm)
{
	for (size_t i = 0; i < ARRAY_SIZE(cables); i++) {
		if (is_disabled(storm, cables[i]))
			set_state(storm, cables[i], TO_POLLING);
		if (!i || i >= FIRST_EDGE)
			give_credits(storm, &cables[i][i > 0]);
		for (int step = 0; step < 4; step++)
			set_state(storm, &cables[i][step % 2], step < 2 ? TO_ARMED : TO_ACTIVE);
		for (int end = 0; end < 2; end++)
			set_partition(storm, &cables[i][end], PKEY_DEFAULT);
	}
	set_routes(storm, false, 0, LFT_NO_ROUTE);
	set_routes(storm, true, 0, LFT_NO_ROUTE);
}

/* It has no SA, so IPoIB can join its group only once static routing answers again. */
void manager_resign(struct storm *storm)
{
	storm->manager->port->capabilities &= ~PORT_CAP_IS_SM;
	port_announce(storm->manager->port, PORT_EVENT_OTHER);
	fabric_advance(storm->rig->fabric, 100 * NS_PER_S);
}

void manager_end(struct storm *storm)
{
	console_leave(storm->manager);
}
