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

/* The exchange is a fence: either we see the revocation, or the daemon sees our CPU. */
void copy_while_claimed(void *to, const void *from, size_t length, struct errand_slot *slot,
			uint64_t claimed)
{
	struct rseq *area = own_area();

	__asm__ volatile(".pushsection .data\n"
			 ".balign 32\n"
			 "9: .long 0, 0\n" /* struct rseq_cs */
			 ".quad 2f, 3f - 2f, 4f\n"
			 ".popsection\n"
			 "1: lea 9b(%%rip), %%rax\n"
			 "mov %%rax, %[sequence]\n"
			 "2: mov %[own_cpu], %%eax\n"
			 "xchg %%eax, %[cpu]\n"
			 "cmp %[claimed], %[ticket]\n"
			 "jne 3f\n"
			 "rep movsb\n" /* its registers keep the progress over a restart */
			 "3: jmp 5f\n"
			 ".long %c[signature]\n"
			 "4: jmp 1b\n"
			 "5:"
			 : "+D"(to), "+S"(from),
			   "+c"(length), [sequence] "=m"(area->rseq_cs), [cpu] "=m"(slot->cpu)
			 : [own_cpu] "m"(area->cpu_id), [ticket] "m"(slot->ticket),
			   [claimed] "r"(claimed), [signature] "i"(RSEQ_SIGNATURE)
			 : "rax", "cc", "memory");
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

#endif
