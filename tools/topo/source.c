/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "tools/topo/source.h"

#include "emu/common/row.h"
#include "trace/base/replace.h"

static enum link_health health_of(struct json_object *port)
{
	const char *state = member_text(port, "state") ?: "";

	if (!strcmp(state, "Active"))
		return member_text(port, "trouble") ? LINK_SICK : LINK_WELL;
	return strcmp(state, "Down") ? LINK_INACTIVE : LINK_DOWN;
}

static struct link_status *link_of(struct source *source, struct json_object *port)
{
	int node = topology_find_node(source->topology, member_text(port, "guid") ?: "", NULL);
	uint64_t number = member_number(port, "port");

	if (node < 0 || number > source->topology->nodes[node].port_count ||
	    !topology_peer(source->topology, node, number))
		return NULL;
	return &source->status[source->topology->nodes[node].ports[number].link];
}

static void note_port(struct source *source, struct json_object *port)
{
	struct link_status *status = link_of(source, port);
	enum link_health health = health_of(port);

	if (!status)
		return;
	status->bytes += member_number(port, "xmit_data");
	if (health > status->health) {
		status->health = health;
		status->note = member_text(port, health == LINK_SICK ? "trouble" : "state");
	}
}

static int note_loads(struct source *source)
{
	struct json_object *rows;
	int status = request_send(request_new("traffic load", NULL), &rows);

	for (size_t i = 0; rows && i < json_object_array_length(rows); i++) {
		struct json_object *port = json_object_array_get_idx(rows, i);
		struct link_status *link = link_of(source, port);
		double load = json_object_get_double(json_object_object_get(port, "utilization"));

		if (link)
			link->load = MAX(link->load, load);
	}
	json_object_put(rows);
	return status;
}

static int open_live(struct source *source, bool with_pulled, char **error)
{
	struct json_object *reply, *request = request_new("topology", NULL);

	row_bool(request, "pulled", with_pulled);

	int status = request_send(request, &reply) ?:
			     request_send(request_new("ports", NULL), &source->ports);
	const char *text = member_text(reply, "text") ?: "";
	const char *names = member_text(reply, "names") ?: "";

	if (!status)
		source->topology = topology_parse("the running fabric", text, strlen(text), error);
	if (source->topology && *names)
		free(topology_parse_names(source->topology, "", names, strlen(names)));
	json_object_put(reply);
	return status;
}

int source_open(struct source *source, const struct call *call, bool with_pulled)
{
	const char *name = call->args[0], *map = option(call, "node-name-map");
	bool is_live = !name || !strcmp(name, "live");
	char *error = NULL;
	int status = STATUS_OK;

	*source = (struct source){ 0 };
	if (is_live)
		status = open_live(source, with_pulled, &error);
	else
		source->topology = topology_load(name, &error);
	if (status)
		return status;
	if (source->topology && map)
		error = topology_load_names(source->topology, map);
	if (error || !source->topology) {
		source_close(source);
		return fail_with(STATUS_BAD_INPUT, error);
	}
	if (!is_live)
		topology_report_warnings(source->topology, warning);
	source->status = xcalloc(source->topology->link_count, sizeof(*source->status));
	if (source->ports) {
		source->topology->format = "live";
		for (size_t i = 0; i < json_object_array_length(source->ports); i++)
			note_port(source, json_object_array_get_idx(source->ports, i));
		status = note_loads(source);
	}
	if (status)
		source_close(source);
	return status;
}

void source_close(struct source *source)
{
	topology_free(source->topology);
	free(source->status);
	json_object_put(source->ports);
}

void output_begin(struct output *output)
{
	output->stream = must_have(open_memstream(&output->text, &output->size));
}

static int write_out(const struct output *output, const char *path)
{
	int error = path ? file_replace(path, output->text, output->size) :
			   file_write_all(STDOUT_FILENO, output->text, output->size);

	return fail_to_write(path ?: "the output", -error);
}

int output_end(struct output *output, const char *path, int status)
{
	must_have(fclose(output->stream) ? NULL : output->text);
	if (!status)
		status = write_out(output, path && strcmp(path, "-") != 0 ? path : NULL);
	free(output->text);
	return status;
}
