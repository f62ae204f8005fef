// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/counters.h"
#include "mad/node.h"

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

static void clear_in_each_vl(struct port_counters *counters, size_t offset)
{
	for (size_t vl = 0; vl < ARRAY_SIZE(counters->vl); vl++)
		memset((char *)&counters->vl[vl] + offset, 0, sizeof(uint64_t));
}

void port_clear_counter(struct port *port, enum counter counter)
{
	struct port_counters *counters = port->counters;

	if (!counters)
		return;

	uint64_t value = counters->value[counter];

	counters->value[counter] = 0;
	if (port->node->ops->counter_cleared)
		port->node->ops->counter_cleared(port, counter, value);
	switch (counter) {
	case COUNTER_xmit_data:
		clear_in_each_vl(counters, offsetof(struct vl_counters, xmit_data));
		break;
	case COUNTER_rcv_data:
		clear_in_each_vl(counters, offsetof(struct vl_counters, rcv_data));
		break;
	case COUNTER_xmit_packets:
		clear_in_each_vl(counters, offsetof(struct vl_counters, xmit_packets));
		counters->unicast_offset[0] += value;
		break;
	case COUNTER_rcv_packets:
		clear_in_each_vl(counters, offsetof(struct vl_counters, rcv_packets));
		counters->unicast_offset[1] += value;
		break;
	case COUNTER_multicast_xmit_packets:
		counters->unicast_offset[0] -= value;
		break;
	case COUNTER_multicast_rcv_packets:
		counters->unicast_offset[1] -= value;
		break;
	default:
		break;
	}
}

uint64_t port_ib_counter(const struct port *port, enum counter counter)
{
	uint64_t value = port_counter(port, counter);

	if (counter != COUNTER_xmit_data && counter != COUNTER_rcv_data)
		return value;
	return value / (port->node->model->options.strict ? FLIT_SIZE : 4);
}

uint64_t port_unicast_packets(const struct port *port, bool received)
{
	if (!port->counters)
		return 0;
	return port_counter(port, received ? COUNTER_rcv_packets : COUNTER_xmit_packets) -
	       port_counter(port, received ? COUNTER_multicast_rcv_packets :
					     COUNTER_multicast_xmit_packets) +
	       port->counters->unicast_offset[received];
}
