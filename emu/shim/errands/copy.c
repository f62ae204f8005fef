// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/errands/copy.h"

#if defined(__x86_64__) && !defined(__ILP32__)

#include <dlfcn.h>
#include <linux/rseq.h>

/* What glibc registers, and the kernel expects just before a sequence's abort handler. */
#define RSEQ_SIGNATURE 0x53053053

static const ptrdiff_t *area_offset;

/* By name, since glibc has it only from 2.35 on. */
__attribute__((constructor)) static void find_area(void)
{
	area_offset = dlsym(RTLD_DEFAULT, "__rseq_offset");
	dlerror();
}

static struct rseq *own_area(void)
{
	char *thread;

	__asm__("mov %%fs:0, %0" : "=r"(thread));
	return (struct rseq *)(thread + *area_offset);
}

bool copy_is_revocable(void)
{
	return area_offset && (int32_t)own_area()->cpu_id >= 0;
}

/*
 * Around instructions whose registers keep their progress over a restart. The exchange is a fence:
 * either we see the revocation, or the daemon sees our CPU.
 */
#define SEQUENCE(body)                         \
	".pushsection .data\n"                 \
	".balign 32\n"                         \
	"9: .long 0, 0\n" /* struct rseq_cs */ \
	".quad 2f, 3f - 2f, 4f\n"              \
	".popsection\n"                        \
	"1: lea 9b(%%rip), %%rax\n"            \
	"mov %%rax, %[sequence]\n"             \
	"2: mov %[own_cpu], %%eax\n"           \
	"xchg %%eax, %[cpu]\n"                 \
	"cmp %[claimed], %[ticket]\n"          \
	"jne 3f\n" body "3: jmp 5f\n"          \
	".long %c[signature]\n"                \
	"4: jmp 1b\n"                          \
	"5:"
#define SEQUENCE_OUTPUTS [sequence] "=m"(area->rseq_cs), [cpu] "=m"(slot->cpu)
#define SEQUENCE_INPUTS                                                                  \
	[own_cpu] "m"(area->cpu_id), [ticket] "m"(slot->ticket), [claimed] "r"(claimed), \
		[signature] "i"(RSEQ_SIGNATURE)

/* Whole cache lines, while a negative index rises to 0. */
#define STREAM_LINES                               \
	"jmp 7f\n"                                 \
	"6: .irp at, 0, 16, 32, 48\n"              \
	"movdqu \\at(%[from], %[index]), %%xmm0\n" \
	"movntdq %%xmm0, \\at(%[to], %[index])\n"  \
	".endr\n"                                  \
	"add $64, %[index]\n"                      \
	"7: test %[index], %[index]\n"             \
	"jnz 6b\n"                                 \
	"sfence\n"
#define LINE 64

void copy_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			uint64_t claimed)
{
	struct rseq *area = own_area();

	__asm__ volatile(SEQUENCE("rep movsb\n")
			 : "+D"(to), "+S"(from), "+c"(length), SEQUENCE_OUTPUTS:SEQUENCE_INPUTS
			 : "rax", "cc", "memory");
}

/* The part of a copy that fills whole lines of its target. */
struct lines {
	size_t start, end;
};

static struct lines lines_of(const void *to, size_t length)
{
	size_t start = MIN(-(uintptr_t)to % LINE, length);

	return (struct lines){ start, length - (length - start) % LINE };
}

void stream_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			  uint64_t claimed)
{
	struct lines lines = lines_of(to, length);
	size_t index = lines.start - lines.end;
	const char *from_end = (const char *)from + lines.end;
	char *to_end = (char *)to + lines.end;
	struct rseq *area = own_area();

	copy_while_claimed(to, from, lines.start, slot, claimed);
	__asm__ volatile(SEQUENCE(STREAM_LINES)
			 : [index] "+&r"(index), SEQUENCE_OUTPUTS
			 : [to] "r"(to_end), [from] "r"(from_end), SEQUENCE_INPUTS
			 : "rax", "xmm0", "cc", "memory");
	copy_while_claimed(to_end, from_end, length - lines.end, slot, claimed);
}

void stream_to_stage(void *to, const void *from, size_t length)
{
	struct lines lines = lines_of(to, length);
	size_t index = lines.start - lines.end;
	const char *from_end = (const char *)from + lines.end;
	char *to_end = (char *)to + lines.end;

	memcpy(to, from, lines.start);
	__asm__ volatile(STREAM_LINES
			 : [index] "+&r"(index)
			 : [to] "r"(to_end), [from] "r"(from_end)
			 : "xmm0", "cc", "memory");
	memcpy(to_end, from_end, length - lines.end);
}

#else

bool copy_is_revocable(void)
{
	return false;
}

void copy_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			uint64_t claimed)
{
}

void stream_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			  uint64_t claimed)
{
}

void stream_to_stage(void *to, const void *from, size_t length)
{
	memcpy(to, from, length);
}

#endif
