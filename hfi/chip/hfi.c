// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The way into the chip: errors are counted, and a packet is steered and checked. */
#include "hfi/chip/hfi.h"

#include "mad/core/drop.h"
#include "mad/core/pkey.h"

#define FIRST_PCI_BUS 0x18

DROP_REASON(kdeth_header, COUNT, "A KDETH header was short, or had a wrong opcode or version.");
DROP_REASON(job_key, COUNT, "A KDETH packet's job key was not that of its context.");
DROP_REASON(user_pkey, rcv_constraint_errors,
	    "A KDETH packet's P_Key was not in the port's table.");
DROP_REASON(adapter_pkey, rcv_constraint_errors,
	    "The P_Key of a packet other than KDETH was not in the table of an adapter's port.");

void hfi_init(struct hfi *hfi, struct hfi_shared *shared)
{
	hfi->shared = shared;
	snprintf(hfi->name, sizeof(hfi->name), "hfi1_%u", hfi->node.unit);
	snprintf(hfi->pci_name, sizeof(hfi->pci_name), "0000:%02x:00.0",
		 (uint8_t)(FIRST_PCI_BUS + hfi->node.unit));
}

void hfi_detach(struct hfi *hfi)
{
	tid_flush(&hfi->shared->writer);
	if (hfi->driver)
		hfi->driver->detach(hfi->driver);
	hfi->driver = NULL;
}

void hfi_send(struct port *port, const struct packet *packet)
{
	hfi_of(port->node)->shared->transmit(port, packet);
}

void hfi_send_or_loop(struct port *port, const struct packet *packet)
{
	if (port_has_lid(port, packet_dlid(packet)))
		hfi_arrive(port, packet);
	else
		hfi_send(port, packet);
}

unsigned int hfi_context_for(const struct hfi *hfi, const struct packet *packet)
{
	return hfi->driver ? steer(hfi->driver->steering, packet) : 0;
}

static struct rcv_context *find_context(struct port *port, const struct packet *packet)
{
	struct hfi_driver *driver = hfi_of(port->node)->driver;
	unsigned int number = hfi_context_for(hfi_of(port->node), packet);

	if (!driver || !driver->steering->enabled || number >= RECEIVE_CONTEXTS)
		return NULL;
	return driver->context(driver, port, number);
}

static bool has_sound_kdeth(const struct packet *packet)
{
	const uint8_t *kdeth = packet_kdeth(packet);

	return kdeth + KDETH_HEADER_SIZE == packet->header + packet->header_length &&
	       bth_opcode(packet_bth(packet)) >= KDETH_OPCODE_MIN &&
	       kdeth_version(kdeth) == KDETH_VERSION;
}

static const struct drop_reason *refusal(const struct rcv_context *context,
					 const struct packet *packet, enum rhf_type type)
{
	bool kdeth = type <= RHF_EAGER;

	if (!context || !context->enabled)
		return &drop_context_closed;
	if (kdeth && !has_sound_kdeth(packet))
		return &drop_kdeth_header;
	if (hfi_of(context->port->node)->driver->steering->pkey_types & BIT(type) &&
	    packet_sc(packet) != SC_MANAGEMENT && !pkey_admits(context->port, packet_pkey(packet)))
		return kdeth ? &drop_user_pkey : &drop_adapter_pkey;
	if (kdeth && context->checks_job_key &&
	    kdeth_job_key(packet_kdeth(packet)) != context->job_key)
		return &drop_job_key;
	return NULL;
}

/* A damaged packet raises rcv_errors once, at the end of the link that damaged it. */
static void count_damage(struct port *port, const struct packet *packet, uint64_t damage)
{
	port_count(port, COUNTER_rcv_errors, !packet->errors);
	port_tally(port, TALLY_ICRC_ERRORS, !!(damage & RHF_ICRC_ERROR));
	port_tally(port, TALLY_LENGTH_ERRORS, !!(damage & RHF_LENGTH_ERROR));
}

void hfi_arrive(struct port *port, const struct packet *packet)
{
	struct rcv_context *context = find_context(port, packet);
	const struct drop_reason *reason = refusal(context, packet, packet_type(packet));
	uint64_t damage = packet_damage(packet);

	if (unlikely(damage))
		count_damage(port, packet, damage);
	if (reason)
		packet_drop(port, reason, packet);
	else
		rcv_accept(context, packet);
}
