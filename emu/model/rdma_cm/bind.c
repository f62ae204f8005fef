// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Each host's port spaces. A port in a space is one service ID. */
#include "emu/model/rdma_cm/id.h"

#define MAX_BACKLOG 1024
#define FIRST_EPHEMERAL_PORT 32768
#define EPHEMERAL_PORTS 28232
#define SPACE_SHIFT 16

struct ucma_service {
	struct service_key {
		uint64_t host;
		uint64_t id;
	} key;
	LIST_HEAD(, ucma_id) ids;
	UT_hash_handle hh;
};

static struct ucma_service *service_find(struct ucma *ucma, uint32_t host, uint64_t service_id)
{
	struct service_key key;
	struct ucma_service *service;

	memset(&key, 0, sizeof(key));
	key.host = host;
	key.id = service_id;
	HASH_FIND(hh, ucma->services, &key, sizeof(key), service);
	return service;
}

struct ucma_id *service_first_id(struct ucma *ucma, uint32_t host, uint64_t service_id)
{
	struct ucma_service *service = service_find(ucma, host, service_id);

	return service ? LIST_FIRST(&service->ids) : NULL;
}

static void service_add(struct ucma_id *id, uint64_t service_id)
{
	struct ucma *ucma = id->file->ucma;
	struct ucma_service *service = service_find(ucma, id->file->host, service_id);

	if (!service) {
		service = xcalloc(1, sizeof(*service));
		service->key = (struct service_key){ id->file->host, service_id };
		HASH_ADD(hh, ucma->services, key, sizeof(service->key), service);
	}
	id->service = service;
	LIST_INSERT_HEAD(&service->ids, id, service_link);
}

void id_unbind(struct ucma_id *id)
{
	if (!id->service)
		return;
	LIST_REMOVE(id, service_link);
	if (LIST_EMPTY(&id->service->ids)) {
		HASH_DEL(id->file->ucma->services, id->service);
		free(id->service);
	}
}

uint64_t id_service(const struct ucma_id *id, const union address *address)
{
	if (address->family == AF_IB)
		return be64toh(address->ib.sib_sid);
	return (uint64_t)id->space << SPACE_SHIFT | address_port(address);
}

/* Walks the ports of the file's host, starting from NULL. */
struct port *host_next_port(const struct ucma_file *file, struct port *port)
{
	const struct fabric *fabric = file->ucma->fabric;
	const struct topo_host *host = &fabric->topology->hosts[file->host];
	uint32_t unit = 0;

	if (port && port->number < port->node->port_count)
		return port + 1;
	if (port)
		unit = node_plan(port->node)->unit + 1;
	return unit < host->adapter_count ? &fabric->nodes[host->adapters[unit]]->ports[1] : NULL;
}

void id_attach(struct ucma_id *id, struct port *port)
{
	id->port = port;
	id->path.pkey = ib0_pkey(port);
	gid_make(id->path.sgid, port->gid_prefix, port->guid);
}

static struct port *port_named(const struct ucma_file *file, const union address *address)
{
	struct port *port = NULL;

	if (address->family != AF_IB)
		return ib0_host(address) == file->host ? ib0_port(file->ucma->fabric, file->host) :
							 NULL;
	do
		port = host_next_port(file, port);
	while (port && !port_has_gid(port, address->ib.sib_addr.sib_raw));
	return port;
}

/* An AF_IB address picks its space by the bits of its service ID that its mask keeps. */
static uint16_t space_for(const struct ucma_id *id, const union address *address)
{
	static const uint16_t spaces[] = { RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP };

	if (address->family != AF_IB)
		return id->space;

	uint64_t mask = be64toh(address->ib.sib_sid_mask) >> SPACE_SHIFT;
	uint64_t wanted = be64toh(address->ib.sib_sid) >> SPACE_SHIFT;

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		if ((id->space == RDMA_PS_IB || id->space == spaces[i]) &&
		    !((wanted ^ spaces[i]) & mask))
			return spaces[i];
	return 0;
}

static int check_sharing(const struct ucma_id *id, const struct ucma_id *other, bool reuse)
{
	for (; other; other = LIST_NEXT(other, service_link)) {
		if (other == id || (reuse && other->reuse_address) ||
		    (id_is_family_only(id) && id_is_family_only(other) &&
		     id->source.family != other->source.family))
			continue;
		if (address_is_any(&id->source) || address_is_any(&other->source))
			return -EADDRNOTAVAIL;
		if (address_equal(&id->source, &other->source))
			return -EADDRINUSE;
	}
	return 0;
}

static int pick_port(const struct ucma_file *file, uint64_t *service_id)
{
	uint32_t start = model_random(&file->ucma->fabric->model) % EPHEMERAL_PORTS;

	for (uint32_t i = 0; i < EPHEMERAL_PORTS; i++) {
		uint16_t port = FIRST_EPHEMERAL_PORT + (start + i) % EPHEMERAL_PORTS;

		if (!service_find(file->ucma, file->host, *service_id | port)) {
			*service_id |= port;
			return 0;
		}
	}
	return -EADDRNOTAVAIL;
}

static int claim_port(struct ucma_id *id)
{
	const struct ucma_file *file = id->file;
	uint16_t space = space_for(id, &id->source), port = address_port(&id->source);
	uint64_t service_id = (uint64_t)space << SPACE_SHIFT | port;

	if (!space)
		return -EPROTONOSUPPORT;
	if (port && port < IPPORT_RESERVED && !file->ucma->privileged)
		return -EACCES;

	int error = port ? check_sharing(id, service_first_id(file->ucma, file->host, service_id),
					 id->reuse_address) :
			   pick_port(file, &service_id);

	if (error)
		return error;
	service_add(id, service_id);
	if (id->source.family == AF_IB) {
		id->source.ib.sib_sid = htobe64(service_id);
		id->source.ib.sib_sid_mask = UINT64_MAX;
	} else {
		address_set_port(&id->source, service_id);
	}
	return 0;
}

int id_bind(struct ucma_id *id, const union address *address)
{
	const struct ipoib *ipoib = interface_with(id->file->ucma, id->file->host, address);
	struct port *port = ipoib ? ipoib->port : NULL;

	if (id->state != ID_IDLE)
		return -EINVAL;
	if (!address_is_any(address) &&
	    (!(port = port ?: port_named(id->file, address)) || adapter_is_absent(port)))
		return address->family == AF_IB ? -ENODEV : -EADDRNOTAVAIL;
	id->source = *address;

	int error = claim_port(id);

	if (error)
		return error;
	id->state = ID_BOUND;
	id->destination.family = address->family;
	if (port)
		id_attach(id, port);
	if (ipoib)
		id->path.pkey = ipoib->pkey;
	if (port && address->family == AF_IB)
		id->path.pkey = be16toh(address->ib.sib_pkey);
	return 0;
}

int id_listen(struct ucma_id *id, int backlog)
{
	int error = id->state == ID_BOUND ? 0 : id_bind(id, &(union address){ .v4 = { AF_INET } });

	if (!error && id->reuse_address)
		error = check_sharing(id, LIST_FIRST(&id->service->ids), false);
	if (error)
		return error;
	id->state = ID_LISTENING;
	id->reuse_address = false;
	id->backlog = backlog > 0 ? MIN(backlog, MAX_BACKLOG) : MAX_BACKLOG;
	for (struct port *port = NULL; (port = host_next_port(id->file, port));)
		cm_listen(port, &id->file->ucma->listener, id->service->key.id);
	return 0;
}
