/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * The shim's core, and the client's half of a device type; emu/daemon/device.h has the other.
 *
 * The shim is a guest in someone else's process: it links libc alone, never aborts, and reports
 * failure as an errno. Functions here return 0 or more, or a negative errno; the wrappers turn
 * that into errno, and otherwise preserve it. They may run before any constructor has.
 */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "emu/abi/protocol.h"
#include "trace/base/util.h"

/* Marks a function that replaces libc's. Nothing else is exported. */
#define SHIM_EXPORT __attribute__((visibility("default")))

struct real_function {
	const char *name;
	void *_Atomic *address;
};

void *shim_find_real(const struct real_function *function);

/* The function that ours replaces: REAL(close)(fd). Within the shim, a plain call is wrapped. */
#define REAL(function)                                                                     \
	({                                                                                 \
		static void *_Atomic address_;                                             \
		static const struct real_function real_ = { #function, &address_ };        \
		static const struct real_function *const row_                              \
			__attribute__((used, section("softhfi_real_functions"))) = &real_; \
		void *found_ = atomic_load_explicit(&address_, memory_order_relaxed);      \
		(__typeof__(&function))(likely(found_) ? found_ : shim_find_real(&real_)); \
	})

/* Fails as libc's functions do. */
static inline int shim_fail(int error)
{
	errno = error;
	return -1;
}

__attribute__((noreturn)) void __chk_fail(void);

/* For the _chk twins of _FORTIFY_SOURCE: gives `size`, or ends the program as libc's would. */
static inline size_t fortified(size_t size, size_t room)
{
	if (size > room)
		__chk_fail();
	return size;
}

/* As they were when the process started. shim_dir() is NULL outside `softhfi exec`. */
const char *shim_dir(void);
uint32_t shim_host(void);
bool shim_in_cluster(void); /* the host has its own name and network */

/* Writes "softhfi: ..." and a newline to standard error. */
PRINTF_LIKE(1, 2) void shim_warn(const char *format, ...);

/* This process's view of an open file. Duplicates of a descriptor share it. */
struct shim_file {
	const struct shim_device *device;
	const char *name; /* what follows the device's prefix in the path */
	uint32_t unit; /* the name as a number */
	int flags; /* of open() */
	struct file_page *page;
	void *state; /* the device's own */
};

/* Every function is optional; a missing one fails as it does in the kernel. */
struct shim_device {
	const char *name; /* as in the daemon's half */
	const char *prefix; /* "/dev/infiniband/umad", "/dev/infiniband/rdma_cm" */
	enum {
		NAME_NONE,
		NAME_UNIT,
		NAME_PATH
	} follows; /* what comes after the prefix */
	unsigned int major, minor; /* of unit 0, for fstat; 0 for a regular file */
	bool answers_at_once; /* what a write causes is worth spinning for, briefly */
	bool uses_memory; /* the daemon reads and writes the opener's memory */

	/* For NAME_PATH: whether this open is the device's. If not, the path is only redirected. */
	bool (*claims)(const char *name, int flags);
	/* After the daemon's `open`, and after exec for a file that was inherited. */
	int (*attach)(struct shim_file *file, int fd, bool inherited);
	/*
	 * Before `attach`: returns `fd` to go on, or another descriptor, which the program gets in
	 * place of ours and the shim does not track. For files that are only read, like a pipe.
	 */
	int (*substitute)(struct shim_file *file, int fd);
	/* In the child of a fork(), which must leave to the opener what is tied to its memory. */
	void (*forked)(struct shim_file *file);
	/* Before each close() of a descriptor. */
	void (*flush)(struct shim_file *file, int fd);
	/* This process has closed its last descriptor, and no call is in progress. */
	void (*detach)(struct shim_file *file);

	ssize_t (*read)(struct shim_file *file, int fd, void *buffer, size_t size);
	ssize_t (*write)(struct shim_file *file, int fd, const void *buffer, size_t size);
	ssize_t (*writev)(struct shim_file *file, int fd, const struct iovec *vector, int count);
	ssize_t (*splice)(struct shim_file *file, int fd, int to, size_t size, unsigned int flags);
	int (*ioctl)(struct shim_file *file, int fd, unsigned long request, void *argument);
	/* *address holds the caller's hint and receives the mapping. */
	int (*mmap)(struct shim_file *file, int fd, void **address, size_t size, int protection,
		    int flags, off_t offset);
	/* Around a poll() or ppoll() that names the descriptor. */
	void (*before_poll)(struct shim_file *file, int fd);
	short (*after_poll)(struct shim_file *file, int fd, short revents); /* the ones to report */
};

#define SHIM_DEVICE(id) REGISTER(shim_devices, struct shim_device, id)

/* Sees a call of syscall(). It returns false to let that go on, and calls no function of its name. */
struct shim_syscall {
	long number;
	bool (*serve)(const long *arguments, long *result);
};

/*
 * For the wrappers that take a path, which must be absolute and normalised. If it names a device,
 * opens it, sets *result to the descriptor or a negative errno, and returns true. fclose() is
 * wrapped, so fopen() may use fdopen().
 */
bool shim_open_device(const char *path, int flags, int *result);

/* The character device that stat() should show for such a path, or 0. */
dev_t shim_device_number(const char *path);

/* Whether a descriptor is a device's, and if so what stat() should show for it. */
bool shim_describe_fd(int fd, mode_t *mode, dev_t *number);

/* The file behind a descriptor, or NULL. It stays valid until shim_file_put(). */
struct shim_file *shim_file_get(int fd);
void shim_file_put(struct shim_file *file);

/* Calls `visit` once for each open file of a device, with one of its descriptors. Takes no lock. */
typedef void shim_visitor(struct shim_file *file, int fd, void *argument);
void shim_for_each_file(const struct shim_device *device, shim_visitor *visit, void *argument);

/* Leave unused members zero. Bad pointers in `in`, `more` and `out` give EFAULT. */
struct shim_call {
	uint32_t op;
	const void *in;
	size_t in_size;
	const void *more; /* follows `in` in the request */
	size_t more_size;
	const int *in_fds;
	size_t in_fd_count;
	void *out;
	size_t out_size; /* the room in `out`; set to the size of what was stored there */
	int out_fds[CALL_MAX_FDS]; /* close-on-exec, and the caller's to close */
	size_t out_fd_count;
	bool interruptible; /* a signal handler without SA_RESTART ends the wait with EINTR */
};

/*
 * Runs the daemon's `call` and waits for its result: some tens of microseconds. Safe in threads,
 * forked children and signal handlers. EIO means that the daemon is gone.
 */
int shim_call(int fd, struct shim_call *call);

/* For `detach`, where the daemon's `release` must have had its effect when close() returns. */
void shim_await_release(struct shim_file *file);

/* What lets the daemon reach this process: call_open.guard or 0, and /proc/self/mem or -1. */
uintptr_t shim_guard_address(void);
int shim_open_own_memory(void);
void shim_admit_daemon(int fd); /* past Yama; `fd` is any device's */

/* Maps a memfd from a reply, read-write, and closes it. Returns NULL and sets errno on failure. */
void *shim_map(int memfd, size_t size);

/*
 * Announces work posted in shared memory. Makes no system call while the daemon is serving the
 * file; returns true if it had to be woken.
 */
bool shim_ring(struct shim_file *file);

/* How many items device_add_pending() has counted that nobody has taken. */
static inline uint32_t shim_pending(const struct shim_file *file)
{
	return atomic_load(&file->page->pending) / PENDING_ONE;
}

/* Takes one of them, if there is any. */
bool shim_take_pending(struct shim_file *file, int fd);

/*
 * Waits as read() would until one is pending; another thread may still take it first. Fails with
 * EAGAIN under O_NONBLOCK, with EINTR, or with EIO once the daemon is gone.
 */
int shim_wait_pending(struct shim_file *file, int fd);

/*
 * Gives way to the daemon for a moment. Returns false instead once the wait has lasted too long to
 * spin, or if spinning does not pay on this machine now. *since starts as 0.
 */
bool shim_spin(uint64_t *since);

/* Whether the daemon has closed its end. */
bool shim_is_orphan(int fd);
