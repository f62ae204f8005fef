// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/process_memory.h"

#include <errno.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Up to this size, /proc/self/mem is the quicker way. It ignores protection, so it only reads. */
#define SMALL_COPY 4096

/* The inode of /proc/PID/ns/user in the first user namespace: PROC_USER_INIT_INO. */
#define FIRST_USER_NAMESPACE 0xeffffffdU

struct process_memory {
	struct client_memory memory, unprotected;
	struct daemon *daemon;
	pid_t pid; /* 0 once it may name another process, or process_vm_*() was refused */
	uint64_t guard;
	int mem_fd; /* stays with the address space that it was opened in */
	bool pinned;
	bool ended;
	struct watch exit;
	LIST_ENTRY(process_memory) link;
};

/* A process has one for each of its files. */
static LIST_HEAD(, process_memory) all_memories;

static struct process_memory *process_of(struct client_memory *memory)
{
	return container_of(memory, struct process_memory, memory);
}

static size_t total_size(const struct iovec *vector, size_t count)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += vector[i].iov_len;
	return size;
}

/*
 * A pid outlives exec. But one call sees one address space and stops at its first fault, so with
 * the guard in front it copies nothing in another program. Gives the size less the guard's, or -1.
 */
static ssize_t copy_guarded(struct process_memory *process, bool writing, const struct iovec *local,
			    size_t local_count, const struct iovec *remote, size_t remote_count)
{
	struct iovec here[local_count + 1], there[remote_count + 1];
	char byte = 0;
	ssize_t done;

	here[0] = (struct iovec){ &byte, 1 };
	there[0] = (struct iovec){ (void *)process->guard, 1 };
	memcpy(here + 1, local, local_count * sizeof(*local));
	memcpy(there + 1, remote, remote_count * sizeof(*remote));
	done = (writing ? process_vm_writev : process_vm_readv)(process->pid, here, local_count + 1,
								there, remote_count + 1, 0);
	return done < 0 ? done : done - 1;
}

/* Returns 0, -EFAULT, or -EPERM if the other way should be tried. */
static int copy_by_pid(struct process_memory *process, bool writing, const struct iovec *local,
		       size_t local_count, const struct iovec *remote, size_t remote_count)
{
	ssize_t done;

	if (!process->pid || local_count >= IOV_MAX || remote_count >= IOV_MAX)
		return -EPERM;
	done = copy_guarded(process, writing, local, local_count, remote, remote_count);
	if (done >= 0 || errno == EINVAL || errno == ENOMEM)
		return (size_t)done == total_size(local, local_count) ? 0 : -EFAULT;
	if (errno != ESRCH && errno != EFAULT)
		daemon_log(
			"process %d: process_vm_readv is refused (%s); using /proc/self/mem, which is slower",
			process->pid, strerror(errno));
	process->pid = 0;
	return -EPERM;
}

static ssize_t copy_by_file(struct process_memory *process, bool writing, struct iovec local,
			    struct iovec remote)
{
	off_t at = (off_t)remote.iov_base;

	return writing ? pwrite(process->mem_fd, local.iov_base, local.iov_len, at) :
			 pread(process->mem_fd, local.iov_base, local.iov_len, at);
}

/* Only the file gets past a page's protection. */
static bool try_file(int error, bool forced)
{
	return error == -EPERM || (forced && error);
}

static int copy_piece(struct process_memory *process, bool writing, bool forced, struct iovec local,
		      struct iovec remote)
{
	int error = copy_by_pid(process, writing, &local, 1, &remote, 1);
	ssize_t done;

	if (!try_file(error, forced))
		return error;
	done = copy_by_file(process, writing, local, remote);
	/* A process that is dying loses its memory before its descriptors. */
	if (!done || process->mem_fd < 0)
		return -ESRCH;
	return (size_t)done == local.iov_len ? 0 : -EFAULT;
}

static struct iovec take(struct iovec *from, size_t size)
{
	struct iovec piece = { from->iov_base, size };

	from->iov_base = (void *)((uintptr_t)from->iov_base + size);
	from->iov_len -= size;
	return piece;
}

