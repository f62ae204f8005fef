/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#include <float.h>

#include "emu/common/topo/rate.h"
#include "tools/fault/units.h"
#include "tools/topo/picture.h"
#include "trace/base/escape.h"
#include "trace/base/utf8.h"

/* With more lines than this, only those in trouble and the hottest few have labels. */
#define MAX_LABELLED_EDGES 16
#define HOT_LABELS 4
#define MAX_OPAQUE_EDGES 64
#define MAX_NEATO_EDGES 3000 /* beyond that it would take minutes */
#define POINTS_PER_INCH 72

#define SWITCH_COLOUR "#cfe2f3"
#define ADAPTER_COLOUR "#f3f3f3"
#define LINK_COLOUR "#607080"
#define BYTES_COLOUR "#1a7f37"

static const struct {
	const char *colour, *style, *legend;
} troubles[] = {
	[LINK_SICK] = { "#e66100", "solid", "━━ errors, lost lanes or a fault" },
	[LINK_INACTIVE] = { "#b58900", "dashed", "╍╍ Init or Armed" },
	[LINK_DOWN] = { "#d00000", "dashed", "╍╍ Down" },
};

/* With flows, a link takes the first of these that its load reaches. */
static const struct load_band {
	double least;
	const char *colour, *legend;
} load_bands[] = {
	{ 0.85, "#d7191c", "85% and more" },
	{ 0.6, "#8e44ad", "from 60%" },
	{ 0.3, "#2c7bb6", "from 30%" },
	{ DBL_MIN, "#74b9d8", "under 30%" },
	{ 0, "#c0c0c0", "idle" },
};

struct drawing {
	FILE *out;
	struct picture picture;
	bool is_placed;
	const struct edge *hottest[HOT_LABELS]; /* in order, then NULL */
};

