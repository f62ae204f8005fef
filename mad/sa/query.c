// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/sa/query.h"

#include <errno.h>

#include "mad/core/service.h"
#include "mad/sa/path.h"

#define RETRIES 10 /* as in Linux, which also shares the timeout among them */

static void finish(struct sa_query *query, int error, const uint8_t *record)
{
	query->port = NULL;
	query->done(query, error, record);
}

static void receive(struct mad_agent *agent, const struct mad_message *answer)
{
	if (answer->context)
		finish(answer->context, mad_status(answer->data) ? -EINVAL : 0,
		       answer->data + sa_record_at);
}

static void time_out(struct mad_agent *agent, const struct mad_message *question, int error)
{
	finish(question->context, -ETIMEDOUT, question->data + sa_record_at);
}

static void *start_client(struct port *port)
{
	struct mad_agent_params params = {
		.receive = receive, .send_failed = time_out, .name = "ib_sa", .qpn = 1
	};
	struct mad_agent *agent;

	return mad_agent_register(port, &params, &agent) ? NULL : agent;
}

static void stop_client(void *agent)
{
	if (agent)
		mad_agent_unregister(agent);
}

static const struct mad_service client = { .start = start_client, .stop = stop_client };

int sa_ask(struct sa_query *query, struct port *port, const struct sa_question *question)
{
	int pkey_index = partition_index(port, PKEY_MANAGEMENT_FULL);
	uint8_t mad[sa_size] = {};
	struct mad_message message = {
		.address = { port->sm_lid, 1, MAD_QKEY_GSI, MAX(pkey_index, 0), port->sm_sl },
		.data = mad,
		.length = sizeof(mad),
		.timeout_ms = MAX(question->timeout_ms / RETRIES, 1),
		.retries = MIN(question->timeout_ms, RETRIES),
		.context = query,
	};

	if (!port->sm_lid || !(query->agent = mad_service_state(port, &client)))
		return -EAGAIN;
	query->tid = mad_next_tid(query->agent);
	mad_set_base_version(mad, MAD_VERSION_IB);
	mad_set_class(mad, UMAD_CLASS_SUBN_ADM);
	mad_set_class_version(mad, UMAD_SA_CLASS_VERSION);
	mad_set_method(mad, question->method);
	mad_set_tid(mad, query->tid);
	mad_set_attribute(mad, question->attribute);
	sa_set_component_mask(mad, question->component_mask);
	memcpy(mad + sa_record_at, question->record, sizeof(question->record));

	int error = mad_send(query->agent, &message);

	query->port = error ? NULL : port;
	return error;
}

static void deliver(struct work *work)
{
	struct sa_query *query = container_of(work, struct sa_query, delivery);

	finish(query, query->error, query->record);
}

void sa_answer(struct sa_query *query, struct port *port, int error, const uint8_t *record)
{
	query->port = port;
	query->agent = NULL;
	query->error = error;
	query->delivery.run = deliver;
	memcpy(query->record, record, sizeof(query->record));
	model_defer(port->node->model, &query->delivery);
}

void sa_cancel(struct sa_query *query)
{
	if (!query->port)
		return;
	if (query->agent)
		mad_cancel(query->agent, query->tid, query);
	else
		model_cancel(query->port->node->model, &query->delivery);
	query->port = NULL;
}
