/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/builder.h"

#include <inttypes.h>

#include "emu/common/lines.h"

PRINTF_LIKE(2, 0)
static char *placed(const struct topo_builder *builder, const char *format, va_list arguments)
{
	return text_placed(builder->at.source, builder->at.line, xvasprintf(format, arguments));
}

bool topo_fail(struct topo_builder *builder, const char *format, ...)
{
	va_list arguments;

	if (builder->error)
		return false;
	va_start(arguments, format);
	builder->error = placed(builder, format, arguments);
	va_end(arguments);
	return false;
}

/* Counts one more of a kind. Returns the warning to fill in if it is the first. */
static struct topo_warning *count_warning(struct topology *topology, const void *kind)
{
	for (size_t i = 0; kind && i < topology->warning_count; i++) {
		if (topology->warnings[i].kind == kind) {
			topology->warnings[i].more++;
			return NULL;
		}
	}
	APPEND(topology->warnings, topology->warning_count, (struct topo_warning){ .kind = kind });
	return &topology->warnings[topology->warning_count - 1];
}

void topo_warn(struct topo_builder *builder, const char *format, ...)
{
	struct topo_warning *warning = count_warning(builder->topology, format);
	va_list arguments;

	if (!warning)
		return;
	va_start(arguments, format);
	warning->text = placed(builder, format, arguments);
	va_end(arguments);
}

void topo_end_warning(struct topo_builder *builder)
{
	builder->topology->warnings[builder->topology->warning_count - 1].kind = NULL;
}

void topo_forgive(struct topo_builder *builder, const char *outcome)
{
	struct topo_warning *warning =
		builder->error ? count_warning(builder->topology, outcome) : NULL;

	if (warning)
		warning->text = xasprintf("%s; %s", builder->error, outcome);
	free(builder->error);
	builder->error = NULL;
}

void topology_report_warnings(const struct topology *topology,
			      void (*report)(const char *format, ...))
{
	for (size_t i = 0; i < topology->warning_count; i++) {
		const struct topo_warning *warning = &topology->warnings[i];

		if (warning->more)
			report("%s (and %zu more like it)", warning->text, warning->more);
		else
			report("%s", warning->text);
	}
}

const char *topo_keep(struct topo_builder *builder, char *text)
{
	builder->kept = xgrow(builder->kept, builder->kept_count, sizeof(*builder->kept));
	return builder->kept[builder->kept_count++] = text;
}

void topo_begin(struct topo_builder *builder, const char *source)
{
	*builder = (struct topo_builder){ .at.source = source };
	builder->topology = xcalloc(1, sizeof(struct topology));
	builder->topology->manager.node = builder->topology->initiator = TOPO_NO_NODE;
	builder->topology->index = xcalloc(1, sizeof(struct topo_index));
}

bool topo_describe(struct topo_builder *builder, uint32_t node, const char *description)
{
	size_t length = strlen(description);

	if (length > TOPO_DESCRIPTION_SIZE)
		return topo_fail(builder,
				 "a description of %zu bytes is longer than the %d that fit",
				 length, TOPO_DESCRIPTION_SIZE);
	memcpy(topo_node(builder, node)->description, description, length + 1);
	return true;
}

bool topo_grow_ports(struct topo_builder *builder, uint32_t index, unsigned long count)
{
	struct topo_node *node = topo_node(builder, index);

	if (count < 1 || count > TOPO_MAX_PORTS)
		return topo_fail(builder,
				 "port %lu is out of range: a node has ports 1 to %d at most",
				 count, TOPO_MAX_PORTS);
	if (count <= node->port_count)
		return true;

	unsigned int first = node->ports ? node->port_count + 1 : 0;

	node->ports = xreallocarray(node->ports, count + 1, sizeof(*node->ports));
	for (unsigned int i = first; i <= count; i++)
		node->ports[i] = (struct topo_port){ .link = TOPO_NO_LINK,
						     .width = 4,
						     .lane_mbps = TOPO_EDR };
	node->port_count = count;
	return true;
}

