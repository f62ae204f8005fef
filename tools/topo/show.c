/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/row.h"
#include "emu/common/topo/rate.h"
#include "tools/topo/source.h"
#include "trace/base/escape.h"

static struct json_object *list_nodes(const struct topology *topology)
{
	struct json_object *rows = json_object_new_array();

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct topo_node *node = &topology->nodes[i];
		struct json_object *row = row_new(rows);

		row_text(row, "node", "%s", topology_node_name(topology, i));
		row_text(row, "type", "%s", topo_type_name(node));
		row_text(row, "guid", "0x%016jx", (uintmax_t)node->guid);
		row_number(row, "ports", node->port_count);
		row_text(row, "host", "%s",
			 topo_is_of_host(node) ? topology->hosts[node->host].name : "");
		row_text(row, "description", "%s", node->description);
	}
	return rows;
}

/* In the order of the nodes, so that the listing does not depend on the format. */
static struct json_object *list_links(const struct topology *topology)
{
	struct json_object *rows = json_object_new_array();

	for (uint32_t i = 0; i < topology->node_count; i++) {
		for (int number = 1; number <= topology->nodes[i].port_count; number++) {
			const struct topo_port *port = &topology->nodes[i].ports[number];
			const struct topo_end *far = topology_peer(topology, i, number);

			if (!far || far->node < i || (far->node == i && far->port < number))
				continue;

			struct json_object *row = row_new(rows);

			row_text(row, "port", "%s/%d", topology_node_name(topology, i), number);
			row_text(row, "peer", "%s/%u", topology_node_name(topology, far->node),
				 far->port);
			row_text(row, "width", "%ux", port->width);
			row_text(row, "speed", "%s", topo_speed_text(port->lane_mbps));
		}
	}
	return rows;
}

static struct json_object *summarize(const struct topology *topology)
{
	struct json_object *summary = json_object_new_object();
	uint32_t switches = 0;

	for (uint32_t i = 0; i < topology->node_count; i++)
		switches += topology->nodes[i].is_switch;
	row_text(summary, "format", "%s", topology->format);
	row_number(summary, "hosts", topology->host_count);
	row_number(summary, "adapters", topology->node_count - switches);
	row_number(summary, "switches", switches);
	row_number(summary, "links", topology->link_count);
	row_number(summary, "planes", topology_plane_count(topology));
	return summary;
}

static void print_as_tables(struct json_object *report)
{
	json_object_object_foreach(report, key, part) {
		if (strcmp(key, "summary") != 0) {
			putchar('\n');
			print_table(part);
			continue;
		}
		json_object_object_foreach(part, name, value) {
			char *text = trace_escape_copy(json_object_get_string(value));

			printf("%-9s %s\n", name, text);
			free(text);
		}
	}
}

static int show(const struct call *call)
{
	struct source source;
	int status = source_open(&source, call, false);

	if (status)
		return status;

	struct json_object *report = json_object_new_object();

	json_object_object_add(report, "summary", summarize(source.topology));
	if (!option(call, "summary")) {
		json_object_object_add(report, "nodes", list_nodes(source.topology));
		json_object_object_add(report, "links", list_links(source.topology));
	}
	(option(call, "json") ? print_json : print_as_tables)(report);
	json_object_put(report);
	source_close(&source);
	return STATUS_OK;
}

REGISTER(commands, struct command, topo_show) = {
	.name = "topo show",
	.usage = "[TOPOLOGY]",
	.summary = "Check a topology, and list its nodes and links",
	.help = "TOPOLOGY is a file of any format that 'up' takes, '-' for standard input, or a "
		"generator. Without it, or as 'live', it is the running fabric as now cabled.",
	.example = "softhfi topo show cluster.topo\n"
		   "softhfi topo show --summary fattree:44000,leaf=40",
	.options = OPTIONS(JSON_OPTION, { "summary", 's', NULL, "Print only the totals." },
			   NAME_MAP_OPTION),
	.max_args = 1,
	.run = show,
};
