// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What PIO and SDMA have in common: a PBC and the bytes after it are checked and become a packet. */
#include "hfi/events/opcodes.h"
#include "hfi/pci/function.h"
#include "mad/core/drop.h"

/* SEND_CTRL */
#define SEND_ENABLE BIT(0)
#define RESET_LINK_CREDITS BIT(2)

/* SEND_EGRESS_ERR_STATUS, from which the driver counts PortXmitDiscards. */
#define LINK_IS_DOWN BIT(4)
#define WRONG_LINK_STATE BIT(5)

#define CHECKS_ENABLE BIT(0)
#define ALLOW_PERMISSIVE_JOB_KEY BIT(32)
#define MANAGEMENT_16B_PAD 3

DROP_REASON(send_check, COUNT, "A guest's packet failed an integrity check of its send side.");
DROP_REASON(send_garbled, COUNT, "A guest sent bytes that are no packet, with the checks off.");

/* Send contexts and SDMA engines have the same. */
struct check_registers {
	uint64_t enable, vl, job_key, pkey, slid, opcode;
};

static void wake(void *owner)
{
	struct txe_source *source = owner;

	model_defer(source->pci->model, &source->resume);
}

void txe_open(struct txe_source *source, struct pci *pci, unsigned int number,
	      void (*resume)(struct work *work))
{
	*source = (struct txe_source){ pci, number, sender_new(wake, source), { resume } };
}

void txe_close(struct txe_source *source)
{
	model_cancel(source->pci->model, &source->resume);
	sender_close(source->sender);
}

bool txe_may_send(const struct txe_source *source)
{
	return REG(source->pci, SEND_CTRL) & SEND_ENABLE && !is_frozen(source->pci) &&
	       sender_may_send(source->sender);
}

/* The driver waits for the link's credits to be reset, without a time limit. */
void txe_control(struct pci *pci, unsigned int n, uint64_t value)
{
	REG(pci, SEND_CTRL) &= ~RESET_LINK_CREDITS;
	for (size_t i = 0; i < ARRAY_SIZE(pci->senders); i++)
		wake(&pci->senders[i].source);
	for (size_t i = 0; i < ARRAY_SIZE(pci->engines); i++)
		wake(&pci->engines[i].source);
}

/* The longest packet of a VL, in bytes. The driver sets it to the MTU plus any header. */
static uint32_t longest_packet(struct pci *pci, unsigned int vl)
{
	if (vl == VL_MANAGEMENT)
		return field(REG_AT(pci, SEND_LEN_CHECK, 1), 48, 12) * 4;
	return vl < DATA_VLS ? field(REG_AT(pci, SEND_LEN_CHECK, vl / 4), vl % 4 * 12, 12) * 4 : 0;
}

void txe_set_lanes(struct pci *pci, unsigned int n, uint64_t value)
{
	struct port_tables *tables = port_own_tables(pci->port);

	for (unsigned int i = 0; i < SC_COUNT; i++) {
		tables->sc_to_vl[i] = field(REG_BYTE(pci, SEND_SC2VLT, i), 0, 4);
		tables->vl_mtu[i] = mtu_bytes(mtu_code(longest_packet(pci, i)));
	}
}

uint32_t txe_check(struct pci *pci, const uint64_t *checks, const uint8_t *pbc)
{
	const struct check_registers *registers = (const void *)checks;
	struct send_checks wanted = {
		.enabled = registers->enable & CHECKS_ENABLE ? registers->enable : 0,
		.longest = pbc_size + longest_packet(pci, pbc_vl(pbc)),
		.slid = field(registers->slid, 0, 16),
		.slid_mask = field(registers->slid, 16, 16),
		.job_key = field(registers->job_key, 0, 16),
		.job_key_mask = field(registers->job_key, 16, 16),
		.allows_permissive_job_key = registers->job_key & ALLOW_PERMISSIVE_JOB_KEY,
		.pkey = registers->pkey,
		.barred_vls = registers->vl,
		.opcode = field(registers->opcode, 0, 8),
		.opcode_mask = field(registers->opcode, 8, 8),
	};
	uint32_t failed =
		send_failures(&wanted, pci->port, pbc, MAX(pbc_dwords(pbc) * 4, pbc_size));

	if (failed) {
		REG(pci, SEND_EGRESS_ERR_INFO) |= failed;
		port_drop(pci->port, &drop_send_check, pci->port->lid, 0);
	}
	return failed;
}

