/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Narrows a trace to some MADs. */
#pragma once

#include "tools/core/command.h"
#include "trace/reader.h"

#define MAD_OPTIONS                                                                                \
	{ "class", 0, "CLASS", "Only MADs of this class: a name such as SubnAdm, or a number." },  \
		{ "attribute", 0, "ATTRIBUTE",                                                     \
		  "Only MADs with this attribute, by name or number." },                           \
		{ "tid", 0, "TID", "Only MADs with this transaction ID. Its lower half counts." }, \
	{                                                                                          \
		"status", 0, "STATUS", "Only MADs with this status: a number, error or timeout."   \
	}

struct mad_choice;

/* Leaves *choice NULL if the call has none of those options. Returns an enum status. */
int mad_choice_read(const struct call *call, struct mad_choice **choice);
void mad_choice_free(struct mad_choice *choice);

/* Give it every record, in order. */
bool mad_choice_takes(struct mad_choice *choice, const struct trace_record *record);
