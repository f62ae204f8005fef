// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/core/drop.h"
#include "mad/core/drop_event.h"
#include "mad/node/node.h"

void port_drop_keyed(struct port *port, const struct drop_reason *reason, uint32_t slid,
		     uint32_t dlid, uint16_t pkey)
{
	if (reason->counter != COUNTER_COUNT) {
		port_count(port, reason->counter, 1);
		port_record_error(
			port, reason->counter,
			(struct error_info){
				.code = reason->code, .pkey = pkey, .slid = slid, .dlid = dlid });
	}
	if (reason->tally)
		port_tally(port, reason->tally, 1);
	trace(&port->node->task, drop, .node = port->node->name, .reason = reason->name,
	      .port = port->number, .slid = slid, .dlid = dlid);
}
