// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The PMA in Omni-Path's form. Its replies are the same runs of counters in different frames. */
#include "mad/pma/pma.h"

enum {
	ATTRIBUTE_PORT_STATUS = 0x40,
	ATTRIBUTE_CLEAR = 0x41,
	ATTRIBUTE_DATA_COUNTERS = 0x42,
	ATTRIBUTE_ERROR_COUNTERS = 0x43,
	ATTRIBUTE_ERROR_INFO = 0x44,
};

#define STATUS_TOO_LARGE 0x0100
#define STATUS_COUNT_DISAGREES 0x0200
#define DATA_MAX (MAD_SIZE_OPA - mad_size)
#define EXISTING_VLS (wire_mask(DATA_VLS) | BIT(VL_MANAGEMENT))

#define STATUS_HEADER(F, t) \
	F(t, port, 0, 0, 8) \
	F(t, vls, 4, 0, 32)
WIRE_LAYOUT(status, 8, STATUS_HEADER);

/* Of the attributes for several ports. `select` picks VLs, counters or kinds of error. */
#define PORTS_HEADER(F, t)                   \
	F(t, mask, 0, 0, 256)                \
	F(t, select, 32, 0, 32)              \
	F(t, integrity_resolution, 39, 0, 4) \
	F(t, recovery_resolution, 39, 4, 4)
WIRE_LAYOUT(ports, 40, PORTS_HEADER);

#define RECORD_HEADER(F, t) \
	F(t, port, 0, 0, 8) \
	F(t, link_quality, 7, 5, 3)
WIRE_LAYOUT(record, 8, RECORD_HEADER);

#define ERROR_DETAIL(F, t)         \
	F(t, latched, 0, 0, 1)     \
	F(t, code, 0, 4, 4)        \
	F(t, pkey, 2, 0, 16)       \
	F(t, slid, 4, 0, 32)       \
	F(t, relay_slid, 1, 0, 24) \
	F(t, relay_dlid, 5, 0, 24)
WIRE_LAYOUT(detail, 8, ERROR_DETAIL);

/* In the order of the replies, which is also that of the clearing mask from its top bit. */
static const struct {
	uint8_t counter;
	uint8_t bytes;
} counters[] = {
	{ COUNTER_xmit_data, 8 },
	{ COUNTER_rcv_data, 8 },
	{ COUNTER_xmit_packets, 8 },
	{ COUNTER_rcv_packets, 8 },
	{ COUNTER_multicast_xmit_packets, 8 },
	{ COUNTER_multicast_rcv_packets, 8 },
	{ COUNTER_xmit_wait, 8 },
	{ COUNTER_congestion_discards, 8 },
	{ COUNTER_rcv_fecn, 8 },
	{ COUNTER_rcv_becn, 8 },
	{ COUNTER_xmit_time_congestion, 8 },
	{ COUNTER_xmit_wasted_bandwidth, 8 },
	{ COUNTER_xmit_wait_data, 8 },
	{ COUNTER_rcv_bubble, 8 },
	{ COUNTER_mark_fecn, 8 },
	{ COUNTER_rcv_constraint_errors, 8 },
	{ COUNTER_rcv_switch_relay_errors, 8 },
	{ COUNTER_xmit_discards, 8 },
	{ COUNTER_xmit_constraint_errors, 8 },
	{ COUNTER_rcv_remote_physical_errors, 8 },
	{ COUNTER_local_link_integrity_errors, 8 },
	{ COUNTER_rcv_errors, 8 },
	{ COUNTER_excessive_buffer_overruns, 8 },
	{ COUNTER_fm_config_errors, 8 },
	{ COUNTER_link_error_recovery, 4 },
	{ COUNTER_link_downed, 4 },
	{ COUNTER_uncorrectable_errors, 1 },
};

enum {
	FIRST_ERROR = 15,
	COUNTERS_END = ARRAY_SIZE(counters)
};
enum {
	DATA_RUN = 120,
	ERROR_RUN = 88,
	VL_DATA_RUN = 104,
	VL_ERROR_RUN = 8,
	ERROR_DETAILS = 64
};

/* Where each kind's detail lies in an ErrorInfo record. */
static const uint8_t detail_at[ERROR_KINDS] = { 8, 32, 40, 48, 56, 64, 66 };

static uint64_t as_reported(size_t index, uint64_t value)
{
	enum counter counter = counters[index].counter;

	if (counter == COUNTER_xmit_data || counter == COUNTER_rcv_data)
		return value / FLIT_SIZE;
	return MIN(value, wire_mask(8 * counters[index].bytes));
}

