// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The way in: an RSM rule spreads unicast over the netdev contexts, and the rest goes to the QP. */
#include "hfi/driver/ipoib/state.h"
#include "hfi/events/ctxts.h"
#include "mad/core/pkey.h"
#include "mad/sma/trap.h"

#define RSM_RULE_IPOIB 2
#define RSM_OFFSET(quadword, bit) ((quadword)*64 + (bit))
#define ENTROPY_INDEX_BITS 3

DROP_REASON(ipoib_no_interface, driver_drops, "No IPoIB interface that is up has this QP number.");
DROP_REASON(ipoib_pkey, rcv_constraint_errors,
	    "An IPoIB packet is of a partition that is not ours.");
DROP_REASON(ipoib_qkey, COUNT, "An IPoIB packet with a GRH lacks the broadcast group's Q_Key.");

/* hfi1's: no GRH, and a QPN that starts with 0x81. The index comes from the DETH's entropy. */
static const struct rsm_rule rule = {
	.enabled = true,
	.type = RHF_IB,
	.match = { { RSM_OFFSET(0, 48), 3, LNH_BTH },
		   { RSM_OFFSET(1, 16), 0xff, IPOIB_QP_PREFIX } },
	.index = { { RSM_OFFSET(3, 56 + ENTROPY_INDEX_BITS), ENTROPY_INDEX_BITS },
		   { RSM_OFFSET(3, 56), ENTROPY_INDEX_BITS } },
};

static struct ipoib_adapter *adapter_of(struct hfi_client *client)
{
	return container_of(client, struct ipoib_adapter, client);
}

static struct rcv_context *find_context(struct hfi_client *client, struct port *port,
					unsigned int number)
{
	struct ipoib_adapter *adapter = adapter_of(client);
	size_t slot = (port->number - 1) * NETDEV_CONTEXTS + number - FIRST_NETDEV_CONTEXT;

	return kernel_context_in(&adapter->contexts[slot], adapter->kernel, port, number);
}

static void flush(struct hfi_client *client)
{
	run_flush(&adapter_of(client)->run);
}

static size_t context_count(const struct hfi *hfi)
{
	return (size_t)hfi->node.port_count * NETDEV_CONTEXTS;
}

static void destroy(struct hfi_client *client)
{
	struct ipoib_adapter *adapter = adapter_of(client);
	struct kernel *kernel = adapter->kernel;

	while (adapter->interfaces)
		adapter->interfaces->ops->removed(adapter->interfaces);
	kernel->driver.steering = &kernel->shared->steering;
	for (size_t i = 0; i < context_count(kernel->hfi); i++)
		kernel_context_free(adapter->contexts[i]);
	free(adapter);
}

struct ipoib_adapter *ipoib_adapter_get(struct hfi *hfi)
{
	struct kernel *kernel = kernel_of(hfi);
	struct ipoib_adapter *adapter;

	if (kernel->ipoib)
		return adapter_of(kernel->ipoib);
	adapter =
		xcalloc(1, sizeof(*adapter) + context_count(hfi) * sizeof(struct kernel_context *));
	adapter->client =
		(struct hfi_client){ .context = find_context, .flush = flush, .destroy = destroy };
	adapter->kernel = kernel;
	adapter->steering = *kernel->driver.steering;
	adapter->steering.rules[RSM_RULE_IPOIB] = rule;
	for (size_t i = 0; i < BIT(ENTROPY_INDEX_BITS); i++)
		adapter->steering.rsm_map[i] = FIRST_NETDEV_CONTEXT + i % NETDEV_CONTEXTS;
	kernel->driver.steering = &adapter->steering;
	kernel->ipoib = &adapter->client;
	return adapter;
}

