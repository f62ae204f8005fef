/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* node_desc, the one file of an adapter that can be written. */
#pragma once

#include "emu/shim/paths/resolve.h"

bool is_description(const struct path *path);

/* Returns as the `open` of a rule does. */
int description_open(const struct path *path, int flags);
