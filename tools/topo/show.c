/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/topo/rate.h"
#include "tools/topo/source.h"
#include "trace/utf8.h"

static void add_number(struct json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

/* A description may hold any bytes, and JSON only UTF-8. */
PRINTF_LIKE(3, 4)
static void add_text(struct json_object *object, const char *key, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	for (char *next = text; *next; next += utf8_length(next))
		if (!utf8_length(next))
			*next = '?';
	json_object_object_add(object, key, json_object_new_string(text));
	free(text);
}

static struct json_object *add_row(struct json_object *rows)
{
	struct json_object *row = json_object_new_object();

	json_object_array_add(rows, row);
	return row;
}

static struct json_object *list_nodes(const struct topology *topology)
{
	struct json_object *rows = json_object_new_array();

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct topo_node *node = &topology->nodes[i];
		struct json_object *row = add_row(rows);

		add_text(row, "node", "%s", topology_node_name(topology, i));
		add_text(row, "type", node->is_switch ? "switch" : "adapter");
		add_text(row, "guid", "0x%016jx", (uintmax_t)node->guid);
		add_number(row, "ports", node->port_count);
		add_text(row, "host", "%s",
			 node->is_switch ? "" : topology->hosts[node->host].name);
		add_text(row, "description", "%s", node->description);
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

			struct json_object *row = add_row(rows);

			add_text(row, "port", "%s/%d", topology_node_name(topology, i), number);
			add_text(row, "peer", "%s/%u", topology_node_name(topology, far->node),
				 far->port);
			add_text(row, "width", "%ux", port->width);
			add_text(row, "speed", "%s", topo_speed_name(port->lane_mbps));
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
	add_text(summary, "format", "%s", topology->format);
	add_number(summary, "hosts", topology->host_count);
	add_number(summary, "adapters", topology->node_count - switches);
	add_number(summary, "switches", switches);
	add_number(summary, "links", topology->link_count);
	add_number(summary, "planes", topology_plane_count(topology));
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
		json_object_object_foreach(part, name, value)
			printf("%-9s %s\n", name, json_object_get_string(value));
	}
}

static int show(const struct call *call)
{
	struct source source;
	int status = source_open(&source, call->args[0]);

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
	.options = OPTIONS(JSON_OPTION, { "summary", 's', NULL, "Print only the totals." }),
	.max_args = 1,
	.run = show,
};
