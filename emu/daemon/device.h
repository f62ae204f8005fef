/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The daemon's half of a device type; emu/shim/core/shim.h describes the other. */
#pragma once

#include "emu/abi/protocol.h"
#include "emu/daemon/daemon.h"
#include "hfi/chip/memory.h"

/* An open file: one open() by a client, however often it was duplicated or inherited since. */
struct device_file {
	struct daemon *daemon;
	const struct device_type *type;
	uint32_t host; /* index into topology.hosts */
	const char *name; /* what follows the type's prefix in the path */
	int flags; /* of open() */
	pid_t pid; /* of the opener */
	uint64_t guard; /* as in call_open; with `pid`, it names the opener's address space */
	bool opener_gone; /* `pid` has inherited the file over exec */
	uint32_t unit; /* per_adapter: the number in the name */
	struct node *node; /* per_adapter: that adapter */
	struct client_memory *memory; /* uses_memory: the opener's, until `release` returns */
	void *state; /* the type's own */
};

/* One shim_call(). `data` is aligned for any type, and valid until the reply is sent. */
struct device_call {
	struct device_file *file;
	pid_t pid; /* of the caller */
	uint32_t op;
	const void *data;
	size_t size;
	int fds[CALL_MAX_FDS]; /* closed with the call: to keep one, replace it with -1 */
	size_t fd_count;
};

/* Whether the caller's addresses are those that `memory` reaches. */
static inline bool device_called_by_opener(const struct device_call *call)
{
	return call->pid == call->file->pid && !call->file->opener_gone;
}

#define DEVICE_LATER INT32_MIN

/* Results are 0 or more, or a negative errno. Every function but `open` is optional. */
struct device_type {
	const char *name; /* as in the shim's half */
	bool per_adapter; /* the name must be the unit number of one of the host's adapters */
	bool pins_memory; /* it touches only what was registered, so protection need not count */
	uint64_t linger_ns; /* how long to go on calling `serve` after it last found work */
	bool lingers_if_useful; /* and to do so ever more seldom for a file where it finds none */

	int (*open)(struct device_file *file);
	/* Every descriptor is closed, or the daemon stops. Unanswered calls are dropped after. */
	void (*release)(struct device_file *file);
	/* Returning DEVICE_LATER keeps the call for device_finish(). */
	int (*call)(struct device_file *file, struct device_call *call);
	/* A name by which an errno can be injected into a call ("reg_mr"), or NULL. */
	const char *(*call_name)(const struct device_call *call);
	bool (*knows_call)(const char *name); /* whether call_name() can give it */
	/*
	 * Does a bounded amount of the work that waits in shared memory, and returns whether there
	 * was any. Called after shim_ring() or device_wake() until it returns false, and before
	 * each call and `release`, so that those come after what was posted earlier.
	 */
	bool (*serve)(struct device_file *file);
	/* Bytes written past the shim, as stdio does. They come as a stream, in order with calls. */
	void (*written)(struct device_file *file, const char *bytes, size_t size);
};

#define DEVICE_TYPE(id) REGISTER(device_types, struct device_type, id)

/* Appends to the reply, which holds up to CALL_MAX_DATA bytes and is sent even with an error. */
void device_reply(struct device_call *call, const void *data, size_t size);

/* Attaches a descriptor. A lent one must stay open until the reply is sent; a given one is then
 * closed. */
void device_lend_fd(struct device_call *call, int fd);
void device_give_fd(struct device_call *call, int fd);

/* Answers a call that was left for later. Returns false if its caller no longer waits. */
bool device_finish(struct device_call *call, int result);

/* Has `serve` called again, as if the client had rung. */
void device_wake(struct device_file *file);

/* Also calls `serve` once in each period, for work that nobody announces. 0 stops it. */
void device_tick(struct device_file *file, uint64_t period_ns);

/*
 * Counts one more item for the client to read. The descriptor is readable, to poll, select and
 * epoll alike, until shim_take_pending() has been called for each.
 */
void device_add_pending(struct device_file *file);

/* The count as the client left it, and so no more than a hint. */
uint32_t device_pending(const struct device_file *file);

/*
 * A call can overtake the news that another file was closed. Before refusing what such a file may
 * hold, `call` releases the host's closed files of its type. Returns whether there were any.
 */
bool device_release_closed_rivals(struct device_file *file);

/* Iterates over the open files, oldest first: pass NULL to begin. */
struct device_file *device_next_file(struct daemon *daemon, struct device_file *file);

/*
 * The one place where errnos are injected. `intercept` returns a positive errno or 0. It sees
 * "open", "read", "write" (also for writev), "ioctl", "mmap" and each type's call_name().
 * Clients take a slow path while one is set, so pass NULL when no rule is left.
 */
void devices_intercept(struct daemon *daemon,
		       int (*intercept)(struct device_file *file, const char *call));

/* Zeroed memory to share with a client, who cannot change its size. */
struct shared_memory {
	void *base;
	size_t size; /* whole pages */
	int fd; /* may be given away and set to -1 */
};

/* Returns 0 or a negative errno. Pages cost nothing until they are touched. */
int shared_memory_create(struct shared_memory *shared, const char *name, size_t size);

/* Harmless on a zeroed structure. */
void shared_memory_destroy(struct shared_memory *shared);
