// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Excerpts from the logs in the fabric directory, to explain a failure. */
#include <regex.h>

#include "emu/common/directory.h"
#include "tools/core/lifecycle.h"

#define EXCERPT_LINES 12

static int print_matches(FILE *file, const char *path, const regex_t *pattern)
{
	char *lines[EXCERPT_LINES] = { 0 };
	char *line = NULL;
	size_t size = 0;
	int count = 0;

	while (getline(&line, &size, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (regexec(pattern, line, 0, NULL, 0))
			continue;
		free(lines[count % EXCERPT_LINES]);
		lines[count++ % EXCERPT_LINES] = xstrdup(line);
	}
	if (count)
		fprintf(stderr, "from %s:\n", path);
	for (int i = MAX(count - EXCERPT_LINES, 0); i < count; i++)
		fprintf(stderr, "  %s\n", lines[i % EXCERPT_LINES]);
	for (int i = 0; i < EXCERPT_LINES; i++)
		free(lines[i]);
	free(line);
	return count;
}

int print_log_from(const char *name, off_t start, const char *expression)
{
	char *path = fabric_path("%s", name);
	FILE *file = fopen(path, "re");
	regex_t pattern;
	int count = 0;

	if (file && !fseeko(file, start, SEEK_SET) &&
	    !regcomp(&pattern, expression, REG_EXTENDED | REG_NOSUB)) {
		count = print_matches(file, path, &pattern);
		regfree(&pattern);
	}
	if (file)
		fclose(file);
	free(path);
	return count;
}
