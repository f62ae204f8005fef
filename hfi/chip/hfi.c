// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The adapter: steering to receive contexts, and what the driver does with a received packet. */
#include "hfi/driver/kernel.h"
#include "hfi/driver/management.h"
#include "hfi/events/dbg.h"
#include "hfi/events/ibhdrs.h"
#include "mad/core/drop.h"

#define FIRST_PCI_BUS 0x18

/* A damaged packet raises rcv_errors once, at the end of the link that damaged it. */
DROP_REASON(rhf_error, driver_drops, "The RHF reports an error, such as a wrong ICRC or length.");
DROP_REASON(adapter_unused, driver_drops,
	    "A packet names a QP or a user context on an adapter where none was ever opened.");

void hfi_init(struct hfi *hfi, struct hfi_shared *shared)
{
	hfi->shared = shared;
	snprintf(hfi->name, sizeof(hfi->name), "hfi1_%u", hfi->node.unit);
	snprintf(hfi->pci_name, sizeof(hfi->pci_name), "0000:%02x:00.0",
		 (uint8_t)(FIRST_PCI_BUS + hfi->node.unit));
	hfi1_dbg(&hfi->node.task, FIRMWARE, "%s at %s has no firmware to load", hfi->name,
		 hfi->pci_name);
}

static void destroy_client(struct hfi_client **slot)
{
	if (*slot && (*slot)->destroy)
		(*slot)->destroy(*slot);
	*slot = NULL;
}

void hfi_stop(struct hfi *hfi)
{
	destroy_client(&hfi->user);
	destroy_client(&hfi->verbs);
}

void hfi_destroy(struct hfi *hfi)
{
	for (unsigned int number = 0; number < HFI_KERNEL_CONTEXTS; number++)
		kernel_context_free(hfi->contexts[number]);
}

enum send_result hfi_send(struct port *port, const struct packet *packet)
{
	return hfi_of(port->node)->shared->transmit(port, packet);
}

enum send_result hfi_send_or_loop(struct port *port, const struct packet *packet)
{
	return port_has_lid(port, packet_dlid(packet)) ? hfi_arrive(port, packet) :
							 hfi_send(port, packet);
}

void hfi_send_mad(struct port *port, const struct mad_datagram *datagram)
{
	struct hfi *hfi = hfi_of(port->node);
	struct packet packet;

	packet_from_mad(&packet, datagram);
	/* Whatever the length, QP0 sends by PIO and QP1 by SDMA (hfi1/verbs.c). */
	if (datagram->source_qpn)
		trace_output_ibhdr(&hfi->node.task, sdma_output_ibhdr, hfi->pci_name, packet.header,
				   packet.header_length, packet.bypass, datagram->sc);
	else
		trace_output_ibhdr(&hfi->node.task, pio_output_ibhdr, hfi->pci_name, packet.header,
				   packet.header_length, packet.bypass, datagram->sc);
	if (datagram->source_qpn && datagram->dlid == LID_PERMISSIVE)
		hfi_arrive(port, &packet);
	else
		hfi_send_or_loop(port, &packet);
}

void hfi_log_cleared(struct port *port, enum counter counter, uint64_t old)
{
	hfi1_dbg(&port->node->task, CNTR, "%s: 0x%llx cleared", counter_names[counter],
		 (unsigned long long)old);
}

static enum send_result steer_kdeth(struct hfi *hfi, struct port *port, const struct packet *packet)
{
	bool for_user = bth_kdeth_context(packet_bth(packet)) >= HFI_KERNEL_CONTEXTS;
	struct hfi_client *client = for_user ? hfi->user : hfi->verbs;

	if (client && client->arrive)
		return client->arrive(client, port, packet);
	packet_drop(port, &drop_adapter_unused, packet);
	return SEND_DONE;
}

unsigned int hfi_context_for(const struct packet *packet)
{
	if (packet_is_kdeth(packet))
		return bth_kdeth_context(packet_bth(packet));
	if (packet_sc(packet) == SC_MANAGEMENT || lid_is_multicast(packet_dlid(packet)))
		return HFI_CONTROL_CONTEXT;
	return hfi_context_for_qp(packet_qpn(packet));
}

enum send_result hfi_arrive(struct port *port, const struct packet *packet)
{
	uint64_t flags = rhf_make_type(packet->bypass ? RHF_BYPASS : RHF_IB);

	if (unlikely(packet->errors & RHF_ICRC_ERROR))
		port_tally(port, TALLY_ICRC_ERRORS, 1);
	if (unlikely(packet->errors & RHF_LENGTH_ERROR))
		port_tally(port, TALLY_LENGTH_ERRORS, 1);
	if (packet_is_kdeth(packet))
		return steer_kdeth(hfi_of(port->node), port, packet);
	if (!packet_length_agrees(packet)) {
		flags |= RHF_LENGTH_ERROR;
		port_count(port, COUNTER_rcv_errors, !packet->errors);
		port_tally(port, TALLY_LENGTH_ERRORS, !(packet->errors & RHF_LENGTH_ERROR));
	}
	return hfi_post_kernel(port, hfi_context_for(packet), packet, flags);
}

static void give_to_verbs(const struct hfi_received *received)
{
	struct hfi_client *verbs = received->hfi->verbs;

	if (verbs && verbs->receive)
		verbs->receive(verbs, received);
	else
		packet_drop(received->port, &drop_adapter_unused, &received->packet);
}

void hfi_dispatch(const struct hfi_received *received)
{
	const struct packet *packet = &received->packet;
	struct hfi *hfi = received->hfi;
	struct mad_datagram datagram;
	struct global_route global;

	if (packet->errors && !packet_is_kdeth(packet)) {
		hfi1_dbg(&hfi->node.task, PKT, "ctxt %u bad rhf 0x%016llx from lid 0x%x",
			 received->context, (unsigned long long)received->rhf, packet_slid(packet));
		packet_drop(received->port, &drop_rhf_error, packet);
		return;
	}
	if (!packet->errors)
		trace_input_ibhdr(&hfi->node.task, hfi->pci_name, packet->header,
				  packet->header_length, received->rhf);
	if (packet_qpn(packet) > 1)
		give_to_verbs(received);
	else if (packet_to_mad(packet, received->port, &datagram, &global))
		mad_receive(received->port, &datagram);
}