/* Graphviz reads backslash escapes and HTML entities in any label. */
static void put_text(FILE *out, const char *text)
{
	while (*text) {
		size_t length = utf8_length(text);

		if (!length || !trace_printable_span(text, length))
			fputc('?', out);
		else if (*text == '&')
			fputs("&amp;", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
}

static double heat_of(const struct drawing *drawing, const struct edge *edge)
{
	return edge ? picture_heat(&drawing->picture, &edge->status) : 0;
}

static void find_hottest(struct drawing *drawing)
{
	for (uint32_t i = 0; i < drawing->picture.edge_count; i++) {
		const struct edge *edge = &drawing->picture.edges[i];

		for (size_t place = 0; place < HOT_LABELS; place++) {
			const struct edge *other = drawing->hottest[place];

			if (heat_of(drawing, edge) > heat_of(drawing, other)) {
				drawing->hottest[place] = edge;
				edge = other;
			}
		}
	}
}

static bool has_label(const struct drawing *drawing, const struct edge *edge)
{
	if (drawing->picture.edge_count <= MAX_LABELLED_EDGES || edge->status.health != LINK_WELL)
		return true;
	for (size_t place = 0; place < HOT_LABELS; place++)
		if (drawing->hottest[place] == edge)
			return 2 * heat_of(drawing, edge) >= heat_of(drawing, drawing->hottest[0]);
	return false;
}

static void put_layout(const struct drawing *drawing)
{
	uint32_t edges = drawing->picture.edge_count;

	fprintf(drawing->out,
		"\t%s\n"
		"\toutputorder=edgesfirst; pad=0.2; fontname=Helvetica; fontsize=11;\n"
		"\tnode [shape=box, style=filled, fontname=Helvetica, fontsize=11, height=0.3];\n"
		"\tedge [fontname=Helvetica, fontsize=9, color=\"" LINK_COLOUR "%s\"];\n",
		drawing->is_placed	? "layout=nop2;" :
		edges > MAX_NEATO_EDGES ? "layout=sfdp; overlap=scale;" :
					  "layout=neato; overlap=scale; edge [len=2];",
		edges > MAX_OPAQUE_EDGES ? "60" : "");
}

static void put_key(FILE *out, const char *colour, const char *text)
{
	fprintf(out, "<td><font color=\"%s\"><b>%s</b></font></td>", colour, text);
}

#define ROW_BEGIN "<tr><td><table border=\"0\" cellspacing=\"4\"><tr>"
#define ROW_END "</tr></table></td></tr>"

static void put_link_keys(FILE *out, const struct picture *picture)
{
	uint32_t fewest = UINT32_MAX, most = 1;
	unsigned int healths = 0;
	char text[64] = "── a cable";

	for (const struct edge *edge = picture->edges; edge < picture->edges + picture->edge_count;
	     edge++) {
		healths |= BIT(edge->status.health);
		if (edge->status.health == LINK_WELL) {
			fewest = MIN(fewest, edge->links);
			most = MAX(most, edge->links);
		}
	}
	if (most > 1)
		snprintf(text, sizeof(text), fewest < most ? "── %u to %u cables" : "── %u cables",
			 fewest, most);
	put_key(out, LINK_COLOUR, text);
	for (enum link_health health = LINK_SICK; health <= LINK_DOWN; health++)
		if (healths & BIT(health))
			put_key(out, troubles[health].colour, troubles[health].legend);
}

static void put_legend(FILE *out, const struct picture *picture)
{
	fputs("\tlabel=<<table border=\"0\" cellpadding=\"0\"><tr><td height=\"12\"></td></tr>" ROW_BEGIN
	      "<td border=\"1\" bgcolor=\"" SWITCH_COLOUR "\">switch</td>"
	      "<td border=\"1\" bgcolor=\"" ADAPTER_COLOUR "\">adapter</td>",
	      out);
	put_link_keys(out, picture);
	fputs(ROW_END, out);
	if (picture->shows_load) {
		fputs(ROW_BEGIN "<td>Load of the busier direction, on a line's hottest cable:</td>",
		      out);
		for (size_t i = 0; i < ARRAY_SIZE(load_bands); i++)
			put_key(out, load_bands[i].colour, load_bands[i].legend);
		fputs(ROW_END, out);
	} else if (picture->most_bytes) {
		fputs(ROW_BEGIN, out);
		put_key(out, BYTES_COLOUR, "━━ traffic");
		fprintf(out,
			"<td>A line is as wide as its hottest cable. The widest has %sB.</td>" ROW_END,
			scaled(picture->most_bytes).text);
	}
	fputs("</table>>;\n", out);
}

static void put_box(const struct drawing *drawing, uint32_t index)
{
	const struct topo_node *node = &drawing->picture.topology->nodes[index];
	const struct box *box = &drawing->picture.boxes[index];
	FILE *out = drawing->out;

	fprintf(out, "\tn%u [label=\"", index);
	put_text(out, box->text);
	if (box->members > 1)
		fputs("\", shape=box3d", out);
	else
		fprintf(out, "\", tooltip=\"0x%016jx\"", (uintmax_t)node->guid);
	if (drawing->is_placed)
		fprintf(out, ", pos=\"%.0f,%.0f\", width=%.2f, margin=0", box->centre.x,
			box->centre.y, box->width / POINTS_PER_INCH);
	fprintf(out, ", fillcolor=\"%s\"];\n", node->is_switch ? SWITCH_COLOUR : ADAPTER_COLOUR);
}

static void put_ports(FILE *out, const struct picture *picture, const struct edge *edge)
{
	fprintf(out, " port %u", edge->upper.port);
	if (picture->topology->nodes[edge->lower.node].is_switch)
		fprintf(out, " to %u", edge->lower.port);
}

static void put_edge_text(FILE *out, const struct picture *picture, const struct edge *edge)
{
	const struct topo_port *port =
		&picture->topology->nodes[edge->upper.node].ports[edge->upper.port];
	bool is_warm = picture_heat(picture, &edge->status) > 0;

	if (edge->links > 1)
		fprintf(out, " %u links", edge->links);
	else
		put_ports(out, picture, edge);
	if (edge->links == 1 && (port->width != 4 || port->lane_mbps != TOPO_EDR))
		fprintf(out, ", %ux%s", port->width, topo_speed_text(port->lane_mbps));
	if (edge->status.note) {
		fputs(", ", out);
		put_text(out, edge->status.note);
	}
	if (picture->shows_load)
		fprintf(out, ", %s%.0f%%", edge->links > 1 && is_warm ? "up to " : "",
			100 * edge->status.load);
	else if (is_warm)
		fprintf(out, ", %sB", scaled(edge->total_bytes).text);
	if (edge->links == 1 || !is_warm)
		return;
	if (!picture->shows_load)
		fprintf(out, ", %sB of it", scaled(edge->status.bytes).text);
	fputs(" on", out);
	put_ports(out, picture, edge);
}

static const char *load_colour(double load)
{
	const struct load_band *band = load_bands;

	while (load < band->least)
		band++;
	return band->colour;
}

static void put_edge(const struct drawing *drawing, const struct edge *edge)
{
	const struct picture *picture = &drawing->picture;
	enum link_health health = edge->status.health;
	double heat = heat_of(drawing, edge);
	FILE *out = drawing->out;

	fprintf(out, "\tn%u -- n%u [%s=\"", box_at(picture, edge->upper)->drawn_as,
		box_at(picture, edge->lower)->drawn_as,
		has_label(drawing, edge) && !drawing->is_placed ? "label" : "tooltip");
	put_edge_text(out, picture, edge);
	fprintf(out, "\", penwidth=%.1f", MAX(1 + 4 * heat, health == LINK_WELL ? 1 : 2.5));
	if (health != LINK_WELL)
		fprintf(out, ", color=\"%s\", fontcolor=\"%s\", style=%s", troubles[health].colour,
			troubles[health].colour, troubles[health].style);
	else if (picture->shows_load)
		fprintf(out, ", color=\"%s\"", load_colour(heat));
	else if (heat > 0)
		fprintf(out, ", color=\"" BYTES_COLOUR "%02x\"", (int)(0x60 + 0x9f * heat));
	if (drawing->is_placed) {
		fputs(", pos=\"", out);
		for (size_t i = 0; i < ARRAY_SIZE(edge->curve); i++)
			fprintf(out, "%s%.0f,%.0f", i ? " " : "", edge->curve[i].x,
				edge->curve[i].y);
		fputc('"', out);
	}
	fputs("];\n", out);
}

/* As a node, because a line would strike through a label of its own. */
static void put_label(const struct drawing *drawing, const struct edge *edge)
{
	FILE *out = drawing->out;

	fprintf(out, "\tlabel%td [label=\"", edge - drawing->picture.edges);
	put_edge_text(out, &drawing->picture, edge);
	fprintf(out,
		"\", pos=\"%.0f,%.0f\", shape=plain, fontsize=9, fillcolor=white, fontcolor=\"%s\"];\n",
		edge->label.x, edge->label.y, troubles[edge->status.health].colour ?: "black");
}

void draw_dot(FILE *out, const struct topology *topology, const struct link_status *status,
	      bool fold)
{
	struct drawing drawing = { out };
	struct picture *picture = &drawing.picture;

	picture_make(picture, topology, status, fold);
	drawing.is_placed = picture_place(picture);
	find_hottest(&drawing);
	fputs("graph fabric {\n", out);
	put_layout(&drawing);
	put_legend(out, picture);
	for (uint32_t i = 0; i < topology->node_count; i++)
		if (picture->boxes[i].drawn_as == i)
			put_box(&drawing, i);
	for (uint32_t i = 0; i < picture->edge_count; i++)
		put_edge(&drawing, &picture->edges[i]);
	for (uint32_t i = 0; drawing.is_placed && i < picture->edge_count; i++)
		if (has_label(&drawing, &picture->edges[i]))
			put_label(&drawing, &picture->edges[i]);
	fputs("}\n", out);
	picture_destroy(picture);
}
