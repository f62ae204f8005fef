/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include "emu/common/topo/write.h"

#include <ctype.h>
#include <inttypes.h>

#include "emu/common/topo/rate.h"
#include "trace/base/utf8.h"

#define GUID "0x%016" PRIx64

struct label {
	char text[TOPO_DESCRIPTION_SIZE + 1];
};

/* These formats have no escapes, so control characters become spaces, as in ibnetdiscover. */
static struct label one_line(const struct topo_node *node)
{
	struct label label = { 0 };

	for (size_t i = 0; node->description[i]; i++)
		label.text[i] =
			iscntrl((unsigned char)node->description[i]) ? ' ' : node->description[i];
	return label;
}

static const struct topo_port *addressed_port(const struct topo_node *node, uint8_t port)
{
	return &node->ports[node->is_switch ? 0 : port];
}

static void write_name(FILE *out, const struct topo_node *node)
{
	fprintf(out, "\"%c-%016" PRIx64 "\"",
		node->is_switch		  ? 'S' :
		node->role == TOPO_ROUTER ? 'R' :
					    'H',
		node->guid);
}

static void write_port_number(FILE *out, const struct topo_node *node, uint8_t port)
{
	fprintf(out, "[%u]", port);
	if (!node->is_switch)
		fprintf(out, "(%" PRIx64 ") ", node->ports[port].guid);
}

static void write_node_lines(FILE *out, const struct topo_node *node)
{
	fprintf(out, "\nvendid=0x%x\ndevid=0x%x\nsysimgguid=0x%" PRIx64 "\n", node->vendor_id,
		node->device_id, node->system_guid);
	if (node->is_switch)
		fprintf(out, "switchguid=0x%" PRIx64 "(%" PRIx64 ")\nSwitch", node->guid,
			node->ports[0].guid);
	else if (node->role == TOPO_ROUTER)
		fprintf(out, "rtguid=0x%" PRIx64 "\nRt", node->guid);
	else
		fprintf(out, "caguid=0x%" PRIx64 "\nCa", node->guid);
	fprintf(out, "\t%u ", node->port_count);
	write_name(out, node);
	fprintf(out, "\t\t# \"%s\"", one_line(node).text);
	if (node->is_switch)
		fprintf(out, " %s port 0 lid %u lmc %u", node->enhanced_port0 ? "enhanced" : "base",
			node->ports[0].lid, node->ports[0].lmc);
	fputc('\n', out);
}

static void write_port_line(FILE *out, const struct topo_node *node, uint8_t number,
			    const struct topo_node *far, uint8_t far_number)
{
	const struct topo_port *port = &node->ports[number];

	write_port_number(out, node, number);
	fputc('\t', out);
	write_name(out, far);
	write_port_number(out, far, far_number);
	fputs("\t\t# ", out);
	if (!node->is_switch)
		fprintf(out, "lid %u lmc %u ", port->lid, port->lmc);
	fprintf(out, "\"%s\" lid %u %ux%s\n", one_line(far).text,
		addressed_port(far, far_number)->lid, port->width,
		topo_speed_name(port->lane_mbps));
}

void topo_write_ibnetdiscover(FILE *out, const struct topology *topology)
{
	fputs("#\n# Topology file: written by softhfi\n#\n", out);
	if (topology->initiator != TOPO_NO_NODE)
		fprintf(out, "# Initiated from node %016" PRIx64 "\n",
			topology->nodes[topology->initiator].guid);
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct topo_node *node = &topology->nodes[i];

		write_node_lines(out, node);
		for (int port = 1; port <= node->port_count; port++) {
			const struct topo_end *far = topology_peer(topology, i, port);

			if (far)
				write_port_line(out, node, port, &topology->nodes[far->node],
						far->port);
		}
	}
}

static void write_port_columns(FILE *out, const struct topo_node *node, uint8_t port)
{
	fprintf(out, "%s %5u %2u " GUID,
		node->is_switch		  ? "SW" :
		node->role == TOPO_ROUTER ? "RT" :
					    "CA",
		addressed_port(node, port)->lid, port, node->ports[port].guid);
}

