// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Keeps shadows like the nodes that they stand for. The shadow at the far end of a cut cable holds
 * the link down exactly when the real port does, which is all that training needs. Static routing
 * in each part also needs every other link's state, the managers, and the multicast members.
 */
#include "emu/model/routing/routing.h"
#include "emu/model/udp/trunk.h"

#define MAX_LANES 12
#define ROLES_MAX 65536

static const uint8_t manager_role[GID_SIZE];

static struct trunk *own_trunk(struct cables *cables)
{
	return &cables->trunks[cables->own];
}

static bool leads_to(const struct port *port, const struct trunk *trunk)
{
	return port->end->carrier && cable_of(port)->trunk == trunk;
}

static void tell_link(struct trunk *trunk, const struct port *port, bool held)
{
	uint8_t *record = trunk_reserve(trunk, RECORD_LINK, port);
	const struct port *peer = port->end->peer;

	if (!record)
		return;
	link_record_set_guid(record, port->node->guid);
	link_record_set_neighbor_guid(record, peer ? peer->node->guid : 0);
	link_record_set_neighbor_port(record, peer ? peer->number : 0);
	link_record_set_lane_mbps(record, port->supported.lane_mbps);
	link_record_set_lanes(record, port->supported.lanes);
	link_record_set_held(record, held);
	trunk_commit(trunk, record, link_record_size);
}

static void tell_role(struct trunk *trunk, enum record_kind kind, const struct role *role)
{
	uint8_t *record = trunk_reserve(trunk, kind, role->port);

	if (!record)
		return;
	memcpy(record + role_record_mgid_at, role->mgid, GID_SIZE);
	trunk_commit(trunk, record, role_record_size);
}

static void tell_state(const struct port *port, enum record_kind kind)
{
	struct trunk *trunk = cable_of(port)->trunk;
	uint8_t *record = trunk_reserve(trunk, kind, port);

	if (record)
		trunk_commit(trunk, record, record_size);
}

void mirror_signal(struct link_carrier *carrier, enum link_request request)
{
	struct cable *cable = container_of(carrier, struct cable, carrier);

	if (request == LINK_NORMAL)
		tell_state(cable->port, RECORD_ARMED);
	else
		tell_link(cable->trunk, cable->port, cable->port->end->holds);
}

static struct role *find_role(struct trunk *trunk, const struct port *port, const uint8_t *mgid)
{
	struct role *role;

	TAILQ_FOREACH(role, &trunk->roles, link)
		if (role->port == port && !memcmp(role->mgid, mgid, GID_SIZE))
			break;
	return role;
}

static struct role *add_role(struct trunk *trunk, struct port *port, const uint8_t *mgid)
{
	struct role *role = xmalloc(sizeof(*role));

	role->port = port;
	memcpy(role->mgid, mgid, GID_SIZE);
	TAILQ_INSERT_TAIL(&trunk->roles, role, link);
	trunk->role_count++;
	return role;
}

static void remove_role(struct trunk *trunk, struct role *role)
{
	TAILQ_REMOVE(&trunk->roles, role, link);
	trunk->role_count--;
	free(role);
}

static void take_own_role(struct cables *cables, struct port *port, const uint8_t *mgid)
{
	struct role *role = add_role(own_trunk(cables), port, mgid);

	for_each_trunk(cables, trunk)
		tell_role(trunk, RECORD_ROLE_TAKEN, role);
}

static void end_own_role(struct cables *cables, const struct port *port, const uint8_t *mgid)
{
	struct role *role = find_role(own_trunk(cables), port, mgid);

	if (!role)
		return;
	for_each_trunk(cables, trunk)
		tell_role(trunk, RECORD_ROLE_ENDED, role);
	remove_role(own_trunk(cables), role);
}

