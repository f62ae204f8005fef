/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include "trace/base/util.h"

/* Reads a whole text as a decimal or 0x number no greater than `max`. */
bool number_from_text(const char *text, uint64_t max, uint64_t *value);
