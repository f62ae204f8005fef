// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/process_memory.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

struct process_memory {
	struct client_memory memory;
	struct daemon *daemon;
	pid_t pid; /* 0 once it may name another process, or process_vm_*() was refused */
	int mem_fd;
	struct watch exit;
};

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

/* Returns 0, -EFAULT, or -EPERM if the other way should be tried. */
static int copy_by_pid(struct process_memory *process, bool writing, const struct iovec *local,
		       size_t local_count, const struct iovec *remote, size_t remote_count)
{
	ssize_t done;

	if (!process->pid || local_count > IOV_MAX || remote_count > IOV_MAX)
		return -EPERM;
	done = (writing ? process_vm_writev : process_vm_readv)(process->pid, local, local_count,
								remote, remote_count, 0);
	if (done >= 0 || errno == EFAULT || errno == EINVAL || errno == ENOMEM)
		return (size_t)done == total_size(local, local_count) ? 0 : -EFAULT;
	if (errno != ESRCH)
		daemon_log(
			"process %d: process_vm_readv is refused (%s); using /proc/self/mem, which is slower",
			process->pid, strerror(errno));
	process->pid = 0;
	return -EPERM;
}

static int copy_piece(struct process_memory *process, bool writing, struct iovec local,
		      struct iovec remote)
{
	int error = copy_by_pid(process, writing, &local, 1, &remote, 1);
	ssize_t done;

	if (error != -EPERM)
		return error;
	done = (writing ? pwritev : preadv)(process->mem_fd, &local, 1, (off_t)remote.iov_base);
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

static int copy(struct client_memory *memory, bool writing, const struct iovec *local,
		size_t local_count, const struct iovec *remote, size_t remote_count)
{
	struct process_memory *process = process_of(memory);
	int error = copy_by_pid(process, writing, local, local_count, remote, remote_count);
	struct iovec here = { 0 }, there = { 0 };

	if (error != -EPERM)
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
		error = copy_piece(process, writing, take(&here, size), take(&there, size));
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

static const struct client_memory_ops process_ops = { read_memory, write_memory };

/* A child can hold the file open long after its opener's pid has gone to a stranger. */
static void process_exited(struct watch *watch, short revents)
{
	struct process_memory *process = container_of(watch, struct process_memory, exit);

	process->pid = 0;
	daemon_unwatch(process->daemon, watch);
}

struct client_memory *process_memory_open(struct daemon *daemon, pid_t pid, int mem_fd)
{
	struct process_memory *process = xmalloc(sizeof(*process));
	int pid_fd = syscall(SYS_pidfd_open, pid, 0);

	*process = (struct process_memory){
		.memory.ops = &process_ops,
		.daemon = daemon,
		.pid = pid_fd < 0 ? 0 : pid,
		.mem_fd = mem_fd,
		.exit = { pid_fd, POLLIN, process_exited },
	};
	if (pid_fd >= 0)
		daemon_watch(daemon, &process->exit);
	return &process->memory;
}

void process_memory_close(struct client_memory *memory)
{
	struct process_memory *process = process_of(memory);

	daemon_unwatch(process->daemon, &process->exit);
	if (process->exit.fd >= 0)
		close(process->exit.fd);
	if (process->mem_fd >= 0)
		close(process->mem_fd);
	free(process);
}
