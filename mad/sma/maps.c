// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The maps between service levels, service channels and virtual lanes. */
#include <infiniband/umad_sm.h>

#include "mad/sma/attribute.h"
#include "mad/sma/layouts.h"

enum {
	ATTRIBUTE_SC_TO_SC = 0x81,
	ATTRIBUTE_SC_TO_SL = 0x82,
	ATTRIBUTE_SC_TO_RECEIVED_VL = 0x83,
	ATTRIBUTE_SC_TO_VL = 0x84,
	ATTRIBUTE_SC_TO_NEIGHBOR_VL = 0x85,
	ATTRIBUTE_SC_TO_SC_MULTISET = 0x94,
};

#define ASYNC_BIT 12
#define ALL_INGRESS_BIT 17
#define ALL_EGRESS_BIT 16
#define IB_SLS 16
/* SL 15 is an ordinary level in InfiniBand, but SC 15 is management's alone. */
#define SC_OF_IB_SL_15 16

WIRE_LAYOUT(multiset, 96, SC_MULTISET);

static const uint8_t *const identity = port_default_tables.sl_to_sc;

/* Entries have 5 bits. Says whether the map changed. */
static bool read_map(uint8_t *map, const uint8_t *data)
{
	bool changed = false;

	for (size_t i = 0; i < SC_COUNT; i++) {
		changed |= map[i] != data[i] % SC_COUNT;
		map[i] = data[i] % SC_COUNT;
	}
	return changed;
}

static uint16_t set_map(struct port *port, uint8_t *map, const uint8_t *data)
{
	if (read_map(map, data))
		port_announce(port, PORT_EVENT_OTHER);
	return MAD_OK;
}

/* As in hfi1, lanes cannot be moved under a link that may be using them. */
static uint16_t set_vl_map(struct port *port, uint8_t *map, const uint8_t *data)
{
	return port->number && port->state > PORT_INIT ? MAD_INVALID : set_map(port, map, data);
}

#define MAP_HANDLERS(map, setter)                                                \
	static void get_##map(const struct smp *smp, uint8_t *data)              \
	{                                                                        \
		memcpy(data, smp->port->tables->map, SC_COUNT);                  \
	}                                                                        \
	static uint16_t set_##map(struct smp *smp, const uint8_t *data)          \
	{                                                                        \
		return setter(smp->port, port_own_tables(smp->port)->map, data); \
	}

static uint16_t set_transmit_map(struct port *port, uint8_t *map, const uint8_t *data)
{
	if (set_vl_map(port, map, data))
		return MAD_INVALID;
	free(port->vl_by_ingress);
	port->vl_by_ingress = NULL;
	return MAD_OK;
}

MAP_HANDLERS(sl_to_sc, set_map)
MAP_HANDLERS(sc_to_sl, set_map)
MAP_HANDLERS(sc_to_vl, set_transmit_map)
MAP_HANDLERS(sc_to_neighbor_vl, set_vl_map)
MAP_HANDLERS(sc_to_received_vl, set_map) /* opafm writes it to Active ports too */

static bool select_vl_map(struct smp *smp)
{
	return select_opa_ports(smp) && !(smp->is_set && modifier_bits(smp, ASYNC_BIT, 1));
}

SMA_ATTRIBUTE(sc_to_sl) = {
	.id = ATTRIBUTE_SC_TO_SL,
	.opa = { SC_COUNT, NULL, get_sc_to_sl, set_sc_to_sl },
};

SMA_ATTRIBUTE(sc_to_vl) = {
	.id = ATTRIBUTE_SC_TO_VL,
	.opa = { SC_COUNT, select_vl_map, get_sc_to_vl, set_sc_to_vl },
};

SMA_ATTRIBUTE(sc_to_neighbor_vl) = {
	.id = ATTRIBUTE_SC_TO_NEIGHBOR_VL,
	.opa = { SC_COUNT, select_opa_ports, get_sc_to_neighbor_vl, set_sc_to_neighbor_vl },
};

