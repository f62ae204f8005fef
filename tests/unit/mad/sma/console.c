// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/mad/sma/console.h"

static size_t data_offset(const uint8_t *mad)
{
	if (mad[0] == IB)
		return 64;
	return mad[1] == 0x81 ? 176 : mad[1] == 1 ? 32 : 24;
}

static void receive(struct mad_agent *agent, const struct mad_message *message)
{
	struct console *console = agent->params.owner;
	const uint8_t *mad = message->data;

	if (mad[3] == 5) {
		memcpy(console->trap, mad, sizeof(console->trap));
		console->trap_count++;
		return;
	}
	console->status = peek(mad, 4, 2) & 0x7fff;
	console->length = message->length - data_offset(mad);
	memset(console->data, 0, sizeof(console->data));
	memcpy(console->data, mad + data_offset(mad), console->length);
}

static struct mad_agent *add_agent(struct console *console, struct mad_agent_params params)
{
	struct mad_agent *agent;

	params.receive = receive;
	params.owner = console;
	params.name = "test";
	ck_assert_int_eq(mad_agent_register(console->port, &params, &agent), 0);
	return agent;
}

struct console *console_new(struct rig *rig, uint8_t dialect)
{
	struct console *console = xcalloc(1, sizeof(*console));

	console->rig = rig;
	console->port = rig_port(rig, "host0", 1);
	console->dialect = dialect;
	console->gsi = add_agent(console, (struct mad_agent_params){ .qpn = 1 });
	console->smi = add_agent(console, (struct mad_agent_params){ .class = 1,
								     .class_version = dialect,
								     .methods = { BIT(5) } });
	return console;
}

void console_leave(struct console *console)
{
	mad_agent_unregister(console->smi);
	mad_agent_unregister(console->gsi);
	free(console);
}

void console_free(struct console *console)
{
	struct rig *rig = console->rig;

	console_leave(console);
	rig_free(rig);
}

static void fill(const struct console *console, uint8_t *mad, uint8_t class, uint8_t method,
		 uint16_t id, uint32_t modifier)
{
	mad[0] = console->dialect;
	mad[1] = class;
	mad[2] = console->class_version ?: console->dialect;
	mad[3] = method;
	poke(mad, 16, 2, id);
	poke(mad, 20, 4, modifier);
	if (class != 4)
		poke(mad, 24, 8, console->mkey);
	memcpy(mad + data_offset(mad), console->data,
	       console->dialect == IB ? 64 : MAD_SIZE_OPA - data_offset(mad));
}

static int exchange(struct console *console, struct mad_agent *agent, uint8_t *mad, uint32_t lid)
{
	bool expects_reply = mad[3] != 7;
	struct mad_message message = {
		.address = { lid, agent->params.qpn, agent->params.qpn ? MAD_QKEY_GSI : 0,
			     .pkey_index = 2 },
		.data = mad,
		.length = console->dialect == IB ? MAD_SIZE_IB : MAD_SIZE_OPA,
		.timeout_ms = expects_reply,
	};

	if (expects_reply)
		poke(mad, 8, 8, mad_next_tid(agent));
	console->status = NO_REPLY;
	ck_assert_int_eq(mad_send(agent, &message), 0);
	fabric_settle(console->rig->fabric);
	return console->status;
}

int ask(struct console *console, uint8_t method, const char *path, uint16_t id, uint32_t modifier)
{
	uint8_t mad[MAD_SIZE_OPA] = { 0 };
	bool opa = console->dialect == OPA;

	fill(console, mad, 0x81, method, id, modifier);
	memset(mad + 32, 0xff, opa ? 8 : 4);
	for (; *path; path++)
		mad[(opa ? 40 : 128) + ++mad[7]] = *path;
	return exchange(console, console->smi, mad, LID_PERMISSIVE);
}

static uint32_t lid_of(const struct console *console, const char *node)
{
	return end_port(rig_port(console->rig, node, 1))->lid;
}

int ask_pma(struct console *console, uint8_t method, const char *node, uint16_t id,
	    uint32_t modifier)
{
	uint8_t mad[MAD_SIZE_OPA] = { 0 };

	fill(console, mad, 4, method, id, modifier);
	return exchange(console, console->gsi, mad, lid_of(console, node));
}

void read_port(struct console *console, const char *path, uint8_t port)
{
	bool opa = console->dialect == OPA;

	ck_assert_int_eq(ask(console, GET, path, PORT_INFO, port | (opa ? ONE : 0)), OK);
	if (opa) {
		console->data[19] = 0;
	} else {
		console->data[32] &= 0xf0;
		console->data[33] &= 0x0f;
	}
}

int write_port(struct console *console, const char *path, uint32_t port)
{
	return ask(console, SET, path, PORT_INFO, port | (console->dialect == OPA ? ONE : 0));
}

void repress(struct console *console, const char *node, uint64_t tid)
{
	uint8_t mad[MAD_SIZE_OPA] = { 0 };

	fill(console, mad, 1, 7, 2, 0);
	poke(mad, 8, 8, tid);
	exchange(console, console->smi, mad, lid_of(console, node));
}
