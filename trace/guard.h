/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * libtraceevent trusts print formats: it divides by zero and follows any index. A guest writes its
 * own formats, and such a fault must not cost the reader the rest of the trace.
 */
#pragma once

#include <stdbool.h>

/*
 * Returns false if `work` faulted; what it had allocated is then lost. It takes over the signals
 * of faults for good, so it is for our own programs with one thread, and not for the shim.
 */
bool trace_guard(void (*work)(void *argument), void *argument);
