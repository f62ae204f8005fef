/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Answers a path query from the forwarding tables, as the SA would. */
#include <errno.h>

#include "emu/model/fabric/rules.h"
#include "emu/model/routing/router.h"

static uint32_t lid_of_gid(const struct fabric *fabric, const uint8_t *gid)
{
	if (gid_oui(gid) == GID_LID_OUI)
		return gid_lid(gid);

	int index = topology_find_guid(fabric->topology, gid_interface_id(gid));

	if (index < 0)
		return 0;
	for_each_port(fabric->nodes[index], port)
		if (end_port(port)->guid == gid_interface_id(gid))
			return end_port(port)->lid;
	return 0;
}

int directory_resolve(struct fabric_directory *directory, struct port *port, const uint8_t *gid,
		      struct static_path *path)
{
	const struct router *router = router_of(directory);

	if (router->manager_count)
		return -EOPNOTSUPP;
	*path = (struct static_path){
		.dlid = lid_of_gid(router->fabric, gid),
		.mbps = port_mbps(port),
		.mtu = port->tables->vl_mtu[0],
	};
	if (port->state == PORT_ACTIVE && port_has_lid(port, path->dlid))
		return 0;
	for (int hop = 0; hop <= SWITCH_HOPS_MAX && active_peer(port); hop++) {
		struct port *in = active_peer(port);

		path->mbps = MIN(path->mbps, port_mbps(port));
		path->mtu = MIN(path->mtu, port->tables->vl_mtu[0]);
		if (port_has_lid(end_port(in), path->dlid))
			return 0;
		if (!node_is_switch(in->node))
			break;

		uint8_t out = switch_lookup(in->node->sw, path->dlid);

		if (out > in->node->port_count)
			break;
		port = &in->node->ports[out];
	}
	return -EHOSTUNREACH;
}
