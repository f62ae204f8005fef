/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Fills in the kernel's ib_mad events. A switch runs no Linux, and shows only the SMI's. */
#pragma once

#include "mad/core/internal.h"
#include "mad/events/ib_mad.h"

#define trace_agent(agent, event)                                                        \
	trace(&(agent)->port->node->task, event, .dev_index = (agent)->port->node->unit, \
	      .hi_tid = (agent)->number, .port_num = (agent)->port->number,              \
	      .mgmt_class = (agent)->params.class,                                       \
	      .mgmt_class_version = (agent)->params.class_version)

void trace_smp(struct node *node, const struct smi_view *view, uint8_t hop_pointer, bool outgoing);
void trace_posted(const struct transmission *transmission);
void trace_completed(const struct transmission *transmission);
void trace_received(struct port *port, const struct mad_address *from, const uint8_t *mad,
		    size_t length);