static void hear_port(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct cables *cables = container_of(listener, struct cables, listener);

	if (cables_part_of(cables, port->node) != cables->own)
		return;
	if (event == PORT_EVENT_DOWN && port->end->carrier)
		stops_discard(cable_of(port));
	if (event == PORT_EVENT_DOWN || event == PORT_EVENT_LINK_UP) {
		for_each_trunk(cables, trunk)
			if (port->number && !leads_to(port, trunk))
				tell_link(trunk, port, event == PORT_EVENT_DOWN);
	} else if (event == PORT_EVENT_ACTIVE && port->end->carrier) {
		tell_state(port, RECORD_ACTIVE);
	} else if (event == PORT_EVENT_OTHER) {
		if (!(port->capabilities & PORT_CAP_IS_SM))
			end_own_role(cables, port, manager_role);
		else if (!find_role(own_trunk(cables), port, manager_role))
			take_own_role(cables, port, manager_role);
	}
}

static struct cables *cables_of_adapter(const struct port *port)
{
	return container_of(port->node->ops, struct cables, adapter_ops);
}

static int join(struct port *port, const uint8_t *mgid, struct static_path *group)
{
	struct cables *cables = cables_of_adapter(port);
	int error = cables->plain_ops->join(port, mgid, group);

	if (!error)
		take_own_role(cables, port, mgid);
	return error;
}

static void leave(struct port *port, const uint8_t *mgid)
{
	struct cables *cables = cables_of_adapter(port);

	cables->plain_ops->leave(port, mgid);
	end_own_role(cables, port, mgid);
}

static void play_role(const struct role *role, bool plays)
{
	if (!memcmp(role->mgid, manager_role, GID_SIZE))
		port_set_is_sm(role->port, plays);
	else if (plays)
		routing_join(role->port, role->mgid, NULL);
	else
		routing_leave(role->port, role->mgid);
}

static enum record_result hear_role(struct trunk *trunk, struct port *shadow, const uint8_t *record)
{
	const uint8_t *mgid = record + role_record_mgid_at;
	struct role *role;

	if (record_length(record) != role_record_size || node_is_switch(shadow->node))
		return RECORD_WRONG;
	if (record_kind(record) == RECORD_ROLE_TAKEN) {
		if (trunk->role_count == ROLES_MAX)
			return RECORD_WRONG;
		play_role(add_role(trunk, shadow, mgid), true);
	} else if ((role = find_role(trunk, shadow, mgid))) {
		play_role(role, false);
		remove_role(trunk, role);
	}
	return RECORD_SETTLE;
}

/* Follows a cable that the shadow's own part has moved. `peer` may be NULL. */
static void replug(struct port *shadow, struct port *peer)
{
	if (shadow->end->peer == peer)
		return;
	link_disconnect(shadow);
	if (peer) {
		link_disconnect(peer);
		link_connect(shadow, peer);
	}
}

static struct port *planned_peer(const struct port *port)
{
	const struct fabric *fabric = fabric_of(port->node);
	const struct topo_end *end =
		topology_peer(fabric->topology, fabric_node_index(port->node), port->number);

	return end ? port_numbered(fabric, end->node, end->port) : NULL;
}

/* Only a cable within one part can move. */
static bool may_replug(const struct trunk *trunk, const struct port *port)
{
	return !port || (cables_part_of(trunk->cables, port->node) == trunk->part &&
			 (!port->end->peer ||
			  cables_part_of(trunk->cables, port->end->peer->node) == trunk->part));
}

static enum record_result hear_link(struct trunk *trunk, struct port *shadow, const uint8_t *record)
{
	const struct fabric *fabric = trunk->cables->fabric;

	if (record_length(record) != link_record_size ||
	    link_record_guid(record) != shadow->node->guid || !link_record_lanes(record) ||
	    link_record_lanes(record) > MAX_LANES || !link_record_lane_mbps(record))
		return RECORD_WRONG;

	struct port *peer = port_numbered(
		fabric, topology_find_guid(fabric->topology, link_record_neighbor_guid(record)),
		link_record_neighbor_port(record));

	if (peer != shadow->end->peer &&
	    (peer == shadow || !may_replug(trunk, shadow) || !may_replug(trunk, peer)))
		return RECORD_WRONG;
	replug(shadow, peer);
	shadow->supported =
		(struct link_rate){ link_record_lane_mbps(record), link_record_lanes(record) };
	if (link_record_held(record))
		link_hold(shadow, HOLD_NO_CARRIER);
	else if (shadow->end->holds)
		link_release(shadow, HOLD_NO_CARRIER);
	else
		link_request(shadow, LINK_POLL);
	return RECORD_SETTLE;
}

