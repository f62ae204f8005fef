// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The PMA in InfiniBand's form: ClassPortInfo, PortCounters and PortCountersExtended. */
#include "mad/pma/pma.h"

enum {
	ATTRIBUTE_COUNTERS = 0x12,
	ATTRIBUTE_EXTENDED = 0x1d
};
enum {
	CAP_ALL_PORTS = 1 << 8,
	CAP_EXTENDED = 1 << 9,
	CAP_XMIT_WAIT = 1 << 12
};

#define CAP2_EXTENDED_ERRORS 0x2
#define ALL_PORTS 0xff

#define COUNTERS_HEADER(F, t)            \
	F(t, port, 1, 0, 8)              \
	F(t, select, 2, 0, 16)           \
	F(t, extended_select2, 4, 0, 32) \
	F(t, select2, 18, 0, 8)
WIRE_LAYOUT(counters, 192, COUNTERS_HEADER);

/* Two more counters, which are worked out from others. */
enum {
	COUNTER_unicast_xmit = COUNTER_COUNT,
	COUNTER_unicast_rcv
};

struct field {
	uint8_t counter;
	uint8_t byte;
	uint8_t bit;
	uint8_t width; /* 0 ends the table */
	uint8_t select; /* the bit that clears it; from 16, in the second mask */
	bool in_hfi1; /* the driver leaves the others zero */
};

static const struct field basic_fields[] = {
	{ COUNTER_symbol_errors, 4, 0, 16, 0 },
	{ COUNTER_link_error_recovery, 6, 0, 8, 1, true },
	{ COUNTER_link_downed, 7, 0, 8, 2, true },
	{ COUNTER_rcv_errors, 8, 0, 16, 3, true },
	{ COUNTER_rcv_remote_physical_errors, 10, 0, 16, 4, true },
	{ COUNTER_rcv_switch_relay_errors, 12, 0, 16, 5, true },
	{ COUNTER_xmit_discards, 14, 0, 16, 6, true },
	{ COUNTER_xmit_constraint_errors, 16, 0, 8, 7, true },
	{ COUNTER_rcv_constraint_errors, 17, 0, 8, 8, true },
	{ COUNTER_local_link_integrity_errors, 19, 0, 4, 9, true },
	{ COUNTER_excessive_buffer_overruns, 19, 4, 4, 10, true },
	{ COUNTER_vl15_dropped, 22, 0, 16, 11 },
	{ COUNTER_xmit_data, 24, 0, 32, 12 },
	{ COUNTER_rcv_data, 28, 0, 32, 13 },
	{ COUNTER_xmit_packets, 32, 0, 32, 14 },
	{ COUNTER_rcv_packets, 36, 0, 32, 15 },
	{ COUNTER_xmit_wait, 40, 0, 32, 16 },
	{ 0 },
};

static const struct field extended_fields[] = {
	{ COUNTER_xmit_data, 8, 0, 64, 0, true },
	{ COUNTER_rcv_data, 16, 0, 64, 1, true },
	{ COUNTER_xmit_packets, 24, 0, 64, 2, true },
	{ COUNTER_rcv_packets, 32, 0, 64, 3, true },
	{ COUNTER_unicast_xmit, 40, 0, 64, 4 },
	{ COUNTER_unicast_rcv, 48, 0, 64, 5 },
	{ COUNTER_multicast_xmit_packets, 56, 0, 64, 6, true },
	{ COUNTER_multicast_rcv_packets, 64, 0, 64, 7, true },
	{ COUNTER_symbol_errors, 72, 0, 64, 16 },
	{ COUNTER_link_error_recovery, 80, 0, 64, 17 },
	{ COUNTER_link_downed, 88, 0, 64, 18 },
	{ COUNTER_rcv_errors, 96, 0, 64, 19 },
	{ COUNTER_rcv_remote_physical_errors, 104, 0, 64, 20 },
	{ COUNTER_rcv_switch_relay_errors, 112, 0, 64, 21 },
	{ COUNTER_xmit_discards, 120, 0, 64, 22 },
	{ COUNTER_xmit_constraint_errors, 128, 0, 64, 23 },
	{ COUNTER_rcv_constraint_errors, 136, 0, 64, 24 },
	{ COUNTER_local_link_integrity_errors, 144, 0, 64, 25 },
	{ COUNTER_excessive_buffer_overruns, 152, 0, 64, 26 },
	{ COUNTER_vl15_dropped, 160, 0, 64, 27 },
	{ COUNTER_xmit_wait, 168, 0, 64, 28 },
	{ 0 },
};

