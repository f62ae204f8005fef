// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/node/counters.h"
#include "mad/node/node.h"

#define VENDOR_INTEL 0x001175
#define DEVICE_HFI 0x24f0
#define DEVICE_HFI_INTEGRATED 0x24f1

const char *const counter_names[COUNTER_COUNT] = {
#define C(name) #name,
	PORT_COUNTERS(C)
#undef C
};

void port_record_error(struct port *port, enum counter counter, struct error_info info)
{
	static const enum counter counter_of[ERROR_KINDS] = {
		[ERROR_RCV] = COUNTER_rcv_errors,
		[ERROR_OVERRUN] = COUNTER_excessive_buffer_overruns,
		[ERROR_XMIT_CONSTRAINT] = COUNTER_xmit_constraint_errors,
		[ERROR_RCV_CONSTRAINT] = COUNTER_rcv_constraint_errors,
		[ERROR_SWITCH_RELAY] = COUNTER_rcv_switch_relay_errors,
		[ERROR_UNCORRECTABLE] = COUNTER_uncorrectable_errors,
		[ERROR_FM_CONFIG] = COUNTER_fm_config_errors,
	};

	info.latched = true;
	for (enum error_kind kind = 0; kind < ERROR_KINDS; kind++)
		if (counter_of[kind] == counter && !port_extras(port)->errors[kind].latched)
			port->extras->errors[kind] = info;
}

uint64_t port_vl_counter(const struct port *port, enum counter counter, unsigned int vl)
{
	if (!port->counters || (counter >= VL_TRAFFIC_COUNTERS && !port->counters->rare))
		return 0;
	return *counter_of_vl(port->counters, counter, vl);
}

/* Some counters are sums: over the VLs, or over the receive contexts. NULL past the last part. */
static uint64_t *part_of(struct port_counters *counters, enum counter counter, unsigned int index)
{
	if (counter_is_by_vl(counter) && index < COUNTED_VLS)
		return counter_of_vl(counters, counter, index);
	if (counter == COUNTER_rcv_header_overflows && index < RECEIVE_CONTEXTS)
		return &counters_rare(counters)->tally[TALLY_HEADER_OVERFLOWS + index];
	return NULL;
}

/* The first parts give first. */
static void take_from_parts(struct port_counters *counters, enum counter counter, uint64_t amount)
{
	uint64_t *part;

	for (unsigned int i = 0; amount && (part = part_of(counters, counter, i)); i++) {
		uint64_t taken = MIN(amount, *part);

		*part -= taken;
		amount -= taken;
	}
}

static __int128_t unicast_packets(const struct port *port, bool received)
{
	return (__int128_t)port_counter(port,
					received ? COUNTER_rcv_packets : COUNTER_xmit_packets) -
	       port_counter(port, received ? COUNTER_multicast_rcv_packets :
					     COUNTER_multicast_xmit_packets) +
	       (int64_t)port->counters->unicast_offset[received];
}

void port_move_counter(struct port *port, enum counter counter, __int128_t change)
{
	uint64_t *value = &port_counters(port)->value[counter];

	if (change < 0) {
		uint64_t fall = MIN(-change, (__int128_t)*value);

		*value -= fall;
		take_from_parts(port->counters, counter, fall);
	} else {
		uint64_t rise = MIN(change, (__int128_t)(UINT64_MAX - *value));
		uint64_t *first = part_of(port->counters, counter, 0);

		*value += rise;
		if (first)
			*first += rise;
	}
}

void port_clear_counter(struct port *port, enum counter counter)
{
	struct port_counters *counters = port->counters;

	if (!counters)
		return;

	uint64_t value = counters->value[counter];

	counters->value[counter] = 0;
	take_from_parts(counters, counter, value);
	if (port->node->ops->counter_cleared)
		port->node->ops->counter_cleared(port, counter, value);
	if (counter == COUNTER_xmit_packets || counter == COUNTER_rcv_packets)
		counters->unicast_offset[counter == COUNTER_rcv_packets] += value;
	if (counter == COUNTER_multicast_xmit_packets || counter == COUNTER_multicast_rcv_packets)
		counters->unicast_offset[counter == COUNTER_multicast_rcv_packets] -= value;
}

/* Intel's InfiniBand adapters have the same vendor, and other devices. */
static bool counts_flits(const struct node *node)
{
	return node->model->options.strict ||
	       (node->vendor_id == VENDOR_INTEL &&
		(node->device_id == DEVICE_HFI || node->device_id == DEVICE_HFI_INTEGRATED));
}

uint64_t port_ib_counter(const struct port *port, enum counter counter)
{
	uint64_t value = port_counter(port, counter);

	if (counter != COUNTER_xmit_data && counter != COUNTER_rcv_data)
		return value;
	return value / (counts_flits(port->node) ? FLIT_SIZE : WORD_SIZE);
}

/* A user may have set more multicast packets than there are packets. */
uint64_t port_unicast_packets(const struct port *port, bool received)
{
	__int128_t packets = port->counters ? unicast_packets(port, received) : 0;

	return packets < 0 ? 0 : MIN(packets, (__int128_t)UINT64_MAX);
}
