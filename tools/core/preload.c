// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Recognises programs that a preloaded library cannot reach. */
#include <link.h>

#include "emu/common/directory.h"
#include "tools/core/exec.h"

char *find_program(const char *name)
{
	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : xstrdup(name);

	char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	char *rest = folders;
	char *path = NULL;
	const char *folder;

	while (!path && (folder = strsep(&rest, ":"))) {
		struct stat status;

		path = xasprintf("%s/%s", *folder ? folder : ".", name);
		if (access(path, X_OK) || stat(path, &status) || !S_ISREG(status.st_mode)) {
			free(path);
			path = NULL;
		}
	}
	free(folders);
	return path;
}

static bool read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	return pread(fd, buffer, size, offset) == (ssize_t)size;
}

static bool has_go_note(int fd, const ElfW(Phdr) * segment)
{
	struct {
		ElfW(Nhdr) header;
		char name[4];
	} note;

	for (uint64_t at = 0; at + sizeof(note) <= segment->p_filesz &&
			      read_at(fd, &note, sizeof(note), segment->p_offset + at);) {
		if (!memcmp(note.name, "Go\0", sizeof(note.name)))
			return true;
		at += sizeof(note.header) + ROUND_UP((uint64_t)note.header.n_namesz, 4) +
		      ROUND_UP((uint64_t)note.header.n_descsz, 4);
	}
	return false;
}

/* Of the programs that name no interpreter, only the dynamic loader itself has one. */
static bool has_soname(int fd, const ElfW(Phdr) * segment)
{
	ElfW(Dyn) entry;

	for (uint64_t at = 0;
	     at < segment->p_filesz && read_at(fd, &entry, sizeof(entry), segment->p_offset + at);
	     at += sizeof(entry))
		if (entry.d_tag == DT_SONAME)
			return true;
	return false;
}

static const char *elf_obstacle(int fd)
{
	bool dynamic = false;
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (!read_at(fd, &header, sizeof(header), 0) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_ident[EI_CLASS] != (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32))
		return "is built for another word size";
	for (int i = 0; i < header.e_phnum; i++) {
		if (!read_at(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)))
			return NULL;
		if (segment.p_type == PT_NOTE && has_go_note(fd, &segment))
			return "is a Go program, which opens files without libc";
		dynamic |= segment.p_type == PT_INTERP ||
			   (segment.p_type == PT_DYNAMIC && has_soname(fd, &segment));
	}
	return dynamic ? NULL : "is statically linked";
}

static bool changes_user(const char *path)
{
	struct stat status;

	return !stat(path, &status) && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
					(status.st_mode & S_ISGID && status.st_gid != getgid()));
}

static const char *obstacle(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const char *found = fd < 0 ? NULL : elf_obstacle(fd);

	if (fd >= 0)
		close(fd);
	return found;
}

void warn_if_unreachable(const char *name)
{
	char *path = find_program(name);

	if (!path)
		return;

	/* The loader takes LD_PRELOAD away from a setuid program, and so from its children. */
	bool is_setuid = changes_user(path);
	const char *found = is_setuid ? "is setuid or setgid" : obstacle(path);
	char *cluster = found ? cluster_dir() : NULL;

	if (found)
		warning("%s %s, so it cannot open the fabric's devices%s%s", path, found,
			cluster ? "" : ", and needs 'exec --mount' for sysfs",
			is_setuid ? "" : "; the programs that it starts see the whole fabric");
	free(cluster);
	free(path);
}
