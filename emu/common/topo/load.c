/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Tells a topology's format from its content. */
#include <errno.h>
#include <unistd.h>

#include "emu/common/topo/reader.h"

static void read_any(struct topo_builder *builder, struct text *text, bool may_include)
{
	unsigned int above = 0;

	for (const char *line = text->next; *line; line += *line == '\n', above++) {
		if (topo_is_ports_report(line))
			return topo_read_ports_report(builder, text);
		if (topo_is_ibnetdiscover(line))
			return topo_read_ibnetdiscover(builder, text, may_include);
		if (topo_is_xml(line))
			return topo_read_xml(builder, text, above);
		line = strchrnul(line, '\n');
	}
	topo_fail(builder,
		  "it holds no nodes: expected the output of ibnetdiscover, an ibsim file, "
		  "or Omni-Path topology or snapshot XML");
}

/* XML's own rules let expat read UTF-16 that lacks a byte-order mark. */
static void read_undecoded(struct topo_builder *builder, struct text *text, const char *problem)
{
	if (text->size >= 2 && (!memcmp(text->bytes, "<\0", 2) || !memcmp(text->bytes, "\0<", 2)))
		topo_read_xml(builder, text, 0);
	else
		topo_fail(builder, "%s", problem);
}

static void read_file(struct topo_builder *builder, const char *path)
{
	struct text text;
	const char *problem = text_read(&text, path, TEXT_MAX_SIZE);

	if (!problem)
		read_any(builder, &text, true);
	else if (strcmp(path, "-") != 0 && !strpbrk(path, "/.") && access(path, F_OK) &&
		 errno == ENOENT)
		topo_fail(builder,
			  "no such file or generator: try pair, star:8, fattree:64 or torus:4x4");
	else
		read_undecoded(builder, &text, problem);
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
	if (problem)
		read_undecoded(&builder, &text, problem);
	else
		read_any(&builder, &text, false);
	text_free(&text);
	return topo_finish(&builder, error);
}
