// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The ioctls, which register agents. */
#include <errno.h>

#include "emu/dev/umad/umad.h"

void umad_publish_agent(struct umad *umad, uint32_t id)
{
	const struct mad_agent *agent = umad->agents[id].agent;
	bool routine = agent && !agent->params.rmpp_version &&
		       agent->pending_count < UMAD_PENDING_MAX - 2 * UMAD_SLOTS &&
		       !reads_too_little(umad);
	uint32_t agents =
		routine ? umad->routine_agents | BIT(id) : umad->routine_agents & ~BIT(id);

	if (agents != umad->routine_agents)
		umad->shared->routine_agents = umad->routine_agents = agents;
}

static int enable_pkey_indices(struct umad *umad)
{
	if (umad->ever_registered)
		return -EINVAL;
	umad->shared->header_size = umad->header_size = sizeof(struct ib_user_mad_hdr);
	return 0;
}

static int find_free_id(const struct umad *umad)
{
	for (int id = 0; id < UMAD_AGENTS; id++)
		if (!umad->agents[id].agent)
			return id;
	return -ENOMEM;
}

/* Both versions of the ioctl, in the terms of the second. Returns the agent's number. */
static int register_agent(struct umad *umad, const struct ib_user_mad_reg_req2 *request, pid_t pid)
{
	int id = find_free_id(umad), error;
	struct mad_agent_params params = {
		.receive = umad_receive,
		.send_failed = umad_send_failed,
		.name = umad->program,
		.pid = pid,
		.qpn = request->qpn,
		.rmpp_version = request->rmpp_version,
		.own_rmpp = request->flags & IB_USER_MAD_USER_RMPP,
		.unique_tids = true,
	};

	if (request->qpn > 1)
		return -EINVAL;
	if (id < 0)
		return id;
	if (request->mgmt_class) {
		if (request->oui >> 24)
			return -EINVAL;
		params.class = request->mgmt_class;
		params.class_version = request->mgmt_class_version;
		params.oui = request->oui;
		memcpy(params.methods, request->method_mask, sizeof(params.methods));
	}
	params.owner = &umad->agents[id];
	umad->agents[id].umad = umad;
	error = mad_agent_register(umad->port, &params, &umad->agents[id].agent);
	if (error && device_release_closed_rivals(umad->file))
		error = mad_agent_register(umad->port, &params, &umad->agents[id].agent);
	if (error)
		return error;
	umad_publish_agent(umad, id);
	return id;
}

static int register_first_way(struct umad *umad, struct device_call *call)
{
	struct ib_user_mad_reg_req old = *(const struct ib_user_mad_reg_req *)call->data;
	struct ib_user_mad_reg_req2 request = {
		.qpn = old.qpn,
		.mgmt_class = old.mgmt_class,
		.mgmt_class_version = old.mgmt_class_version,
		.oui = old.oui[0] << 16 | old.oui[1] << 8 | old.oui[2],
		.rmpp_version = old.rmpp_version,
	};
	int id;

	memcpy(request.method_mask, old.method_mask, sizeof(request.method_mask));
	id = register_agent(umad, &request, call->pid);
	if (id < 0)
		return id;
	umad->ever_registered = true;
	old.id = id;
	device_reply(call, &old, sizeof(old));
	return 0;
}

static int register_second_way(struct umad *umad, struct device_call *call)
{
	struct ib_user_mad_reg_req2 request = *(const struct ib_user_mad_reg_req2 *)call->data;
	int id;

	if (request.qpn <= 1 && request.flags & ~IB_USER_MAD_REG_FLAGS_CAP) {
		request.flags = IB_USER_MAD_REG_FLAGS_CAP;
		device_reply(call, &request, sizeof(request));
		return -EINVAL;
	}
	id = register_agent(umad, &request, call->pid);
	if (id < 0)
		return id;
	enable_pkey_indices(umad);
	umad->ever_registered = true;
	request.id = id;
	device_reply(call, &request, sizeof(request));
	return 0;
}

static int unregister_agent(struct umad *umad, uint32_t id)
{
	if (id >= UMAD_AGENTS || !umad->agents[id].agent)
		return -EINVAL;
	mad_agent_unregister(umad->agents[id].agent);
	umad->agents[id].agent = NULL;
	umad_publish_agent(umad, id);
	return 0;
}

void umad_unregister_all(struct umad *umad)
{
	for (uint32_t id = 0; id < UMAD_AGENTS; id++)
		unregister_agent(umad, id);
}

int umad_control(struct umad *umad, struct device_call *call)
{
	if (call->op == UMAD_REGISTER && call->size == sizeof(struct ib_user_mad_reg_req))
		return register_first_way(umad, call);
	if (call->op == UMAD_REGISTER2 && call->size == sizeof(struct ib_user_mad_reg_req2))
		return register_second_way(umad, call);
	if (call->op == UMAD_UNREGISTER && call->size == sizeof(uint32_t))
		return unregister_agent(umad, *(const uint32_t *)call->data);
	return call->op == UMAD_ENABLE_PKEY ? enable_pkey_indices(umad) : -EINVAL;
}
