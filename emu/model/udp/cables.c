// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Cutting a fabric into parts, and packets on the cables that were cut. */
#include <libdeflate.h>

#include "emu/model/fabric/egress.h"
#include "emu/model/udp/trunk.h"
#include "mad/core/drop.h"

#define ERRORS_SHIFT __builtin_ctzll(RHF_ERRORS)

DROP_REASON(cable_garbled, rcv_errors, "What came over a cable from another part is not a packet.");

static void set_waiting(struct cable *cable, bool waits)
{
	if (waits && !cable->is_waiting)
		TAILQ_INSERT_TAIL(&cable->trunk->waiting, cable, waiting_link);
	else if (!waits && cable->is_waiting)
		TAILQ_REMOVE(&cable->trunk->waiting, cable, waiting_link);
	cable->is_waiting = waits;
}

static bool has_credit(struct link_carrier *carrier, const struct packet *packet)
{
	struct cable *cable = container_of(carrier, struct cable, carrier);

	if (trunk_has_credit(cable->trunk, packet))
		return true;
	set_waiting(cable, true);
	return false;
}

void cables_go_on(struct trunk *trunk)
{
	for (struct cable *cable; (cable = TAILQ_FIRST(&trunk->waiting));) {
		if (egress_is_waiting(cable->port) && !egress_send_next(cable->port))
			return;
		set_waiting(cable, false);
		set_waiting(cable, egress_is_waiting(cable->port));
	}
}

static void carry(struct link_carrier *carrier, const struct packet *packet)
{
	struct cable *cable = container_of(carrier, struct cable, carrier);
	uint8_t *record = trunk_reserve(cable->trunk, RECORD_PACKET, cable->port);

	cable->trunk->cables->packets_out++;
	packet_record_set_header_length(record, packet->header_length);
	packet_record_set_hops(record, packet->hops);
	packet_record_set_bypass(record, packet->bypass);
	packet_record_set_sc_high(record, packet->sc_high);
	packet_record_set_errors(record, packet->errors >> ERRORS_SHIFT);
	trunk_commit(cable->trunk, record,
		     packet_record_size + packet_to_wire(packet, record + packet_record_size));
}

enum record_result cable_arrive(struct trunk *trunk, struct port *shadow, const uint8_t *record)
{
	struct port *port = near_end(shadow);
	struct packet packet;

	if (!port || record_length(record) < packet_record_size)
		return RECORD_WRONG;
	trunk->cables->packets_in++;
	packet.header_length = packet_record_header_length(record);
	packet.bypass = packet_record_bypass(record);
	packet.sc_high = packet_record_sc_high(record);
	if (!packet_from_wire(&packet, record + packet_record_size,
			      record_length(record) - packet_record_size)) {
		port_drop(port, &drop_cable_garbled, 0, 0);
		return RECORD_TAKEN;
	}
	packet.hops = packet_record_hops(record);
	packet.errors |= (uint64_t)packet_record_errors(record) << ERRORS_SHIFT;
	packet.batch = trunk->stream.in;
	stops_arrive(cable_of(port), &packet);
	return RECORD_TAKEN;
}

static uint32_t add_number(uint32_t digest, uint64_t number)
{
	number = htobe64(number);
	return libdeflate_crc32(digest, &number, sizeof(number));
}

static uint32_t add_text(uint32_t digest, const char *text)
{
	return libdeflate_crc32(digest, text, strlen(text) + 1);
}

static uint32_t digest_topology(const struct topology *topology)
{
	uint32_t digest = 0;

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct topo_node *node = &topology->nodes[i];

		digest = add_text(add_number(digest, node->guid), node->description);
		for (unsigned int port = 0; port <= node->port_count; port++) {
			const struct topo_end *peer = topology_peer(topology, i, port);

			digest = add_number(digest, node->ports[port].guid);
			digest = add_number(digest, (uint64_t)node->ports[port].lid << 8 |
							    node->ports[port].lmc);
			digest = add_number(digest,
					    peer ? (uint64_t)peer->node << 8 | peer->port : 0);
		}
	}
	return digest;
}

static uint32_t digest_placement(const struct placement_file *placement, uint32_t node_count)
{
	uint32_t digest = libdeflate_crc32(0, placement->part_of, node_count);

	for (uint32_t i = 0; i < placement->part_count; i++)
		digest = add_text(digest, placement->parts[i].name);
	return digest;
}

static bool is_crossing(const struct cables *cables, const struct port *port)
{
	return port->end->peer && cables_part_of(cables, port->node) == cables->own &&
	       cables_part_of(cables, port->end->peer->node) != cables->own;
}

static void cut_cable(struct cables *cables, struct cable *cable, struct port *port)
{
	struct port *shadow = port->end->peer;

	*cable = (struct cable){
		.carrier = { stops_divert, has_credit, carry, mirror_signal },
		.trunk = &cables->trunks[cables_part_of(cables, shadow->node)],
		.port = port,
	};
	port->end->carrier = &cable->carrier;
	link_hold(shadow, HOLD_NO_CARRIER);
	port_counters(port)->value[COUNTER_link_downed] = 0; /* it has never really been up */
}

static void cut_cables(struct cables *cables)
{
	struct fabric *fabric = cables->fabric;
	struct cable *next;

	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_port(fabric->nodes[i], port)
			cables->crossing_count += is_crossing(cables, port);
	next = cables->crossing = xcalloc(cables->crossing_count, sizeof(*next));
	for (size_t i = 0; i < fabric->node_count; i++)
		for_each_port(fabric->nodes[i], port)
			if (is_crossing(cables, port))
				cut_cable(cables, next++, port);
}

struct cables *cables_new(struct fabric *fabric, const struct placement_file *placement,
			  uint32_t own, struct network *network, uint32_t options, uint64_t session)
{
	struct cables *cables = xmalloc(sizeof(*cables));
	const uint8_t *first = memchr(placement->part_of, own, fabric->node_count);

	*cables = (struct cables){
		.fabric = fabric,
		.placement = placement,
		.own = own,
		.network = network,
		.digests = { digest_topology(fabric->topology),
			     digest_placement(placement, fabric->node_count), options },
		.task = fabric->nodes[first - placement->part_of]->task,
		.trunks = xcalloc(placement->part_count, sizeof(struct trunk)),
	};
	for_each_trunk(cables, trunk) {
		trunk->cables = cables;
		TAILQ_INIT(&trunk->roles);
		TAILQ_INIT(&trunk->waiting);
		TAILQ_INIT(&trunk->inquiries);
		trunk->part = trunk - cables->trunks;
		if (trunk->part != own)
			trunk_start(trunk, session);
	}
	mirror_start(cables);
	cut_cables(cables);
	return cables;
}

void cables_free(struct cables *cables)
{
	for_each_trunk(cables, trunk)
		trunk_stop(trunk);
	mirror_stop(cables);
	for (size_t i = 0; i < cables->crossing_count; i++)
		cables->crossing[i].port->end->carrier = NULL;
	free(cables->crossing);
	free(cables->trunks);
	free(cables);
}
