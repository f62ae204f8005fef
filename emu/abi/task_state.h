/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Two fields of a `stat` file in /proc, as proc(5) describes them. */
#pragma once

#include "trace/base/util.h"

#define TASK_THREADS_FIELD 20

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
	for (int field = 3; at && (at = strchr(at, ' ')) && field <= TASK_THREADS_FIELD; field++) {
		at++;
		if (field == 3)
			task.state = *at;
		if (field == TASK_THREADS_FIELD)
			task.threads = strtol(at, NULL, 10);
	}
	return task;
}
