/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * `traffic run`. The reply is a list of rows, each with the name of the report's "part" that it
 * belongs to, so that a large report is sent as it is made.
 */

#include "emu/common/topo/map.h"
#include "emu/daemon/traffic/traffic.h"
#include "mad/core/drop.h"

#define RUNS_MAX 16
#define EVENTS_PER_STEP 2000

struct run {
	struct simulation *simulation;
	uint64_t seed, until_ns, state;
	uint64_t token; /* by which its client asks for progress */
	uint32_t *ids; /* as they were at the start */
	struct topo_map *holders; /* the ports that hold a flow back */
	size_t next; /* flow or node to report */
	LIST_ENTRY(run) link;
};

static const char *const limit_names[] = {
	[LIMIT_LINK] = "link",	       [LIMIT_CREDITS] = "credits", [LIMIT_THROTTLED] = "throttled",
	[LIMIT_DEADLOCK] = "deadlock", [LIMIT_DROPPED] = "dropped",
};

/* Six digits, where json-c would print seventeen. */
static void row_real(struct json_object *row, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6g", value);
	json_object_object_add(row, key, json_object_new_double_s(value, text));
}

static struct json_object *new_row(struct request *request, const char *part)
{
	struct json_object *row = row_new(request->result);

	row_text(row, "part", "%s", part);
	return row;
}

static void row_end(struct json_object *row, const char *key, const struct port *port)
{
	char *name = port ? traffic_end_name(port) : NULL;

	row_text(row, key, "%s", name ?: "*");
	free(name);
}

static int by_number(const void *left, const void *right)
{
	return json_object_get_int(*(struct json_object *const *)left) -
	       json_object_get_int(*(struct json_object *const *)right);
}

static void describe_users(struct json_object *row, const struct port_users *users)
{
	struct json_object *list = row_array(row, "flows");

	for (size_t i = 0; i < users->count; i++)
		json_object_array_add(list, json_object_new_uint64(users->flows[i]));
	json_object_array_sort(list, by_number);
	row_bool(row, "more_flows", users->more);
}

static void report_port(struct request *request, struct run *run, const struct port *port)
{
	struct port_load load = simulation_port(run->simulation, port);
	bool is_holder = topo_map_get(run->holders, &port, sizeof(struct port *)) >= 0;
	const uint64_t *value = load.counters ? load.counters->value : NULL;

	if (!value || !(is_holder || value[COUNTER_xmit_packets] || value[COUNTER_xmit_wait] ||
			value[COUNTER_xmit_discards]))
		return;

	struct json_object *row = new_row(request, "ports");

	row_text(row, "node", "%s", port->node->name);
	row_number(row, "port", port->number);
	if (port->end->peer)
		row_port(row, "peer", port->end->peer);
	row_real(row, "utilization", load.utilization);
	row_real(row, "waiting", load.waiting);
	row_number(row, "xmit_wait", value[COUNTER_xmit_wait]);
	row_number(row, "discards", value[COUNTER_xmit_discards]);
	row_number(row, "marks", value[COUNTER_mark_fecn]);
	if (is_holder)
		describe_users(row, flows_using(simulation_flows(run->simulation), port));
}

static bool report_next_node(struct request *request)
{
	const struct fabric *fabric = request->daemon->fabric;
	struct run *run = request->state;

	for_each_port(fabric->nodes[run->next], port)
		report_port(request, run, port);
	return ++run->next < fabric->node_count;
}

static void report_flow(struct json_object *row, struct run *run, const struct flow_result *flow)
{
	row_number(row, "id", run->ids[flow->spec]);
	row_end(row, "from", flow->from);
	row_end(row, "to", flow->to);
	row_number(row, "size", flow->size);
	row_real(row, "gbps", flow->gbps);
	row_real(row, "wanted_gbps", flow->wanted_gbps);
	row_number(row, "latency_ns", flow->latency_ns);
	row_number(row, "latency_p99_ns", flow->latency_p99_ns);
	row_number(row, "latency_max_ns", flow->latency_max_ns);
	row_number(row, "packets", flow->delivered);
	row_number(row, "dropped", flow->dropped);
	row_number(row, "marked", flow->fecns);
	if (flow->drop_reason) {
		row_text(row, "drop_reason", "%s", flow->drop_reason->name);
		row_text(row, "drop_meaning", "%s", flow->drop_reason->meaning);
	}
	if (flow->limit != LIMIT_NONE && flow->holder) {
		row_text(row, "limit", "%s", limit_names[flow->limit]);
		row_port(row, "held_by", flow->holder);
		topo_map_put(&run->holders, &flow->holder, sizeof(struct port *), 0);
	}
}

static bool report_next_flow(struct request *request)
{
	struct run *run = request->state;
	const struct flows *flows = simulation_flows(run->simulation);

	if (run->next < flows_count(flows)) {
		struct flow_result flow = flows_result(flows, run->next++);

		report_flow(new_row(request, "flows"), run, &flow);
	} else {
		run->next = 0;
		request->step = report_next_node;
	}
	return true;
}