SMA_ATTRIBUTE(sc_to_received_vl) = {
	.id = ATTRIBUTE_SC_TO_RECEIVED_VL,
	.scope = SWITCHES,
	.opa = { SC_COUNT, select_opa_ports, get_sc_to_received_vl, set_sc_to_received_vl },
};

/* One map for each port of the switch, all starting as `initial`. */
static uint8_t (*new_maps(const struct node *node, const uint8_t *initial))[SC_COUNT]
{
	uint8_t(*maps)[SC_COUNT] = xcalloc(node->port_count + 1, SC_COUNT);

	for (size_t number = 0; number <= node->port_count; number++)
		memcpy(maps[number], initial, SC_COUNT);
	return maps;
}

static const uint8_t *sc_map(const struct port *in, unsigned int egress)
{
	return in->sc_to_sc ? in->sc_to_sc[egress] : identity;
}

static void write_sc_map(struct port *in, unsigned int egress, const uint8_t *data)
{
	if (!memcmp(sc_map(in, egress), data, SC_COUNT))
		return;
	if (!in->sc_to_sc)
		in->sc_to_sc = new_maps(in->node, identity);
	read_map(in->sc_to_sc[egress], data);
}

/* Blocks run over egress ports or, where each goes to all of those, over ingress ports. */
static bool select_sc_to_sc(struct smp *smp)
{
	unsigned int limit = smp_node(smp)->port_count + 1;
	unsigned int ingress = modifier_bits(smp, 8, 8), egress = modifier_bits(smp, 0, 8);
	bool all_egress = modifier_bits(smp, ALL_EGRESS_BIT, 1);

	if (!ingress || ingress >= limit || !egress || egress >= limit ||
	    (!smp->is_set && modifier_bits(smp, ALL_EGRESS_BIT, 2)))
		return false;
	return select_range(smp, all_egress ? ingress : egress, modifier_count(smp), limit, false);
}

struct port_pair {
	unsigned int ingress;
	unsigned int egress;
};

static struct port_pair first_pair(const struct smp *smp)
{
	if (modifier_bits(smp, ALL_EGRESS_BIT, 1))
		return (struct port_pair){ smp->block, modifier_bits(smp, 0, 8) };
	return (struct port_pair){ modifier_bits(smp, 8, 8), smp->block };
}

static struct port_pair last_pair(const struct smp *smp, struct port_pair first)
{
	unsigned int last = smp_node(smp)->port_count;

	return (struct port_pair){ modifier_bits(smp, ALL_INGRESS_BIT, 1) ? last : first.ingress,
				   modifier_bits(smp, ALL_EGRESS_BIT, 1) ? last : first.egress };
}

static void get_sc_to_sc(const struct smp *smp, uint8_t *data)
{
	struct port_pair pair = first_pair(smp);

	memcpy(data, sc_map(&smp_node(smp)->ports[pair.ingress], pair.egress), SC_COUNT);
}

static uint16_t set_sc_to_sc(struct smp *smp, const uint8_t *data)
{
	struct port_pair first = first_pair(smp), last = last_pair(smp, first);

	for (unsigned int in = first.ingress; in <= last.ingress; in++)
		for (unsigned int out = first.egress; out <= last.egress; out++)
			write_sc_map(&smp_node(smp)->ports[in], out, data);
	return MAD_OK;
}

SMA_ATTRIBUTE(sc_to_sc) = {
	.id = ATTRIBUTE_SC_TO_SC,
	.scope = SWITCHES,
	.opa = { SC_COUNT, select_sc_to_sc, get_sc_to_sc, set_sc_to_sc },
};

static bool select_multiset(struct smp *smp)
{
	return select_range(smp, 0, modifier_count(smp), UINT32_MAX, false);
}

