/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* What a Set changed, field by field. */
#pragma once

#include "mad/events/compact.h"

/* `record` is a softhfi_mad:mad_change. Prints, for example, " port 1: lid 0 -> 5, lmc 0 -> 1". */
void mad_print_change(FILE *out, const struct mad_summary *mad, const struct trace_record *record);
