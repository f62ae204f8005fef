// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/core/service.h"
#include "mad/core/internal.h"

struct running_service {
	const struct mad_service *service;
	void *state;
	LIST_ENTRY(running_service) link;
};

void *mad_service_state(struct port *port, const struct mad_service *service)
{
	struct mad_port *mad_port = mad_port_of(port);
	struct running_service *running;

	LIST_FOREACH(running, &mad_port->services, link)
		if (running->service == service)
			return running->state;
	running = xmalloc(sizeof(*running));
	running->service = service;
	running->state = service->start(port);
	LIST_INSERT_HEAD(&mad_port->services, running, link);
	return running->state;
}

bool services_start_for(struct port *port, uint8_t class)
{
	if (node_is_switch(port->node))
		return false;
	FOR_EACH_REGISTERED(mad_services, mad_service_row, row) {
		if ((*row)->class == class) {
			mad_service_state(port, *row);
			return true;
		}
	}
	return false;
}

/* Newest first, since a service may rest on one that it started. */
void services_stop(struct mad_port *mad_port)
{
	for (struct running_service *running; (running = LIST_FIRST(&mad_port->services));) {
		running->service->stop(running->state);
		mad_port->services.lh_first = LIST_NEXT(running, link);
		free(running);
	}
}