void topo_write_ports_report(FILE *out, const struct topology *topology)
{
	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct topo_node *node = &topology->nodes[i];

		for (int port = node->port_count; port >= 1; port--) {
			const struct topo_end *far = topology_peer(topology, i, port);

			write_port_columns(out, node, port);
			fprintf(out, " %ux %s", node->ports[port].width,
				topo_speed_name(node->ports[port].lane_mbps));
			if (!far) {
				fprintf(out, "%36s'%s'\n", "", one_line(node).text);
				continue;
			}
			fputs(" - ", out);
			write_port_columns(out, &topology->nodes[far->node], far->port);
			fprintf(out, " ( '%s' - '%s' )\n", one_line(node).text,
				one_line(&topology->nodes[far->node]).text);
		}
	}
}

/* Readers trim blanks that are not written as references. */
static void write_xml_text(FILE *out, const char *text)
{
	for (const char *next = text; *next;) {
		uint32_t code;
		size_t length = utf8_decode(next, SIZE_MAX, &code);
		bool is_outer_blank = *next == ' ' && (next == text || !next[1]);

		if (!length || is_outer_blank || strchr("<>&", *next))
			fprintf(out, "&#x%x;", (unsigned char)*next);
		else if (code == 0xfffe || code == 0xffff) /* XML has no way to write these */
			fputs("&#xfffd;", out);
		else
			fwrite(next, 1, length, out);
		next += length ?: 1;
	}
}

static void write_xml_identity(FILE *out, const struct topo_node *node)
{
	fprintf(out, "\t\t\t\t<NodeGUID>" GUID "</NodeGUID>\n\t\t\t\t<NodeDesc>", node->guid);
	write_xml_text(out, one_line(node).text);
	fputs("</NodeDesc>\n", out);
}

static void write_xml_nodes(FILE *out, const struct topology *topology, const char *list,
			    bool switches)
{
	fprintf(out, "\t\t<%s>\n", list);
	for (uint32_t i = 0; i < topology->node_count; i++) {
		if (topology->nodes[i].is_switch != switches)
			continue;
		fputs("\t\t\t<Node>\n", out);
		write_xml_identity(out, &topology->nodes[i]);
		fputs("\t\t\t</Node>\n", out);
	}
	fprintf(out, "\t\t</%s>\n", list);
}

static void write_xml_port(FILE *out, const char *element, const struct topology *topology,
			   struct topo_end end)
{
	const struct topo_node *node = &topology->nodes[end.node];

	fprintf(out, "\t\t\t<%s>\n", element);
	write_xml_identity(out, node);
	fprintf(out, "\t\t\t\t<NodeType>%s</NodeType>\n\t\t\t\t<PortNum>%u</PortNum>\n",
		node->is_switch ? "SW" : "FI", end.port);
	if (!node->is_switch)
		fprintf(out, "\t\t\t\t<PortGUID>" GUID "</PortGUID>\n", node->ports[end.port].guid);
	fprintf(out, "\t\t\t</%s>\n", element);
}

/* opafm, told to enforce the file, wants to find itself in it. */
static void write_xml_manager(FILE *out, const struct topology *topology)
{
	struct topo_end end = topology->manager;

	if (end.node == TOPO_NO_NODE &&
	    (!topology->host_count ||
	     !topology_find_port(topology, topology->hosts[0].name, &end, NULL)))
		return;
	fputs("\t\t<SMs>\n", out);
	write_xml_port(out, "SM", topology, end);
	fputs("\t\t</SMs>\n", out);
}

static void write_xml_link(FILE *out, const struct topology *topology, const struct topo_link *link)
{
	const struct topo_static_rate *rate =
		topo_static_rate_of(&topology->nodes[link->end[0].node].ports[link->end[0].port]);

	fputs("\t\t<Link>\n", out);
	if (rate)
		fprintf(out, "\t\t\t<Rate>%s</Rate>\n", rate->name);
	write_xml_port(out, "Port", topology, link->end[0]);
	write_xml_port(out, "Port", topology, link->end[1]);
	fputs("\t\t</Link>\n", out);
}

void topo_write_xml(FILE *out, const struct topology *topology)
{
	fputs("<?xml version=\"1.0\" encoding=\"utf-8\" ?>\n<Topology>\n\t<Nodes>\n", out);
	write_xml_nodes(out, topology, "FIs", false);
	write_xml_nodes(out, topology, "Switches", true);
	write_xml_manager(out, topology);
	fputs("\t</Nodes>\n\t<LinkSummary>\n", out);
	for (uint32_t i = 0; i < topology->link_count; i++)
		write_xml_link(out, topology, &topology->links[i]);
	fputs("\t</LinkSummary>\n</Topology>\n", out);
}
