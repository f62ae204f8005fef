/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* trace.dat, version 6, as trace-cmd and KernelShark read it. */
#pragma once

#include "trace/session.h"

/* Parts of the file that tracefs and /proc serve too. */
extern const char trace_header_page[];
extern const char trace_header_event[];
extern const char trace_kallsyms[];
void trace_print_cmdlines(FILE *out, const struct trace_session *session);

/*
 * Returns 0 or a negative errno; an earlier file stays whole on failure. `dated` has readers show
 * the time of day, which lines up files from several machines.
 */
int trace_dat_save(struct trace_session *session, const char *path, bool dated);
