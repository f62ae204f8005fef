/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Tells a topology's format from its content. */
#include <errno.h>
#include <unistd.h>

#include "emu/common/topo/reader.h"

static void read_any(struct topo_builder *builder, struct text *text, bool may_include)
{
	for (const char *line = text->next; *line; line += *line == '\n') {
		if (topo_is_ports_report(line))
			return topo_read_ports_report(builder, text);
		if (topo_is_ibnetdiscover(line))
			return topo_read_ibnetdiscover(builder, text, may_include);
		if (topo_is_xml(line))
			return topo_read_xml(builder, text);
		line = strchrnul(line, '\n');
	}
	topo_fail(builder,
		  "it holds no nodes: expected the output of ibnetdiscover, an ibsim file, "
		  "or Omni-Path topology or snapshot XML");
}

static void read_file(struct topo_builder *builder, const char *path)
{
	struct text text;
	const char *problem = text_read(&text, path, TEXT_MAX_SIZE);

	if (!problem)
		read_any(builder, &text, true);
	else if (!strpbrk(path, "/.") && access(path, F_OK) && errno == ENOENT)
		topo_fail(builder,
			  "no such file or generator: try pair, star:8, fattree:64 or torus:4x4");
	else
		topo_fail(builder, "%s", problem);
	free(text.bytes);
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
		topo_fail(&builder, "%s", problem);
	else
		read_any(&builder, &text, false);
	free(text.bytes);
	return topo_finish(&builder, error);
}
