// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Each row is worked out from the clause it names, and the bytes are placed by number. */
#include "mad/core/smi.h"
#include "tests/unit/unit.h"

enum {
	ADAPTER,
	SWITCH
};
enum {
	OUT,
	BACK
};
enum {
	SEND,
	RECEIVE
};
#define ANY 0xffff /* the permissive LID */
#define OWN_PORT 1
#define SWITCH_PORTS 48

/* The initial path is 1, 47, 3 and the return path 1, 9, 48, unless `odd_port` replaces all. */
static const struct rule {
	const char *clause;
	int node, direction, when;
	uint8_t pointer, count;
	uint16_t dr_slid, dr_dlid;
	enum smi_action action;
	uint8_t pointer_after;
	uint32_t next; /* port or LID */
	uint8_t recorded_at; /* where the return path now has the arrival port */
	int odd_port;
} rules[] = {
	{ "C14-6", ADAPTER, OUT, SEND, 0, 64, ANY, ANY, SMI_BAD_HOP_COUNT },
	{ "C14-6", SWITCH, BACK, RECEIVE, 2, 200, ANY, ANY, SMI_BAD_HOP_COUNT },
	{ "C14-9:1", ADAPTER, OUT, SEND, 0, 3, ANY, ANY, SMI_EXIT, 1, 1 },
	{ "C14-9:1, another port", ADAPTER, OUT, SEND, 0, 3, ANY, ANY, SMI_BAD_PORT,
	  .odd_port = 2 },
	{ "C14-9:1, pointer not moved", SWITCH, OUT, RECEIVE, 0, 3, ANY, ANY, SMI_BAD_HOP_POINTER },
	{ "C14-9:1, by LID first", ADAPTER, OUT, SEND, 0, 3, 5, ANY, SMI_BY_LID, 0, 0 },
	{ "C14-9:1, after the LID part", SWITCH, OUT, RECEIVE, 0, 3, 5, ANY, SMI_EXIT, 1, 1 },
	{ "C14-9:1, LID part to an adapter", ADAPTER, OUT, RECEIVE, 0, 3, 5, ANY,
	  SMI_NOT_A_SWITCH },
	{ "C14-9:2", SWITCH, OUT, RECEIVE, 1, 3, ANY, ANY, SMI_EXIT, 2, 47, 1 },
	{ "C14-9:2", SWITCH, OUT, RECEIVE, 2, 3, ANY, ANY, SMI_EXIT, 3, 3, 2 },
	{ "C14-9:2, adapter", ADAPTER, OUT, RECEIVE, 1, 3, ANY, ANY, SMI_NOT_A_SWITCH },
	{ "C14-9:2, adapter", ADAPTER, OUT, SEND, 1, 3, ANY, ANY, SMI_NOT_A_SWITCH },
	{ "C14-9:2, no such port", SWITCH, OUT, RECEIVE, 1, 3, ANY, ANY, SMI_BAD_PORT,
	  .odd_port = 49 },
	{ "C14-9:3", ADAPTER, OUT, RECEIVE, 3, 3, ANY, ANY, SMI_HERE, 4, 0, 3 },
	{ "C14-9:3, local", ADAPTER, OUT, SEND, 0, 0, ANY, ANY, SMI_HERE, 1 },
	{ "C14-9:3, on by LID", SWITCH, OUT, RECEIVE, 2, 2, ANY, 7, SMI_BY_LID, 3, 7, 2 },
	{ "C14-9:3, adapter", ADAPTER, OUT, RECEIVE, 2, 2, ANY, 7, SMI_NOT_A_SWITCH },
	{ "C14-9:4", ADAPTER, OUT, RECEIVE, 3, 2, ANY, 7, SMI_HERE, 3 },
	{ "C14-9:5", SWITCH, OUT, RECEIVE, 4, 2, ANY, ANY, SMI_BAD_HOP_POINTER },
	{ "C14-13:1", ADAPTER, BACK, SEND, 2, 1, ANY, ANY, SMI_EXIT, 1, 1 },
	{ "C14-13:1", SWITCH, BACK, SEND, 4, 3, ANY, ANY, SMI_EXIT, 3, 48 },
	{ "C14-13:1, another port", ADAPTER, BACK, SEND, 4, 3, ANY, ANY, SMI_BAD_PORT },
	{ "C14-13:1, by LID first", ADAPTER, BACK, SEND, 3, 2, ANY, 7, SMI_BY_LID, 3, 0 },
	{ "C14-13:1, after the LID part", SWITCH, BACK, RECEIVE, 3, 2, ANY, 7, SMI_EXIT, 2, 9 },
	{ "C14-13:2", SWITCH, BACK, RECEIVE, 3, 3, ANY, ANY, SMI_EXIT, 2, 9 },
	{ "C14-13:2, adapter", ADAPTER, BACK, RECEIVE, 2, 3, ANY, ANY, SMI_NOT_A_SWITCH },
	{ "C14-13:2, no such port", SWITCH, BACK, RECEIVE, 2, 3, ANY, ANY, SMI_BAD_PORT,
	  .odd_port = 49 },
	{ "C14-13:3", ADAPTER, BACK, RECEIVE, 1, 3, ANY, ANY, SMI_HERE, 0 },
	{ "C14-13:3, on by LID", SWITCH, BACK, RECEIVE, 1, 3, 5, ANY, SMI_BY_LID, 0, 5 },
	{ "C14-13:3, adapter", ADAPTER, BACK, RECEIVE, 1, 3, 5, ANY, SMI_NOT_A_SWITCH },
	{ "C14-13:4", ADAPTER, BACK, RECEIVE, 0, 3, 5, ANY, SMI_HERE, 0 },
	{ "C14-13:5", SWITCH, BACK, RECEIVE, 5, 3, ANY, ANY, SMI_BAD_HOP_POINTER },
};

