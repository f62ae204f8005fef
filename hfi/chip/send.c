// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "hfi/chip/send.h"

/* A packet that fails several checks is blamed for the first. */
static const struct {
	uint32_t checks;
	const char *text;
} objections[] = {
	{ CHECK_NO_16B, "bypass packet" },
	{ CHECK_NO_RAW | CHECK_NO_GRH, "no BTH after the LRH" },
	{ CHECK_SHORT | CHECK_SHORT_16B, "too small" },
	{ CHECK_LONG | CHECK_LONG_16B, "too long" },
	{ CHECK_LENGTH | CHECK_LENGTH_16B, "PBC and LRH lengths disagree" },
	{ CHECK_ONLY_KDETH, "not a KDETH packet" },
	{ CHECK_SLID, "wrong source LID" },
	{ CHECK_PKEY | CHECK_NO_KDETH, "wrong P_Key" }, /* Linux allows KDETH as it sets the key */
	{ CHECK_JOB_KEY, "wrong job key" },
	{ CHECK_OPCODE, "not a user opcode" },
	{ CHECK_VL | CHECK_VL_MAPPING | CHECK_VL_MAPPING_16B, "SC and VL disagree" },
	{ CHECK_NO_TEST | CHECK_NO_STATIC_RATE, "PBC asks for a test or a static rate" },
};

static uint32_t fails(uint32_t check, bool failed)
{
	return failed ? check : 0;
}

static uint32_t failures_16b(const struct packet *packet, uint32_t bytes)
{
	return CHECK_NO_16B | CHECK_ONLY_KDETH |
	       fails(CHECK_SHORT_16B, bytes < pbc_size + lrh16_size + mgmt16_size) |
	       fails(CHECK_LENGTH_16B, bytes != pbc_size + packet_length(packet));
}

static bool may_use_job_key(const struct send_checks *checks, uint16_t key)
{
	return !((key ^ checks->job_key) & checks->job_key_mask) ||
	       (key == UINT16_MAX && checks->allows_permissive_job_key);
}

/* A 9B packet comes without its ICRC. Directed routes leave on VL15 with the permissive LID. */
static uint32_t failures_9b(const struct send_checks *checks, const struct packet *packet,
			    uint32_t bytes)
{
	const uint8_t *bth = packet_bth(packet);
	bool kdeth = packet_is_kdeth(packet);
	size_t least = pbc_size + (bth - packet->header) + bth_size + (kdeth ? kdeth_size : 0);

	return (kdeth ? CHECK_NO_KDETH : CHECK_ONLY_KDETH) |
	       fails(CHECK_NO_RAW, lrh_next(packet->header) < LNH_BTH) |
	       fails(CHECK_NO_GRH, packet_grh(packet)) | fails(CHECK_SHORT, bytes < least) |
	       fails(CHECK_LENGTH, bytes + ICRC_SIZE != pbc_size + packet_length(packet)) |
	       fails(CHECK_SLID,
		     packet_sc(packet) != SC_MANAGEMENT &&
			     (lrh_slid(packet->header) ^ checks->slid) & checks->slid_mask) |
	       fails(CHECK_OPCODE, (bth_opcode(bth) ^ checks->opcode) & checks->opcode_mask) |
	       fails(CHECK_JOB_KEY,
		     kdeth && !may_use_job_key(checks, kdeth_job_key(bth + bth_size)));
}

uint32_t send_failures(const struct send_checks *checks, const struct port *port,
		       const uint8_t *pbc, size_t size)
{
	struct packet packet = { .bypass = pbc_bypass(pbc), .sc_high = pbc_sc_high(pbc) };
	uint32_t bytes = pbc_dwords(pbc) * 4, failed;

	memcpy(packet.header, pbc + pbc_size, MIN(size - pbc_size, sizeof(packet.header)));
	failed = packet.bypass ? failures_16b(&packet, bytes) : failures_9b(checks, &packet, bytes);
	failed |= fails(packet.bypass ? CHECK_LONG_16B : CHECK_LONG, bytes > checks->longest) |
		  fails(packet.bypass ? CHECK_VL_MAPPING_16B : CHECK_VL_MAPPING,
			pbc_vl(pbc) != port->tables->sc_to_vl[packet_sc(&packet)]) |
		  fails(CHECK_VL, checks->barred_vls & BIT(pbc_vl(pbc))) |
		  fails(CHECK_PKEY, packet_pkey(&packet) != checks->pkey) |
		  fails(CHECK_NO_TEST, pbc_bad_icrc(pbc) || pbc_bad_ending(pbc)) |
		  fails(CHECK_NO_STATIC_RATE, pbc_static_rate(pbc));
	return failed & checks->enabled;
}

const char *send_objection(const struct send_checks *checks, const struct port *port,
			   const uint8_t *pbc, size_t size)
{
	uint32_t failed = send_failures(checks, port, pbc, size);

	for (size_t i = 0; failed && i < ARRAY_SIZE(objections); i++)
		if (failed & objections[i].checks)
			return objections[i].text;
	return NULL;
}
