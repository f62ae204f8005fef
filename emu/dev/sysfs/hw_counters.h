/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the writers of hw_counters/ share. */
#pragma once

#include "emu/dev/sysfs/sysfs.h"
#include "mad/node/node.h"

#define HW_NAME_SIZE 64

struct hw_counter_reader {
	void (*take)(struct hw_counter_reader *reader, const char *name, uint64_t value);
};

/* A port's counters that move, and those that do not. */
void hw_read_port(struct hw_counter_reader *reader, const struct port *port);
void hw_read_idle_port(struct hw_counter_reader *reader);

/* A reader that makes a file of each. */
struct hw_counter_files {
	struct hw_counter_reader reader;
	struct sysfs_dir dir;
};

/* In a port's directory or, for NULL, the device's. */
struct hw_counter_files hw_counter_files(const struct sysfs_adapter *adapter,
					 const struct port *port);

/* Gives `pattern` with the number in place of its '#', if it has one. */
const char *hw_counter_name(char name[HW_NAME_SIZE], const char *pattern, unsigned int number);
