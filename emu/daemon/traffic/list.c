/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The list of flows: `traffic add`, `show`, `delete` and `clear`. */
#include "emu/common/topo/builder.h"
#include "emu/daemon/traffic/traffic.h"
#include "emu/model/fabric/digest.h"
#include "emu/model/fault/fault.h"

uint64_t traffic_state(const struct traffic *traffic)
{
	const struct faults *faults = traffic->daemon->fabric->faults;
	uint32_t fault_edits = 2 * faults->last_id - faults->count;

	return (uint64_t)(traffic->edits + fault_edits) << 32 |
	       fabric_digest(traffic->daemon->fabric);
}

static bool traffic_needs_one_part(struct request *request)
{
	return !options_get(&request->daemon->options, "placement") ||
	       request_refuse(request,
			      "flows need every switch's tables in one daemon, and this fabric has "
			      "several parts; start it without --placement");
}

bool traffic_needs_flows(struct request *request)
{
	return traffic_needs_one_part(request) &&
	       (request->daemon->traffic->count ||
		request_refuse(request, "there are no flows; add some with 'softhfi traffic add'"));
}

char *traffic_end_name(const struct port *port)
{
	const struct node *node = port->node;

	if (flow_word_is_reserved(node->name))
		return xasprintf("0x%016jx/%u", (uintmax_t)node->guid, port->number);
	return node->port_count > 1 ? xasprintf("%s/%u", node->name, port->number) :
				      xstrdup(node->name);
}

static void write_spec(FILE *out, const struct flow_spec *spec)
{
	char *from = spec->from ? traffic_end_name(spec->from) : NULL;
	char *to = spec->to ? traffic_end_name(spec->to) : NULL;
	struct flow_line line = { spec->pattern, from, to, spec->shift,
				  .keys.value = { [FLOW_RATE] = spec->rate,
						  [FLOW_SIZE] = spec->size,
						  [FLOW_SL] = spec->sl,
						  [FLOW_PKEY] = spec->pkey } };

	for (enum flow_key key = 0; key < FLOW_KEY_COUNT; key++)
		line.keys.given |= line.keys.value[key] ? BIT(key) : 0;
	flow_write(out, &line);
	free(from);
	free(to);
}

void traffic_write(const struct daemon *daemon, FILE *out)
{
	for (size_t i = 0; i < daemon->traffic->count; i++) {
		write_spec(out, &daemon->traffic->specs[i]);
		fputc('\n', out);
	}
}

static char *find_end(const struct daemon *daemon, const char *name, struct port **port)
{
	struct topo_end end;
	char *error = NULL;
	int index = name ? topology_find_node(daemon->topology, name, NULL) : -1;

	if (index >= 0 && daemon->topology->nodes[index].is_switch)
		*port = daemon->fabric->nodes[index]->ports; /* for flow_spec_problem() to refuse */
	else if (name && topology_find_port(daemon->topology, name, &end, &error))
		*port = &daemon->fabric->nodes[end.node]->ports[end.port];
	return error;
}

static bool is_on_switch(const struct port *port)
{
	return port && node_is_switch(port->node);
}

static char *read_spec(const struct daemon *daemon, char *text, bool is_saved,
		       struct flow_spec *spec)
{
	struct flow_line line;
	char *error = flow_parse_line(&line, text);

	if (error)
		return error;
	*spec = (struct flow_spec){ .pattern = line.pattern,
				    .shift = line.shift,
				    .rate = line.keys.value[FLOW_RATE],
				    .size = line.keys.value[FLOW_SIZE],
				    .sl = line.keys.value[FLOW_SL],
				    .pkey = line.keys.value[FLOW_PKEY] };
	error = find_end(daemon, line.from, &spec->from) ?: find_end(daemon, line.to, &spec->to);
	if (error || (is_saved && !is_on_switch(spec->from) && !is_on_switch(spec->to)))
		return error;
	return flow_spec_problem(daemon->fabric, spec);
}

static void note_edit(struct traffic *traffic)
{
	traffic->edits++;
	steady_follow_flows(traffic);
}

/* New specs lie beyond `count` until the last has been accepted. */
static char *read_specs(struct traffic *traffic, struct text *text, bool is_saved)
{
	const struct fabric *fabric = traffic->daemon->fabric;
	size_t count = traffic->count, flows = 0;

	for (size_t i = 0; i < count; i++)
		flows += flow_spec_count(fabric, &traffic->specs[i]);
	for (char *line; (line = text_next_line(text)); count++) {
		traffic->specs = xgrow(traffic->specs, count, sizeof(*traffic->specs));
		traffic->ids = xgrow(traffic->ids, count, sizeof(*traffic->ids));

		char *error = read_spec(traffic->daemon, line, is_saved, &traffic->specs[count]);

		if (error)
			return error;
		flows += flow_spec_count(fabric, &traffic->specs[count]);
		if (flows > FLOWS_MAX)
			return xasprintf("that would make more than the limit of %d flows",
					 FLOWS_MAX);
	}
	while (traffic->count < count)
		traffic->ids[traffic->count++] = ++traffic->last_id;
	note_edit(traffic);
	return NULL;
}

