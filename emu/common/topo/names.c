/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The node name map of infiniband-diags and opensm: a GUID and a name on each line. */
#include <ctype.h>

#include "emu/common/lines.h"
#include "emu/common/topo/builder.h"

/* The name is in quotes, or else runs up to a comment. */
static const char *cut_name(char *rest)
{
	char *name = (char *)skip_blanks(rest), *end;

	if (*name == '"') {
		end = strchr(++name, '"');
	} else {
		end = name + strcspn(name, "#");
		while (end > name && isblank((unsigned char)end[-1]))
			end--;
	}
	if (!end)
		return NULL;
	*end = '\0';
	return name;
}

/* Returns NULL, or the cause of failure. A site's map also names nodes that are gone. */
static const char *read_line(struct topology *topology, char *line)
{
	const char *cursor = line;
	uint64_t guid;
	bool is_bare = strspn(line, "0123456789abcdefABCDEF") == 16;

	if (!take_number(&cursor, is_bare ? 16 : 0, &guid) || !isblank((unsigned char)*cursor))
		return "expected a GUID and a name, as in: 0x0002c90300001234 \"leaf1\"";

	const char *name = cut_name(line + (cursor - line));
	int index = topology_find_guid(topology, guid);

	if (!name)
		return "the name has no closing quote";
	if (strlen(name) > TOPO_DESCRIPTION_SIZE)
		return "a name may have 64 bytes at most";
	/* As in the stock tools, the first line for a GUID holds. */
	if (index >= 0 && *name && !topology->nodes[index].name)
		topology->nodes[index].name = xstrdup(name);
	return NULL;
}

static char *read_names(struct topology *topology, const char *source, struct text *text,
			const char *problem)
{
	for (char *line; !problem && (line = text_next_line(text));)
		problem = read_line(topology, line);
	topo_find_hosts(topology);
	text_free(text);
	return problem ? text_placed(source, text->line, xstrdup(problem)) : NULL;
}

char *topology_load_names(struct topology *topology, const char *path)
{
	struct text text;
	const char *problem = text_read(&text, path, TEXT_MAX_SIZE);

	return read_names(topology, path, &text, problem);
}

char *topology_parse_names(struct topology *topology, const char *name, const void *data,
			   size_t size)
{
	struct text text;
	const char *problem = text_decode(&text, data, size);

	return read_names(topology, name, &text, problem);
}
