/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The steps of a scenario, as commands. */
#pragma once

#include <sys/types.h>

#include "emu/common/fault/scenario.h"

/* Whether the step's first words are these. `second` may be NULL. */
bool step_is(const struct step *step, const char *first, const char *second);

/* Runs a command in a child that ends with this process, and returns its pid or -1. */
pid_t step_spawn(int count, char **words, int out, int err);

/* The child's exit status, as a shell gives it. */
int step_await(pid_t child);

/*
 * Tries the steps that name nodes, ports and keys on a scratch copy of the fabric that they will
 * meet. Returns an enum status, having printed the error of the first that fails.
 */
int scenario_rehearse(const struct scenario *scenario, const char *file);
