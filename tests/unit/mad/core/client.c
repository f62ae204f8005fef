// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "tests/unit/mad/core/client.h"

static void on_receive(struct mad_agent *agent, const struct mad_message *message)
{
	struct client *client = agent->params.owner;
	size_t size = MAX(message->length, MAD_SIZE_IB);

	free((void *)client->last.data);
	client->last = *message;
	client->last.data = memcpy(xmalloc(size), message->data, size);
	client->received++;
}

static void on_failure(struct mad_agent *agent, const struct mad_message *message, int error)
{
	struct client *client = agent->params.owner;

	client->failed++;
	client->error = error;
}

struct client *client_new(struct rig *rig, const char *host, struct mad_agent_params params)
{
	struct client *client = xcalloc(1, sizeof(*client));

	params.receive = on_receive;
	params.send_failed = on_failure;
	params.owner = client;
	params.qpn = !class_is_smp(params.class);
	if (mad_agent_register(rig_port(rig, host, 1), &params, &client->agent))
		abort();
	return client;
}

void client_free(struct client *client)
{
	mad_agent_unregister(client->agent);
	free((void *)client->last.data);
	free(client);
}

void client_request(struct client *client, uint8_t *mad, uint8_t base_version, uint8_t method)
{
	const struct mad_agent_params *params = &client->agent->params;

	memset(mad, 0, MAD_SIZE_IB);
	mad_set_base_version(mad, base_version);
	mad_set_class(mad, params->class);
	mad_set_class_version(mad, params->class_version);
	mad_set_method(mad, method);
	mad_set_tid(mad, mad_next_tid(client->agent));
	if (class_has_oui(params->class))
		vendor_mad_set_oui(mad, params->oui);
}

struct mad_address address_of(struct rig *rig, const char *host, uint32_t qpn)
{
	return (struct mad_address){ .lid = end_port(rig_port(rig, host, 1))->lid,
				     .qpn = qpn,
				     .qkey = MAD_QKEY_GSI,
				     .pkey_index = INDEX_FULL };
}
