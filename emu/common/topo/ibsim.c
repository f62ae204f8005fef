/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/ibsim.h"

#include "emu/common/topo/state.h"

#define WHOLE_NODE UINT64_MAX

struct ibsim_command {
	struct topo_place place;
	struct quoted module;
	const char *line;
};

bool take_quoted(const char **cursor, struct quoted *quoted)
{
	if (!take_char(cursor, '"'))
		return false;
	quoted->text = *cursor;
	quoted->length = strcspn(*cursor, "\"\n");
	*cursor += quoted->length;
	return take_char(cursor, '"');
}

bool take_enclosed(const char **cursor, const char *brackets, int base, uint64_t *number)
{
	const char *next = *cursor;
	uint64_t value;

	if (!take_char(&next, brackets[0]) || !take_number(&next, base, &value) ||
	    !take_char(&next, brackets[1]))
		return false;
	*number = value;
	*cursor = next;
	return true;
}

static struct quoted in_module(const struct ibsim *ibsim, const char *joint, struct quoted name)
{
	char *text = xasprintf("%.*s%s%.*s", (int)ibsim->module.length, ibsim->module.text ?: "",
			       joint, (int)name.length, name.text);

	return (struct quoted){ topo_keep(ibsim->listing->builder, text), strlen(text) };
}

struct quoted ibsim_full_name(const struct ibsim *ibsim, struct quoted name)
{
	if (!ibsim->module.length)
		return name;
	if (name.length && *name.text == '@')
		return in_module(ibsim, "", name);
	if (memchr(name.text, '@', name.length) || memchr(name.text, '#', name.length))
		return name;
	return in_module(ibsim, "#", name);
}

bool ibsim_add_alias(struct ibsim *ibsim, struct quoted name, const struct topo_half *half)
{
	struct quoted full = in_module(ibsim, "@", name);
	int other = topo_map_get(ibsim->alias_names, full.text, full.length);

	if (other >= 0)
		return topo_fail(ibsim->listing->builder,
				 "duplicate alias \"%.64s\": line %u has it too", full.text,
				 ibsim->aliases[other].place.line);
	topo_map_put(&ibsim->alias_names, full.text, full.length, ibsim->alias_count);
	APPEND(ibsim->aliases, ibsim->alias_count, *half);
	return true;
}

static const struct topo_half *find_alias(const struct ibsim *ibsim, const char *name,
					  size_t length)
{
	int index = topo_map_get(ibsim->alias_names, name, length);

	return index < 0 ? NULL : &ibsim->aliases[index];
}

/* An alias becomes the other half of the cable that names it. */
static void resolve_aliases(struct ibsim *ibsim)
{
	struct topo_listing *listing = ibsim->listing;

	for (size_t i = 0, count = listing->count; i < count; i++) {
		struct topo_half *half = &listing->halves[i];
		const struct topo_half *alias =
			find_alias(ibsim, half->far_name, half->far_name_length);

		if (!alias)
			continue;

		struct topo_half back = *alias;

		half->far_name = NULL;
		half->far_node = alias->near.node;
		half->far_port = alias->near.port;
		back.far_node = half->near.node;
		back.far_port = half->near.port;
		topo_listing_add(listing, &back);
	}
}

/* The state of the console while commands run. */
struct console {
	struct ibsim *ibsim;
	struct topo_builder *builder;
	struct topo_map *former_peers; /* by end_key(): where ReLink leads, or -1 */
	const char *cursor;
	uint32_t node; /* that the command names */
	uint64_t port; /* or WHOLE_NODE */
};

static int end_key(struct topo_end end)
{
	return end.node << 8 | end.port;
}

static bool take_target(struct console *console)
{
	struct quoted name;

	if (!take_quoted(&console->cursor, &name))
		return false;
	name = ibsim_full_name(console->ibsim, name);

	const struct topo_half *alias = find_alias(console->ibsim, name.text, name.length);
	int node = alias ? (int)alias->near.node :
			   topo_listing_find(console->ibsim->listing, name.text, name.length);

	if (node < 0)
		return topo_fail(console->builder, "the file has no node \"%.*s\"",
				 (int)name.length, name.text);
	console->node = node;
	console->port = alias ? alias->near.port : WHOLE_NODE;
	if (!take_enclosed(&console->cursor, "[]", 0, &console->port))
		return true;
	return (!console->port && topo_node(console->builder, node)->is_switch) ||
	       topo_check_port(console->builder, node, console->port);
}

static struct topo_end target_end(const struct console *console)
{
	return (struct topo_end){ console->node, console->port };
}

static struct topo_port *addressed_port(const struct console *console)
{
	struct topo_node *node = topo_node(console->builder, console->node);