int topo_add_node(struct topo_builder *builder, bool is_switch, unsigned long port_count,
		  const char *description)
{
	struct topology *topology = builder->topology;
	uint32_t index = topology->node_count;

	if (index == TOPO_MAX_NODES) {
		topo_fail(builder, "more than %d nodes", TOPO_MAX_NODES);
		return -1;
	}
	topology->nodes = xgrow(topology->nodes, index, sizeof(*topology->nodes));
	builder->node_places = xgrow(builder->node_places, index, sizeof(*builder->node_places));
	builder->node_places[index] = builder->at;
	topology->nodes[topology->node_count++] = (struct topo_node){
		.is_switch = is_switch,
		.enhanced_port0 = is_switch,
		.vendor_id = TOPO_VENDOR_INTEL,
		.device_id = is_switch ? TOPO_DEVICE_SWITCH : TOPO_DEVICE_HFI,
	};
	if (!topo_grow_ports(builder, index, port_count) ||
	    !topo_describe(builder, index, description))
		return -1;
	return index;
}

bool topo_check_port(struct topo_builder *builder, uint32_t index, unsigned long port)
{
	const struct topo_node *node = topo_node(builder, index);

	if (port >= 1 && port <= node->port_count)
		return true;
	return topo_fail(builder, "port %lu is out of range: \"%s\" has ports 1 to %u", port,
			 node->description, node->port_count);
}

static bool check_free(struct topo_builder *builder, struct topo_end end)
{
	const struct topo_end *peer = topology_peer(builder->topology, end.node, end.port);

	if (!peer)
		return true;
	return topo_fail(builder,
			 "port %u of \"%s\" is already cabled to port %u of \"%s\" (line %u)",
			 end.port, topo_node(builder, end.node)->description, peer->port,
			 topo_node(builder, peer->node)->description,
			 builder->link_places[topo_port_at(builder, end)->link].line);
}

static bool add_link(struct topo_builder *builder, struct topo_end a, struct topo_end b)
{
	struct topology *topology = builder->topology;
	uint32_t index = topology->link_count;

	if (!check_free(builder, a) || !check_free(builder, b))
		return false;
	topology->links = xgrow(topology->links, index, sizeof(*topology->links));
	builder->link_places = xgrow(builder->link_places, index, sizeof(struct topo_place));
	builder->link_places[index] = builder->at;
	topology->links[topology->link_count++] = (struct topo_link){ { a, b } };
	topo_port_at(builder, a)->link = topo_port_at(builder, b)->link = index;
	return true;
}

bool topo_connect(struct topo_builder *builder, struct topo_end a, struct topo_end b,
		  struct topo_rate rate)
{
	if (!topo_check_port(builder, a.node, a.port) || !topo_check_port(builder, b.node, b.port))
		return false;

	struct topo_port *near = topo_port_at(builder, a), *far = topo_port_at(builder, b);

	if (near == far)
		return topo_fail(builder, "port %u of \"%s\" is cabled to itself", a.port,
				 topo_node(builder, a.node)->description);
	if ((near->link == TOPO_NO_LINK || near->link != far->link) && !add_link(builder, a, b))
		return false;
	near->width = far->width = rate.width ?: near->width;
	near->lane_mbps = far->lane_mbps = rate.lane_mbps ?: near->lane_mbps;
	return true;
}

void topo_disconnect(struct topo_builder *builder, struct topo_end end)
{
	struct topology *topology = builder->topology;
	uint32_t index = topo_port_at(builder, end)->link, last = --topology->link_count;
	struct topo_link gone = topology->links[index];

	topology->links[index] = topology->links[last];
	builder->link_places[index] = builder->link_places[last];
	for (int side = 0; side < 2; side++)
		topo_port_at(builder, topology->links[index].end[side])->link = index;
	for (int side = 0; side < 2; side++)
		topo_port_at(builder, gone.end[side])->link = TOPO_NO_LINK;
}

void topo_note_manager(struct topo_builder *builder, struct topo_end end)
{
	if (builder->topology->manager.node != TOPO_NO_NODE)
		return;
	builder->topology->manager = end;
	builder->manager_place = builder->at;
}