static uint64_t read_counter(const struct port *port, size_t index)
{
	return as_reported(index, port_counter(port, counters[index].counter));
}

static uint8_t *put_counters(uint8_t *at, const struct port *port, size_t from, size_t to)
{
	for (size_t i = from; i < to; at += counters[i++].bytes)
		wire_set(at, 0, 8 * counters[i].bytes, read_counter(port, i));
	return at;
}

/* For each of `vls`, those counters of the run that a VL has. */
static void put_vl_counters(uint8_t *at, const struct port *port, uint32_t vls, size_t from,
			    size_t to)
{
	for (; vls && port->counters; vls &= vls - 1) {
		for (size_t i = from; i < to; i++) {
			if (!counter_is_by_vl(counters[i].counter))
				continue;

			uint64_t value =
				port_vl_counter(port, counters[i].counter, __builtin_ctz(vls));

			if (value)
				wire_set(at, 0, 64, as_reported(i, value));
			at += sizeof(value);
		}
	}
}

static uint8_t link_quality(const struct port *port)
{
	return port->state == PORT_DOWN ? 0 : port->link_quality;
}

static uint16_t get_class(struct pma_request *request)
{
	pma_describe_class(request->data, MAD_VERSION_OPA);
	request->length = class_port_info_size;
	return request->modifier ? UMAD_STATUS_INVALID_ATTR_VALUE : UMAD_STATUS_SUCCESS;
}

static uint16_t get_port_status(struct pma_request *request)
{
	uint8_t *data = request->data;
	struct port *port = request->port;
	unsigned int number = status_port(data);
	uint32_t vls = status_vls(data);
	size_t vls_at = status_size + DATA_RUN + ERROR_RUN;
	size_t length = vls_at + __builtin_popcount(vls) * (size_t)(VL_DATA_RUN + VL_ERROR_RUN);

	if (length > DATA_MAX)
		return STATUS_TOO_LARGE;
	if (node_is_switch(port->node) && number <= port->node->port_count)
		port += number;
	if (request->modifier >> 24 != 1 || (number && number != port->number) ||
	    vls & ~EXISTING_VLS)
		return UMAD_STATUS_INVALID_ATTR_VALUE;
	memset(data, 0, length);
	status_set_port(data, port->number);
	status_set_vls(data, vls);
	*put_counters(data + status_size, port, 0, COUNTERS_END) = link_quality(port);
	put_vl_counters(data + vls_at, port, vls, 0, COUNTERS_END);
	request->length = length;
	return UMAD_STATUS_SUCCESS;
}

/* An adapter answers for the port that was asked, and a switch for any of its own. */
static uint16_t check_ports(const struct pma_request *request)
{
	const struct node *node = request->port->node;
	unsigned int count = 0;

	for (unsigned int number = 0; number < 8 * PORT_MASK_SIZE; number++) {
		if (!port_mask_has(request->data, number))
			continue;
		if (node_is_switch(node) ? number > node->port_count :
					   number != request->port->number)
			return UMAD_STATUS_INVALID_ATTR_VALUE;
		count++;
	}
	if (count && count == request->modifier >> 24)
		return UMAD_STATUS_SUCCESS;
	return count && node_is_switch(node) ? STATUS_COUNT_DISAGREES :
					       UMAD_STATUS_INVALID_ATTR_VALUE;
}

/* Visits each selected port with its record of the reply, which starts zeroed. */
static uint16_t visit_ports(struct pma_request *request, size_t size,
			    void (*visit)(struct port *port, const uint8_t *header,
					  uint8_t *record))
{
	struct node *node = request->port->node;
	size_t length = ports_size + (request->modifier >> 24) * size;
	uint8_t *record = request->data + ports_size;
	uint16_t status = check_ports(request);

	if (status)
		return status;
	if (length > DATA_MAX)
		return node_is_switch(node) ? STATUS_TOO_LARGE : UMAD_STATUS_INVALID_ATTR_VALUE;
	memset(record, 0, length - ports_size);
	for (unsigned int number = 0; number <= node->port_count; number++) {
		if (!port_mask_has(request->data, number))
			continue;
		if (size)
			record_set_port(record, number);
		visit(&node->ports[number], request->data, record);
		record += size;
	}
	request->length = length;
	return UMAD_STATUS_SUCCESS;
}

static uint16_t visit_ports_and_vls(struct pma_request *request, size_t size, size_t vl_size,
				    void (*visit)(struct port *, const uint8_t *, uint8_t *))
{
	uint32_t vls = ports_select(request->data);

	if (vls & ~EXISTING_VLS)
		return UMAD_STATUS_INVALID_ATTR_VALUE;
	return visit_ports(request, record_size + size + __builtin_popcount(vls) * vl_size, visit);
}