static uint16_t set_multiset(struct smp *smp, const uint8_t *data)
{
	for_each_port(smp_node(smp), in)
		for_each_port(smp_node(smp), out)
			if (port_mask_has(data + multiset_ingress_at, in->number) &&
			    port_mask_has(data + multiset_egress_at, out->number))
				write_sc_map(in, out->number, data + multiset_map_at);
	return MAD_OK;
}

SMA_ATTRIBUTE(multiset) = {
	.id = ATTRIBUTE_SC_TO_SC_MULTISET,
	.scope = SWITCHES,
	.opa = { multiset_size, select_multiset, NULL, set_multiset },
};

/*
 * InfiniBand's SL-to-VL table is a view of these maps in which each SL has an SC of its own. On a
 * switch, `port` is the egress and `block` the ingress.
 */
static bool select_sl_to_vl(struct smp *smp)
{
	if (!node_is_switch(smp_node(smp)))
		return true;
	smp->block = modifier_bits(smp, 8, 8);
	return smp->block <= smp_node(smp)->port_count &&
	       select_port_number(smp, modifier_bits(smp, 0, 8));
}

static void get_sl_to_vl(const struct smp *smp, uint8_t *data)
{
	const struct port *out = smp->port;
	const uint8_t *channels = sc_map(&out->node->ports[smp->block], out->number);

	for (unsigned int sl = 0; sl < IB_SLS; sl++) {
		uint8_t vl = port_vl_from(out, smp->block, channels[out->tables->sl_to_sc[sl]]);

		wire_set(data + sl / 2, sl % 2 * 4, 4, MIN(vl, VL_MANAGEMENT));
	}
}

static void write_sl_to_vl(struct port *out, uint8_t *sc_to_vl, const uint8_t *data)
{
	struct port_tables *tables = port_own_tables(out);

	for (unsigned int sl = 0; sl < IB_SLS; sl++) {
		uint8_t sc = sl == SC_MANAGEMENT ? SC_OF_IB_SL_15 : sl;
		uint8_t vl = wire_get(data + sl / 2, sl % 2 * 4, 4);

		tables->sl_to_sc[sl] = sc;
		tables->sc_to_sl[sc] = sl;
		sc_to_vl[sc] = vl;
		/* InfiniBand has one MTU, so it could not reopen a VL that opafm had closed. */
		if (vl < DATA_VLS && !tables->vl_mtu[vl])
			tables->vl_mtu[vl] = tables->vl_mtu[0];
	}
	port_announce(out, PORT_EVENT_OTHER);
}

/* The port's map for one ingress, or for all of them, which then no longer differ. */
static uint8_t *vl_map_to_write(struct port *out, unsigned int ingress, bool all_ingress)
{
	if (all_ingress) {
		free(out->vl_by_ingress);
		out->vl_by_ingress = NULL;
		return port_own_tables(out)->sc_to_vl;
	}
	if (!out->vl_by_ingress)
		out->vl_by_ingress = new_maps(out->node, out->tables->sc_to_vl);
	return out->vl_by_ingress[ingress];
}

static uint16_t set_sl_to_vl(struct smp *smp, const uint8_t *data)
{
	struct node *node = smp_node(smp);
	bool all_ingress = !node_is_switch(node) || modifier_bits(smp, ALL_INGRESS_BIT, 1);
	bool all_egress = node_is_switch(node) && modifier_bits(smp, ALL_EGRESS_BIT, 1);
	struct port *last = all_egress ? &node->ports[node->port_count] : smp->port;

	for (struct port *out = all_egress ? node->ports : smp->port; out <= last; out++)
		write_sl_to_vl(out, vl_map_to_write(out, smp->block, all_ingress), data);
	return MAD_OK;
}

SMA_ATTRIBUTE(sl_map) = {
	.id = UMAD_SM_ATTR_SLVL_TABLE,
	.opa = { SC_COUNT, NULL, get_sl_to_sc, set_sl_to_sc },
	.ib = { IB_SLS / 2, select_sl_to_vl, get_sl_to_vl, set_sl_to_vl },
};
