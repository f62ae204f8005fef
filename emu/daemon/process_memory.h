/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Another process's memory, by process_vm_*() or, where those are refused, by its /proc/self/mem. */
#pragma once

#include "emu/daemon/device.h"

/* That of the file's opener, until it exits or execs. Takes over `mem_fd`, which may be -1. */
struct client_memory *process_memory_open(const struct device_file *file, int mem_fd);
void process_memory_close(struct client_memory *memory);
