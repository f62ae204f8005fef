// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Registering agents, and finding the one that a MAD is for. */
#include <errno.h>

#include "mad/core/events.h"

/* The limits of Linux's tables. */
#define CLASS_LIMIT 0x50
#define CLASS_VERSION_LIMIT 0x83
#define OUIS_PER_CLASS 8
#define AGENT_NUMBER_MAX 0xffffff

struct mad_port *mad_port_of(struct port *port)
{
	if (unlikely(!port->agents)) {
		port->agents = xcalloc(1, sizeof(*port->agents));
		TAILQ_INIT(&port->agents->agents);
	}
	return port->agents;
}

struct mad_agent *mad_agent_next(const struct port *port, const struct mad_agent *agent)
{
	if (agent)
		return TAILQ_NEXT(agent, link);
	return port->agents ? TAILQ_FIRST(&port->agents->agents) : NULL;
}

#define for_each_agent(port, agent) \
	for (struct mad_agent *agent = NULL; (agent = mad_agent_next(port, agent));)

static bool same_class(const struct mad_agent_params *params, uint8_t class, uint8_t version)
{
	return params->class == class && params->class_version == version;
}

static bool params_are_valid(const struct mad_agent_params *params)
{
	uint8_t class = params->class;

	if (params->qpn > 1 || params->rmpp_version > UMAD_RMPP_VERSION)
		return false;
	if (!class)
		return !params->own_rmpp;
	return (class < CLASS_LIMIT || class == UMAD_CLASS_SUBN_DIRECTED_ROUTE) &&
	       params->class_version < CLASS_VERSION_LIMIT && class_is_smp(class) == !params->qpn &&
	       (params->oui || !class_has_oui(class)) &&
	       (!params->rmpp_version || class_rmpp_header_size(class));
}

static bool has_methods(const struct mad_agent_params *params)
{
	return params->methods[0] || params->methods[1];
}

static int check_claim(const struct port *port, const struct mad_agent_params *params)
{
	uint32_t other_ouis[OUIS_PER_CLASS];
	unsigned int count = 0;

	for_each_agent(port, agent) {
		const struct mad_agent_params *held = &agent->params;
		unsigned int known = 0;

		if (!same_class(held, params->class, params->class_version) || !has_methods(held))
			continue;
		if (!class_has_oui(params->class) || held->oui == params->oui) {
			if (held->methods[0] & params->methods[0] ||
			    held->methods[1] & params->methods[1])
				return -EINVAL;
			continue;
		}
		while (known < count && other_ouis[known] != held->oui)
			known++;
		if (known == count)
			other_ouis[count++] = held->oui;
		if (count == OUIS_PER_CLASS)
			return -ENOMEM;
	}
	return 0;
}

static struct mad_agent *agent_numbered(const struct port *port, uint32_t number)
{
	for_each_agent(port, agent)
		if (agent->number == number)
			return agent;
	return NULL;
}

static uint32_t unused_number(const struct port *port)
{
	uint32_t *last = &port->node->model->last_agent_number;

	do
		*last = *last % AGENT_NUMBER_MAX + 1;
	while (agent_numbered(port, *last));
	return *last;
}

int mad_agent_register(struct port *port, const struct mad_agent_params *params,
		       struct mad_agent **registered)
{
	if (!params_are_valid(params))
		return -EINVAL;

	int error = params->class ? check_claim(port, params) : 0;

	if (error)
		return error;

	struct mad_agent *agent = xcalloc(1, sizeof(*agent));

	agent->params = *params;
	agent->port = port;
	TAILQ_INIT(&agent->reassemblies);
	agent->number = unused_number(port);
	TAILQ_INSERT_HEAD(&mad_port_of(port)->agents, agent, link);
	trace_agent(agent, ib_mad_create_agent);
	*registered = agent;
	return 0;
}

void mad_agent_unregister(struct mad_agent *agent)
{
	trace_agent(agent, ib_mad_unregister_agent);
	TAILQ_REMOVE(&agent->port->agents->agents, agent, link);
	sends_free_all(agent);
	rmpp_free_all(agent);
	free(agent);
}

static struct mad_agent *agent_serving(const struct port *port, const uint8_t *mad)
{
	unsigned int method = mad_method(mad);

	for_each_agent(port, agent) {
		const struct mad_agent_params *params = &agent->params;

		if (params->class && same_class(params, mad_class(mad), mad_class_version(mad)) &&
		    params->methods[method / 64] & BIT(method % 64) &&
		    (!class_has_oui(params->class) || params->oui == vendor_mad_oui(mad)))
			return agent;
	}
	return NULL;
}

struct mad_agent *agent_for(struct port *port, const uint8_t *mad)
{
	if (mad_is_response(mad))
		return agent_numbered(port, mad_tid_agent(mad));

	struct mad_agent *agent = agent_serving(port, mad);

	if (!agent && services_start_for(port, mad_class(mad)))
		agent = agent_serving(port, mad);
	return agent;
}

void mad_port_destroy(struct port *port)
{
	struct mad_port *mad_port = port->agents;

	if (!mad_port)
		return;
	services_stop(mad_port);
	TAILQ_FOREACH_SAFE(agent, &mad_port->agents, link)
		mad_agent_unregister(agent);
	parcels_free_all(mad_port);
	free(mad_port);
	port->agents = NULL;
}
