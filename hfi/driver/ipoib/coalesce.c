// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Joins the TCP segments of one interrupt into one packet, which saves the host most of its work. */
#include "hfi/driver/ipoib/state.h"

DROP_REASON(ipoib_refused, driver_drops, "A host's network stack did not take an IP packet.");

static void deliver(struct ipoib *ipoib, const struct iovec *pieces, int count, bool unicast)
{
	if (!ipoib->ops->deliver(ipoib, pieces, count, unicast))
		port_drop(ipoib->port, &drop_ipoib_refused, 0, ipoib->port->lid);
}

void deliver_packet(struct ipoib *ipoib, const uint8_t *bytes, size_t length, bool unicast)
{
	struct virtio_net_hdr none = {};
	const struct iovec pieces[] = { { &none, sizeof(none) }, { (void *)bytes, length } };

	deliver(ipoib, pieces, ARRAY_SIZE(pieces), unicast);
}

static const uint8_t *tcp_of(const struct ip_packet *packet)
{
	return packet->bytes + packet->header_length;
}

/* Of a plain data segment whose checksums are right, which the host then trusts; otherwise 0. */
static size_t headers_length(const struct ip_packet *packet)
{
	if (packet->protocol != IPPROTO_TCP || packet->is_fragment ||
	    (packet->is_v4 && packet->header_length != ipv4_size) ||
	    packet->length <= packet->header_length + (size_t)tcp_size)
		return 0;

	const uint8_t *tcp = tcp_of(packet);
	size_t length = packet->header_length + tcp_words(tcp) * 4;

	if (tcp_words(tcp) * 4 < tcp_size || length >= packet->length ||
	    (tcp_flags(tcp) & ~TCP_FLAG_PUSH) != TCP_FLAG_ACKNOWLEDGE ||
	    (packet->is_v4 && inet_sum(packet->bytes, ipv4_size, 0) != UINT16_MAX) ||
	    !ip_payload_is_intact(packet))
		return 0;
	return length;
}

/* Whether the headers are those of the run's first, but for what differs between segments. */
static bool has_same_headers(const struct run *run, const struct ip_packet *packet)
{
	uint8_t ip[TCP_HEADERS_MAX], *tcp = ip + packet->header_length;
	const uint8_t *first = run->first.bytes, *first_tcp = tcp_of(&run->first);

	memcpy(ip, packet->bytes, run->headers_length);
	if (packet->is_v4) {
		ipv4_set_length(ip, ipv4_length(first));
		ipv4_set_id(ip, ipv4_id(ip) - run->count);
		ipv4_set_checksum(ip, ipv4_checksum(first));
	} else {
		ipv6_set_payload_length(ip, ipv6_payload_length(first));
	}
	tcp_set_sequence(tcp, tcp_sequence(tcp) - (run->length - run->headers_length));
	tcp_set_flags(tcp, tcp_flags(first_tcp));
	tcp_set_checksum(tcp, tcp_checksum(first_tcp));
	return !memcmp(ip, first, run->headers_length);
}

static bool continues(const struct run *run, const struct ipoib *ipoib,
		      const struct ip_packet *packet, size_t headers)
{
	size_t size = packet->length - headers;

	return run->ipoib == ipoib && headers == run->headers_length && size <= run->segment_size &&
	       run->length + size <= IP_PACKET_MAX && has_same_headers(run, packet);
}

static void deliver_joined(struct run *run, struct ipoib *ipoib)
{
	size_t start = run->first.header_length;
	uint8_t ip[TCP_HEADERS_MAX], *tcp = ip + start;
	struct virtio_net_hdr offload = {
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = run->first.is_v4 ? VIRTIO_NET_HDR_GSO_TCPV4 : VIRTIO_NET_HDR_GSO_TCPV6,
		.hdr_len = run->headers_length,
		.gso_size = run->segment_size,
		.csum_start = start,
		.csum_offset = tcp_checksum_at,
	};

	memcpy(ip, run->first.bytes, run->headers_length);
	ip_set_length(ip, run->length);
	tcp_set_flags(tcp, run->last_flags);
	tcp_set_checksum(tcp, inet_pseudo_sum(ip, IPPROTO_TCP, run->length - start));
	run->pieces[0] = (struct iovec){ &offload, sizeof(offload) };
	run->pieces[1] = (struct iovec){ ip, run->headers_length };
	deliver(ipoib, run->pieces, 2 + run->count, true);
}

void run_flush(struct run *run)
{
	struct ipoib *ipoib = run->ipoib;

	run->ipoib = NULL;
	if (ipoib && run->count > 1)
		deliver_joined(run, ipoib);
	else if (ipoib)
		deliver_packet(ipoib, run->first.bytes, run->first.length, true);
}

void run_add(struct run *run, struct ipoib *ipoib, const struct ip_packet *packet, bool unicast)
{
	size_t headers = unicast ? headers_length(packet) : 0, size = packet->length - headers;

	if (!continues(run, ipoib, packet, headers))
		run_flush(run);
	if (!headers) {
		deliver_packet(ipoib, packet->bytes, packet->length, unicast);
		return;
	}
	if (!run->ipoib) {
		run->ipoib = ipoib;
		run->first = *packet;
		run->headers_length = run->length = headers;
		run->segment_size = size;
		run->count = 0;
	}
	run->pieces[2 + run->count++] = (struct iovec){ (void *)(packet->bytes + headers), size };
	run->length += size;
	run->last_flags = tcp_flags(tcp_of(packet));
	if (size < run->segment_size || run->last_flags & TCP_FLAG_PUSH ||
	    run->count == COALESCE_MAX)
		run_flush(run);
}
