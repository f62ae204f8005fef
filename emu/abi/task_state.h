/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Two fields of a `stat` file in /proc, as proc(5) describes them. */
#pragma once

#include "trace/base/util.h"

#define TASK_FIELDS_4_TO_19 " %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s"

struct task_state {
	char state; /* 0 if the task has gone */
	long threads;
};

static inline struct task_state task_state_read(const char *path)
{
	struct task_state task = { 0 };
	FILE *file = fopen(path, "re");
	char text[512] = "";
	const char *at;

	if (!file)
		return task;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	/* The second field is the name, which may hold anything. */
	at = strrchr(text, ')');
	if (at)
		sscanf(at, ") %c" TASK_FIELDS_4_TO_19 " %ld", &task.state, &task.threads);
	return task;
}
