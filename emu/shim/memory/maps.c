// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/memory/maps.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "emu/shim/core/scratch.h"
#include "emu/shim/core/shim.h"
#include "emu/shim/core/spare.h"

/* "START-END rwxs OFFSET MAJOR:MINOR INODE   NAME". Returns the name. */
static const char *parse(char *at, struct vma *vma)
{
	unsigned int major;

	vma->start = strtoul(at, &at, 16);
	vma->end = strtoul(at + 1, &at, 16);
	vma->writable = at[strlen(" r")] == 'w';
	vma->shared = at[strlen(" rwx")] == 's';
	vma->offset = strtoull(at + strlen(" rwxs"), &at, 16);
	major = strtoul(at, &at, 16);
	vma->file.device = makedev(major, strtoul(at + 1, &at, 16));
	vma->file.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	vma->file.is_segment = !strncmp(at, "/SYSV", strlen("/SYSV"));
	vma->anonymous = !vma->shared && (!vma->file.inode || !strcmp(at, "/dev/zero"));
	return at;
}

struct search {
	vma_visitor *visit;
	void *argument;
};

/* Returns 1 if a visit has found something, 0 if none has, or a negative errno. */
static int search_maps(void *argument)
{
	const struct search *search = argument;
	SCRATCH(line);
	int fd = line ? REAL(open)("/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;
	bool found = false;
	char bytes[512];
	size_t used = 0;
	struct vma vma;
	ssize_t size;

	if (fd < 0)
		return -errno;
	while (!found && (size = REAL(read)(fd, bytes, sizeof(bytes))) > 0) {
		for (ssize_t i = 0; i < size && !found; i++) {
			if (bytes[i] == '\n') {
				line[used] = '\0';
				found = search->visit(&vma, parse(line, &vma), search->argument);
				used = 0;
			} else if (used < PATH_MAX - 1) {
				line[used++] = bytes[i];
			}
		}
	}
	REAL(close)(fd);
	return found;
}

bool vma_search(vma_visitor *visit, void *argument)
{
	struct search search = { visit, argument };
	int found = search_maps(&search);

	return (found == -EMFILE ? with_spare_descriptors(search_maps, &search) : found) > 0;
}

static bool take_if_above(const struct vma *vma, const char *name, void *argument)
{
	struct vma *rest = argument;

	if (vma->end <= rest->start)
		return false;
	*rest = *vma;
	return true;
}

struct vma vma_from(uintptr_t address)
{
	struct vma rest = { address, UINTPTR_MAX, .anonymous = true };

	vma_search(take_if_above, &rest);
	return rest;
}