/* The manager reads the error counters only when this sum has moved. */
static uint64_t error_summary(const struct port *port, const uint8_t *header)
{
	unsigned int integrity = ports_integrity_resolution(header);
	unsigned int recovery = ports_recovery_resolution(header);
	uint64_t sum = 0;

	for (size_t i = FIRST_ERROR; i < COUNTERS_END; i++) {
		uint64_t value = read_counter(port, i);

		if (counters[i].counter == COUNTER_local_link_integrity_errors && integrity)
			value >>= integrity + 8;
		if (counters[i].counter == COUNTER_link_error_recovery && recovery)
			value >>= recovery + 2;
		sum += value;
	}
	return sum;
}

static void put_data_record(struct port *port, const uint8_t *header, uint8_t *record)
{
	uint8_t *summary = put_counters(record + record_size, port, 0, FIRST_ERROR);

	record_set_link_quality(record, link_quality(port));
	wire_set(summary, 0, 64, error_summary(port, header));
	put_vl_counters(summary + sizeof(uint64_t), port, ports_select(header), 0, FIRST_ERROR);
}

static uint16_t get_data_counters(struct pma_request *request)
{
	return visit_ports_and_vls(request, DATA_RUN + sizeof(uint64_t), VL_DATA_RUN,
				   put_data_record);
}

static void put_error_record(struct port *port, const uint8_t *header, uint8_t *record)
{
	put_counters(record + record_size, port, FIRST_ERROR, COUNTERS_END);
	put_vl_counters(record + record_size + ERROR_RUN, port, ports_select(header), FIRST_ERROR,
			COUNTERS_END);
}

static uint16_t get_error_counters(struct pma_request *request)
{
	return visit_ports_and_vls(request, ERROR_RUN, VL_ERROR_RUN, put_error_record);
}

static bool is_selected(const uint8_t *header, size_t index)
{
	return ports_select(header) & BIT(31 - index);
}

static void clear_counters(struct port *port, const uint8_t *header, uint8_t *record)
{
	for (size_t i = 0; i < COUNTERS_END; i++)
		if (is_selected(header, i))
			port_clear_counter(port, counters[i].counter);
}

static uint16_t set_clear(struct pma_request *request)
{
	return visit_ports(request, 0, clear_counters);
}

static void put_error_details(struct port *port, const uint8_t *header, uint8_t *record)
{
	for (enum error_kind kind = 0; kind < ERROR_KINDS && port->extras; kind++) {
		const struct error_info *error = &port->extras->errors[kind];
		uint8_t *detail = record + detail_at[kind];

		detail_set_latched(detail, error->latched);
		detail_set_code(detail, error->code);
		if (kind == ERROR_XMIT_CONSTRAINT || kind == ERROR_RCV_CONSTRAINT) {
			detail_set_pkey(detail, error->pkey);
			detail_set_slid(detail, error->slid);
		} else if (kind == ERROR_SWITCH_RELAY) {
			detail_set_relay_slid(detail, lid_to_24(error->slid));
			detail_set_relay_dlid(detail, lid_to_24(error->dlid));
		}
	}
}

static uint16_t get_error_info(struct pma_request *request)
{
	return visit_ports(request, record_size + ERROR_DETAILS, put_error_details);
}

/* The details stay until the next error replaces them. */
static void unlatch_errors(struct port *port, const uint8_t *header, uint8_t *record)
{
	for (enum error_kind kind = 0; kind < ERROR_KINDS && port->extras; kind++)
		if (is_selected(header, kind))
			port->extras->errors[kind].latched = false;
}

static uint16_t set_error_info(struct pma_request *request)
{
	uint16_t status = visit_ports(request, 0, unlatch_errors);

	/* hfi1 adds an empty record. */
	if (!status && !node_is_switch(request->port->node)) {
		memset(request->data + request->length, 0, record_size + ERROR_DETAILS);
		request->length += record_size + ERROR_DETAILS;
	}
	return status;
}

const struct pma_attribute pma_opa_attributes[] = {
	{ UMAD_ATTR_CLASS_PORT_INFO, get_class },
	{ ATTRIBUTE_PORT_STATUS, get_port_status },
	{ ATTRIBUTE_CLEAR, NULL, set_clear },
	{ ATTRIBUTE_DATA_COUNTERS, get_data_counters },
	{ ATTRIBUTE_ERROR_COUNTERS, get_error_counters },
	{ ATTRIBUTE_ERROR_INFO, get_error_info, set_error_info },
	{ 0 },
};
