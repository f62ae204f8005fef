/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Names that were probably meant to be another. */
#pragma once

#include "emu/common/topo/map.h"

/*
 * Two names are alike if they differ in letter case, punctuation, leading zeros and at most one
 * slip of a letter. A difference in digits alone is none: that is how nodes are told apart.
 */
void spelling_add(struct topo_map **dictionary, const char *name, int value);

/* The value of a name that is alike, other than `except`, or -1. */
int spelling_find(struct topo_map *dictionary, const char *name, int except);
