/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Tells a topology's format from its content. */
#include <errno.h>
#include <unistd.h>

#include "emu/common/topo/reader.h"
#include "emu/common/topo/state.h"

static const struct format {
	bool (*recognizes)(const char *line);
	void (*read)(struct topo_builder *builder, struct text *text);
	bool is_lesser; /* tells less, so that it counts as noise above another format */
} formats[] = {
	{ topo_is_saved, topo_read_saved },
	{ topo_is_ports_report, topo_read_ports_report },
	{ topo_is_ibnetdiscover, topo_read_ibnetdiscover },
	{ topo_is_xml, topo_read_xml },
	{ topo_is_subnet_list, topo_read_subnet_list, true },
	{ topo_is_linkinfo, topo_read_linkinfo, true },
	{ topo_is_links_report, topo_read_links_report, true },
	{ topo_is_selected_links, topo_read_selected_links, true },
};

static const struct format *format_of(const struct text *text)
{
	const struct format *lesser = NULL;

	for (const char *line = text->next; *line; line += *line == '\n') {
		for (const struct format *format = formats; format < formats + ARRAY_SIZE(formats);
		     format++) {
			if ((format->is_lesser && lesser) || !format->recognizes(line))
				continue;
			if (!format->is_lesser)
				return format;
			lesser = format;
		}
		line = strchrnul(line, '\n');
	}
	return lesser;
}

/* XML's own rules let expat read UTF-16 that lacks a byte-order mark. */
static bool is_unmarked_xml(const struct text *text)
{
	return text->size >= 2 &&
	       (!memcmp(text->bytes, "<\0", 2) || !memcmp(text->bytes, "\0<", 2));
}

/* `problem` is why the text could not be decoded, or NULL. */
static void read_any(struct topo_builder *builder, struct text *text, const char *problem)
{
	const struct format *format = problem ? NULL : format_of(text);

	builder->vet = topo_vet;
	if (format)
		format->read(builder, text);
	else if (problem && is_unmarked_xml(text))
		topo_read_xml(builder, text);
	else if (problem)
		topo_fail(builder, "%s", problem);
	else
		topo_fail(builder,
			  "it holds no nodes: expected the output of ibnetdiscover, iblinkinfo, "
			  "opareport or opaextractsellinks, a subnet.lst, a file for ibsim, "
			  "or a saved fabric");
}

static void read_file(struct topo_builder *builder, const char *path)
{
	struct text text;
	const char *problem = text_read(&text, path, TEXT_MAX_SIZE);

	builder->may_include = true;
	if (problem && strcmp(path, "-") != 0 && !strpbrk(path, "/.") && access(path, F_OK) &&
	    errno == ENOENT)
		topo_fail(builder,
			  "no such file or generator: try pair, star:8, fattree:64 or torus:4x4");
	else
		read_any(builder, &text, problem);
	text_free(&text);
}

struct topology *topology_load(const char *source, char **error)
{
	struct topo_builder builder;

	source = source ?: "default";
	topo_begin(&builder, source);
	if (!topo_generate(&builder, source))
		read_file(&builder, source);
	return topo_finish(&builder, error);
}

struct topology *topology_parse(const char *name, const void *data, size_t size, char **error)
{
	struct topo_builder builder;
	struct text text;
	const char *problem = text_decode(&text, data, size);

	topo_begin(&builder, name);
	read_any(&builder, &text, problem);
	text_free(&text);
	return topo_finish(&builder, error);
}