void txe_report(struct pci *pci, uint64_t errors)
{
	error_raise(pci, &REG(pci, SEND_EGRESS_ERR_STATUS), REG(pci, SEND_EGRESS_ERR_MASK), errors,
		    SOURCE_EGRESS_ERROR);
}

/* Nothing says where the headers end but the opcode. */
static size_t transport_size(const struct packet *packet)
{
	if (!packet_has_bth(packet))
		return mgmt16_size;
	return bth_size + (packet_is_kdeth(packet) ?
				   KDETH_HEADER_SIZE :
				   ibhdr_opcodes[bth_opcode(packet_bth(packet))].length);
}

/* A 16B packet comes with room for its ICRC and tail, and a 9B packet without. */
static size_t trailer_size(const struct packet *packet)
{
	if (!packet->bypass)
		return bth_pad(packet_bth(packet));
	return packet_tail_size(packet) +
	       (packet_has_bth(packet) ? bth_pad16(packet_bth(packet)) : MANAGEMENT_16B_PAD);
}

static bool parse(struct packet *packet, const uint8_t *bytes, size_t length)
{
	memcpy(packet->header, bytes, MIN(length, sizeof(packet->header)));

	size_t header = packet_bth(packet) - packet->header + transport_size(packet);
	size_t trailer = trailer_size(packet);

	if (trailer > length)
		return false;
	packet->header_length = MIN(MIN(header, PACKET_HEADER_MAX), length - trailer);
	packet->payload = bytes + packet->header_length;
	packet->payload_length = length - trailer - packet->header_length;
	return packet_is_well_formed(packet);
}

/* Only its packets tell of a LID beyond 16 bits. `show` and `path` want it. */
static void learn_lid(struct pci *pci, const struct packet *packet)
{
	uint32_t slid = packet_slid(packet);

	if (pci->driver.checks_extended_lids && lid_is_extended(slid) && slid != LID_PERMISSIVE &&
	    !lid_is_multicast(slid) && !port_has_lid(pci->port, slid)) {
		pci->port->lid = slid >> pci->port->lmc << pci->port->lmc;
		port_announce(pci->port, PORT_EVENT_LID);
	}
}

void txe_transmit(struct txe_source *source, const uint8_t *pbc)
{
	struct pci *pci = source->pci;
	struct port *port = pci->port;
	size_t length = pbc_dwords(pbc) * 4;
	struct packet packet = {
		.bypass = pbc_bypass(pbc),
		.sc_high = !pbc_bypass(pbc) && pbc_sc_high(pbc),
		.sender = source->sender,
		.errors = (pbc_bad_icrc(pbc) ? RHF_ICRC_ERROR : 0) |
			  (pbc_bad_ending(pbc) ? RHF_LINK_ERROR : 0),
	};

	if (length < pbc_size || !parse(&packet, pbc + pbc_size, length - pbc_size)) {
		port_drop(port, &drop_send_garbled, port->lid, 0);
		return;
	}
	if (port->state == PORT_DOWN)
		txe_report(pci, LINK_IS_DOWN);
	else if (port->state != PORT_ACTIVE && packet_sc(&packet) != SC_MANAGEMENT)
		txe_report(pci, WRONG_LINK_STATE);
	learn_lid(pci, &packet);
	hfi_send_or_loop(port, &packet);
}
