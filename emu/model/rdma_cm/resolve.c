// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * From an address to a GID, and from there to a path. For 127.77.0.0/16 the topology stands in for
 * ARP, so the first step also works for a host in another daemon.
 */
#include "emu/common/topo/edit.h"
#include "emu/model/rdma_cm/id.h"

#define TRAFFIC_CLASS_SHIFT 20 /* in flow information */

/* The first that is Active, or else the first. NULL if no adapter is present. */
static struct port *loopback_port(const struct ucma_file *file)
{
	struct port *first = NULL;

	for (struct port *port = NULL; (port = host_next_port(file, port));) {
		if (port->state == PORT_ACTIVE)
			return port;
		if (!first && !adapter_is_absent(port))
			first = port;
	}
	return first;
}

static int resolve_loopback(struct ucma_id *id)
{
	if (!id->port) {
		struct port *port = loopback_port(id->file);

		if (!port)
			return -ENODEV;
		id_attach(id, port);
		address_set_loopback(&id->source);
	}
	memcpy(id->path.dgid, id->path.sgid, GID_SIZE);
	return 0;
}

static int resolve_gid(struct ucma_id *id)
{
	const uint8_t *gid = id->destination.ib.sib_addr.sib_raw;
	uint16_t pkey = be16toh(id->destination.ib.sib_pkey);

	for (struct port *port = NULL; !id->port && (port = host_next_port(id->file, port));) {
		bool reaches = port->state == PORT_ACTIVE && port->gid_prefix == gid_prefix(gid);

		if (adapter_is_absent(port) || partition_index(port, pkey) < 0 ||
		    !(reaches || port_has_gid(port, gid)))
			continue;
		id_attach(id, port);
		id->path.pkey = be16toh(id->source.ib.sib_pkey);
		memcpy(&id->source.ib.sib_addr, id->path.sgid, GID_SIZE);
	}
	memcpy(id->path.dgid, gid, GID_SIZE);
	return id->port ? 0 : -ENODEV;
}

static int resolve_ip(struct ucma_id *id)
{
	const struct fabric *fabric = id->file->ucma->fabric;
	int64_t host = ib0_host(&id->destination);
	bool multicast = address_is_multicast(&id->destination);

	if (host < 0 && !multicast)
		return -ENODEV;
	if (host >= 0 && !topology_has_host(fabric->topology, host))
		return -EHOSTUNREACH;
	if (!id->port) {
		struct port *port = ib0_port(fabric, id->file->host);

		if (adapter_is_absent(port))
			return -ENODEV;
		id_attach(id, port);
		if (id->source.family == AF_INET)
			id->source.v4.sin_addr.s_addr = htonl(ib0_address(id->file->host));
	}
	if (multicast)
		address_to_mgid(&id->destination, id->path.pkey, false, id->path.dgid);
	else
		gid_make(id->path.dgid, id->port->gid_prefix, ib0_port(fabric, host)->guid);
	return 0;
}

static int bind_for(struct ucma_id *id, const union address *source,
		    const union address *destination)
{
	union address any = { .ib = { destination->family } };

	if (id->state == ID_BOUND)
		return 0;
	if (destination->family == AF_IB)
		any.ib.sib_pkey = destination->ib.sib_pkey;
	return id_bind(id, source ?: &any);
}

int id_resolve_address(struct ucma_id *id, const union address *source,
		       const union address *destination, uint32_t timeout_ms)
{
	int error = bind_for(id, source, destination);
	bool by_ip = !address_is_any(destination) && destination->family != AF_IB;
	struct ipoib *ipoib;

	if (error)
		return error;
	if (id->source.family != destination->family)
		return -EINVAL;
	id->destination = *destination;
	if (by_ip && (ipoib = interface_towards(id))) {
		interface_resolve(ipoib, id, timeout_ms);
		return 0;
	}
	if (by_ip)
		error = resolve_ip(id);
	else if ((error = address_is_any(destination) ? resolve_loopback(id) : resolve_gid(id)))
		return error;
	if (!error)
		id->state = ID_ADDRESS_RESOLVED;
	event_post(id, error ? EVENT_ADDR_ERROR : EVENT_ADDR_RESOLVED, error);
	return 0;
}

int id_set_route(struct ucma_id *id, const uint8_t *record)
{
	if (id->state != ID_ADDRESS_RESOLVED)
		return -EINVAL;
	id->path = path_unpack(record);
	id->has_route = true;
	id->state = ID_ROUTE_RESOLVED;
	event_post(id, EVENT_ROUTE_RESOLVED, 0);
	return 0;
}

static void route_found(struct sa_query *query, int error, const uint8_t *record)
{
	struct ucma_id *id = container_of(query, struct ucma_id, route_query);

	id->state = ID_ADDRESS_RESOLVED;
	if (error)
		event_post(id, EVENT_ROUTE_ERROR, error);
	else
		id_set_route(id, record);
}

int id_resolve_route(struct ucma_id *id, uint32_t timeout_ms)
{
	struct path wanted = id->path;
	bool v4 = id->source.family == AF_INET;

	if (!timeout_ms || id->state != ID_ADDRESS_RESOLVED)
		return -EINVAL;
	wanted.service_id = id_service(id, &id->destination);
	/* AF_IB keeps its flow information where IPv6 does. */
	if (!v4)
		wanted.traffic_class = ntohl(id->source.v6.sin6_flowinfo) >> TRAFFIC_CLASS_SHIFT;
	id->route_query.done = route_found;

	int error = path_resolve(&id->route_query, id->port, &wanted, v4 ? id->type_of_service : -1,
				 timeout_ms);

	if (!error)
		id->state = ID_ROUTE_QUERY;
	return error;
}
