// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* An interface's life: it runs while it is up, and its port is Active and in its partition. */
#include "hfi/driver/ipoib/state.h"
#include "mad/core/pkey.h"

static void set_carrier(struct ipoib *ipoib, bool carrier)
{
	ipoib->carrier = carrier;
	ipoib->ops->changed(ipoib);
}

void interface_broadcast_changed(struct ipoib *ipoib)
{
	const struct destination *broadcast = &ipoib->broadcast->destination;

	ipoib->awaits_first_answer = false;
	if (broadcast->known) {
		ipoib->mtu = mtu_bytes(broadcast->path.mtu) - IPOIB_HEADER_SIZE;
		groups_review(ipoib);
		if (ipoib->last_lid && ipoib->last_lid != ipoib->port->lid)
			discovery_announce(ipoib);
		ipoib->last_lid = ipoib->port->lid;
	}
	set_carrier(ipoib, broadcast->known);
}

/* Returns whether the partition, or the port's standing in it, is different. */
static bool take_identity(struct ipoib *ipoib)
{
	const struct port *port = ipoib->port;
	uint16_t before = ipoib->wire_pkey;
	int index;

	ipoib->pkey = (ipoib->child_pkey ?: pkey_at(port, 0)) | PKEY_FULL_MEMBER;
	index = partition_index(port, ipoib->pkey);
	ipoib->wire_pkey = index < 0 ? 0 : pkey_at(port, index);
	gid_make(ipoib->address + link_address_gid_at, port->gid_prefix, port->guid);
	return ipoib->wire_pkey != before;
}

/* The carrier outlasts a join that a manager asks to have repeated. */
static void review(struct work *work)
{
	struct ipoib *ipoib = container_of(work, struct ipoib, review);
	bool moved = take_identity(ipoib);
	bool runs = ipoib->config.up && ipoib->port->state == PORT_ACTIVE && ipoib->wire_pkey;

	if (!moved && !ipoib->must_restart && runs == !!ipoib->broadcast) {
		if (runs && ipoib->broadcast->destination.known)
			groups_review(ipoib);
		return;
	}
	ipoib->must_restart = false;
	ipoib->awaits_first_answer = runs;
	groups_stop(ipoib);
	if (runs)
		groups_start(ipoib);
	neighbours_flush(ipoib);
	set_carrier(ipoib, ipoib->carrier && runs && !moved);
}

void interface_restart(struct ipoib *ipoib)
{
	ipoib->must_restart = true;
	model_defer(ipoib_model(ipoib), &ipoib->review);
}

static void port_changed(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct ipoib *ipoib = container_of(listener, struct ipoib, listener);

	if (port == ipoib->port && event == PORT_EVENT_PKEYS)
		model_defer(ipoib_model(ipoib), &ipoib->review);
	else if (port == ipoib->port && event != PORT_EVENT_OTHER)
		interface_restart(ipoib);
}

struct ipoib *ipoib_first(struct node *node)
{
	struct kernel *kernel = node_is_switch(node) ? NULL : kernel_of(hfi_of(node));

	return kernel && kernel->ipoib ?
		       container_of(kernel->ipoib, struct ipoib_adapter, client)->interfaces :
		       NULL;
}

static struct ipoib **link_to(struct ipoib_adapter *adapter, const struct ipoib *ipoib)
{
	struct ipoib **link = &adapter->interfaces;

	while (*link != ipoib)
		link = &(*link)->next;
	return link;
}

static uint32_t take_qpn(struct ipoib_adapter *adapter)
{
	for (;;) {
		uint32_t qpn = IPOIB_QP_PREFIX << 16 | (adapter->last_qp += 2);
		const struct ipoib *holder = adapter->interfaces;

		while (holder && ipoib_qpn(holder) != qpn)
			holder = holder->next;
		if (!holder)
			return qpn;
	}
}

void ipoib_open(struct ipoib *ipoib)
{
	ipoib->adapter = ipoib_adapter_get(hfi_of(ipoib->port->node));
	ipoib->mtu = ipoib->static_mtu;
	ipoib->listener.notify = port_changed;
	ipoib->review.run = review;
	link_address_set_qpn(ipoib->address, take_qpn(ipoib->adapter));
	take_identity(ipoib);
	*link_to(ipoib->adapter, NULL) = ipoib;
	LIST_INSERT_HEAD(&ipoib->port->node->listeners, &ipoib->listener, link);
}

static void ipoib_config_free(struct ipoib_config *config)
{
	free(config->addresses);
	free(config->routes);
	free(config->groups);
}

void ipoib_configure(struct ipoib *ipoib, const struct ipoib_config *config)
{
	ipoib_config_free(&ipoib->config);
	ipoib->config = *config;
	model_defer(ipoib_model(ipoib), &ipoib->review);
}

void ipoib_close(struct ipoib *ipoib)
{
	if (ipoib->adapter->run.ipoib == ipoib)
		run_flush(&ipoib->adapter->run);
	neighbours_close(ipoib);
	groups_stop(ipoib);
	queues_close(ipoib);
	model_cancel(ipoib_model(ipoib), &ipoib->review);
	LIST_REMOVE(&ipoib->listener, link);
	*link_to(ipoib->adapter, ipoib) = ipoib->next;
	ipoib_config_free(&ipoib->config);
}