/* `memory` is either view of the process. */
static int copy(struct client_memory *memory, bool writing, const struct iovec *local,
		size_t local_count, const struct iovec *remote, size_t remote_count)
{
	bool forced = !memory->unprotected;
	struct process_memory *process =
		forced ? container_of(memory, struct process_memory, unprotected) :
			 process_of(memory);
	struct iovec here = { 0 }, there = { 0 };
	int error;

	if (process->pinned && !writing && local_count == 1 && remote_count == 1 &&
	    local->iov_len <= SMALL_COPY &&
	    copy_by_file(process, writing, *local, *remote) == (ssize_t)local->iov_len)
		return 0;
	error = copy_by_pid(process, writing, local, local_count, remote, remote_count);
	if (!try_file(error, forced))
		return error;
	for (;;) {
		size_t size;

		for (; !here.iov_len && local_count; local_count--)
			here = *local++;
		for (; !there.iov_len && remote_count; remote_count--)
			there = *remote++;
		size = MIN(here.iov_len, there.iov_len);
		if (!size)
			return 0;
		error = copy_piece(process, writing, forced, take(&here, size), take(&there, size));
		if (error)
			return error;
	}
}

static int read_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
		       const struct iovec *remote, size_t remote_count)
{
	return copy(memory, false, local, local_count, remote, remote_count);
}

static int write_memory(struct client_memory *memory, const struct iovec *local, size_t local_count,
			const struct iovec *remote, size_t remote_count)
{
	return copy(memory, true, local, local_count, remote, remote_count);
}

bool process_is_capable(pid_t pid, unsigned int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, pid };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	struct stat namespace;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/user", pid);
	return !syscall(SYS_capget, &header, sets) &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability) &&
	       !stat(path, &namespace) && namespace.st_ino == FIRST_USER_NAMESPACE;
}

static bool may_pin(struct client_memory *memory, uint64_t pages)
{
	struct process_memory *process = process_of(memory), *other;
	struct rlimit limit;

	LIST_FOREACH(other, &all_memories, link)
		if (other->memory.pid == memory->pid &&
		    process_memory_has_guard(&other->memory, process->guard))
			pages += other->memory.pinned_pages;
	return prlimit(memory->pid, RLIMIT_MEMLOCK, NULL, &limit) ||
	       pages <= limit.rlim_cur / getpagesize() ||
	       process_is_capable(memory->pid, CAP_IPC_LOCK);
}

static const struct client_memory_ops process_ops = { read_memory, write_memory, may_pin };
static const struct client_memory_ops unprotected_ops = { read_memory, write_memory };

/* A child can hold the file open long after its opener's pid has gone to a stranger. */
static void process_exited(struct watch *watch, short revents)
{
	struct process_memory *process = container_of(watch, struct process_memory, exit);

	process->pid = 0;
	process->ended = true;
	daemon_unwatch(process->daemon, watch);
}

bool process_memory_has_ended(struct client_memory *memory)
{
	return process_of(memory)->ended;
}

bool process_memory_has_guard(struct client_memory *memory, uint64_t guard)
{
	return !process_of(memory)->ended && process_of(memory)->guard == guard;
}

struct client_memory *process_memory_open(const struct device_file *file, pid_t pid, uint64_t guard,
					  int mem_fd)
{
	struct process_memory *process = xmalloc(sizeof(*process));
	int pid_fd = syscall(SYS_pidfd_open, pid, 0);

	*process = (struct process_memory){
		.memory = { &process_ops, &process->unprotected, .pid = pid },
		.unprotected = { &unprotected_ops, .pid = pid },
		.daemon = file->daemon,
		.pid = pid_fd < 0 ? 0 : pid,
		.guard = guard,
		.pinned = file->type->pins_memory,
		.mem_fd = mem_fd,
		.exit = { pid_fd, POLLIN, process_exited },
	};
	if (pid_fd >= 0)
		daemon_watch(file->daemon, &process->exit);
	LIST_INSERT_HEAD(&all_memories, process, link);
	return &process->memory;
}

void process_memory_close(struct client_memory *memory)
{
	struct process_memory *process = process_of(memory);

	LIST_REMOVE(process, link);
	daemon_close_watch(process->daemon, &process->exit);
	if (process->mem_fd >= 0)
		close(process->mem_fd);
	free(process);
}