static void put_lid(uint8_t *at, uint16_t lid, bool opa)
{
	if (opa) {
		at[0] = at[1] = lid == ANY ? 0xff : 0;
		at += 2;
	}
	at[0] = lid >> 8;
	at[1] = lid;
}

LOOP_TEST(rule_holds_in_both_dialects, 2 * ARRAY_SIZE(rules))
{
	const struct rule *rule = &rules[_i / 2];
	bool opa = _i % 2;
	uint8_t smp[256] = { [4] = rule->direction << 7, [6] = rule->pointer, [7] = rule->count };
	uint8_t *initial = smp + (opa ? 40 : 128), *back = smp + (opa ? 104 : 192);
	uint8_t arrival = rule->node == SWITCH ? 33 : OWN_PORT, expected_back[64];

	put_lid(smp + 32, rule->dr_slid, opa);
	put_lid(smp + (opa ? 36 : 34), rule->dr_dlid, opa);
	memcpy(initial, (uint8_t[]){ 0, 1, 47, 3 }, 4);
	memcpy(back, (uint8_t[]){ 0, 1, 9, 48 }, 4);
	if (rule->odd_port)
		memset(rule->direction == OUT ? initial : back, rule->odd_port, 4);
	memcpy(expected_back, back, 64);
	if (rule->recorded_at)
		expected_back[rule->recorded_at] = arrival;

	struct smi_view view = smi_view(smp, opa);
	struct smi_place place = { rule->node, rule->node == SWITCH ? SWITCH_PORTS : 1, arrival };
	struct smi_verdict verdict = (rule->when == SEND ? smi_send : smi_receive)(&view, place);

	ck_assert_msg(verdict.action == rule->action, "%s: action %d", rule->clause,
		      verdict.action);
	if (smi_discards(verdict.action))
		return;
	ck_assert_msg(smp[6] == rule->pointer_after, "%s: pointer %d", rule->clause, smp[6]);
	ck_assert_uint_eq(verdict.action == SMI_EXIT ? verdict.port : verdict.dlid, rule->next);
	ck_assert_mem_eq(back, expected_back, 64);
}
