// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* From what the host sends to datagrams: checksums are completed, and large TCP packets are cut. */
#include "hfi/driver/ipoib/state.h"

#define SEGMENT_MIN 8 /* Linux's least */
#define CHECKSUM_SIZE 2

DROP_REASON(ipoib_malformed, driver_drops,
	    "An IPoIB packet, from the fabric or from the host, is no sound ARP, IPv4 or IPv6.");
DROP_REASON(ipoib_no_carrier, driver_drops, "A host sent to an IPoIB interface without a carrier.");

/* hfi1's entropy: the first four bytes of the transport header, which for most are the ports. */
static struct datagram flow_of(const struct ip_packet *packet)
{
	bool has_ports = !packet->is_fragment && packet->length >= packet->header_length + 4U;
	uint32_t ports = has_ports ? wire_load(packet->bytes + packet->header_length, 4) : 0;
	bool by_ports = packet->protocol == IPPROTO_TCP || packet->protocol == IPPROTO_UDP;
	uint64_t flow = gid_interface_id(packet->destination.bytes) ^ (by_ports ? ports : 0);

	return (struct datagram){ .queue = random_next(&flow) % IPOIB_QUEUES,
				  .entropy = ports ^ ports >> 8 ^ ports >> 16 ^ ports >> 24 };
}

/* Returns where the datagram's `length` bytes of ARP or IP go. */
static uint8_t *begin(struct datagram *datagram, uint8_t *at, uint16_t type, size_t length)
{
	memset(at, 0, IPOIB_HEADER_SIZE);
	ipoib_header_set_type(at, type);
	datagram->bytes = at;
	datagram->length = IPOIB_HEADER_SIZE + length;
	return at + IPOIB_HEADER_SIZE;
}

static uint8_t *copy_whole(struct datagram *datagram, uint16_t type, const uint8_t *bytes,
			   size_t length)
{
	datagram->batch = batch_new(IPOIB_HEADER_SIZE + length);
	return memcpy(begin(datagram, datagram->batch->bytes, type, length), bytes, length);
}

void send_whole(struct ipoib *ipoib, struct destination *destination, uint16_t type,
		const uint8_t *bytes, size_t length)
{
	struct datagram datagram = {};
	struct ip_packet packet;

	if (type != ETHERTYPE_ARP && ip_parse(&packet, bytes, length))
		datagram = flow_of(&packet);
	copy_whole(&datagram, type, bytes, length);
	destination_send(ipoib, destination, &datagram);
	batch_drop(datagram.batch);
}

static uint16_t type_of(const struct ip_packet *packet)
{
	return packet->is_v4 ? ETHERTYPE_IP : ETHERTYPE_IPV6;
}

/* The field holds the pseudo-header's sum. To UDP, a checksum of 0 would mean none. */
static void complete_checksum(uint8_t *bytes, size_t length, const struct virtio_net_hdr *offload,
			      uint32_t correction)
{
	uint8_t *start = bytes + offload->csum_start;
	uint16_t checksum = ~inet_sum(start, length - offload->csum_start, correction);

	wire_set(start + offload->csum_offset, 0, 16,
		 checksum || offload->csum_offset == tcp_checksum_at ? checksum : UINT16_MAX);
}

static void send_one(struct ipoib *ipoib, struct destination *to, const struct ip_packet *packet,
		     const struct virtio_net_hdr *offload)
{
	struct datagram datagram = flow_of(packet);
	uint8_t *copy = copy_whole(&datagram, type_of(packet), packet->bytes, packet->length);

	if (offload->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM)
		complete_checksum(copy, packet->length, offload, 0);
	destination_send(ipoib, to, &datagram);
	batch_drop(datagram.batch);
}

static size_t headers_length(const struct ip_packet *packet, const struct virtio_net_hdr *offload)
{
	return offload->csum_start + tcp_words(packet->bytes + offload->csum_start) * 4;
}