/* Enters a GUID that the source gave. */
static bool claim(struct topo_builder *builder, struct topo_map **map, uint64_t guid, uint32_t node)
{
	int owner = topo_map_get_guid(*map, guid);

	if (owner >= 0) {
		builder->at = builder->node_places[node];
		return topo_fail(builder,
				 "duplicate GUID 0x%016" PRIx64 ": \"%s\" (line %u) has it too",
				 guid, topo_node(builder, owner)->description,
				 builder->node_places[owner].line);
	}
	topo_map_put_guid(map, guid, node);
	return true;
}

static bool claim_guids(struct topo_builder *builder, uint32_t i)
{
	struct topo_index *index = builder->topology->index;
	const struct topo_node *node = topo_node(builder, i);
	unsigned int last = node->is_switch ? 0 : node->port_count;

	if (node->guid && !claim(builder, &index->node_guids, node->guid, i))
		return false;
	for (unsigned int port = 0; port <= last; port++)
		if (node->ports[port].guid &&
		    !claim(builder, &index->port_guids, node->ports[port].guid, i))
			return false;
	return true;
}

/* Vendors number an adapter's port GUIDs consecutively, so one known port tells the others. */
static uint64_t likely_port_guid(const struct topo_node *node, int port)
{
	for (int known = 1; known <= node->port_count; known++)
		if (node->ports[known].guid && node->vendor_id != TOPO_VENDOR_INTEL)
			return node->ports[known].guid + (port - known);
	return node->guid + (port ? (uint64_t)(port - 1) << TOPO_PORT_GUID_SHIFT : 0);
}

static uint64_t unused_guid(const struct topology *topology, uint64_t *next)
{
	while (topology_find_guid(topology, *next) >= 0)
		++*next;
	return (*next)++;
}

static void invent_guids(struct topology *topology, uint32_t i, uint64_t *next)
{
	struct topo_index *index = topology->index;
	struct topo_node *node = &topology->nodes[i];

	if (!node->guid) {
		node->guid = unused_guid(topology, next);
		topo_map_put_guid(&index->node_guids, node->guid, i);
	}
	node->system_guid = node->system_guid ?: node->guid;
	for (int number = !node->is_switch; number <= node->port_count; number++) {
		struct topo_port *port = &node->ports[number];

		if (node->is_switch && number) {
			port->guid = node->ports[0].guid;
		} else if (!port->guid) {
			port->guid = likely_port_guid(node, number);
			if (!port->guid || topo_map_get_guid(index->port_guids, port->guid) >= 0)
				port->guid = unused_guid(topology, next);
			topo_map_put_guid(&index->port_guids, port->guid, i);
		}
	}
}

/* A saved fabric has run, so it is not vetted: even two ports with one LID stay so. */
static bool keep_names(struct topo_builder *builder)
{
	int node = topo_keep_names(builder->topology);

	if (node < 0)
		return true;
	builder->at = builder->node_places[node];
	return topo_fail(builder, "the name \"%s\" is another node's host name or GUID",
			 topology_node_name(builder->topology, node));
}

static bool complete(struct topo_builder *builder)
{
	struct topology *topology = builder->topology;
	uint64_t next[2] = { TOPO_FIRST_ADAPTER_GUID, TOPO_FIRST_SWITCH_GUID };

	builder->at.line = 0;
	if (!topology->node_count)
		return topo_fail(builder, "it holds no nodes");
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (!claim_guids(builder, i))
			return false;
	for (uint32_t i = 0; i < topology->node_count; i++)
		invent_guids(topology, i, &next[topology->nodes[i].is_switch]);
	if (topology->saved)
		return keep_names(builder);
	topo_find_hosts(topology);
	if (builder->vet)
		builder->vet(builder);
	return true;
}

struct topology *topo_finish(struct topo_builder *builder, char **error)
{
	if (builder->error || !complete(builder)) {
		topology_free(builder->topology);
		builder->topology = NULL;
	}
	*error = builder->error;
	while (builder->kept_count)
		free(builder->kept[--builder->kept_count]);
	free(builder->kept);
	free(builder->node_places);
	free(builder->link_places);
	return builder->topology;
}