	return &node->ports[node->is_switch ? 0 : console->port];
}

/* A switch's port 0 has no cable, and stands for all ports here. */
#define for_each_target_end(console, end)                                                 \
	for (struct topo_end end = { (console)->node, 1 };                                \
	     end.port <= topo_node((console)->builder, end.node)->port_count; end.port++) \
		if ((console)->port == WHOLE_NODE || !(console)->port ||                  \
		    (console)->port == end.port)

static bool run_link(struct console *console)
{
	struct topo_end near = target_end(console);

	if (console->port == WHOLE_NODE || !take_target(console) || console->port == WHOLE_NODE)
		return false;

	struct topo_port *a = topo_port_at(console->builder, near),
			 *b = topo_port_at(console->builder, target_end(console));

	topo_map_put_guid(&console->former_peers, end_key(near), -1);
	topo_map_put_guid(&console->former_peers, end_key(target_end(console)), -1);
	return topo_connect(
		console->builder, near, target_end(console),
		(struct topo_rate){ MIN(a->width, b->width), MIN(a->lane_mbps, b->lane_mbps) });
}

static bool run_unlink(struct console *console)
{
	for_each_target_end(console, end) {
		const struct topo_end *peer =
			topology_peer(console->builder->topology, end.node, end.port);

		if (!peer)
			continue;
		topo_map_put_guid(&console->former_peers, end_key(end), end_key(*peer));
		topo_map_put_guid(&console->former_peers, end_key(*peer), end_key(end));
		topo_disconnect(console->builder, end);
	}
	return true;
}

static bool run_relink(struct console *console)
{
	for_each_target_end(console, end) {
		int key = topo_map_get_guid(console->former_peers, end_key(end));

		if (key >= 0)
			topo_connect(console->builder, end,
				     (struct topo_end){ key >> 8, key & 0xff },
				     (struct topo_rate){ 0 });
	}
	return true;
}

static bool run_clear(struct console *console)
{
	struct topo_node *node = topo_node(console->builder, console->node);

	for (unsigned int number = 0; number <= node->port_count; number++)
		if (console->port == WHOLE_NODE || console->port == number)
			topo_set_lid(console->builder, &node->ports[number], 0, 0);
	return run_unlink(console);
}

static bool run_guid(struct console *console)
{
	struct topo_node *node = topo_node(console->builder, console->node);
	bool is_of_port = !node->is_switch && console->port != WHOLE_NODE;

	return take_number(&console->cursor, 0,
			   is_of_port ? &node->ports[console->port].guid : &node->guid);
}

static bool run_baselid(struct console *console)
{
	uint64_t lid, lmc;

	if (console->port == WHOLE_NODE || !take_number(&console->cursor, 0, &lid))
		return false;
	lmc = addressed_port(console)->lmc;
	take_number(&console->cursor, 0, &lmc);
	return topo_set_lid(console->builder, addressed_port(console), lid, lmc);
}

static bool run_error(struct console *console)
{
	uint64_t percent, attribute = 0;

	if (!take_number(&console->cursor, 0, &percent) || percent > 100)
		return false;
	if (take_number(&console->cursor, 0, &attribute) && attribute > UINT16_MAX)
		return false;
	for_each_target_end(console, end) {
		struct topo_port_state *state =
			topo_port_state(&topo_port_at(console->builder, end)->state);

		state->drop_percent = percent;
		state->drop_attribute = attribute;
	}
	if (percent)
		topo_warn(console->builder,
			  "Error becomes a fault that also drops what only passes through the "
			  "port: see 'softhfi fault show'");
	return true;
}

/* The fields of PortCounters and PortCountersExtended. */
static const struct {
	const char *name;
	enum counter counter;
} counters[] = {
	{ "SymbolErrorCounter", COUNTER_symbol_errors },
	{ "LinkErrorRecoveryCounter", COUNTER_link_error_recovery },
	{ "LinkDownedCounter", COUNTER_link_downed },
	{ "PortRcvErrors", COUNTER_rcv_errors },
	{ "PortRcvRemotePhysicalErrors", COUNTER_rcv_remote_physical_errors },
	{ "PortRcvSwitchRelayErrors", COUNTER_rcv_switch_relay_errors },
	{ "PortXmitDiscards", COUNTER_xmit_discards },
	{ "PortXmitConstraintErrors", COUNTER_xmit_constraint_errors },
	{ "PortRcvConstraintErrors", COUNTER_rcv_constraint_errors },
	{ "LocalLinkIntegrityErrors", COUNTER_local_link_integrity_errors },
	{ "ExcessiveBufferOverrunErrors", COUNTER_excessive_buffer_overruns },
	{ "VL15Dropped", COUNTER_vl15_dropped },
	{ "PortXmitData", COUNTER_xmit_data },
	{ "PortRcvData", COUNTER_rcv_data },
	{ "PortXmitPkts", COUNTER_xmit_packets },
	{ "PortRcvPkts", COUNTER_rcv_packets },
	{ "PortXmitWait", COUNTER_xmit_wait },
	{ "PortMulticastXmitPkts", COUNTER_multicast_xmit_packets },
	{ "PortMulticastRcvPkts", COUNTER_multicast_rcv_packets },
};

