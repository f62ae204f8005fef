/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* An open /dev/hfi1_N. */
#pragma once

#include "emu/daemon/device.h"
#include "hfi/user/user.h"

struct hfi1_file {
	struct user_file user;
	struct device_file *device;
	uint64_t tick; /* its period */
	uint64_t last_busy;
	uint32_t writable_pages; /* as the ioctl in progress says */
	struct unmap_watch *watch; /* NULL if only the shim reports unmapping */
	LIST_ENTRY(hfi1_file) watch_link;
};

static inline struct hfi1_file *hfi1_file_of(struct user_file *user)
{
	return container_of(user, struct hfi1_file, user);
}

struct user_adapter *hfi1_adapter(struct node *node);

/* NULL for a file of another type. */
struct hfi1_file *hfi1_file_from(const struct device_file *device);

/* The `serve` of the device type, and the `notify` of struct user_ops. */
bool pacing_serve(struct device_file *device);
void pacing_notify(struct user_memory *memory);

/* Takes the process's userfaultfd, unless another of its files has brought one. */
void unmap_watch_join(struct hfi1_file *file, int *fd);
void unmap_watch_leave(struct hfi1_file *file);
/* Gives up the userfaultfd, for all files of the process. */
void unmap_watch_end(struct hfi1_file *file);
bool unmap_watch_is_complete(const struct hfi1_file *file);

/* The `watch` and `unwatch` of struct user_ops. */
void unmap_watch_add(struct user_file *user, uint64_t start, uint64_t end);
void unmap_watch_remove(struct user_file *user, uint64_t start, uint64_t end);
