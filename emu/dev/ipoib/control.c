// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* softhfi show ipoib|neighbours|groups, and set create_child|delete_child. */
#include "emu/daemon/control/control.h"
#include "emu/dev/ipoib/netdev.h"

#define CHILDREN_MAX 64 /* of one adapter, whose table holds far fewer partitions */

static void start_row(struct table *table, const struct ipoib *ipoib)
{
	table_row(table);
	table_text(table, "interface", "%s", netdev_of(ipoib)->name);
}

static const char *state_of(const struct ipoib *ipoib)
{
	if (ipoib->carrier)
		return "up";
	if (!ipoib->config.up)
		return "down";
	if (ipoib->port->state != PORT_ACTIVE)
		return "port-inactive";
	if (!ipoib->wire_pkey)
		return "no-partition";
	return ipoib->awaits_first_answer ? "joining" : "no-group";
}

static void list_interfaces(struct table *table, struct daemon *daemon, struct node *node)
{
	struct ip_address any_v4 = ip_from_v4(0);
	char text[MAX(LINK_ADDRESS_TEXT_SIZE, INET6_ADDRSTRLEN)];

	for (const struct ipoib *ipoib = ipoib_first(node); ipoib; ipoib = ipoib->next) {
		const struct ip_address *v4 = ipoib_source(ipoib, &any_v4);
		struct ip_address link_local = ipoib_link_local(ipoib).address;

		start_row(table, ipoib);
		table_text(table, "state", "%s", state_of(ipoib));
		table_text(table, "pkey", "0x%04x", ipoib->pkey);
		table_text(table, "qpn", "0x%06x", link_address_qpn(ipoib->address));
		table_number(table, "mtu",
			     MIN(netdev_of(ipoib)->chosen_mtu ?: UINT_MAX, ipoib->mtu));
		if (v4)
			table_text(table, "ipv4", "%s", ip_text(v4, text));
		if (ipoib_owns(ipoib, &link_local))
			table_text(table, "ipv6", "%s", ip_text(&link_local, text));
	}
}

REGISTER(control_tables, struct control_table, ipoib) = { "ipoib", list_interfaces };

static void list_peer(const struct ipoib *ipoib, const struct ipoib_peer *peer, void *table)
{
	char text[INET6_ADDRSTRLEN];

	start_row(table, ipoib);
	table_text(table, "address", "%s", ip_text(&peer->address, text));
	table_text(table, "state", "%s", peer->state);
	if (peer->gid) {
		struct ip_address gid = ip_from_v6(peer->gid);

		table_text(table, "gid", "%s", ip_text(&gid, text));
		table_text(table, "qpn", "0x%06x", peer->qpn);
	}
	if (peer->lid)
		table_text(table, "lid", "0x%x",
			   lid_is_multicast(peer->lid) ? lid_to_16(peer->lid) : peer->lid);
}

static void list_neighbours(struct table *table, struct daemon *daemon, struct node *node)
{
	for (const struct ipoib *ipoib = ipoib_first(node); ipoib; ipoib = ipoib->next)
		ipoib_visit_neighbours(ipoib, list_peer, table);
}

REGISTER(control_tables, struct control_table, neighbours) = { "neighbours", list_neighbours };

static void list_groups(struct table *table, struct daemon *daemon, struct node *node)
{
	for (const struct ipoib *ipoib = ipoib_first(node); ipoib; ipoib = ipoib->next)
		ipoib_visit_groups(ipoib, list_peer, table);
}

REGISTER(control_tables, struct control_table, groups) = { "groups", list_groups };

/* A manager answers a join first, and programs the switches later. */
static bool hears_broadcasts(const struct daemon *daemon, const struct ipoib *ipoib)
{
	const struct port *leaf = ipoib->port->end->peer;
	uint32_t lid = ipoib_broadcast_lid(ipoib);

	if (!lid || !node_is_switch(leaf->node) ||
	    daemon_foreign_node(daemon, fabric_node_index(leaf->node)))
		return lid;

	const uint64_t *members = switch_lookup_multicast(leaf->node->sw, lid);

	return members && members[leaf->number / 64] & BIT(leaf->number % 64);
}

/* For `up`. A manager makes no tree for a single member, so one that has joined alone is ready. */
static void handle_progress(struct request *request)
{
	const struct fabric *fabric = request->daemon->fabric;
	uint64_t active = 0, joined = 0, hearing = 0;

	for (size_t i = 0; i < fabric->node_count; i++) {
		const struct ipoib *ipoib = ipoib_first(fabric->nodes[i]);

		if (!ipoib || ipoib->port->state != PORT_ACTIVE)
			continue;
		active++;
		joined += ipoib->carrier;
		hearing += hears_broadcasts(request->daemon, ipoib);
	}
	result_number(request, "waiting", active - (joined > 1 ? hearing : joined));
}

static void handle_mtu(struct request *request)
{
	result_number(request, "mtu", netdev_static_mtu(request->daemon) + IPOIB_HEADER_SIZE);
}

REGISTER(control_commands, struct control_command, ipoib_mtu) = { "ipoib-mtu", handle_mtu };
REGISTER(control_commands, struct control_command, ipoib_progress) = { "ipoib-progress",
								       handle_progress };

/* NULL after refusing the request. */
static struct netdev *parent_for(const struct setting *setting, uint16_t *pkey)
{
	struct daemon *daemon = setting->request->daemon;
	struct netdev *parent = daemon->cluster ? netdev_parent(daemon, setting->node) : NULL;
	uint64_t number;

	if (!setting_number(setting, UINT16_MAX, &number))
		return NULL;
	*pkey = number | PKEY_FULL_MEMBER;
	if (!(number & PKEY_BASE))
		request_invalid(setting->request, "%s names no partition", setting->value);
	else if (!parent)
		request_refuse(
			setting->request,
			"%s has no IPoIB interface; a host's adapters have one with --cluster",
			setting->node->name);
	return number & PKEY_BASE ? parent : NULL;
}

static void create_child(const struct setting *setting)
{
	uint16_t pkey;
	struct netdev *parent = parent_for(setting, &pkey);
	int count = 0, error;

	if (!parent)
		return;
	for (const struct ipoib *ipoib = &parent->ipoib; ipoib; ipoib = ipoib->next, count++) {
		if (ipoib->pkey == pkey) {
			request_refuse(setting->request, "%s is in that partition",
				       netdev_of(ipoib)->name);
			return;
		}
	}
	if (count > CHILDREN_MAX)
		request_refuse(setting->request, "an adapter has at most %d children",
			       CHILDREN_MAX);
	else if ((error = cluster_provide(parent->daemon, parent->host) ?:
				  netdev_add_child(parent, pkey)))
		request_refuse(setting->request, "cannot make the interface: %s", strerror(-error));
}

REGISTER(control_keys, struct control_key, create_child) = {
	.name = "create_child",
	.values = "PKEY",
	.help = "add an IPoIB interface for a partition, such as ib0.8002",
	.set = create_child,
};

static void delete_child(const struct setting *setting)
{
	uint16_t pkey;
	struct netdev *parent = parent_for(setting, &pkey);
	struct ipoib *child = parent ? parent->ipoib.next : NULL;

	while (child && child->pkey != pkey)
		child = child->next;
	if (child)
		netdev_delete_child(netdev_of(child));
	else if (parent)
		request_refuse(setting->request, "%s has no child in that partition", parent->name);
}

REGISTER(control_keys, struct control_key, delete_child) = {
	.name = "delete_child",
	.values = "PKEY",
	.help = "remove such an interface",
	.set = delete_child,
};