static enum record_result hear_state(struct port *shadow, enum port_state state)
{
	if (shadow->state != PORT_DOWN) {
		shadow->state = MAX(shadow->state, state);
		link_request(shadow, LINK_NORMAL);
	}
	return RECORD_TAKEN;
}

enum record_result mirror_record(struct trunk *trunk, struct port *shadow, const uint8_t *record)
{
	if (!shadow->number)
		return RECORD_WRONG;
	switch (record_kind(record)) {
	case RECORD_LINK:
		return hear_link(trunk, shadow, record);
	case RECORD_ARMED:
		return hear_state(shadow, PORT_ARMED);
	case RECORD_ACTIVE:
		return hear_state(shadow, PORT_ACTIVE);
	case RECORD_ROLE_TAKEN:
	case RECORD_ROLE_ENDED:
		return hear_role(trunk, shadow, record);
	case RECORD_STOP:
	case RECORD_GO:
		return stops_hear(trunk, shadow, record);
	default:
		return RECORD_WRONG;
	}
}

static void greet_with_port(struct trunk *trunk, struct port *port)
{
	if (leads_to(port, trunk))
		tell_link(trunk, port, port->end->holds);
	else if (port->end->peer != planned_peer(port) ||
		 (port->state == PORT_DOWN && (port->end->peer || port->end->holds)))
		tell_link(trunk, port, port->state == PORT_DOWN);
}

/*
 * The other part's cables count as up, and where the topology has them, until it says otherwise.
 * Those that lead to us stay down until then.
 */
void mirror_greet(struct trunk *trunk)
{
	struct cables *cables = trunk->cables;
	struct role *role;

	for (size_t i = 0; i < cables->fabric->node_count; i++) {
		uint32_t part = cables->placement->part_of[i];

		for_each_port(cables->fabric->nodes[i], port) {
			if (part == cables->own) {
				greet_with_port(trunk, port);
			} else if (part == trunk->part && !near_end(port)) {
				replug(port, planned_peer(port));
				link_release(port, HOLD_NO_CARRIER);
			}
		}
	}
	TAILQ_FOREACH(role, &own_trunk(cables)->roles, link)
		tell_role(trunk, RECORD_ROLE_TAKEN, role);
}

void mirror_forget(struct trunk *trunk)
{
	struct cables *cables = trunk->cables;

	for (size_t i = 0; i < cables->crossing_count; i++)
		if (cables->crossing[i].trunk == trunk)
			link_hold(cables->crossing[i].port->end->peer, HOLD_NO_CARRIER);
	TAILQ_FOREACH_SAFE(role, &trunk->roles, link) {
		play_role(role, false);
		remove_role(trunk, role);
	}
}

/* A shadow's traps are the real node's to send. */
static void send_nothing(struct port *port, const struct mad_datagram *datagram)
{
}

static const struct port_ops shadow_ops = { .send = send_nothing, .link_request = link_request };

void mirror_start(struct cables *cables)
{
	for (size_t i = 0; i < cables->fabric->node_count; i++) {
		struct node *node = cables->fabric->nodes[i];

		if (cables_part_of(cables, node) != cables->own) {
			node->ops = &shadow_ops;
		} else if (!node_is_switch(node)) {
			cables->plain_ops = node->ops;
			cables->adapter_ops = *node->ops;
			cables->adapter_ops.join = join;
			cables->adapter_ops.leave = leave;
			node->ops = &cables->adapter_ops;
		}
	}
	cables->listener.notify = hear_port;
	LIST_INSERT_HEAD(&cables->fabric->model.listeners, &cables->listener, link);
}

void mirror_stop(struct cables *cables)
{
	struct trunk *own = own_trunk(cables);

	LIST_REMOVE(&cables->listener, link);
	for (size_t i = 0; i < cables->fabric->node_count; i++)
		if (cables->fabric->nodes[i]->ops == &cables->adapter_ops)
			cables->fabric->nodes[i]->ops = cables->plain_ops;
	TAILQ_FOREACH_SAFE(role, &own->roles, link)
		remove_role(own, role);
}
