/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Kernel users of a port's MAD layer, such as the CM. Each costs nothing until it is needed. */
#pragma once

#include "mad/node/port.h"

struct mad_service {
	/* Started when a request of this class finds no agent on an adapter; 0 for never. */
	uint8_t class;
	void *(*start)(struct port *port);
	/* With the port. The service unregisters its agents here. */
	void (*stop)(void *state);
};

/* Lists a service whose class is not 0. */
#define MAD_SERVICE(service) REGISTER(mad_services, mad_service_row, service) = &service

typedef const struct mad_service *mad_service_row;

/* The service's state on this port, which starts it if need be. */
void *mad_service_state(struct port *port, const struct mad_service *service);