/* In the units in which perfquery shows it again. */
static unsigned int unit_of(const struct topo_node *node, enum counter counter)
{
	if (counter != COUNTER_xmit_data && counter != COUNTER_rcv_data)
		return 1;
	return node->vendor_id == TOPO_VENDOR_INTEL && node->device_id == TOPO_DEVICE_HFI ?
		       FLIT_SIZE :
		       WORD_SIZE;
}

static bool run_performance_set(struct console *console)
{
	const char *name = skip_blanks(console->cursor), *field = strchr(name, '.'),
		   *equals = strchr(name, '=');
	uint64_t value;

	if (console->port == WHOLE_NODE || !field || !equals || equals < field)
		return false;
	console->cursor = equals + 1;
	if (!take_number(&console->cursor, 0, &value))
		return false;
	field++;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (!take_word(&field, counters[i].name))
			continue;
		topo_set_counter(
			&topo_port_at(console->builder, target_end(console))->state,
			counters[i].counter, value,
			unit_of(topo_node(console->builder, console->node), counters[i].counter));
		return true;
	}
	topo_warn(console->builder, "the counter %.*s cannot be set, and is left out",
		  (int)(equals - name), name);
	return true;
}

/* Those without `run` print something, or concern ibsim's own clients. */
static const struct command {
	const char *name, *usage;
	bool (*run)(struct console *console);
} commands[] = {
	{ "Link", "\"NODE\"[PORT] \"NODE\"[PORT]", run_link },
	{ "Unlink", "\"NODE\", or \"NODE\"[PORT]", run_unlink },
	{ "ReLink", "\"NODE\", or \"NODE\"[PORT]", run_relink },
	{ "Clear", "\"NODE\", or \"NODE\"[PORT]", run_clear },
	{ "Guid", "\"NODE\" GUID, or \"NODE\"[PORT] GUID", run_guid },
	{ "Baselid", "\"NODE\"[PORT] LID, and perhaps an LMC", run_baselid },
	{ "Error", "\"NODE\"[PORT] PERCENT, and perhaps an attribute", run_error },
	{ "PerformanceSet", "\"NODE\"[PORT] ATTRIBUTE.FIELD=VALUE", run_performance_set },
	{ "Start" },
	{ "Dump" },
	{ "Route" },
	{ "Verbose" },
	{ "Wait" },
	{ "Attached" },
	{ "X" },
	{ "Help" },
	{ "?" },
	{ "Quit" },
};

static const struct command *take_command(const char **cursor)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (take_word(cursor, commands[i].name))
			return &commands[i];
	return NULL;
}

bool ibsim_is_command(const char *line)
{
	return take_char(&line, '!') || take_command(&line);
}

void ibsim_add_command(struct ibsim *ibsim, const char *line)
{
	APPEND(ibsim->commands, ibsim->command_count,
	       (struct ibsim_command){ ibsim->listing->builder->at, ibsim->module, line });
}

static bool is_at_end(const char *cursor)
{
	return !*skip_blanks(cursor) || take_char(&cursor, '#');
}

static void run(struct console *console, const struct ibsim_command *line)
{
	console->builder->at = line->place;
	console->ibsim->module = line->module;
	console->cursor = line->line;

	const struct command *command = take_command(&console->cursor);

	if (!command && !is_at_end(console->cursor))
		topo_warn(console->builder, "ibsim has no command \"%.40s\", so it is skipped",
			  skip_blanks(line->line));
	if (command && command->run &&
	    !(take_target(console) && command->run(console) && is_at_end(console->cursor)))
		topo_fail(console->builder, "expected %s %s", command->name, command->usage);
}

void ibsim_finish(struct ibsim *ibsim)
{
	struct console console = { .ibsim = ibsim, .builder = ibsim->listing->builder };

	resolve_aliases(ibsim);
	topo_listing_lay(ibsim->listing);
	for (size_t i = 0; !console.builder->error && i < ibsim->command_count; i++)
		run(&console, &ibsim->commands[i]);
	topo_listing_free(ibsim->listing);
	topo_map_free(console.former_peers);
	topo_map_free(ibsim->alias_names);
	free(ibsim->aliases);
	free(ibsim->commands);
}
