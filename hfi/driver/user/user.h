/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The driver behind /dev/hfi1_N: user contexts, with no I/O of its own. */
#pragma once

#include "hfi/chip/errands.h"
#include "hfi/driver/array.h"
#include "hfi/driver/user/layout.h"

#define USER_CONTEXTS_DEFAULT 16
#define USER_CONTEXTS_MAX (RECEIVE_CONTEXTS - HFI_KERNEL_CONTEXTS)
#define USER_BOUNCE_SIZE (128 * 1024)

struct user_file;

/* Zeroed, and aligned to a page. */
struct user_storage {
	struct user_memory *base;
	size_t size;
	int handle; /* the host's own */
	struct stage *stage; /* that spans `processes`; NULL if receivers cannot map it */
};

/* What the driver needs of the system that it runs on. */
struct user_ops {
	/* Sets the rest for `size`. Returns 0 or a negative errno. */
	int (*allocate)(struct user_storage *storage);
	void (*release)(struct user_storage *storage);
	/* Returns how many of the pages, from the first, the process can write. */
	uint32_t (*pin)(struct user_file *file, uint64_t address, uint32_t pages);
	/* The context has something new for its process: a header, or the answer to a writev(). */
	void (*notify)(struct user_memory *memory);
	/* Makes the descriptor readable, once. */
	void (*interrupt)(struct user_file *file);
	/* Sending may go on: has user_serve() called soon. */
	void (*wake)(struct user_file *file);
	struct errands_ops errands;
};

/* One for a fabric. Set `ops` and zero the rest. */
struct user_driver {
	const struct user_ops *ops;
	unsigned int context_count;
};

/* The user side of an adapter. It lives until the fabric is freed. */
struct user_adapter {
	struct hfi_client client;
	struct port_listener listener;
	struct user_driver *driver;
	struct hfi *hfi;
	struct port *port;
	unsigned int context_limit;
	unsigned int context_count;
	bool drop_when_full; /* for contexts assigned from now on */
	uint32_t lid; /* as last told to the contexts */
	uint8_t lmc;
	struct user_context *contexts[USER_CONTEXTS_MAX];
};

/* Creates it on first use. */
struct user_adapter *user_adapter_get(struct user_driver *driver, struct hfi *hfi);

/* NULL if it was never used. */
static inline struct user_adapter *user_adapter_of(const struct hfi *hfi)
{
	const struct kernel *kernel = kernel_of(hfi);

	return kernel && kernel->user ? container_of(kernel->user, struct user_adapter, client) :
					NULL;
}

/* An open device. To open one, fill in the first group and zero the rest. */
struct user_file {
	struct user_adapter *adapter;
	struct client_memory *memory;
	uint32_t pid;
	uint32_t uid;
	uint16_t active_units; /* of its host */

	struct user_context *context; /* NULL until one is assigned */
	uint8_t subcontext;
	bool awaits_packet; /* a poll() for any packet found none */
	struct sdma_queue *sdma;
	struct user_tids *tids;
	struct errands errands;
};

void user_close(struct user_file *file);

/* These return what the system call does, or a negative errno. `argument` is in the client. */
int user_ioctl(struct user_file *file, uint32_t request, uint64_t argument);
/* "tid_update", or NULL for an unknown request. */
const char *user_ioctl_name(uint32_t request);
bool user_has_ioctl(const char *name);

/* Gives the offset in the context's storage that the mapping starts at. */
int64_t user_mmap(struct user_file *file, uint64_t token, uint64_t length, bool shared,
		  bool writable);

/* Before a poll(): interrupts if one is due, or fails with -EINVAL if poll() reports an error. */
int user_poll(struct user_file *file);

/* Sends some of what the process has posted, and returns whether there was anything to do. */
bool user_serve(struct user_file *file);

/* The process is about to protect registered pages, so from now on the device writes for it. */
void user_protected(struct user_file *file);
/* The process is about to lose these pages. */
void user_unmapped(struct user_file *file, uint64_t start, uint64_t end);
