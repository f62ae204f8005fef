// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Attaching our driver to a chip, and its way between packets, the MAD layer and clients. */
#include "hfi/driver/kernel.h"

#include "hfi/driver/descriptors.h"
#include "hfi/driver/ipoib/ipoib.h"
#include "hfi/driver/management.h"
#include "hfi/events/dbg.h"
#include "hfi/events/ibhdrs.h"
#include "mad/core/drop.h"

DROP_REASON(rhf_error, driver_drops, "The RHF reports an error, such as a wrong ICRC or length.");
DROP_REASON(adapter_unused, driver_drops,
	    "A packet names a QP on an adapter where verbs were never opened.");

static struct rcv_context *find_context(struct hfi_driver *driver, struct port *port,
					unsigned int number)
{
	struct kernel *kernel = container_of(driver, struct kernel, driver);

	if (number < HFI_KERNEL_CONTEXTS)
		return kernel_context(kernel, port, number);
	if (number >= FIRST_NETDEV_CONTEXT && kernel->ipoib)
		return kernel->ipoib->context(kernel->ipoib, port, number);
	return kernel->user ? kernel->user->context(kernel->user, port, number) : NULL;
}

static void destroy_client(struct hfi_client **slot)
{
	if (*slot && (*slot)->destroy)
		(*slot)->destroy(*slot);
	*slot = NULL;
}

static size_t context_count(const struct hfi *hfi)
{
	return (size_t)hfi->node.port_count * HFI_KERNEL_CONTEXTS;
}

static void detach(struct hfi_driver *driver)
{
	struct kernel *kernel = container_of(driver, struct kernel, driver);

	destroy_client(&kernel->ipoib);
	destroy_client(&kernel->user);
	destroy_client(&kernel->verbs);
	for (size_t i = 0; i < context_count(kernel->hfi); i++)
		kernel_context_free(kernel->contexts[i]);
	free(kernel);
}

/* The P_Keys of other packets are checked against their QP's, which also raises a trap. */
static void set_steering(struct steering *steering)
{
	*steering = (struct steering){ .enabled = true,
				       .bypass_as_9b = true,
				       .pkey_types = BIT(RHF_EXPECTED) | BIT(RHF_EAGER),
				       .vl15_context = HFI_CONTROL_CONTEXT,
				       .multicast_context = HFI_CONTROL_CONTEXT };
	for (size_t i = 0; i < ARRAY_SIZE(steering->qp_map); i++)
		steering->qp_map[i] = 1 + i % (HFI_KERNEL_CONTEXTS - 1);
}

void kernel_attach(struct hfi *hfi, struct kernel_shared *shared)
{
	struct kernel *kernel =
		xcalloc(1, sizeof(*kernel) + context_count(hfi) * sizeof(struct kernel_context *));

	if (!shared->steering.enabled)
		set_steering(&shared->steering);
	*kernel = (struct kernel){ { &shared->steering, find_context, detach }, hfi, shared };
	hfi->driver = &kernel->driver;
	hfi1_dbg(&hfi->node.task, FIRMWARE, "%s at %s has no firmware to load", hfi->name,
		 hfi->pci_name);
}

struct kernel *kernel_of(const struct hfi *hfi)
{
	return hfi->driver && hfi->driver->detach == detach ?
		       container_of(hfi->driver, struct kernel, driver) :
		       NULL;
}

void hfi_send_mad(struct port *port, const struct mad_datagram *datagram)
{
	struct hfi *hfi = hfi_of(port->node);
	struct packet packet;

	packet_from_mad(&packet, datagram);
	/* Whatever the length, QP0 sends by PIO and QP1 by SDMA (hfi1/verbs.c). */
	if (datagram->source_qpn)
		trace_sdma_output(hfi, &packet);
	else
		trace_output(hfi, pio_output_ibhdr, &packet);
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

void kernel_dispatch(struct kernel *kernel, struct hfi_received *received)
{
	const struct packet *packet = &received->packet;
	struct hfi *hfi = received->hfi;
	struct mad_datagram datagram;
	struct global_route global;

	if (packet->errors && !packet_is_kdeth(packet)) {
		hfi1_dbg(&hfi->node.task, PKT, "ctxt %u bad rhf 0x%016llx from lid 0x%x",
			 hfi_context_for(hfi, packet), (unsigned long long)received->rhf,
			 packet_slid(packet));
		packet_drop(received->port, &drop_rhf_error, packet);
		return;
	}
	if (!packet->errors)
		trace_input_ibhdr(&hfi->node.task, hfi->pci_name, packet->header,
				  packet->header_length, received->rhf);
	if (packet_qpn(packet) <= 1) {
		if (packet_to_mad(packet, received->port, &datagram, &global))
			mad_receive(received->port, &datagram);
		return;
	}
	received->ipoib_has_copy = kernel->ipoib && ipoib_receive(kernel->ipoib, received);
	if (received->ipoib_has_copy && !lid_is_multicast(packet_dlid(packet)))
		return;
	if (kernel->verbs && kernel->verbs->receive)
		kernel->verbs->receive(kernel->verbs, received);
	else if (!received->ipoib_has_copy)
		packet_drop(received->port, &drop_adapter_unused, packet);
}
