/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/fault/path.h"

#include "emu/model/fabric/rules.h"
#include "mad/core/pkey.h"

struct walk {
	struct path *path;
	const struct faults *faults;
	bool retries;
	struct packet_label label;
};

/* Returns false, as the walk ends here. */
PRINTF_LIKE(5, 6)
static bool stop(struct walk *walk, struct port *port, enum path_verdict verdict,
		 const char *reason, const char *format, ...)
{
	va_list arguments;

	walk->path->verdict = verdict;
	walk->path->stop = port;
	walk->path->reason = reason;
	va_start(arguments, format);
	walk->path->explanation = xvasprintf(format, arguments);
	va_end(arguments);
	return false;
}

static const char *why_not_active(const struct port *port)
{
	const struct port *peer = port->end->peer;
	uint8_t holds = port->end->holds | (peer ? peer->end->holds : 0);

	if (port->state != PORT_DOWN)
		return port->state == PORT_INIT ? "it is in Init, and no manager has armed it" :
						  "it is Armed, and no manager has activated it";
	if (!peer)
		return "it is Down, with no cable";
	if (holds & HOLD_UNPLUGGED)
		return "it is Down, because its cable is pulled";
	if (holds & HOLD_DISABLED)
		return "it is Down, because a manager or a tool disabled the link";
	if (holds & HOLD_FLAPPING)
		return "it is Down, because the link flaps";
	if (holds & HOLD_POWERED_OFF)
		return "it is Down, because a switch reboots";
	return "it is Down, because the far end does not answer";
}

static bool stop_for_pkey(struct walk *walk, struct port *port, const char *reason)
{
	return stop(walk, port, PATH_PKEY, reason, "the port's P_Key table does not allow 0x%04x",
		    walk->label.pkey);
}

/* Returns whether a rule of the fabric lets the packet go on. */
static bool obey(struct walk *walk, struct port *port, const struct drop_reason *reason)
{
	const struct packet_label *label = &walk->label;

	if (!reason)
		return true;

	const char *name = reason->name;
	unsigned int vl = port->tables->sc_to_vl[label->sc];

	if (!strncmp(name, "port_", strlen("port_")))
		return stop(walk, port, PATH_NOT_ACTIVE, name, "the port is not Active: %s",
			    why_not_active(port));
	if (!strncmp(name, "pkey_", strlen("pkey_")))
		return stop_for_pkey(walk, port, name);
	if (!strcmp(name, "mtu"))
		return stop(walk, port, PATH_MTU, name,
			    "%u bytes exceed the MTU of VL%u, which is %u", label->payload_length,
			    vl, port->tables->vl_mtu[vl]);
	if (!strcmp(name, "no_route"))
		return stop(walk, port, PATH_NO_ROUTE, name,
			    "the switch has no forwarding entry for LID 0x%x", label->dlid);
	return stop(walk, port, PATH_NO_ROUTE, name, "%s", reason->meaning);
}

static bool may_strike(const struct fault *fault, const struct port *port, uint64_t direction)
{
	const struct fault_spec *spec = &fault->spec;

	return fault->port == port && !fault_is_spent(fault) && spec->kind != FAULT_RAMP &&
	       spec->value[KEY_DIRECTION] & direction && spec->value[KEY_PROBABILITY];
}

static bool loses_next_packet(const struct fault *fault)
{
	const struct fault_spec *spec = &fault->spec;

	return (spec->kind == FAULT_DROP || spec->kind == FAULT_CORRUPT) &&
	       spec->value[KEY_PROBABILITY] == CERTAIN && fault->seen >= spec->value[KEY_SKIP] &&
	       !(spec->given & (BIT(KEY_OPCODE) | BIT(KEY_CLASS) | BIT(KEY_ATTRIBUTE)));
}

