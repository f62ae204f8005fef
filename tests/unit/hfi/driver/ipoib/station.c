// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/hfi/driver/ipoib/station.h"

#include <arpa/inet.h>

#include "hfi/driver/ipoib/state.h"

static bool deliver(struct ipoib *ipoib, const struct iovec *pieces, int count, bool unicast)
{
	struct station *station = container_of(ipoib, struct station, ipoib);
	struct frame *last = &station->last;

	memcpy(&last->offload, pieces->iov_base, sizeof(last->offload));
	last->length = 0;
	for (int i = 1; i < count; last->length += pieces[i++].iov_len) {
		if (last->length + pieces[i].iov_len > sizeof(last->bytes))
			abort();
		memcpy(last->bytes + last->length, pieces[i].iov_base, pieces[i].iov_len);
	}
	station->received += !station->refuses;
	return !station->refuses;
}

static void changed(struct ipoib *ipoib)
{
}

void station_close(struct station *station)
{
	ipoib_close(&station->ipoib);
	free(station);
}

static void removed(struct ipoib *ipoib)
{
	station_close(container_of(ipoib, struct station, ipoib));
}

struct ip_address ip_named(const char *text)
{
	uint8_t bytes[16] = {};

	if (inet_pton(AF_INET6, text, bytes) == 1)
		return ip_from_v6(bytes);
	return ip_from_v4(ntohl(inet_addr(text)));
}

void station_configure(struct station *station, const char *group, const char *gateway)
{
	const struct node *node = station->ipoib.port->node;
	uint32_t host = station->fabric->topology->nodes[fabric_node_index(node)].host;
	struct ipoib_config config = { .up = true,
				       .index = 7,
				       .addresses = xcalloc(3, sizeof(struct ip_prefix)),
				       .routes = xcalloc(1, sizeof(struct ip_route)),
				       .groups = xcalloc(1, sizeof(struct ip_address)),
				       .address_count = 3 };

	config.addresses[0] = (struct ip_prefix){ ip_named("10.0.0.0"), IPV4_MAPPED_BITS + 24 };
	config.addresses[1] = (struct ip_prefix){ ip_named("fd00::"), 64 };
	config.addresses[2] = ipoib_link_local(&station->ipoib);
	config.addresses[0].address.bytes[14] = !!station->ipoib.child_pkey;
	config.addresses[0].address.bytes[15] = config.addresses[1].address.bytes[15] = host + 1;
	if (group)
		config.groups[config.group_count++] = ip_named(group);
	if (gateway)
		config.routes[config.route_count++] =
			(struct ip_route){ { ip_named("0.0.0.0"), IPV4_MAPPED_BITS },
					   ip_named(gateway) };
	ipoib_configure(&station->ipoib, &config);
	fabric_settle(station->fabric);
}

struct station *station_new(struct rig *rig, unsigned int host, uint16_t child_pkey, uint16_t mtu)
{
	static const struct ipoib_ops ops = { deliver, changed, removed };
	struct node *node = rig->fabric->nodes[rig->topology->hosts[host].adapters[0]];
	struct station *station = xcalloc(1, sizeof(*station));

	station->ipoib = (struct ipoib){ &ops, &node->ports[1], child_pkey, mtu };
	station->fabric = rig->fabric;
	ipoib_open(&station->ipoib);
	station_configure(station, NULL, NULL);
	return station;
}

struct frame *frame_to(const struct station *from, const char *to, uint8_t protocol, size_t length)
{
	static struct frame frame;
	struct ip_address destination = ip_named(to);
	const struct ip_address *source = ipoib_source(&from->ipoib, &destination);
	struct iphdr v4 = { .version = 4,
			    .ihl = 5,
			    .tot_len = htons(sizeof(v4) + length),
			    .ttl = 64,
			    .protocol = protocol,
			    .saddr = htonl(ip_v4(source)),
			    .daddr = inet_addr(to) };
	struct ip6_hdr v6 = { .ip6_flow = htonl(6U << 28) };

	v6.ip6_plen = htons(length);
	v6.ip6_nxt = protocol;
	memcpy(&v6.ip6_src, source, sizeof(*source));
	memcpy(&v6.ip6_dst, &destination, sizeof(destination));
	frame.offload = (struct virtio_net_hdr){};
	frame.length = (ip_is_v4(source) ? sizeof(v4) : sizeof(v6)) + length;
	memset(frame.bytes, 0, frame.length);
	memcpy(frame.bytes, ip_is_v4(source) ? (void *)&v4 : &v6, frame.length - length);
	return &frame;
}

void station_post(struct station *station, const struct frame *frame)
{
	ipoib_send(&station->ipoib, (const uint8_t *)&frame->offload,
		   sizeof(frame->offload) + frame->length);
}

void station_say(struct station *station, const char *to)
{
	station_post(station, frame_to(station, to, IPPROTO_UDP, 100));
	fabric_settle(station->fabric);
}

void station_packet(struct packet *packet, const struct station *from, const struct station *to,
		    bool global, const void *payload, size_t length)
{
	const struct path *group = &to->ipoib.broadcast->destination.path;
	struct global_route grh = {};
	struct packet_route route = { .dlid = global ? group->dlid : to->ipoib.port->lid,
				      .slid = from->ipoib.port->lid,
				      .pkey = from->ipoib.pkey,
				      .global = global ? &grh : NULL };

	memcpy(grh.destination, group->dgid, GID_SIZE);

	uint8_t *bth = packet_begin(packet, &route), *deth = packet_extend(packet, deth_size);

	bth_set_opcode(bth, OPCODE_UD_SEND_ONLY);
	bth_set_qpn(bth, global ? IPOIB_MULTICAST_QPN : ipoib_qpn(&to->ipoib));
	deth_set_qkey(deth, group->qkey);
	packet_finish(packet, payload, length, NULL);
}
