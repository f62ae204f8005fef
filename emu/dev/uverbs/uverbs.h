/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An open /dev/infiniband/uverbsN: the kernel's write() commands, over hfi/driver/verbs/. */
#pragma once

#include "emu/daemon/device.h"
#include "emu/dev/uverbs/channel.h"
#include "hfi/driver/verbs/verbs.h"

#define PROVIDER_ABI_VERSION 2 /* has queues that the client maps */

struct uverbs {
	struct context context; /* open once it has tables, which most tools never need */
	int tables_fd;
	struct node *node;
	struct channel *async; /* NULL before GET_CONTEXT */
	LIST_HEAD(, channel) completion_channels;
	struct port_listener listener;
	struct client_memory **joined; /* of other processes than the opener, oldest first */
	size_t joined_count;
};

struct uverbs_response {
	struct ib_uverbs_ex_query_device_resp largest;
};

/* One command and its answer. Descriptors are -1 where there is none. */
struct uverbs_command {
	struct uverbs *file;
	struct client_memory *memory; /* the caller's; NULL if it is out of reach */
	pid_t caller;
	int channel_fd;
	const void *request; /* after the headers */
	size_t room; /* for the response */
	void *response; /* zeroed, and as large as `struct uverbs_response` */
	size_t response_size;
	int new_fd;
};

/* device.c */

/* NULL unless this is a uverbs file of that adapter, and its context is open. */
const struct context *uverbs_context(const struct device_file *file, const struct node *node);

/* file.c */

struct uverbs *uverbs_new(struct node *node, struct client_memory *memory, pid_t pid);
void uverbs_free(struct uverbs *file);
int uverbs_open_context(struct uverbs *file);
/* These give the reading end, or a negative errno. */
int uverbs_open_async_channel(struct uverbs *file);
int uverbs_open_completion_channel(struct uverbs *file);
struct channel *uverbs_find_channel(const struct uverbs *file, int fd);

/* commands.c */

/* The caller has set `file`, `memory`, `caller`, `channel_fd` and `response`, and no more. */
int uverbs_execute(struct uverbs_command *command, const void *written, size_t size);
/* NULL for a command that we do not have. */
const char *uverbs_command_name(const void *written, size_t size);
bool uverbs_has_command(const char *name);

/* query.c */

void uverbs_describe_device(const struct node *node, struct ib_uverbs_query_device_resp *answer);
void uverbs_describe_port(const struct port *port, struct ib_uverbs_query_port_resp *answer);
