// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/control/pa_probe.h"

#include "emu/abi/spin.h"
#include "mad/sa/path.h"

/* From Intel's stl_pa_types.h. */
#define PA_CLASS 0x32
#define PA_CLASS_VERSION 0x80
#define PA_OUI 0x00066a
#define PA_SERVICE_ID 0x1100d03c34845555
#define PA_MASTER 1
#define PA_PM_CONFIG 0xa6
#define PA_IMAGE_INFO 0xab

#define PA_MAD(F, t) F(t, sweep_interval, 56, 0, 32) F(t, image, 56, 0, 64)
WIRE_LAYOUT(pa_mad, MAD_SIZE_OPA, PA_MAD);

#define PA_SERVICE(F, t) F(t, id, 0, 0, 64) F(t, gid, 8, 0, 128) F(t, state, 113, 0, 8)
WIRE_LAYOUT(pa_service, 176, PA_SERVICE);
#define BY_SERVICE_KEY (BIT(0) | BIT(1))

#define TIMEOUT_MS 100
#define PAUSE_NS (NS_PER_S / 10) /* opafm logs each question that comes too early */

static void receive(struct mad_agent *agent, const struct mad_message *answer)
{
	struct pa_probe *probe = agent->params.owner;

	probe->asking = false;
	if (mad_status(answer->data))
		return;
	if (mad_attribute(answer->data) == PA_PM_CONFIG) {
		probe->answers = true;
		probe->sweep_seconds = pa_mad_sweep_interval(answer->data);
	} else if (!probe->image || pa_mad_image(answer->data) != probe->image) {
		probe->image = pa_mad_image(answer->data);
		probe->has_image = !probe->stale_images;
		probe->stale_images -= !probe->has_image;
	}
}

static void time_out(struct mad_agent *agent, const struct mad_message *question, int error)
{
	((struct pa_probe *)agent->params.owner)->asking = false;
}

bool pa_is_registered(const struct port *port)
{
	for (struct mad_agent *agent = NULL; (agent = mad_agent_next(port, agent));)
		if (agent->params.class == PA_CLASS &&
		    agent->params.methods[0] & BIT(UMAD_METHOD_GET))
			return true;
	return false;
}

/*
 * A PM that registers before its engine's thread has run gives no state until it renews its lease.
 * The PA answers meanwhile, but tools do not ask it.
 */
static void service_found(struct sa_query *query, int error, const uint8_t *record)
{
	struct pa_probe *probe = container_of(query, struct pa_probe, service);

	probe->asking = false;
	probe->announced = !error && pa_service_state(record) == PA_MASTER;
}

static void ask_sa(struct pa_probe *probe, struct port *port)
{
	struct sa_question question = { .method = UMAD_METHOD_GET,
					.attribute = UMAD_SA_ATTR_SERVICE_REC,
					.component_mask = BY_SERVICE_KEY,
					.timeout_ms = 10 * TIMEOUT_MS };

	pa_service_set_id(question.record, PA_SERVICE_ID);
	gid_make(question.record + pa_service_gid_at, port->gid_prefix, port->guid);
	probe->service.done = service_found;
	probe->asking = !sa_ask(&probe->service, port, &question);
}

/* An image number of 0 means the newest. */
static void ask_pa(struct pa_probe *probe, struct port *port, uint16_t attribute)
{
	int pkey_index = partition_index(port, PKEY_MANAGEMENT_FULL);
	uint8_t mad[pa_mad_size] = {};
	struct mad_message message = {
		.address = { port->sm_lid, 1, MAD_QKEY_GSI, MAX(pkey_index, 0), port->sm_sl },
		.data = mad,
		.length = sizeof(mad),
		.timeout_ms = TIMEOUT_MS,
		.retries = 10,
	};

	mad_set_base_version(mad, MAD_VERSION_OPA);
	mad_set_class(mad, PA_CLASS);
	mad_set_class_version(mad, PA_CLASS_VERSION);
	mad_set_method(mad,
		       attribute == PA_IMAGE_INFO ? UMAD_SA_METHOD_GET_TABLE : UMAD_METHOD_GET);
	mad_set_tid(mad, mad_next_tid(probe->agent));
	mad_set_attribute(mad, attribute);
	vendor_mad_set_oui(mad, PA_OUI);
	probe->asking = !mad_send(probe->agent, &message);
}

void pa_probe_advance(struct pa_probe *probe, struct port *port)
{
	const struct mad_agent_params params = {
		.receive = receive,
		.send_failed = time_out,
		.owner = probe,
		.name = "up",
		.qpn = 1,
		.class = PA_CLASS,
		.class_version = PA_CLASS_VERSION,
		.rmpp_version = 1,
		.oui = PA_OUI,
	};

	if (probe->has_image) {
		pa_probe_stop(probe);
		return;
	}
	if (probe->asking || monotonic_ns() - probe->asked_at < PAUSE_NS || !pa_is_registered(port))
		return;
	probe->asked_at = monotonic_ns();
	/* The PM is left alone until then, since it waits for the SA on the queue of its requests. */
	if (!probe->announced)
		ask_sa(probe, port);
	else if (probe->agent || !mad_agent_register(port, &params, &probe->agent))
		ask_pa(probe, port, probe->answers ? PA_IMAGE_INFO : PA_PM_CONFIG);
}

void pa_probe_renew(struct pa_probe *probe)
{
	probe->has_image = false;
	probe->stale_images = 1; /* a sweep may be under way */
}

void pa_probe_stop(struct pa_probe *probe)
{
	sa_cancel(&probe->service);
	if (probe->agent)
		mad_agent_unregister(probe->agent);
	probe->agent = NULL;
}
