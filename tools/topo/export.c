/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* topo convert and topo draw. */
#include "emu/common/topo/output.h"
#include "emu/common/topo/renumber.h"
#include "emu/common/topo/write.h"
#include "tools/topo/source.h"

#define MAX_UNFOLDED_HOSTS 32

#define OUTPUT_OPTION                                                              \
	{                                                                          \
		"output", 'o', "FILE", "Write to FILE instead of standard output." \
	}

static const struct format {
	const char *name;
	void (*write)(FILE *out, const struct topology *topology);
} formats[] = {
	{ "ibnetdiscover", topo_write_ibnetdiscover },
	{ "ports", topo_write_ports_report },
	{ "xml", topo_write_xml },
};

static const char *output_path(const struct call *call)
{
	return call->count > 1 ? call->args[1] : option(call, "output");
}

/* The format that was asked for, or else the one that the output's name promises, or NULL. */
static const char *wanted_format(const struct call *call)
{
	return option(call, "format") ?: output_format(output_path(call) ?: "");
}

/* Also runs once the source has been read, when its includes are known. */
static int check_target(const struct call *call, const char *format)
{
	if (call->count > 1 && option(call, "output"))
		return fail(STATUS_BAD_INPUT, "name the output once: as FILE, or with --output");

	char *refusal = output_path(call) ? output_refusal(output_path(call), format) : NULL;

	return fail_with(STATUS_BAD_INPUT, refusal);
}

static const struct format *chosen_format(const struct call *call)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcasecmp(wanted_format(call) ?: "", formats[i].name))
			return &formats[i];
	return option(call, "format") ? NULL : formats;
}

static int check_convert(const struct call *call)
{
	if (chosen_format(call))
		return check_target(call, chosen_format(call)->name);
	return fail(STATUS_BAD_INPUT, "--format takes ibnetdiscover, ports or xml, not '%s'",
		    option(call, "format"));
}

static int renumber(struct topology **topology)
{
	struct renumbering changes;
	char *error;
	struct topology *copy = topo_renumber(*topology, &changes, &error);

	if (!copy)
		return fail_with(STATUS_BAD_INPUT, error);
	if (changes.split)
		warning("adapters with several cables, now one adapter for each: %u",
			changes.split);
	if (changes.moved)
		warning("cables moved to a free port, since opafm stops at port %d: %u",
			OPAFM_MAX_SWITCH_PORTS, changes.moved);
	if (changes.retrained)
		warning("links of a rate that Omni-Path lacks, now with lanes of 25 Gb/s: %u",
			changes.retrained);
	if (changes.routers)
		warning("routers left out, since Omni-Path has none: %u", changes.routers);
	topology_free(*topology);
	*topology = copy;
	return STATUS_OK;
}

/* As ibnetdiscover does with the same option. */
static void describe_by_names(struct topology *topology)
{
	for (struct topo_node *node = topology->nodes;
	     node < topology->nodes + topology->node_count; node++)
		if (node->name)
			snprintf(node->description, sizeof(node->description), "%s", node->name);
}

static int convert(const struct call *call)
{
	struct source source;
	struct output output;
	int status = source_open(&source, call, option(call, "pulled"));

	if (status)
		return status;
	status = check_convert(call);
	if (option(call, "node-name-map"))
		describe_by_names(source.topology);
	if (!status && option(call, "renumber"))
		status = renumber(&source.topology);
	output_begin(&output);
	chosen_format(call)->write(output.stream, source.topology);
	source_close(&source);
	return output_end(&output, output_path(call), status);
}

REGISTER(commands, struct command, topo_convert) = {
	.name = "topo convert",
	.usage = "[TOPOLOGY [FILE]]",
	.summary = "Write a topology, or the running fabric, in another format",
	.help = "The formats are ibnetdiscover, which ibsim also reads; ports, as from "
		"ibnetdiscover -p; and xml, which opareport -T and opafm read. A FILE that ends in "
		".xml or .ports chooses its own.",
	.example = "softhfi topo convert fattree:64 expected.xml\n"
		   "softhfi topo convert --renumber infiniband.topo omnipath.topo",
	.options = OPTIONS(
		{ "format", 'f', "FORMAT", "One of ibnetdiscover (the default), ports and xml." },
		OUTPUT_OPTION,
		{ "renumber", 'r', NULL, "Give the fabric GUIDs and rates that opafm accepts." },
		{ "pulled", 0, NULL,
		  "Of the running fabric, also write the cables that are pulled." },
		NAME_MAP_OPTION),
	.max_args = 2,
	.check = check_convert,
	.run = convert,
};

static const char *picture_format(const struct call *call)
{
	static const char *const names[] = { "dot", "svg", "png", "pdf" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(wanted_format(call) ?: "", names[i]))
			return names[i];
	return option(call, "format") ? NULL : names[0];
}

static int check_draw(const struct call *call)
{
	if (!picture_format(call))
		return fail(STATUS_BAD_INPUT, "--format takes dot, svg, png or pdf, not '%s'",
			    option(call, "format"));
	if (option(call, "fold") && option(call, "no-fold"))
		return fail(STATUS_BAD_INPUT, "--fold and --no-fold exclude each other");
	return check_target(call, picture_format(call));
}

static int draw(const struct call *call)
{
	struct source source;
	struct output dot, picture;
	int status = source_open(&source, call, true);

	if (status)
		return status;

	bool fold = option(call, "fold") ||
		    (!option(call, "no-fold") && source.topology->host_count > MAX_UNFOLDED_HOSTS);

	output_begin(&dot);
	draw_dot(dot.stream, source.topology, source.status, fold);
	source_close(&source);
	status = check_draw(call);
	if (status || !strcmp(picture_format(call), "dot"))
		return output_end(&dot, output_path(call), status);
	fclose(dot.stream);
	output_begin(&picture);
	status = draw_render(picture.stream, picture_format(call), dot.text, dot.size);
	free(dot.text);
	return output_end(&picture, output_path(call), status);
}

REGISTER(commands, struct command, topo_draw) = {
	.name = "topo draw",
	.usage = "[TOPOLOGY [FILE]]",
	.summary = "Draw a topology, or the running fabric with its link states and traffic",
	.help = "Above 32 hosts, the adapters of each switch fold into one box, except those whose "
		"link is in trouble. A FILE that ends in .svg, .png or .pdf gets that "
		"format, which needs Graphviz.",
	.example = "softhfi topo draw fattree:1000 tree.svg\n"
		   "softhfi topo draw --format svg -o now.svg",
	.options = OPTIONS({ "format", 'f', "FORMAT",
			     "One of dot (the default), svg, png and pdf." },
			   OUTPUT_OPTION,
			   { "fold", 0, NULL, "Fold the adapters of each switch, however few." },
			   { "no-fold", 0, NULL, "Draw every adapter." }, NAME_MAP_OPTION),
	.max_args = 2,
	.check = check_draw,
	.run = draw,
};
