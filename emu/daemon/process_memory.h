/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Another process's memory, by process_vm_*() or, where those are refused, by its /proc/self/mem. */
#pragma once

#include "emu/daemon/device.h"

/*
 * That of a process that holds the file, until it exits or execs. `guard` is as in struct call_open.
 * Takes over `mem_fd`, which may be -1.
 */
struct client_memory *process_memory_open(const struct device_file *file, pid_t pid, uint64_t guard,
					  int mem_fd);
bool process_memory_has_ended(struct client_memory *memory);
/* False, too, once the process has ended. */
bool process_memory_has_guard(struct client_memory *memory, uint64_t guard);
void process_memory_close(struct client_memory *memory);

/* As the kernel's capable(), for which the root of a container is nobody. */
bool process_is_capable(pid_t pid, unsigned int capability);
