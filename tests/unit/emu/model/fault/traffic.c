/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tests/unit/emu/model/fault/traffic.h"

#include "hfi/driver/management.h"

static void receive(struct hfi_client *client, const struct hfi_received *received)
{
	struct traffic *traffic = container_of(client, struct traffic, sink);

	memcpy(&traffic->numbers[traffic->count++ % ARRIVALS_MAX], received->packet.payload,
	       sizeof(uint32_t));
	traffic->last_port = received->port;
}

struct traffic *traffic_new(struct rig *rig)
{
	struct traffic *traffic = xcalloc(1, sizeof(*traffic));

	traffic->rig = rig;
	traffic->faults = faults_new(rig->fabric);
	traffic->sink.receive = receive;
	traffic->pkey = PKEY_DEFAULT;
	traffic->size = 64;
	for (size_t i = 0; i < rig->fabric->node_count; i++)
		if (!node_is_switch(rig->fabric->nodes[i]))
			kernel_of(hfi_of(rig->fabric->nodes[i]))->verbs = &traffic->sink;
	return traffic;
}

void traffic_free(struct traffic *traffic)
{
	faults_free(traffic->faults);
	rig_free(traffic->rig);
	free(traffic);
}

void traffic_send_to_lid(struct traffic *traffic, struct port *from, uint32_t dlid)
{
	static uint32_t payload[MTU_MAX / sizeof(uint32_t)];
	struct mad_datagram datagram = { (uint8_t *)payload,   traffic->size,
					 .slid = from->lid,    .dlid = dlid,
					 .destination_qpn = 2, .pkey = traffic->pkey };
	struct packet packet;

	payload[0] = traffic->sent++;
	packet_from_mad(&packet, &datagram);
	hfi_send(from, &packet);
	fabric_settle(traffic->rig->fabric);
}

void traffic_send(struct traffic *traffic, const char *from, const char *to, unsigned int count)
{
	struct port *source = rig_port(traffic->rig, from, 1);
	uint32_t dlid = rig_port(traffic->rig, to, 1)->lid;

	while (count--)
		traffic_send_to_lid(traffic, source, dlid);
}

struct fault *traffic_try_fault(struct traffic *traffic, const char *line, char **error)
{
	char *copy = xstrdup(line), *rest = copy;
	const char *words[16];
	int count = 0;

	while (rest)
		words[count++] = strsep(&rest, " ");

	struct fault *fault = fault_add(traffic->faults, count, words, error);

	free(copy);
	return fault;
}

struct fault *traffic_fault(struct traffic *traffic, const char *line)
{
	char *error;
	struct fault *fault = traffic_try_fault(traffic, line, &error);

	ck_assert_msg(fault, "%s", error);
	return fault;
}
