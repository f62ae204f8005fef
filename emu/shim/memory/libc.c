// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * free() and realloc() give pages back through libc's own munmap(), mremap(), brk() and madvise(),
 * which no preloaded library replaces. In each of those we change one instruction, the load of the
 * system call's number, into a jump of the same length. A thread that runs there meanwhile sees one
 * or the other. The memory hooks of MPI libraries, which overwrite the start of the same functions,
 * go on working, and reach us through syscall(). The loader has a munmap() of its own for dlclose(),
 * which we change in the same way.
 */
#include <errno.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>

#include "emu/shim/memory/memory.h"

#if defined(__x86_64__) && defined(__LP64__)

#define DIVERTED(F) F(munmap) F(mremap) F(brk) F(madvise) F(mmap)

/* mov $number, %eax; syscall */
struct __attribute__((packed)) site {
	uint8_t opcode;
	int32_t operand;
	uint8_t syscall[2];
};

#define OPCODE_LOAD_EAX 0xb8
#define OPCODE_JUMP 0xe9

static long by_instruction(long number, const long *word)
{
	register long r10 __asm__("r10") = word[3], r8 __asm__("r8") = word[4],
			  r9 __asm__("r9") = word[5];

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(word[0]), "S"(word[1]), "d"(word[2]), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

long memory_from_libc(long number, const long *arguments);
long memory_from_loader(long number, const long *arguments);

__attribute__((used)) long memory_from_libc(long number, const long *arguments)
{
	return memory_call_through_hooks(by_instruction, number, arguments);
}

__attribute__((used)) long memory_from_loader(long number, const long *arguments)
{
	return memory_call(by_instruction, number, arguments);
}

#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)

/* Takes and leaves the registers as the `syscall` instruction does, and spares the red zone. */
#define DEFINE_DETOUR_TO(name, call, from)                                                       \
	__attribute__((used)) const void *memory_resume_##name;                                  \
	__attribute__((naked)) static void detour_##name(void)                                   \
	{                                                                                        \
		__asm__("lea -128(%rsp), %rsp\n"                                                 \
			"push %rbp; mov %rsp, %rbp\n"                                            \
			"push %r9; push %r8; push %r10\n"                                        \
			"push %rdx; push %rsi; push %rdi\n"                                      \
			"mov $" NUMBER_TEXT(SYS_##call) ", %edi\n"                               \
							"mov %rsp, %rsi; and $-16, %rsp\n"       \
							"call memory_from_" #from "\n"           \
							"lea -48(%rbp), %rsp\n"                  \
							"pop %rdi; pop %rsi; pop %rdx\n"         \
							"pop %r10; pop %r8; pop %r9; pop %rbp\n" \
							"lea 128(%rsp), %rsp\n"                  \
							"notrack jmp *memory_resume_" #name      \
							"(%rip)");                               \
	}

#define DEFINE_DETOUR(name) DEFINE_DETOUR_TO(name, name, libc)

/* clang-format off */
DIVERTED(DEFINE_DETOUR)
DEFINE_DETOUR_TO(loader_munmap, munmap, loader)
/* clang-format on */

static struct site *search(const void *code, size_t size, int number)
{
	const struct site wanted = { OPCODE_LOAD_EAX, number, { 0x0f, 0x05 } };

	return memmem(code, size, &wanted, sizeof(wanted));
}

/* NULL if other hooks have overwritten it. */
static struct site *find_site(void *libc, const char *name, int number)
{
	void *function = dlsym(libc, name);
	const ElfW(Sym) *symbol = NULL;
	Dl_info info;

	if (!function || !dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
		return NULL;
	return search(function, symbol->st_size, number);
}

/* Newer loaders also make the call inline. Only munmap() itself goes on to compare with -4095. */
static struct site *search_munmap(const char *code, const char *end)
{
	static const uint8_t compare[] = { 0x48, 0x3d, 0x01, 0xf0, 0xff, 0xff };
	struct site *site;

	while ((site = search(code, end - sizeof(compare) - code, SYS_munmap))) {
		code = (char *)(site + 1);
		if (!memcmp(code, compare, sizeof(compare)))
			break;
	}
	return site;
}

/* The loader's munmap() has no symbol. It shares a segment with the debuggers' breakpoint. */
static int find_loader_site(struct dl_phdr_info *object, size_t size, void *site)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && _r_debug.r_brk - start < segment->p_filesz)
			*(struct site **)site =
				search_munmap((char *)start, (char *)start + segment->p_filesz);
	}
	return 0;
}

static int write_jump(struct site *site, void (*detour)(void))
{
	intptr_t distance = (intptr_t)detour - (intptr_t)site->syscall;
	size_t lead = (uintptr_t)site % getpagesize();
	union {
		struct site site;
		uint64_t word;
	} code;

	if (distance != (int32_t)distance)
		return -ERANGE;
	if (REAL(mprotect)((char *)site - lead, lead + sizeof(code),
			   PROT_READ | PROT_WRITE | PROT_EXEC))
		return -errno;
	memcpy(&code, site, sizeof(code));
	code.site.opcode = OPCODE_JUMP;
	code.site.operand = distance;
	__asm__ volatile("xchg %0, (%1)" : "+r"(code.word) : "r"(site) : "memory");
	REAL(mprotect)((char *)site - lead, lead + sizeof(code), PROT_READ | PROT_EXEC);
	return 0;
}

static int divert_loader(void)
{
	struct site *site = NULL;

	dl_iterate_phdr(find_loader_site, &site);
	if (!site)
		return 0;
	memory_resume_loader_munmap = site + 1;
	return write_jump(site, detour_loader_munmap);
}

void memory_divert_libc(void)
{
#define ROW(name) { #name, SYS_##name, detour_##name, &memory_resume_##name },
	static const struct diversion {
		const char *name;
		int number;
		void (*detour)(void);
		const void **resume;
	} diversions[] = { DIVERTED(ROW) };
	int saved = errno, error = 0;
	void *libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);

	for (size_t i = 0; libc && !error && i < ARRAY_SIZE(diversions); i++) {
		const struct diversion *diversion = &diversions[i];
		struct site *site = find_site(libc, diversion->name, diversion->number);

		if (!site)
			continue;
		*diversion->resume = site + 1;
		error = write_jump(site, diversion->detour);
	}
	error = error ?: divert_loader();
	if (error)
		shim_warn("cannot watch libc (%s), so free() may unmap registered memory unnoticed",
			  strerror(-error));
	errno = saved;
}

#else

/* An hfi1 exists only in x86-64 machines. Elsewhere only the program's own calls are seen. */
void memory_divert_libc(void)
{
}

#endif