static bool is_strict(const struct pma_request *request)
{
	return request->port->node->model->options.strict;
}

static uint16_t get_class(struct pma_request *request)
{
	uint8_t *data = request->data;
	uint16_t capabilities = CAP_EXTENDED;

	pma_describe_class(data, MAD_VERSION_IB);
	if (!is_strict(request)) {
		capabilities |=
			CAP_XMIT_WAIT | (node_is_switch(request->port->node) ? CAP_ALL_PORTS : 0);
		class_port_info_set_capabilities2(data, CAP2_EXTENDED_ERRORS);
	}
	class_port_info_set_capabilities(data, capabilities);
	return UMAD_STATUS_SUCCESS;
}

struct port_range {
	struct port *first;
	struct port *last;
};

static bool select_ports(const struct pma_request *request, struct port_range *range)
{
	struct node *node = request->port->node;
	unsigned int number = counters_port(request->data);

	if (request->modifier)
		return false;
	if (node_is_switch(node) && number == ALL_PORTS && !is_strict(request)) {
		*range = (struct port_range){ node->ports + 1, node->ports + node->port_count };
		return true;
	}
	/* `perfquery LID` sends 0, which hfi1 refuses and InfiniBand adapters take for "this port". */
	if (!number && !is_strict(request))
		number = request->port->number;
	if (number > node->port_count || (!number && !node_is_switch(node)))
		return false;
	*range = (struct port_range){ node->ports + number, node->ports + number };
	return true;
}

static uint64_t read_counter(const struct port *port, unsigned int counter)
{
	if (counter < COUNTER_COUNT)
		return port_ib_counter(port, counter);
	return port_unicast_packets(port, counter == COUNTER_unicast_rcv);
}

static void clear_counter(struct port *port, unsigned int counter)
{
	bool received = counter == COUNTER_unicast_rcv;

	if (counter < COUNTER_COUNT)
		port_clear_counter(port, counter);
	else if (port->counters)
		port->counters->unicast_offset[received] -= port_unicast_packets(port, received);
}

/* Replies with all the counters, of which a Set first clears those that it selects. */
static uint16_t exchange(struct pma_request *request, const struct field *fields, uint32_t select2)
{
	uint32_t clear = request->is_set ? counters_select(request->data) | select2 << 16 : 0;
	struct port_range range;

	if (!select_ports(request, &range))
		return UMAD_STATUS_INVALID_ATTR_VALUE;
	for (const struct field *field = fields; field->width; field++) {
		uint64_t sum = 0;

		for (struct port *port = range.first; port <= range.last; port++) {
			if (clear & BIT(field->select))
				clear_counter(port, field->counter);
			if (field->in_hfi1 || !is_strict(request))
				sum += MIN(read_counter(port, field->counter), UINT64_MAX - sum);
		}
		/* Counters stop at the top of their field. */
		wire_set(request->data + field->byte, field->bit, field->width,
			 MIN(sum, wire_mask(field->width)));
	}
	return UMAD_STATUS_SUCCESS;
}

static uint16_t exchange_basic(struct pma_request *request)
{
	return exchange(request, basic_fields, counters_select2(request->data));
}

static uint16_t exchange_extended(struct pma_request *request)
{
	return exchange(request, extended_fields, counters_extended_select2(request->data));
}

const struct pma_attribute pma_ib_attributes[] = {
	{ UMAD_ATTR_CLASS_PORT_INFO, get_class },
	{ ATTRIBUTE_COUNTERS, exchange_basic, exchange_basic },
	{ ATTRIBUTE_EXTENDED, exchange_extended, exchange_extended },
	{ 0 },
};
