/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What a host sees of its adapters: a tree of plain files under hosts/N in the fabric directory,
 * into which the shim redirects /sys and /dev. It is made when the host is first used.
 */
#pragma once

#include "emu/common/topo/topology.h"

struct daemon;
struct node;
struct port;
struct sysfs_tree;

/* A directory of a host's tree. It comes into being with its first file. */
struct sysfs_dir {
	struct sysfs_tree *tree;
	char path[192];
};

PRINTF_LIKE(2, 3)
struct sysfs_dir sysfs_subdir(const struct sysfs_dir *dir, const char *format, ...);

/* Writes a value and a newline, atomically and only if it changed. `name` may hold slashes. */
PRINTF_LIKE(3, 4)
void sysfs_file(const struct sysfs_dir *dir, const char *name, const char *format, ...);
void sysfs_binary(const struct sysfs_dir *dir, const char *name, const void *data, size_t size);
void sysfs_mkdir(const struct sysfs_dir *dir, const char *name);
void sysfs_link(const struct sysfs_dir *dir, const char *name, const struct sysfs_dir *target);
/* A link to a path of the machine's. */
PRINTF_LIKE(3, 4)
void sysfs_link_out(const struct sysfs_dir *dir, const char *name, const char *format, ...);
/* Removes a file, a link, or a directory that holds only those. */
void sysfs_remove(const struct sysfs_dir *dir, const char *name);

struct sysfs_host {
	struct daemon *daemon;
	uint32_t number;
	struct sysfs_dir root; /* stands for "/" */
	struct sysfs_dir parameters; /* /sys/module/hfi1/parameters */
};

struct sysfs_adapter {
	const struct sysfs_host *host;
	struct node *node;
	uint32_t unit;
	const char *name; /* "hfi1_0" */
	struct sysfs_dir pci; /* the PCI function: /sys/class/infiniband/hfi1_0/device */
	struct sysfs_dir device; /* /sys/class/infiniband/hfi1_0 */
};

/*
 * Adds a device as the kernel does: the directory PARENT/CLASS/NAME, which it returns, and a link
 * in /sys/class/CLASS. The parent is an adapter's `pci`, or sys/devices/virtual under a host's root.
 */
struct sysfs_dir sysfs_class_device(const struct sysfs_dir *parent, const char *class,
				    const char *name);

/*
 * The same with `dev`, `uevent` and /dev/NODE. Its name is the last component of `node`.
 *
 *	sysfs_char_device(&adapter->pci, "infiniband_verbs", "infiniband/uverbs0", 231, 192);
 */
struct sysfs_dir sysfs_char_device(const struct sysfs_dir *parent, const char *class,
				   const char *node, unsigned int major, unsigned int minor);

/*
 * REGISTER(sysfs_contributors, struct sysfs_contributor, uverbs) = { .adapter = describe };
 *
 * Each member is optional, and simply writes all its files whenever it is called.
 */
struct sysfs_contributor {
	void (*host)(const struct sysfs_host *host); /* when the tree is made */
	void (*adapter)(const struct sysfs_adapter *adapter); /* then, and at each refresh */
	/* Whenever a program opens a file in counters/ or hw_counters/. Most never look there. */
	void (*counters)(const struct sysfs_adapter *adapter);
	void (*idle_counters)(const struct sysfs_adapter *adapter); /* only the first time */
};

/*
 * Brings an adapter's files up to date, if its host has a tree. Port events do this by themselves;
 * call it for any other change that shows in a file, before announcing the change.
 */
void sysfs_refresh(struct daemon *daemon, struct node *node);
