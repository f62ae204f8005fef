/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The folders of the machine that a guest sees, each at its own path. */
#pragma once

#include "tools/guest/guest.h"

struct share {
	char *path;
	bool writable;
	bool cached; /* it hardly changes while a guest runs */
};

struct shares {
	struct share *list; /* parents first */
	size_t count;
};

struct shares shares_of(const struct guest *guest);
void shares_free(struct shares *shares);

/* Whether a guest can have a folder, whose path has no links, mounted at that path. */
bool share_is_possible(const char *path);