/* Returns false if it is malformed. */
static bool take_payload(struct ipoib *ipoib, const struct packet *packet)
{
	const uint8_t *bytes = packet->payload + IPOIB_HEADER_SIZE;
	size_t length = packet->payload_length - IPOIB_HEADER_SIZE;
	uint16_t type = ipoib_header_type(packet->payload);
	struct ip_packet ip;

	if (type == ETHERTYPE_ARP)
		return discovery_take_arp(ipoib, bytes, length, packet_slid(packet));
	if (!ip_parse(&ip, bytes, length) || type != (ip.is_v4 ? ETHERTYPE_IP : ETHERTYPE_IPV6))
		return false;
	if (is_neighbour_discovery(&ip))
		return discovery_take_ipv6(ipoib, &ip, packet_slid(packet));
	run_add(&ipoib->adapter->run, ipoib, &ip, !lid_is_multicast(packet_dlid(packet)));
	return true;
}

static const struct drop_reason *refuse_key(const struct ipoib *ipoib, const struct packet *packet,
					    enum violation kind)
{
	struct bad_key bad = {
		.key = kind == VIOLATION_PKEY ? packet_pkey(packet) :
						deth_qkey(packet_deth(packet)),
		.slid = packet_slid(packet),
		.dlid = packet_dlid(packet),
		.source_qpn = deth_source_qpn(packet_deth(packet)),
		.destination_qpn = ipoib_qpn(ipoib),
		.sl = ipoib->port->tables->sc_to_sl[packet_sc(packet)],
	};

	trap_bad_key(ipoib->port, kind, &bad);
	return kind == VIOLATION_PKEY ? &drop_ipoib_pkey : &drop_ipoib_qkey;
}

/* The accelerated way knows only the port's P_Keys, and no Q_Key. */
static const struct drop_reason *take(struct ipoib *ipoib, const struct packet *packet,
				      bool accelerated)
{
	uint16_t pkey = packet_pkey(packet);

	if (!packet_is_ud_send(packet) || packet->payload_length < IPOIB_HEADER_SIZE)
		return &drop_ipoib_malformed;
	if (accelerated) {
		if (!pkey_admits(ipoib->port, pkey))
			return &drop_ipoib_pkey;
	} else if (!pkeys_match(pkey, ipoib->wire_pkey)) {
		return refuse_key(ipoib, packet, VIOLATION_PKEY);
	} else if (deth_qkey(packet_deth(packet)) != ipoib->broadcast->destination.path.qkey) {
		return refuse_key(ipoib, packet, VIOLATION_QKEY);
	}
	return take_payload(ipoib, packet) ? NULL : &drop_ipoib_malformed;
}

static bool is_for(const struct ipoib *ipoib, const struct hfi_received *received)
{
	const struct packet *packet = &received->packet;
	const uint8_t *grh = packet_grh(packet);

	if (ipoib->port != received->port || !ipoib->broadcast)
		return false;
	if (lid_is_multicast(packet_dlid(packet)))
		return grh && groups_receive(ipoib, grh + grh_dgid_at, packet_dlid(packet));
	return packet_qpn(packet) == ipoib_qpn(ipoib);
}

bool ipoib_receive(struct hfi_client *client, const struct hfi_received *received)
{
	const struct packet *packet = &received->packet;
	bool multicast = lid_is_multicast(packet_dlid(packet));
	bool accelerated = !packet->bypass && !packet_grh(packet);
	struct ipoib *ipoib = adapter_of(client)->interfaces;
	const struct drop_reason *reason = &drop_ipoib_no_interface;

	if (!packet_has_bth(packet) || packet_is_kdeth(packet) ||
	    (!multicast && packet_qpn(packet) >> 16 != IPOIB_QP_PREFIX))
		return false;
	while (ipoib && !is_for(ipoib, received))
		ipoib = ipoib->next;
	if (!ipoib && multicast)
		return false;
	if (ipoib && accelerated)
		trace(&received->hfi->node.task, ctxt_rsm_hist,
		      .ctxt = hfi_context_for(received->hfi, packet));
	if (ipoib)
		reason = take(ipoib, packet, accelerated);
	if (reason)
		packet_drop(received->port, reason, packet);
	return true;
}