static void report_whole(struct request *request, struct run *run)
{
	const struct deadlock *deadlock = simulation_deadlock(run->simulation);
	struct json_object *row = new_row(request, "whole");

	row_number(row, "simulated_ns", simulation_now_ns(run->simulation));
	row_number(row, "packets", simulation_delivered(run->simulation));
	row_number(row, "seed", run->seed);
	row_bool(row, "changed", traffic_state(request->daemon->traffic) != run->state);
	if (deadlock->length)
		row_number(row, "deadlock_ns", deadlock->since_ns);
	for (size_t i = 0; i < deadlock->length; i++) {
		row = new_row(request, "deadlock");
		row_text(row, "node", "%s", deadlock->steps[i].port->node->name);
		row_number(row, "port", deadlock->steps[i].port->number);
		row_number(row, "vl", deadlock->steps[i].vl);
	}
}

static bool simulate(struct request *request)
{
	struct traffic *traffic = request->daemon->traffic;
	struct run *run = request->state;
	bool is_done = simulation_run(run->simulation, run->until_ns, EVENTS_PER_STEP);

	if (flows_have_overflowed(simulation_flows(run->simulation)))
		return request_refuse(request, TOO_MANY_PACKETS, FLOW_PACKETS_MAX);
	if (!is_done)
		return true;
	load_free(&traffic->last_run);
	traffic->last_run = load_measure(request->daemon->fabric, run->simulation);
	traffic->last_run_state = run->state;
	load_count(&traffic->last_run, 0, traffic->last_run.duration_ns);
	report_whole(request, run);
	request->step = report_next_flow;
	return true;
}

static void release(struct request *request)
{
	struct run *run = request->state;

	LIST_REMOVE(run, link);
	simulation_free(run->simulation);
	topo_map_free(run->holders);
	free(run->ids);
}

static bool read_arguments(struct request *request, struct run *run)
{
	const char *time = request_string(request, "time");
	char *error = time ? simulation_time_from_text(time, &run->until_ns) : NULL;

	request_reject(request, error);
	run->seed = request->daemon->model->options.seed;
	if (request_has(request, "seed"))
		request_number(request, "seed", UINT64_MAX, &run->seed);
	if (request_has(request, "token"))
		request_number(request, "token", UINT64_MAX, &run->token);
	return !request->error;
}

static bool needs_room(struct request *request)
{
	const struct run *run;
	int count = 0;

	LIST_FOREACH(run, &request->daemon->traffic->runs, link)
		count++;
	return count < RUNS_MAX ||
	       request_refuse(request, "%d simulations are running already, which is the limit",
			      count);
}

static void handle_run(struct request *request)
{
	struct traffic *traffic = request->daemon->traffic;
	struct run *run = request->state = xcalloc(1, sizeof(*run));
	size_t ids_size = traffic->count * sizeof(*run->ids);

	if (!read_arguments(request, run) || !traffic_needs_flows(request) || !needs_room(request))
		return;
	run->ids = memcpy(xmalloc(ids_size), traffic->ids, ids_size);
	run->state = traffic_state(traffic);
	run->simulation =
		simulation_new(request->daemon->fabric, traffic->specs, traffic->count, run->seed);
	LIST_INSERT_HEAD(&traffic->runs, run, link);
	request->result = json_object_new_array();
	request->step = simulate;
	request->release = release;
}

REGISTER(control_commands, struct control_command, traffic_run) = { "traffic run", handle_run };

/* With "stop", the run ends where it is, and reports. One that is not there gives no result. */
static void handle_progress(struct request *request)
{
	struct run *run;
	uint64_t token;

	if (!request_number(request, "token", UINT64_MAX, &token))
		return;
	LIST_FOREACH(run, &request->daemon->traffic->runs, link) {
		if (run->token != token)
			continue;
		if (request_flag(request, "stop"))
			run->until_ns = MIN(run->until_ns, simulation_now_ns(run->simulation) + 1);
		result_number(request, "simulated_ns", simulation_now_ns(run->simulation));
	}
}

REGISTER(control_commands, struct control_command, traffic_progress) = { "traffic progress",
									 handle_progress };

/* For `topo draw`: of the flows that are on, or else of the last run if nothing has changed since. */
struct load_listing {
	bool is_steady;
	size_t next;
};

static bool list_next_load(struct request *request)
{
	const struct traffic *traffic = request->daemon->traffic;
	struct load_listing *listing = request->state;
	const struct load *load = listing->is_steady ? &traffic->steady : &traffic->last_run;

	if (listing->next >= load->count)
		return false;

	const struct port *port = load->entries[listing->next].port;
	struct json_object *row = row_new(request->result);

	row_text(row, "guid", "0x%016jx", (uintmax_t)port->node->guid);
	row_number(row, "port", port->number);
	row_real(row, "utilization", load_take_utilization(load, &listing->next));
	return true;
}

static void handle_load(struct request *request)
{
	const struct traffic *traffic = request->daemon->traffic;
	struct load_listing *listing = request->state = xcalloc(1, sizeof(*listing));

	listing->is_steady = traffic->steady.count;
	request->result = json_object_new_array();
	if (listing->is_steady ||
	    (traffic->last_run.count && traffic->last_run_state == traffic_state(traffic)))
		request->step = list_next_load;
}

REGISTER(control_commands, struct control_command, traffic_load) = { "traffic load", handle_load };
