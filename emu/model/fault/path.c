/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/fault/path.h"

#include "emu/model/fabric/rules.h"
#include "mad/core/pkey.h"

/* Returns false, as the packet gets no further. */
PRINTF_LIKE(5, 6)
static bool stop(struct path *path, struct port *port, enum path_verdict verdict,
		 const char *reason, const char *format, ...)
{
	va_list arguments;

	path->verdict = verdict;
	path->stop = port;
	path->reason = reason;
	va_start(arguments, format);
	path->explanation = xvasprintf(format, arguments);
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
	if (holds & HOLD_POWERED_OFF)
		return "it is Down, because a node is switched off";
	if (holds & HOLD_NO_DRIVER)
		return "it is Down, because an adapter's driver is not loaded";
	if (holds & HOLD_UNPLUGGED)
		return "it is Down, because its cable is pulled";
	if (holds & HOLD_DISABLED)
		return "it is Down, because a manager or a tool disabled the link";
	if (holds & HOLD_FLAPPING)
		return "it is Down, because the link flaps";
	if (holds & HOLD_REBOOTING)
		return "it is Down, because a switch reboots";
	if (holds & HOLD_OFFLINE)
		return "it is Down, because a guest's driver has not started the link";
	return "it is Down, because the far end does not answer";
}

static bool explain(struct path *path, const struct walk *walk, const struct drop_reason *reason)
{
	struct port *port = walk->port;
	enum path_verdict verdict = reason->verdict;
	const char *name = reason->name;

	if (verdict == PATH_NOT_ACTIVE)
		return stop(path, port, verdict, name, "the port is not Active: %s",
			    why_not_active(port));
	if (verdict == PATH_PKEY)
		return stop(path, port, verdict, name,
			    "the port's P_Key table does not allow 0x%04x", path->pkey);
	if (verdict == PATH_MTU)
		return stop(path, port, verdict, name,
			    "%u bytes exceed the MTU of VL%u, which is %u",
			    walk->label.payload_length, walk_vl(walk),
			    port->tables->vl_mtu[walk_vl(walk)]);
	if (verdict == PATH_LOOP)
		return stop(path, port, verdict, name,
			    "the forwarding tables for LID 0x%x hold a loop", path->dlid);
	if (reason == &drop_no_route)
		return stop(path, port, verdict, name,
			    "the switch has no forwarding entry for LID 0x%x", path->dlid);
	return stop(path, port, verdict, name, "%s", reason->meaning);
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

static bool survive_faults(struct path *path, const struct faults *faults, bool retries,
			   struct port *port, uint64_t direction)
{
	const struct fault *fault;

	TAILQ_FOREACH(fault, &faults->all, link) {
		if (!may_strike(fault, port, direction))
			continue;
		if (loses_next_packet(fault) && !(retries && fault->spec.given & BIT(KEY_COUNT)))
			return stop(path, port, PATH_FAULT,
				    fault->spec.kind == FAULT_CORRUPT ? "rhf_error" :
				    direction == FAULT_OUT	      ? "fault_out" :
									"fault_in",
				    "fault %u will %s the packet", fault->id,
				    fault_kind_name(fault->spec.kind));
		APPEND(path->faults, path->fault_count, fault);
	}
	return true;
}

static bool survive_hops(struct path *path, const struct faults *faults, bool retries)
{
	for (size_t i = 0; i < path->hop_count; i++) {
		bool left = survive_faults(path, faults, retries, path->hops[i].out, FAULT_OUT);

		if (!left || !survive_faults(path, faults, retries, path->hops[i].in, FAULT_IN)) {
			path->hop_count = i + left;
			return false;
		}
	}
	return true;
}

/* Keeps one round of the loop, and returns the port by which the second would begin. */
static struct port *cut_loop(struct path *path)
{
	const struct path_hop *hops = path->hops, *last = hops + path->hop_count - 1;
	size_t round = 1;

	while ((last - round)->out != last->out)
		round++;
	path->hop_count = round;
	while (hops[path->hop_count].out != hops[path->hop_count - round].out)
		path->hop_count++;
	return hops[path->hop_count].out;
}

static const struct drop_reason *travel(struct path *path, struct walk *walk)
{
	const struct drop_reason *reason = NULL;

	while (!reason && !walk_has_ended(walk)) {
		if (walk->stage == WALK_CROSS)
			APPEND(path->hops, path->hop_count,
			       (struct path_hop){ walk->port, walk->port->end->peer,
						  walk_vl(walk) });
		reason = walk_step(walk);
	}
	if (reason == &drop_forwarding_loop)
		walk->port = cut_loop(path);
	return reason;
}

static bool has_address(struct path *path, struct port *port)
{
	if (port->lid)
		return true;
	if (port->state == PORT_ACTIVE)
		return stop(path, port, PATH_NO_ROUTE, "no_route", "the port has no LID");
	return stop(path, port, PATH_NOT_ACTIVE, "port_not_active",
		    "the port is not Active and has no LID: %s", why_not_active(port));
}

void path_walk(struct path *path, const struct faults *faults, const struct path_query *query)
{
	struct port *from = query->from, *to = query->to;
	struct walk walk = walk_from(from, (struct packet_label){
						   .slid = from->lid,
						   .dlid = to->lid,
						   .pkey = query->pkey ?: pkey_at(from, 0),
						   .payload_length = query->payload_length,
						   .sc = from->tables->sl_to_sc[query->sl],
					   });
	const struct drop_reason *reason = NULL;

	*path = (struct path){ .slid = from->lid, .dlid = to->lid, .pkey = walk.label.pkey };
	if (!has_address(path, from) || !has_address(path, to))
		return;
	if (!pkey_permits(from, path->pkey))
		reason = &drop_pkey_outbound;
	else if (from != to)
		reason = travel(path, &walk);
	if (!survive_hops(path, faults, query->retries))
		return;
	if (reason)
		explain(path, &walk, reason);
	else if (walk.port != to)
		stop(path, walk.port, PATH_NO_ROUTE, "wrong_dlid", "this port has LID 0x%x as well",
		     to->lid);
	else if (!pkey_admits(to, path->pkey))
		explain(path, &walk, &drop_pkey_inbound);
}

void path_destroy(struct path *path)
{
	free(path->hops);
	free(path->faults);
	free(path->explanation);
}
