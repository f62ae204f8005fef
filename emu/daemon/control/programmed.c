// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The tables of `softhfi show` that a manager programs: routes, partitions and virtual lanes. */
#include "emu/daemon/control/control.h"
#include "emu/daemon/daemon.h"
#include "emu/model/fabric/fabric.h"

#define ENTRIES_PER_SLICE 256
/* The command holds all rows to align them, at about 1 KiB each. */
#define MAX_ROUTES_OF_FABRIC 250000
#define IB_SLS 16

/* Writes the numbers of the bits that are set, from `first`: "1,3-5". */
static void table_set(struct table *table, const char *key, const uint64_t *words, size_t count,
		      unsigned int first)
{
	char text[MFT_WORDS * 64 * sizeof("255")] = "", *end = text;
	bool before = false;

	for (unsigned int bit = 0; bit < count * 64; bit++) {
		bool now = words[bit / 64] & BIT(bit % 64);
		bool next = bit + 1 < count * 64 && words[(bit + 1) / 64] & BIT((bit + 1) % 64);

		if (now && !before)
			end += sprintf(end, "%s%u", end == text ? "" : ",", first + bit);
		else if (now && !next)
			end += sprintf(end, "-%u", first + bit);
		before = now;
	}
	table_text(table, key, "%s", text);
}

static bool admits_switches(struct request *request, const struct node *node)
{
	return !node || node_is_switch(node) ||
	       request_invalid(request, "%s is no switch, and forwards nothing", node->name);
}

static uint32_t lft_end(const struct node *node)
{
	return node->sw ? MIN(node->sw->lft_size, node->sw->lft_top + 1) : 0;
}

static bool admits_lft(struct request *request, const struct node *node)
{
	const struct fabric *fabric = request->daemon->fabric;
	size_t routes = 0;

	for (size_t i = 0; !node && i < fabric->node_count; i++)
		for (uint32_t lid = 0;
		     routes <= MAX_ROUTES_OF_FABRIC && lid < lft_end(fabric->nodes[i]); lid++)
			routes += switch_lookup(fabric->nodes[i]->sw, lid) != LFT_NO_ROUTE;
	if (routes > MAX_ROUTES_OF_FABRIC)
		return request_refuse(request,
				      "the switches have more than %d routes; name one switch",
				      MAX_ROUTES_OF_FABRIC);
	return admits_switches(request, node);
}

/* Who had each LID when the listing began. */
struct owners {
	uint32_t count;
	uint32_t by_lid[]; /* a node's index plus 1, or 0 */
};

static struct owners *find_owners(const struct fabric *fabric)
{
	uint32_t count = 0;

	for (size_t i = 0; i < fabric->node_count; i++)
		count = MAX(count, lft_end(fabric->nodes[i]));

	struct owners *owners = xcalloc(1, sizeof(*owners) + count * sizeof(*owners->by_lid));

	owners->count = count;
	for (size_t i = 0; i < fabric->node_count; i++) {
		const struct node *node = fabric->nodes[i];
		unsigned int last = node_is_switch(node) ? 0 : node->port_count;

		for (unsigned int number = 0; number <= last && !node_is_removed(node); number++)
			for (uint32_t lid = node->ports[number].lid;
			     lid < count && port_has_lid(&node->ports[number], lid); lid++)
				owners->by_lid[lid] = i + 1;
	}
	return owners;
}

static void list_route(struct table *table, const struct fabric *fabric, const struct node *node,
		       uint32_t lid)
{
	const struct owners *owners = *table_memory(table);
	uint32_t owner = lid < owners->count ? owners->by_lid[lid] : 0;
	uint8_t number = switch_lookup(node->sw, lid);
	const uint64_t *group = switch_group(node, lid);

	table_row(table);
	table_number(table, "lid", lid);
	table_text(table, "destination", "%s", owner ? fabric->nodes[owner - 1]->name : "");
	table_number(table, "port", number);
	if (number && number <= node->port_count && node->ports[number].end->peer)
		table_text(table, "peer", "%s", node->ports[number].end->peer->node->name);
	else
		table_text(table, "peer", "%s", "");
	if (group)
		table_set(table, "adaptive", group, MFT_WORDS, 1);
}

static void list_lft(struct table *table, struct daemon *daemon, struct node *node)
{
	if (!*table_memory(table))
		*table_memory(table) = find_owners(daemon->fabric);

	size_t lid, end = table_slice(table, lft_end(node), ENTRIES_PER_SLICE, &lid);

	for (; lid < end; lid++)
		if (switch_lookup(node->sw, lid) != LFT_NO_ROUTE)
			list_route(table, daemon->fabric, node, lid);
}

REGISTER(control_tables, struct control_table, lft) = { "lft", list_lft, .admits = admits_lft };

