/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Answers a path query from the forwarding tables, as the SA would. */
#include <errno.h>

#include "emu/model/fabric/rules.h"
#include "emu/model/routing/router.h"
#include "mad/core/pkey.h"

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

int routing_resolve(struct port *port, const uint8_t *gid, struct static_path *path)
{
	const struct router *router = fabric_of(port->node)->router;

	if (!router || router->manager_count)
		return -EOPNOTSUPP;
	*path = (struct static_path){
		.dlid = lid_of_gid(router->fabric, gid),
		.mbps = port_mbps(port),
		.mtu = port->tables->vl_mtu[port_vl_from(port, 0, port->tables->sl_to_sc[0])],
		.pkey = path->pkey ?: pkey_at(port, 0),
	};
	if (port->state == PORT_ACTIVE && port_has_lid(port, path->dlid))
		return 0;

	struct walk walk =
		walk_from(port, (struct packet_label){ .dlid = path->dlid,
						       .pkey = path->pkey,
						       .sc = port->tables->sl_to_sc[0] });

	while (!walk_has_ended(&walk)) {
		if (walk.stage == WALK_CROSS) {
			path->mbps = MIN(path->mbps, port_mbps(walk.port));
			path->mtu = MIN(path->mtu, walk.port->tables->vl_mtu[walk_vl(&walk)]);
		}
		if (walk_step(&walk))
			return -EHOSTUNREACH;
	}
	return port_has_lid(walk.port, path->dlid) ? 0 : -EHOSTUNREACH;
}
