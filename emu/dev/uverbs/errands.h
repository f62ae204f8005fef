/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What errands need of the system: the `wake` and `is_halted` of struct context_ops. */
#pragma once

#include "hfi/driver/verbs/verbs.h"

void errands_wake(struct context *context);
bool process_is_halted(pid_t pid);
