/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Nanosecond pcap files of ERF records, which is how Wireshark takes Omni-Path packets. */
#pragma once

#include "trace/base/util.h"

#define PCAP_FILE_HEADER_SIZE 24
#define PCAP_OVERHEAD_MAX 56 /* of a record, beyond the packet */

enum erf_type {
	ERF_INFINIBAND = 21, /* the packet and a VCRC */
	ERF_OPA_SNOOP = 28, /* port, direction and PBC or RHF, then the packet */
};

struct pcap_packet {
	enum erf_type type;
	uint64_t time; /* nanoseconds since 1970 */
	uint64_t lost; /* packets missing before this one */
	uint8_t port;
	bool inbound;
	uint64_t flags; /* the RHF inbound, the PBC outbound */
	const uint8_t *bytes; /* from LRH to ICRC */
	size_t length;
};

/* Both return the number of bytes written. */
size_t pcap_put_file_header(uint8_t *out);
size_t pcap_put_packet(uint8_t *out, const struct pcap_packet *packet);
