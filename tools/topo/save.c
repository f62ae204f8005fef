/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* softhfi save. */
#include "emu/common/lines.h"
#include "emu/common/topo/output.h"
#include "emu/common/topo/saved/format.h"
#include "tools/topo/source.h"
#include "trace/base/replace.h"

/* Room for the comments that a user may have put above the first line, in any encoding. */
#define HEAD_SIZE 4096

/* Whether writing the file would destroy anything but an earlier save. */
static bool holds_something_else(const char *path)
{
	struct stat status;

	if (!strcmp(path, "-") || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    !status.st_size)
		return false;

	FILE *file = fopen(path, "re");
	char head[HEAD_SIZE];
	struct text text;

	if (!file)
		return true;

	bool is_text = !text_decode(&text, head, fread(head, 1, sizeof(head), file));
	const char *line = is_text ? text_next_line(&text) : NULL;
	bool is_saved = line && take_word(&line, SAVED_MAGIC);

	text_free(&text);
	fclose(file);
	return !is_saved;
}

static int check_save(const struct call *call)
{
	const char *path = call->args[0];
	char *refusal = output_refusal(path, "a saved fabric");

	if (refusal)
		return fail_with(STATUS_BAD_INPUT, refusal);
	if (holds_something_else(path))
		return fail(STATUS_BAD_INPUT,
			    "%s is no saved fabric, and would be lost; name another output", path);
	return STATUS_OK;
}

/* An earlier file gives way only to one that loads. */
static int try_loading(const struct output *output)
{
	char *error;

	topology_free(topology_parse("the new file", output->text, output->size, &error));
	if (!error)
		return STATUS_OK;
	fail(STATUS_REFUSED, "nothing was saved, since it would not load: %s", error);
	free(error);
	return STATUS_REFUSED;
}

static int save(const struct call *call)
{
	struct json_object *pieces;
	struct output output;
	int status = check_save(call) ?: request_send(request_new("save", NULL), &pieces);

	if (status)
		return status;
	output_begin(&output);
	for (size_t i = 0; i < json_object_array_length(pieces); i++)
		fputs(json_object_get_string(json_object_array_get_idx(pieces, i)), output.stream);
	json_object_put(pieces);
	must_have(fflush(output.stream) ? NULL : output.text);
	return output_end(&output, call->args[0], try_loading(&output));
}

REGISTER(commands, struct command, save) = {
	.name = "save",
	.usage = "FILE",
	.summary = "Save the running fabric, for 'up -t FILE' to bring back",
	.help = "Writes nodes, cables, all that a manager has programmed, counters, faults and "
		"flows as text, but no programs. It replaces only an earlier saved fabric, and "
		"only once the new one is whole. The FILE - is standard output.",
	.example = "softhfi save monday.fabric\n"
		   "softhfi up -t monday.fabric --sm opafm",
	.min_args = 1,
	.max_args = 1,
	.check = check_save,
	.run = save,
};
