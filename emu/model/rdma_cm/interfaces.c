// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Addresses of IPoIB interfaces, which are found by their routes and resolved by ARP. */
#include "emu/model/rdma_cm/id.h"
#include "mad/core/pkey.h"

/* Walks a host's interfaces, starting from NULL. */
static struct ipoib *next_interface(const struct ucma *ucma, uint32_t number, struct ipoib *ipoib)
{
	const struct topo_host *host = &ucma->fabric->topology->hosts[number];
	uint32_t unit = ipoib ? ipoib->port->node->unit + 1 : 0;

	ipoib = ipoib ? ipoib->next : NULL;
	for (; !ipoib && unit < host->adapter_count; unit++)
		ipoib = ipoib_first(ucma->fabric->nodes[host->adapters[unit]]);
	return ipoib;
}

static bool is_in_scope(const struct ipoib *ipoib, const union address *address)
{
	struct ip_address ip = address_ip(address);

	return !ip_is_link_local(&ip) || address->v6.sin6_scope_id == ipoib->config.index;
}

struct ipoib *interface_with(const struct ucma *ucma, uint32_t host, const union address *address)
{
	struct ip_address ip = address_ip(address);
	struct ipoib *ipoib = NULL;

	while ((ipoib = next_interface(ucma, host, ipoib)))
		if (address->family != AF_IB && ipoib_owns(ipoib, &ip) &&
		    is_in_scope(ipoib, address))
			break;
	return ipoib;
}

struct ipoib *interface_asked(const struct cm_request *request, const union address *address)
{
	struct ipoib *ipoib = ipoib_first(request->port->node);
	struct ip_address ip = address_ip(address);

	while (ipoib && (ipoib->port != request->port || !ipoib_owns(ipoib, &ip) ||
			 !pkey_same_partition(ipoib->pkey, request->path.pkey)))
		ipoib = ipoib->next;
	return ipoib;
}

/* A group needs no route. */
struct ipoib *interface_towards(const struct ucma_id *id)
{
	const struct ucma_file *file = id->file;
	struct ip_address to = address_ip(&id->destination), hop;
	int longest = address_is_multicast(&id->destination) ? -2 : -1;
	struct ipoib *best;

	if (ib0_host(&id->destination) >= 0)
		return NULL;
	if (id->port)
		return interface_with(file->ucma, file->host, &id->source);
	if ((best = interface_with(file->ucma, file->host, &id->destination)))
		return best;
	for (struct ipoib *ipoib = NULL; (ipoib = next_interface(file->ucma, file->host, ipoib));) {
		int bits = ipoib_route(ipoib, &to, &hop);

		if (bits > longest && ipoib->config.up && is_in_scope(ipoib, &id->destination) &&
		    ipoib_source(ipoib, &to) && !adapter_is_absent(ipoib->port)) {
			best = ipoib;
			longest = bits;
		}
	}
	return best;
}

static void resolved(struct ipoib_lookup *lookup, int error, const uint8_t *gid)
{
	struct ucma_id *id = container_of(lookup, struct ucma_id, lookup);

	if (!error)
		memcpy(id->path.dgid, gid, GID_SIZE);
	id->state = error ? ID_BOUND : ID_ADDRESS_RESOLVED;
	event_post(id, error ? EVENT_ADDR_ERROR : EVENT_ADDR_RESOLVED, error);
}

void interface_resolve(struct ipoib *ipoib, struct ucma_id *id, uint32_t timeout_ms)
{
	struct ip_address to = address_ip(&id->destination);
	uint8_t mgid[GID_SIZE];

	if (!id->port) {
		id_attach(id, ipoib->port);
		address_set_ip(&id->source,
			       ipoib_owns(ipoib, &to) ? &to : ipoib_source(ipoib, &to));
		address_set_scope(&id->source, ipoib->config.index);
	}
	id->path.pkey = ipoib->pkey;
	id->state = ID_ADDRESS_QUERY;
	id->lookup.done = resolved;
	if (ip_is_multicast(&to)) {
		address_to_mgid(&id->destination, id->path.pkey, false, mgid);
		resolved(&id->lookup, 0, mgid);
	} else {
		ipoib_look_up(ipoib, &id->lookup, &to, timeout_ms);
	}
}
