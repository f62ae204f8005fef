// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Who a node is: NodeInfo, NodeDescription, GUIDInfo, and the LED that points it out. */
#include <infiniband/umad_sm.h>

#include "mad/sma/attribute.h"

#define CHIP_REVISION 0x11

/* Omni-Path's form has four reserved bytes more, which align the GUIDs. */
#define NODE_INFO_HEAD(F, t)         \
	F(t, base_version, 0, 0, 8)  \
	F(t, class_version, 1, 0, 8) \
	F(t, type, 2, 0, 8)          \
	F(t, port_count, 3, 0, 8)
WIRE_LAYOUT(node_head, 4, NODE_INFO_HEAD);

#define NODE_INFO_BODY(F, t)         \
	F(t, system_guid, 0, 0, 64)  \
	F(t, node_guid, 8, 0, 64)    \
	F(t, port_guid, 16, 0, 64)   \
	F(t, pkey_count, 24, 0, 16)  \
	F(t, device_id, 26, 0, 16)   \
	F(t, revision, 28, 0, 32)    \
	F(t, arrival_port, 32, 0, 8) \
	F(t, vendor_id, 33, 0, 24)
WIRE_LAYOUT(node_body, 36, NODE_INFO_BODY);

static void get_node_info(const struct smp *smp, uint8_t *data)
{
	const struct node *node = smp_node(smp);
	uint8_t *body = data + smp->size - node_body_size;

	/* This is how programs tell an Omni-Path node, so InfiniBand's form says it too. */
	node_head_set_base_version(data, MAD_VERSION_OPA);
	node_head_set_class_version(data, MAD_VERSION_OPA);
	node_head_set_type(data, node->type);
	node_head_set_port_count(data, node->port_count);
	node_body_set_system_guid(body, node->system_guid);
	node_body_set_node_guid(body, node->guid);
	node_body_set_port_guid(body, smp->port->guid);
	node_body_set_pkey_count(body, port_pkey_count(smp->port));
	node_body_set_device_id(body, node->device_id);
	node_body_set_revision(body, CHIP_REVISION);
	node_body_set_arrival_port(body, smp->query->arrival->number);
	node_body_set_vendor_id(body, node->vendor_id);
}

SMA_ATTRIBUTE(node_info) = {
	.id = UMAD_SM_ATTR_NODE_INFO,
	.opa = { node_head_size + 4 + node_body_size, NULL, get_node_info },
	.ib = { node_head_size + node_body_size, NULL, get_node_info },
};

static void get_description(const struct smp *smp, uint8_t *data)
{
	const char *text = smp_node(smp)->description;

	memcpy(data, text, strnlen(text, NODE_DESCRIPTION_SIZE));
}

SMA_ATTRIBUTE(description) = {
	.id = UMAD_SM_ATTR_NODE_DESC,
	.opa = { NODE_DESCRIPTION_SIZE, NULL, get_description },
	.ib = { NODE_DESCRIPTION_SIZE, NULL, get_description },
};

static void get_guids(const struct smp *smp, uint8_t *data)
{
	wire_set(data, 0, 64, smp->port->guid);
}

/* GUIDCap is 1 and the first GUID is read-only, so there is no room for an alias. */
static uint16_t set_guids(struct smp *smp, const uint8_t *data)
{
	for (size_t at = sizeof(uint64_t); at < smp->size; at++)
		if (data[at])
			return MAD_INVALID;
	return MAD_OK;
}

SMA_ATTRIBUTE(guids) = {
	.id = UMAD_SM_ATTR_GUID_INFO,
	.ib = { 64, NULL, get_guids, set_guids },
};

static void get_led(const struct smp *smp, uint8_t *data)
{
	wire_set(data, 0, 1, smp->port->led);
}

static uint16_t set_led(struct smp *smp, const uint8_t *data)
{
	smp->port->led = wire_get(data, 0, 1);
	return MAD_OK;
}

SMA_ATTRIBUTE(led) = {
	.id = UMAD_SM_ATTR_LED_INFO,
	.opa = { 8, select_opa_ports, get_led, set_led },
	.ib = { 4, NULL, get_led, set_led },
};
