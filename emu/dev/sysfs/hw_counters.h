/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What the writers of hw_counters/ share. */
#pragma once

#include "emu/dev/sysfs/sysfs.h"
#include "mad/node/node.h"

#define HW_NAME_SIZE 64

/* A port's directory or, for NULL, the device's. */
struct sysfs_dir hw_counters_dir(const struct sysfs_adapter *adapter, const struct port *port);

/* Gives `pattern` with the number in place of its '#', if it has one. */
const char *hw_counter_name(char name[HW_NAME_SIZE], const char *pattern, unsigned int number);
