// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An adapter's user side, and what its contexts hear of the port. */
#include "hfi/driver/user/context.h"

static uint64_t address_events(struct user_adapter *adapter)
{
	const struct port *port = adapter->port;
	uint64_t events = (port->lid != adapter->lid ? HFI1_EVENT_LID_CHANGE : 0) |
			  (port->lmc != adapter->lmc ? HFI1_EVENT_LMC_CHANGE : 0);

	adapter->lid = port->lid;
	adapter->lmc = port->lmc;
	return events;
}

static void port_changed(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct user_adapter *adapter = container_of(listener, struct user_adapter, listener);
	uint64_t events = address_events(adapter);

	if (port != adapter->port)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(adapter->contexts); i++) {
		struct user_context *context = adapter->contexts[i];

		if (!context)
			continue;
		context_show_status(context);
		context_raise(context, events);
		if (event == PORT_EVENT_DOWN)
			context_freeze(context);
	}
}

static struct rcv_context *find_context(struct hfi_client *client, struct port *port,
					unsigned int number)
{
	struct user_adapter *adapter = container_of(client, struct user_adapter, client);
	struct user_context *context = adapter->contexts[number - HFI_KERNEL_CONTEXTS];

	return context && port == adapter->port ? &context->rcv : NULL;
}

static void destroy(struct hfi_client *client)
{
	struct user_adapter *adapter = container_of(client, struct user_adapter, client);

	LIST_REMOVE(&adapter->listener, link);
	free(adapter);
}

struct user_adapter *user_adapter_get(struct user_driver *driver, struct hfi *hfi)
{
	struct user_adapter *adapter = user_adapter_of(hfi);

	if (adapter)
		return adapter;
	adapter = xmalloc(sizeof(*adapter));
	*adapter = (struct user_adapter){
		.client = { .context = find_context, .destroy = destroy },
		.listener = { port_changed },
		.driver = driver,
		.hfi = hfi,
		.port = &hfi->node.ports[1],
		.context_limit = USER_CONTEXTS_DEFAULT,
		.drop_when_full = hfi->node.model->options.strict,
	};
	address_events(adapter);
	LIST_INSERT_HEAD(&hfi->node.listeners, &adapter->listener, link);
	kernel_of(hfi)->user = &adapter->client;
	return adapter;
}