static void send_segments(struct ipoib *ipoib, struct destination *to,
			  const struct ip_packet *packet, const struct virtio_net_hdr *offload)
{
	size_t headers = headers_length(packet, offload), total = packet->length - headers;
	size_t count = DIV_ROUND_UP(total, offload->gso_size);
	struct datagram datagram = flow_of(packet);

	datagram.batch = batch_new(total + count * (IPOIB_HEADER_SIZE + headers));

	uint8_t *at = datagram.batch->bytes;

	for (size_t i = 0, done = 0; i < count; i++, done += offload->gso_size) {
		size_t size = MIN(total - done, offload->gso_size);
		uint8_t *ip = begin(&datagram, at, type_of(packet), headers + size);
		uint8_t *tcp = ip + offload->csum_start;
		uint8_t cleared = (i ? TCP_FLAG_WINDOW_REDUCED : 0) |
				  (i + 1 < count ? TCP_FLAG_FINISH | TCP_FLAG_PUSH : 0);

		memcpy(ip, packet->bytes, headers);
		memcpy(ip + headers, packet->bytes + headers + done, size);
		if (packet->is_v4)
			ipv4_set_id(ip, ipv4_id(ip) + i);
		ip_set_length(ip, headers + size);
		tcp_set_sequence(tcp, tcp_sequence(tcp) + done);
		tcp_set_flags(tcp, tcp_flags(tcp) & ~cleared);
		/* The host's pseudo-header counts all of the data. */
		complete_checksum(ip, headers + size, offload, UINT16_MAX - (total - size));
		datagram.more_follow = i + 1 < count;
		destination_send(ipoib, to, &datagram);
		at += datagram.length;
	}
	batch_drop(datagram.batch);
}

static bool offload_is_sound(const struct ip_packet *packet, const struct virtio_net_hdr *offload)
{
	uint8_t tcp_type = packet->is_v4 ? VIRTIO_NET_HDR_GSO_TCPV4 : VIRTIO_NET_HDR_GSO_TCPV6;
	size_t start = offload->csum_start;

	if (!(offload->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM))
		return !offload->gso_type;
	if (start < packet->header_length ||
	    start + offload->csum_offset + CHECKSUM_SIZE > packet->length)
		return false;
	return !offload->gso_type ||
	       (offload->gso_type == tcp_type && offload->gso_size >= SEGMENT_MIN &&
		offload->csum_offset == tcp_checksum_at && start <= UINT8_MAX &&
		headers_length(packet, offload) >= start + tcp_size &&
		headers_length(packet, offload) < packet->length);
}

static struct destination *destination_of(struct ipoib *ipoib, const struct ip_address *address)
{
	struct ip_address hop = ip_from_v4(INADDR_BROADCAST);

	if (ip_is_multicast(address))
		return group_destination(ipoib, address);
	if (ipoib_is_broadcast(ipoib, address))
		return group_destination(ipoib, &hop);
	ipoib_route(ipoib, address, &hop);
	return neighbour_destination(ipoib, &hop);
}

void ipoib_send(struct ipoib *ipoib, const uint8_t *frame, size_t length)
{
	struct virtio_net_hdr offload = {};
	struct ip_packet packet;

	memcpy(&offload, frame, MIN(length, sizeof(offload)));
	if (length < sizeof(offload) ||
	    !ip_parse(&packet, frame + sizeof(offload), length - sizeof(offload)) ||
	    !offload_is_sound(&packet, &offload))
		ipoib_drop(ipoib, &drop_ipoib_malformed);
	else if (!ipoib->carrier)
		ipoib_drop(ipoib, &drop_ipoib_no_carrier);
	else if (offload.gso_type)
		send_segments(ipoib, destination_of(ipoib, &packet.destination), &packet, &offload);
	else
		send_one(ipoib, destination_of(ipoib, &packet.destination), &packet, &offload);
}
