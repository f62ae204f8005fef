/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The performance agent's attributes. Each dialect has a table of them. */
#pragma once

#include "mad/core/responder.h"

struct pma_request {
	struct port *port; /* the end port */
	uint32_t modifier;
	bool is_set;
	uint8_t *data; /* the request, and then the reply */
	size_t length; /* of an Omni-Path reply */
};

struct pma_attribute {
	uint16_t id; /* 0 ends the table */
	uint16_t (*get)(struct pma_request *request);
	uint16_t (*set)(struct pma_request *request);
};

extern const struct pma_attribute pma_opa_attributes[];
extern const struct pma_attribute pma_ib_attributes[];

#define CLASS_PORT_INFO(F, t)         \
	F(t, base_version, 0, 0, 8)   \
	F(t, class_version, 1, 0, 8)  \
	F(t, capabilities, 2, 0, 16)  \
	F(t, capabilities2, 4, 0, 27) \
	F(t, response_time, 7, 3, 5)
WIRE_LAYOUT(class_port_info, 80, CLASS_PORT_INFO);

void pma_describe_class(uint8_t *data, uint8_t version);
