/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The inside of the device frame: files.c keeps open files, calls.c and sources.c serve them. */
#pragma once

#include "emu/daemon/device.h"
#include "emu/daemon/listener.h"
#include "emu/daemon/runner.h"

struct open_file {
	struct device_file base; /* `type` is NULL until the open has succeeded */
	struct call_open opened;
	struct watch watch;
	struct shared_memory shared;
	struct file_page *page;
	uint32_t id;
	TAILQ_ENTRY(open_file) link;
	TAILQ_HEAD(, call) calls; /* left for later */

	bool active; /* being served */
	uint32_t unposted; /* pending items that the page does not count yet */
	uint64_t last_work;
	bool lingering;
	unsigned int lingers_in_vain, lingers_to_skip;
	TAILQ_ENTRY(open_file) active_link;
	struct timer tick;
	uint64_t tick_period;
};

struct devices {
	struct listener listener;
	TAILQ_HEAD(, open_file) files;
	TAILQ_HEAD(, open_file) active;
	struct open_file *serving;
	struct open_file **by_id; /* an id is the socket's descriptor */
	size_t id_count;
	int (*intercept)(struct device_file *file, const char *call);
};

static inline struct open_file *open_file_of(const struct device_file *file)
{
	return container_of(file, struct open_file, base);
}

/* NULL unless such a file is open. */
struct open_file *file_by_id(const struct devices *devices, uint32_t id);
/* The frame's own calls. */
int file_answer(struct open_file *file, struct device_call *call);
/* 0, or the negative errno to inject. */
int file_intercept(struct open_file *file, const char *call);
/* After a pause. */
void files_resume(struct daemon *daemon);

/* Answers what has come on the file's socket. Returns false at its end. */
bool calls_receive(struct open_file *file);
void calls_drop(struct open_file *file);

/* Starts to serve the files with these ids; with a count of -1, all that say they rang. */
void sources_heard(struct daemon *daemon, const uint32_t *ids, int count);

/* Serves each active file once. */
enum sources_state sources_serve(struct daemon *daemon, bool may_linger);

/* Serves what the file's holders have posted so far. */
void source_drain(struct open_file *file);
void source_remove(struct open_file *file);