static bool survive_faults(struct walk *walk, struct port *port, uint64_t direction)
{
	struct path *path = walk->path;
	const struct fault *fault;

	TAILQ_FOREACH(fault, &walk->faults->all, link) {
		if (!may_strike(fault, port, direction))
			continue;
		if (loses_next_packet(fault) &&
		    !(walk->retries && fault->spec.given & BIT(KEY_COUNT)))
			return stop(walk, port, PATH_FAULT,
				    fault->spec.kind == FAULT_CORRUPT ? "rhf_error" :
				    direction == FAULT_OUT	      ? "fault_out" :
									"fault_in",
				    "fault %u will %s the packet", fault->id,
				    fault_kind_name(fault->spec.kind));
		path->faults = xreallocarray(path->faults, path->fault_count + 1, sizeof(fault));
		path->faults[path->fault_count++] = fault;
	}
	return true;
}

static bool cross_cable(struct walk *walk, struct port *out)
{
	struct path *path = walk->path;

	for (size_t i = 0; i < path->hop_count; i++)
		if (path->hops[i].out == out || i == SWITCH_HOPS_MAX)
			return stop(walk, out, PATH_LOOP, drop_forwarding_loop.name,
				    "the forwarding tables for LID 0x%x hold a loop", path->dlid);
	if (!obey(walk, out, rule_egress(out, &walk->label)) ||
	    !survive_faults(walk, out, FAULT_OUT))
		return false;

	struct port *in = out->end->peer;

	path->hops = xreallocarray(path->hops, path->hop_count + 1, sizeof(*path->hops));
	path->hops[path->hop_count++] = (struct path_hop){ out, in, walk->label.sc };
	return survive_faults(walk, in, FAULT_IN) && obey(walk, in, rule_ingress(in, &walk->label));
}

/* Returns the end port that the packet reaches, or NULL. */
static struct port *travel(struct walk *walk, struct port *port)
{
	if (port->number) {
		if (!cross_cable(walk, port))
			return NULL;
		port = port->end->peer;
	}
	while (node_is_switch(port->node)) {
		struct port *out = NULL;

		if (!obey(walk, port, rule_forward(port, &walk->label, &out)))
			return NULL;
		if (!out->number)
			return out;
		if (!cross_cable(walk, out))
			return NULL;
		port = out->end->peer;
	}
	return port;
}

static bool has_address(struct walk *walk, struct port *port)
{
	if (port->lid)
		return true;
	if (port->state == PORT_ACTIVE)
		return stop(walk, port, PATH_NO_ROUTE, "no_route", "the port has no LID");
	return stop(walk, port, PATH_NOT_ACTIVE, "port_not_active",
		    "the port is not Active and has no LID: %s", why_not_active(port));
}

static void walk_to(struct walk *walk, struct port *from, struct port *to)
{
	if (!has_address(walk, from) || !has_address(walk, to))
		return;
	if (!pkey_permits(from, walk->label.pkey)) {
		stop_for_pkey(walk, from, "pkey_outbound");
		return;
	}

	struct port *end = from == to ? to : travel(walk, from);

	if (end && end != to)
		stop(walk, end, PATH_NO_ROUTE, "wrong_dlid", "this port has LID 0x%x as well",
		     to->lid);
	else if (end && !pkey_admits(end, walk->label.pkey))
		stop_for_pkey(walk, end, "pkey_inbound");
}

void path_walk(struct path *path, const struct faults *faults, const struct path_query *query)
{
	struct walk walk = { path, faults, query->retries };

	*path = (struct path){
		.slid = query->from->lid,
		.dlid = query->to->lid,
		.pkey = query->pkey ?: pkey_at(query->from, 0),
	};
	walk.label = (struct packet_label){
		.slid = path->slid,
		.dlid = path->dlid,
		.pkey = path->pkey,
		.payload_length = query->payload_length,
		.sc = query->from->tables->sl_to_sc[query->sl],
	};
	walk_to(&walk, query->from, query->to);
}

void path_destroy(struct path *path)
{
	free(path->hops);
	free(path->faults);
	free(path->explanation);
}
