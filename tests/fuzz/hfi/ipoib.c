// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An IPoIB interface gets any bytes at all, from its host and from the fabric. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/hfi/driver/ipoib/station.h"

enum {
	FROM_HOST = 1,
	TO_GROUP = 2,
	MEND_CHECKSUM = 4, /* or hardly any input would get past it */
	LET_TIME_PASS = 8,
};

static void mend_checksum(uint8_t *bytes, size_t length)
{
	struct ip_packet ip;

	if (!ip_parse(&ip, bytes, length) || ip.length < ip.header_length + (size_t)tcp_size)
		return;

	uint8_t *start = bytes + ip.header_length;
	uint8_t *field = start + (ip.protocol == IPPROTO_TCP ? tcp_checksum_at : +icmp_checksum_at);

	length = ip.length - ip.header_length;
	ip_set_length(bytes, ip.length);
	wire_set(field, 0, 16, 0);
	wire_set(field, 0, 16,
		 ~inet_sum(start, length, inet_pseudo_sum(bytes, ip.protocol, length)));
}

FUZZ_TARGET(ipoib_packets)
{
	struct fuzz_input input = { data, size };
	struct rig *rig = rig_new_active("pair", 0);
	struct station *victim = station_new(rig, 0, 0, 2044),
		       *other = station_new(rig, 1, 0, 2044);

	while (input.size) {
		uint8_t choice = fuzz_number(&input, 1);
		size_t length = fuzz_number(&input, 2) % MTU_MAX;
		uint8_t *bytes = xmalloc(length);
		struct packet packet;

		fuzz_take(&input, bytes, length);
		if (choice & MEND_CHECKSUM && length > IPOIB_HEADER_SIZE)
			mend_checksum(bytes + IPOIB_HEADER_SIZE, length - IPOIB_HEADER_SIZE);
		if (choice & FROM_HOST) {
			ipoib_send(&victim->ipoib, bytes, length);
		} else {
			station_packet(&packet, other, victim, choice & TO_GROUP, bytes, length);
			hfi_send(other->ipoib.port, &packet);
		}
		free(bytes);
		if (choice & LET_TIME_PASS)
			fabric_advance(rig->fabric, (choice >> 4) * NS_PER_S);
	}
	fabric_settle(rig->fabric);
	rig_free(rig);
}
