// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The calls that cut pages out of a file, and so out of its mappings. */
#include <fcntl.h>
#include <sys/stat.h>

#include "emu/shim/core/old_libc.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/core/scratch.h"
#include "emu/shim/memory/memory.h"
#include "emu/shim/memory/newer.h"

#define NO_CUT ((struct memory_cut){ 0 })

/* A page that is cut only in part stays, and the kernel clears that part. */
/* By inode number, folded. Reading the list of mappings for each truncation would be slow. */
static atomic_bool ever_mapped[4093];

void memory_note_mapped(int fd)
{
	struct stat status;
	int saved = errno;

	if (shim_dir() && !REAL(syscall)(SYS_fstat, fd, &status))
		ever_mapped[status.st_ino % ARRAY_SIZE(ever_mapped)] = true;
	errno = saved;
}

static struct memory_cut begin_cut(int fd, off64_t from, uint64_t to, bool takes_copies)
{
	uint64_t page = getpagesize();
	struct file_range range = { .from = ROUND_UP((uint64_t)from, page),
				    .to = to - to % page,
				    .takes_copies = takes_copies };
	char link[sizeof("/proc/self/fd/2147483647")];
	struct memory_cut cut = NO_CUT;
	struct stat status;
	int saved = errno;

	if (from >= 0 && !REAL(syscall)(SYS_fstat, fd, &status) && S_ISREG(status.st_mode) &&
	    ever_mapped[status.st_ino % ARRAY_SIZE(ever_mapped)] &&
	    range.from < MIN(range.to, (uint64_t)status.st_size)) {
		SCRATCH(name);
		ssize_t length;

		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		length = name ? REAL(readlink)(link, name, PATH_MAX - 1) : -1;
		if (length > 0) {
			name[length] = '\0';
			range.name = name;
		}
		range.file = (struct file_id){ status.st_dev, status.st_ino };
		cut = memory_begin_cut(&range);
	}
	errno = saved;
	return cut;
}

static struct memory_cut before_ftruncate(int fd, off64_t size)
{
	return memory_is_watching() ? begin_cut(fd, size, UINT64_MAX, true) : NO_CUT;
}

static struct memory_cut before_fallocate(int fd, int mode, off64_t offset, off64_t size)
{
	if (!memory_is_watching() || offset < 0 || size <= 0)
		return NO_CUT;
	if (mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE))
		return before_ftruncate(fd, offset - offset % getpagesize());
	if (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE | FALLOC_FL_WRITE_ZEROES))
		return begin_cut(fd, offset, (uint64_t)offset + size, false);
	return NO_CUT;
}

/* The kernel checks `name`. Closing an O_PATH descriptor releases none of the program's locks. */
static struct memory_cut before_truncate_at(int dir_fd, const char *name, int flags,
					    uint64_t resolve, off64_t size)
{
	struct open_how how = { O_PATH | O_CLOEXEC | (flags & O_NOFOLLOW), 0, resolve };
	struct memory_cut cut = NO_CUT;
	int saved = errno, fd;

	if (!memory_is_watching())
		return NO_CUT;
	fd = resolve ? REAL(syscall)(SYS_openat2, dir_fd, name, &how, sizeof(how)) :
		       REAL(syscall)(SYS_openat, dir_fd, name, how.flags);
	if (fd >= 0) {
		cut = before_ftruncate(fd, size);
		REAL(syscall)(SYS_close, fd);
	}
	errno = saved;
	return cut;
}

struct memory_cut memory_before_truncate(const char *name, off64_t size)
{
	return before_truncate_at(AT_FDCWD, name, 0, 0, size);
}

static bool truncates(uint64_t flags)
{
	return flags & O_TRUNC && !(flags & O_PATH) && ~flags & (O_CREAT | O_EXCL);
}

struct memory_cut memory_before_open(int dir_fd, const char *name, int flags)
{
	if (!truncates(flags))
		return NO_CUT;
	return name ? before_truncate_at(dir_fd, name, flags, 0, 0) : before_ftruncate(dir_fd, 0);
}

struct memory_cut memory_before_shm_open(const char *name, int flags)
{
	char path[sizeof("/dev/shm/") + NAME_MAX];

	if (!memory_is_watching() || !truncates(flags))
		return NO_CUT;
	snprintf(path, sizeof(path), "/dev/shm/%s", name + strspn(name, "/"));
	return before_truncate_at(AT_FDCWD, path, O_NOFOLLOW, 0, 0);
}

static struct memory_cut before_openat2(int dir_fd, const char *name, const struct open_how *how)
{
	int saved = errno;
	bool cuts = memory_is_watching() && pages_accessible(how, sizeof(*how), false) &&
		    truncates(how->flags);

	errno = saved;
	return cuts ? before_truncate_at(dir_fd, name, how->flags, how->resolve, 0) : NO_CUT;
}

#define WRAP_CUTS(bits)                                                                          \
	SHIM_EXPORT int ftruncate##bits(int fd, off##bits##_t size)                              \
	{                                                                                        \
		return CUTTING(before_ftruncate(fd, size), REAL(ftruncate##bits)(fd, size), -1); \
	}                                                                                        \
                                                                                                 \
	SHIM_EXPORT int fallocate##bits(int fd, int mode, off##bits##_t offset,                  \
					off##bits##_t size)                                      \
	{                                                                                        \
		return CUTTING(before_fallocate(fd, mode, offset, size),                         \
			       REAL(fallocate##bits)(fd, mode, offset, size), -1);               \
	}

WRAP_CUTS()
WRAP_CUTS(64)

/* A call that cuts no mapped file is declined, since its path may be one to redirect. */
static bool serve_cut(struct memory_cut cut, long number, const long *word, long *result)
{
	if (cut.serial)
		*result =
			CUTTING(cut, REAL(syscall)(number, word[0], word[1], word[2], word[3]), -1);
	return cut.serial;
}

#define SERVE(name, before)                                         \
	static bool serve_##name(const long *word, long *result)    \
	{                                                           \
		return serve_cut(before, SYS_##name, word, result); \
	}                                                           \
	REGISTER(shim_syscalls, struct shim_syscall, cut_by_##name) = { SYS_##name, serve_##name }

#define P(index) ((void *)word[index])

SERVE(ftruncate, before_ftruncate(word[0], word[1]));
SERVE(fallocate, before_fallocate(word[0], word[1], word[2], word[3]));
SERVE(truncate, memory_before_truncate(P(0), word[1]));
SERVE(openat, memory_before_open(word[0], P(1), word[2]));
SERVE(openat2, before_openat2(word[0], P(1), P(2)));
#ifdef SYS_open
SERVE(open, memory_before_open(AT_FDCWD, P(0), word[1]));
SERVE(creat, memory_before_truncate(P(0), 0));
#endif
