// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/core/table.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define CHUNK_SIZE 1024
#define CHUNK_COUNT 1024

typedef struct tracked_file *_Atomic slot;

static slot first_chunk[CHUNK_SIZE];
static slot *_Atomic chunks[CHUNK_COUNT] = { first_chunk };
static _Atomic unsigned int end; /* no descriptor from here on was ever a device's */

/* The process whose descriptors these are. Any kind of fork clears the page, but vfork() does not. */
static _Atomic pid_t *owner;
static __thread bool in_vfork_child __attribute__((tls_model("initial-exec")));

/* Files are reused but never freed, so a reader may touch one that has just been closed. */
static struct tracked_file *_Atomic all_files;

static void note_owner(void)
{
	*owner = getpid();
}

static void follow_fork(void)
{
	note_owner(); /* before the child can vfork() */
	for (struct tracked_file *file = all_files; file; file = file->next)
		if (file->references && file->attached && file->base.device->forked)
			file->base.device->forked(&file->base);
}

static void start_owning(void)
{
	void *page = REAL(mmap)(NULL, sizeof(*owner), PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	REAL(madvise)(page, sizeof(*owner), MADV_WIPEONFORK);
	owner = page;
	note_owner();
	pthread_atfork(NULL, NULL, follow_fork);
}

bool table_may_change(void)
{
	if (!owner)
		return true;
	if (!*owner)
		note_owner();
	in_vfork_child = *owner != getpid();
	return !in_vfork_child;
}

/* fakeroot would make a round trip of fstat(). */
ino_t socket_inode(int fd)
{
	struct stat status;
	int saved = errno;
	bool is_socket = !REAL(syscall)(SYS_fstat, fd, &status) && S_ISSOCK(status.st_mode);

	errno = saved;
	return is_socket ? status.st_ino : 0;
}

struct tracked_file *table_new_file(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct tracked_file *file = all_files;

	pthread_once(&once, start_owning);
	if (!owner)
		return NULL;
	while (file && atomic_exchange(&file->in_use, true))
		file = file->next;
	if (!file) {
		file = calloc(1, sizeof(*file));
		if (!file)
			return NULL;
		file->in_use = true;
		while (!atomic_compare_exchange_weak(&all_files, &file->next, file))
			continue;
	}
	memset(file, 0, offsetof(struct tracked_file, references));
	file->references = 1;
	return file;
}

static slot *find_slot(unsigned int fd)
{
	slot *chunk = fd < end ? chunks[fd / CHUNK_SIZE] : NULL;

	return chunk ? &chunk[fd % CHUNK_SIZE] : NULL;
}

static bool make_slot(unsigned int fd)
{
	if (fd >= CHUNK_COUNT * CHUNK_SIZE)
		return false;
	if (!chunks[fd / CHUNK_SIZE]) {
		slot *chunk = calloc(CHUNK_SIZE, sizeof(*chunk)), *none = NULL;

		if (!chunk)
			return false;
		if (!atomic_compare_exchange_strong(&chunks[fd / CHUNK_SIZE], &none, chunk))
			free(chunk);
	}
	for (unsigned int seen = end; seen <= fd;)
		atomic_compare_exchange_weak(&end, &seen, fd + 1);
	return true;
}

bool table_set(int fd, struct shim_file *file)
{
	struct tracked_file *replaced;
	slot *place;

	if (file && !make_slot(fd))
		return false;
	place = find_slot(fd);
	if (!place)
		return true;
	if (file)
		tracked_of(file)->references++;
	replaced = atomic_exchange(place, file ? tracked_of(file) : NULL);
	if (replaced)
		shim_file_put(&replaced->base);
	return true;
}

int table_next(unsigned int fd)
{
	for (; fd < end; fd++) {
		slot *place = find_slot(fd);

		if (place && *place)
			return fd;
	}
	return -1;
}

static struct tracked_file *hold_file_at(int fd)
{
	slot *place = find_slot(fd);

	for (struct tracked_file *file; place && (file = *place);) {
		uint32_t references = file->references;

		if (!references ||
		    !atomic_compare_exchange_weak(&file->references, &references, references + 1))
			continue;
		if (*place == file)
			return file;
		shim_file_put(&file->base);
	}
	return NULL;
}

/*
 * Asking the kernel would double the cost of a MAD or a work request, so it is done where the
 * table may be wrong: libc replaces the standard streams unseen, in daemon() and login_tty().
 * It is also done for regular files, where it costs little beside a call to the daemon.
 */
static bool is_in_doubt(const struct tracked_file *file, int fd)
{
	return fd <= STDERR_FILENO || !file->base.device->major || file->unshared ||
	       (in_vfork_child && !table_may_change());
}

struct shim_file *shim_file_get(int fd)
{
	struct tracked_file *file = hold_file_at(fd), *stale = file;

	if (!file)
		return NULL;
	if (likely(!is_in_doubt(file, fd)) || socket_inode(fd) == file->inode)
		return &file->base;
	if (!file->unshared && table_may_change() &&
	    atomic_compare_exchange_strong(find_slot(fd), &stale, NULL))
		shim_file_put(&file->base);
	shim_file_put(&file->base);
	return NULL;
}

struct shim_file *table_find_socket(ino_t inode)
{
	for (int fd = table_next(0); fd >= 0; fd = table_next(fd + 1)) {
		struct tracked_file *file = hold_file_at(fd);

		if (file && file->inode == inode)
			return &file->base;
		if (file)
			shim_file_put(&file->base);
	}
	return NULL;
}

static bool is_named_by(const struct tracked_file *file, int fd)
{
	slot *place = find_slot(fd);

	return place && *place == file;
}

/* -1 if it has none. */
static int descriptor_of(struct tracked_file *file)
{
	int fd = file->likely_fd;

	if (likely(is_named_by(file, fd)))
		return fd;
	for (fd = table_next(0); fd >= 0 && !is_named_by(file, fd);)
		fd = table_next(fd + 1);
	file->likely_fd = fd;
	return fd;
}

void shim_for_each_file(const struct shim_device *device, shim_visitor *visit, void *argument)
{
	for (struct tracked_file *file = all_files; file; file = file->next) {
		int fd = file->references && file->base.device == device ? descriptor_of(file) : -1;
		struct shim_file *held = shim_file_get(fd);

		if (!held)
			continue;
		if (held->device == device)
			visit(held, fd, argument);
		shim_file_put(held);
	}
}

static void unmap(void *mapping, size_t size)
{
	if (mapping)
		REAL(munmap)(mapping, size);
}

void shim_file_put(struct shim_file *base)
{
	struct tracked_file *file = tracked_of(base);
	int saved;

	if (--file->references)
		return;
	saved = errno;
	if (file->attached && base->device->detach)
		base->device->detach(base);
	unmap(base->page, sizeof(*base->page));
	unmap(file->doorbell, sizeof(*file->doorbell));
	file->in_use = false;
	errno = saved;
}
