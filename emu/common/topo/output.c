// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/common/topo/output.h"

#include "trace/base/util.h"

#define ENDINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Any other ending, such as .txt, .out or .dat, promises nothing. */
static const struct {
	const char *format; /* NULL: each ending is the name of its own */
	const char *const *endings;
} promises[] = {
	{ "ibnetdiscover", ENDINGS("topo") },
	{ "dot", ENDINGS("gv") },
	{ "pcap", ENDINGS("cap") },
	{ "jpg", ENDINGS("jpeg") },
	{ NULL, ENDINGS("ibnetdiscover", "ports", "xml", "dot", "svg", "png", "pdf", "pcap") },
	{ NULL, ENDINGS("jpg", "gif", "bmp", "tif", "tiff", "webp", "avif", "ps", "eps", "svgz") },
	{ NULL, ENDINGS("json", "csv", "tsv", "yaml", "yml", "toml", "html", "htm", "md", "lst") },
	{ NULL, ENDINGS("xls", "xlsx", "ods", "docx", "pptx", "graphml", "gml", "pcapng", "erf") },
	{ NULL, ENDINGS("gz", "tgz", "bz2", "xz", "zst", "zip", "tar", "scenario", "conf") },
};

static struct input {
	dev_t device;
	ino_t inode;
} * inputs;
static size_t noted;

/* A terminal or a pipe loses nothing by being both read and written. */
void input_note(const struct stat *file)
{
	if (!S_ISREG(file->st_mode))
		return;
	APPEND(inputs, noted, (struct input){ file->st_dev, file->st_ino });
}

void input_note_path(const char *path)
{
	struct stat file;

	if (path && !stat(path, &file))
		input_note(&file);
}

size_t input_count(void)
{
	return noted;
}

void inputs_forget(size_t kept)
{
	noted = kept;
}

static bool is_input(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return false;
	for (size_t i = 0; i < noted; i++)
		if (inputs[i].device == file.st_dev && inputs[i].inode == file.st_ino)
			return true;
	return false;
}

const char *output_format(const char *path)
{
	const char *dot = strrchr(path, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(promises); i++)
		for (const char *const *ending = promises[i].endings; *ending; ending++)
			if (!strcasecmp(dot + 1, *ending))
				return promises[i].format ?: *ending;
	return NULL;
}

char *output_refusal(const char *path, const char *format)
{
	const char *promised = output_format(path);

	if (!strcmp(path, "-"))
		return NULL;
	if (is_input(path))
		return xasprintf("%s is also an input, and would be lost; name another output",
				 path);
	if (promised && strcmp(promised, format) != 0)
		return xasprintf("the name %s promises %s, but this writes %s; name another output",
				 path, promised, format);
	return NULL;
}
