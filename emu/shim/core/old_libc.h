/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the headers of glibc 2.28 and Linux 4.18, as in RHEL 8, do not know of a newer kernel. */
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

#if __has_include(<linux/openat2.h>)
#include <linux/openat2.h>
#else
#define RESOLVE_BENEATH 0x08
#define RESOLVE_IN_ROOT 0x10
struct open_how {
	unsigned long long flags, mode, resolve;
};
#endif

#if !__GLIBC_PREREQ(2, 34)
#define CLOSE_RANGE_UNSHARE (1U << 1)
#define CLOSE_RANGE_CLOEXEC (1U << 2)
int close_range(unsigned int first, unsigned int last, int flags);
#endif

/* From 424 on, system calls have the same numbers on x86-64, Arm, POWER and RISC-V. */
#ifndef SYS_fsopen
#define SYS_open_tree 428
#define SYS_move_mount 429
#define SYS_fsopen 430
#define SYS_fspick 433
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif
#ifndef SYS_openat2
#define SYS_openat2 437
#endif
#ifndef SYS_pidfd_getfd
#define SYS_pidfd_getfd 438
#endif
#ifndef SYS_faccessat2
#define SYS_faccessat2 439
#endif
#ifndef SYS_mount_setattr
#define SYS_mount_setattr 442
#endif

/* Our own version of a function that libc lacks, or NULL. */
void *old_libc_stand_in(const char *name);
