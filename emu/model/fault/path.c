/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/model/fault/path.h"

#include "mad/core/pkey.h"

bool path_stop(struct path *path, struct port *port, enum path_verdict verdict, const char *reason,
	       const char *format, ...)
{
	va_list arguments;

	path->phase = PATH_ENDED;
	path->verdict = verdict;
	path->stop = port;
	path->reason = xstrdup(reason);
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
	return "it is Down, because the part at its far end holds it down or does not answer";
}

static bool explain(struct path *path, const struct drop_reason *reason)
{
	const struct walk *walk = &path->walk;
	struct port *port = walk->port;
	enum path_verdict verdict = reason->verdict;
	const char *name = reason->name;

	if (verdict == PATH_NOT_ACTIVE)
		return path_stop(path, port, verdict, name, "the port is not Active: %s",
				 why_not_active(port));
	if (verdict == PATH_PKEY)
		return path_stop(path, port, verdict, name,
				 "the port's P_Key table does not allow 0x%04x", walk->label.pkey);
	if (verdict == PATH_MTU)
		return path_stop(path, port, verdict, name,
				 "%u bytes exceed the MTU of VL%u, which is %u",
				 walk->label.payload_length, walk_vl(walk),
				 port->tables->vl_mtu[walk_vl(walk)]);
	if (verdict == PATH_LOOP)
		return path_stop(path, port, verdict, name,
				 "the forwarding tables for LID 0x%x hold a loop",
				 walk->label.dlid);
	if (reason == &drop_no_route)
		return path_stop(path, port, verdict, name,
				 "the switch has no forwarding entry for LID 0x%x",
				 walk->label.dlid);
	return path_stop(path, port, verdict, name, "%s", reason->meaning);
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

void path_add_fault(struct path *path, struct path_fault_key key, enum fault_kind kind,
		    const char *text)
{
	struct path_fault *fault;

	HASH_FIND(hh, path->faults, &key, sizeof(key), fault);
	if (fault)
		return;
	fault = xmalloc(sizeof(*fault));
	*fault = (struct path_fault){ key, kind, xstrdup(text) };
	HASH_ADD(hh, path->faults, key, sizeof(key), fault);
}

static bool survive_faults(struct path *path, uint64_t direction)
{
	struct port *port = path->walk.port;
	const struct faults *faults = fabric_of(port->node)->faults;
	const struct fault *fault;

	if (!faults)
		return true;
	TAILQ_FOREACH(fault, &faults->all, link) {
		if (!may_strike(fault, port, direction))
			continue;
		if (loses_next_packet(fault) &&
		    !(path->query.retries && fault->spec.given & BIT(KEY_COUNT)))
			return path_stop(path, port, PATH_FAULT,
					 fault->spec.kind == FAULT_CORRUPT ? "rhf_error" :
					 direction == FAULT_OUT		   ? "fault_out" :
									     "fault_in",
					 "fault %u will %s the packet", fault->id,
					 fault_kind_name(fault->spec.kind));
		path_add_fault(path, (struct path_fault_key){ port, fault->id }, fault->spec.kind,
			       fault->text);
	}
	return true;
}

static void arrive(struct path *path)
{
	const struct walk *walk = &path->walk;

	if (walk->port != path->query.to)
		path_stop(path, walk->port, PATH_NO_ROUTE, "wrong_dlid",
			  "this port has LID 0x%x as well", walk->label.dlid);
	else if (!pkey_admits(walk->port, walk->label.pkey))
		explain(path, &drop_pkey_inbound);
	else
		path->phase = PATH_ENDED;
}

/* Goes through the walk's node, and over the cable by which the packet leaves it. */
static void cross_node(struct path *path)
{
	struct walk *walk = &path->walk;
	const struct drop_reason *reason = NULL;

	while (!reason && !walk_has_ended(walk) && walk->stage != WALK_CROSS)
		reason = walk_step(walk);
	if (reason) {
		explain(path, reason);
	} else if (walk_has_ended(walk)) {
		arrive(path);
	} else if (survive_faults(path, FAULT_OUT)) {
		APPEND(path->hops, path->hop_count,
		       (struct path_hop){ walk->port, walk->port->end->peer, walk->port->active,
					  walk_vl(walk) });
		walk_step(walk);
		path->phase = PATH_ENTER;
	}
}

static void explain_missing_lid(struct path *path, struct port *port)
{
	if (port->state == PORT_ACTIVE)
		path_stop(path, port, PATH_NO_ROUTE, "no_route", "the port has no LID");
	else
		path_stop(path, port, PATH_NOT_ACTIVE, "port_not_active",
			  "the port is not Active and has no LID: %s", why_not_active(port));
}

static struct walk walk_for(const struct path_query *query, uint32_t dlid)
{
	struct port *from = query->from;

	return walk_from(from, (struct packet_label){
				       .slid = from->lid,
				       .dlid = dlid,
				       .pkey = query->pkey ?: pkey_at(from, 0),
				       .payload_length = query->payload_length,
				       .sc = from->tables->sl_to_sc[query->sl],
			       });
}

static void depart(struct path *path)
{
	struct port *from = path->query.from;

	path->walk = walk_for(&path->query, path->walk.label.dlid);
	if (!from->lid)
		explain_missing_lid(path, from);
	else if (!path->walk.label.dlid)
		path->phase = PATH_EXPLAIN_DLID;
	else if (!pkey_permits(from, path->walk.label.pkey))
		explain(path, &drop_pkey_outbound);
	else if (from == path->query.to)
		arrive(path);
	else
		cross_node(path);
}

void path_begin(struct path *path, const struct path_query *query)
{
	*path = (struct path){ *query, PATH_READ_DLID, walk_for(query, query->to->lid) };
}

struct port *path_position(const struct path *path)
{
	return path->phase == PATH_ENTER  ? path->walk.port :
	       path->phase == PATH_DEPART ? path->query.from :
					    path->query.to;
}

void path_step(struct path *path)
{
	if (path->phase == PATH_READ_DLID) {
		path->walk.label.dlid = path->query.to->lid;
		path->phase = PATH_DEPART;
	} else if (path->phase == PATH_DEPART) {
		depart(path);
	} else if (path->phase == PATH_EXPLAIN_DLID) {
		explain_missing_lid(path, path->query.to);
	} else if (survive_faults(path, FAULT_IN)) {
		cross_node(path);
	}
}

/* Keeps one round of a loop, and stops at the port by which the second would begin. */
void path_finish(struct path *path)
{
	const struct path_hop *hops = path->hops;
	size_t count = path->hop_count, round = 1;

	if (path->verdict != PATH_LOOP)
		return;
	while (round < count && hops[count - 1 - round].out != hops[count - 1].out)
		round++;
	if (round >= count) /* the tables changed while another part was asked */
		return;
	path->hop_count = round;
	while (hops[path->hop_count].out != hops[path->hop_count - round].out)
		path->hop_count++;
	path->stop = hops[path->hop_count].out;
}

void path_walk(struct path *path, const struct path_query *query)
{
	for (path_begin(path, query); path->phase != PATH_ENDED;)
		path_step(path);
	path_finish(path);
}

void path_destroy(struct path *path)
{
	struct path_fault *fault = path->faults;

	HASH_CLEAR(hh, path->faults);
	for (struct path_fault *next; fault; fault = next) {
		next = fault->hh.next;
		free(fault->text);
		free(fault);
	}
	free(path->hops);
	free(path->reason);
	free(path->explanation);
}