static void list_mft(struct table *table, struct daemon *daemon, struct node *node)
{
	static const uint64_t none[MFT_WORDS];

	if (!node->sw)
		return;

	size_t index, end = table_slice(table, node->sw->mft_size, ENTRIES_PER_SLICE, &index);

	for (; index < end; index++) {
		const uint64_t *ports =
			switch_lookup_multicast(node->sw, LID_MULTICAST_BASE + index);

		if (!ports || !memcmp(ports, none, sizeof(none)))
			continue;
		table_row(table);
		table_text(table, "mlid", "%#x", lid_to_16(LID_MULTICAST_BASE + index));
		table_set(table, "ports", ports, MFT_WORDS, 0);
	}
}

REGISTER(control_tables, struct control_table, mft) = { "mft", list_mft,
							.admits = admits_switches };

/* A switch's port 0, and the ports that have a cable. */
static bool is_in_use(const struct port *port)
{
	return port->number ? port->end->peer != NULL : node_is_switch(port->node);
}

static void list_pkeys(struct table *table, struct daemon *daemon, struct node *node)
{
	static const char *const enforced[] = { "no", "in", "out", "both" };

	for (const struct port *port = node->ports; port <= node->ports + node->port_count;
	     port++) {
		for (unsigned int i = 0; is_in_use(port) && i < port_pkey_count(port); i++) {
			uint16_t pkey = port->tables->pkeys[i];

			if (!(pkey & PKEY_BASE))
				continue;
			table_row(table);
			table_number(table, "port", port->number);
			table_number(table, "index", i);
			table_text(table, "pkey", "0x%04x", pkey);
			table_text(table, "member", "%s",
				   pkey & PKEY_FULL_MEMBER ? "full" : "limited");
			if (node_is_switch(node) && port->number)
				table_text(table, "enforced", "%s",
					   enforced[port->enforce_inbound +
						    2 * port->enforce_outbound]);
		}
	}
}

REGISTER(control_tables, struct control_table, pkeys) = { "pkeys", list_pkeys };

/* The SCs that leave on the VL, from any ingress port. */
static uint64_t channels_of(const struct port *port, unsigned int vl)
{
	unsigned int last = port->vl_by_ingress ? port->node->port_count : 0;
	uint64_t channels = 0;

	for (unsigned int ingress = 0; ingress <= last; ingress++)
		for (unsigned int sc = 0; sc < SC_COUNT; sc++)
			channels |= (uint64_t)(port_vl_from(port, ingress, sc) == vl) << sc;
	return channels;
}

static unsigned int weight_of(const uint8_t (*entries)[2], unsigned int vl)
{
	unsigned int weight = 0;

	for (size_t i = 0; i < VL_ARBITRATION_ENTRIES; i++)
		weight += entries[i][0] % SC_COUNT == vl ? entries[i][1] : 0;
	return weight;
}

/* In Omni-Path, SLs end at the adapter. InfiniBand knows 16 of them, and no SCs. */
static void list_vl(struct table *table, struct port *port, unsigned int vl)
{
	const struct port_tables *tables = port->tables;
	bool is_ib = end_port(port)->manager_dialect == DIALECT_IB;
	unsigned int level_count = is_ib ? IB_SLS : port == end_port(port) ? SC_COUNT : 0;
	uint64_t channels = channels_of(port, vl), levels = 0;

	for (unsigned int sl = 0; sl < level_count; sl++)
		levels |= (channels >> tables->sl_to_sc[sl] & 1) << sl;
	if (!(is_ib ? levels : channels) && vl != VL_MANAGEMENT)
		return;
	table_row(table);
	table_number(table, "port", port->number);
	table_number(table, "vl", vl);
	table_set(table, "sls", &levels, 1, 0);
	table_set(table, "scs", &channels, !is_ib, 0);
	table_number(table, "mtu", tables->vl_mtu[vl]);
	table_number(table, "low", weight_of(tables->vl_arbitration[0], vl));
	table_number(table, "high", weight_of(tables->vl_arbitration[1], vl));
	table_number(table, "dedicated",
		     tables->buffers.vl[MIN(vl, DATA_VLS)].dedicated * BUFFER_UNIT);
	table_number(table, "shared", tables->buffers.vl[MIN(vl, DATA_VLS)].shared * BUFFER_UNIT);
}

static void list_vls(struct table *table, struct daemon *daemon, struct node *node)
{
	size_t number, end = table_slice(table, node->port_count + 1,
					 ENTRIES_PER_SLICE / COUNTED_VLS, &number);

	for (; number < end; number++)
		for (unsigned int i = 0; i < COUNTED_VLS && is_in_use(&node->ports[number]); i++)
			list_vl(table, &node->ports[number], i < DATA_VLS ? i : VL_MANAGEMENT);
}

REGISTER(control_tables, struct control_table, vls) = { "vls", list_vls };
