// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * A FILE stream reaches the kernel inside libc, where no wrapper sees it. But it goes through a
 * table of functions that libc exports, so the filters are put there.
 */
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emu/shim/core/filter.h"

/* glibc's struct _IO_jump_t, as far as we need it. */
struct stream_functions {
	void *others[14];
	ssize_t (*read)(FILE *stream, void *buffer, ssize_t size);
	ssize_t (*write)(FILE *stream, const void *buffer, ssize_t size);
};

static struct stream_functions plain;

static ssize_t read_stream(FILE *stream, void *buffer, ssize_t size)
{
	return filters_before_read(stream->_fileno, NULL) ?: plain.read(stream, buffer, size);
}

static ssize_t write_stream(FILE *stream, const void *buffer, ssize_t size)
{
	return filters_lose_writes(stream->_fileno) ? size : plain.write(stream, buffer, size);
}

static uintptr_t page_of(uintptr_t address)
{
	return address - address % getpagesize();
}

/* The loader protects the pages of RELRO, but for a last one that it does not fill. */
static int is_protected(struct dl_phdr_info *object, size_t size, void *page)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO && (uintptr_t)page >= page_of(start) &&
		    (uintptr_t)page < page_of(start + segment->p_memsz))
			return true;
	}
	return false;
}

static void replace(void *slot, void *expected, void *ours)
{
	void *page = (void *)page_of((uintptr_t)slot);
	bool protected = dl_iterate_phdr(is_protected, page);

	if (*(void **)slot != expected ||
	    (protected && REAL(mprotect)(page, 1, PROT_READ | PROT_WRITE)))
		return;
	*(void **)slot = ours;
	if (protected)
		REAL(mprotect)(page, 1, PROT_READ);
}

__attribute__((constructor)) static void filter_streams(void)
{
	static const char *const tables[] = { "_IO_file_jumps", "_IO_wfile_jumps" };
	int saved = errno;

	if (!shim_dir())
		return;
	plain.read = dlsym(RTLD_NEXT, "_IO_file_read");
	plain.write = dlsym(RTLD_NEXT, "_IO_file_write");
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		struct stream_functions *table = dlsym(RTLD_NEXT, tables[i]);

		if (table) {
			replace(&table->read, plain.read, read_stream);
			replace(&table->write, plain.write, write_stream);
		}
	}
	errno = saved;
}