char *traffic_read(struct daemon *daemon, const char *source, const char *lines, bool is_saved)
{
	struct text text;
	const char *problem = text_decode(&text, lines, strlen(lines));
	char *cause = problem ? xstrdup(problem) : read_specs(daemon->traffic, &text, is_saved);

	text_free(&text);
	return cause && source ? text_placed(source, text.line, cause) : cause;
}

static void handle_add(struct request *request)
{
	const struct traffic *traffic = request->daemon->traffic;
	const char *lines = request_string(request, "text");
	const char *source = request_has(request, "file") ? request_string(request, "file") : NULL;
	uint32_t first = traffic->last_id + 1;

	if (!lines || !traffic_needs_one_part(request) ||
	    request_reject(request, traffic_read(request->daemon, source, lines, false)))
		return;
	result_number(request, "id", first);
	result_number(request, "last_id", traffic->last_id);
	steady_await(request);
}

REGISTER(control_commands, struct control_command, traffic_add) = { "traffic add", handle_add };

static bool show_next(struct request *request)
{
	const struct traffic *traffic = request->daemon->traffic;

	if (request->steps >= traffic->count)
		return false;

	const struct flow_spec *spec = &traffic->specs[request->steps];
	struct json_object *row = row_new(request->result);
	char *line;
	size_t size;
	FILE *out = must_have(open_memstream(&line, &size));

	write_spec(out, spec);
	fclose(out);
	row_number(row, "id", traffic->ids[request->steps]);
	row_text(row, "state", traffic->is_on ? "on" : "off");
	row_number(row, "senders", flow_spec_count(request->daemon->fabric, spec));
	row_text(row, "flow", "%s", line);
	free(line);
	return true;
}

static void handle_show(struct request *request)
{
	request->result = json_object_new_array();
	request->step = show_next;
}

REGISTER(control_commands, struct control_command, traffic_show) = { "traffic show", handle_show };

/* Removes the specs with these ids, or only those of them that name `node`. False if none did. */
static bool remove_specs(struct traffic *traffic, uint64_t first, uint64_t last,
			 const struct node *node)
{
	size_t kept = 0;

	for (size_t i = 0; i < traffic->count; i++) {
		const struct flow_spec *spec = &traffic->specs[i];
		bool is_named = !node || (spec->from && spec->from->node == node) ||
				(spec->to && spec->to->node == node);

		if (is_named && traffic->ids[i] >= first && traffic->ids[i] <= last)
			continue;
		traffic->specs[kept] = *spec;
		traffic->ids[kept++] = traffic->ids[i];
	}
	if (kept == traffic->count)
		return false;
	traffic->count = kept;
	note_edit(traffic);
	return true;
}

static void handle_delete(struct request *request)
{
	uint64_t first, last;

	if (!request_number(request, "id", UINT32_MAX, &first) ||
	    !request_number(request, "last_id", UINT32_MAX, &last))
		return;
	if (remove_specs(request->daemon->traffic, first, last, NULL))
		steady_await(request);
	else
		request_invalid(request, "there is no flow %ju: 'softhfi traffic show' lists them",
				(uintmax_t)first);
}

REGISTER(control_commands, struct control_command, traffic_delete) = { "traffic delete",
								       handle_delete };

static void handle_clear(struct request *request)
{
	remove_specs(request->daemon->traffic, 0, UINT32_MAX, NULL);
}

REGISTER(control_commands, struct control_command, traffic_clear) = { "traffic clear",
								      handle_clear };

static void forget_removed(struct node_listener *listener, struct node *node, enum node_event event)
{
	if (event == NODE_REMOVED)
		remove_specs(container_of(listener, struct traffic, listener), 0, UINT32_MAX, node);
}

static int start(struct daemon *daemon)
{
	daemon->traffic = xmalloc(sizeof(*daemon->traffic));
	*daemon->traffic = (struct traffic){ daemon, .listener.notify = forget_removed };
	LIST_INSERT_HEAD(&daemon->fabric->node_listeners, &daemon->traffic->listener, link);
	return 0;
}

static void stop(struct daemon *daemon)
{
	struct traffic *traffic = daemon->traffic;

	steady_stop(traffic);
	LIST_REMOVE(&traffic->listener, link);
	load_free(&traffic->last_run);
	free(traffic->specs);
	free(traffic->ids);
	free(traffic);
	daemon->traffic = NULL;
}

DAEMON_HOOK(traffic) = { PHASE_SERVICES, start, stop };
