/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * A path through several parts. Only a node's own part knows its faults and what a manager wrote,
 * so each is asked in turn to take the steps through its nodes. The questions travel beside the
 * cables: no fault strikes them and no counter sees them.
 */
#pragma once

#include "emu/model/fault/path.h"
#include "emu/model/udp/cables.h"

struct inquiry {
	struct path path;
	void (*done)(void *owner);
	void *owner;
	struct trunk *trunk; /* to the part whose answer it awaits, or NULL */
	TAILQ_ENTRY(inquiry) link;
};

/* Calls `done` when the path has ended, which may be at once. Without parts, `cables` is NULL. */
void inquiry_begin(struct inquiry *inquiry, struct cables *cables, const struct path_query *query);
/* Frees the path, and abandons it if it has not ended. Harmless if the inquiry has not begun. */
void inquiry_destroy(struct inquiry *inquiry);

/* A paused part hears no answer, so its paths end where they would have to ask. */
void inquiries_pause(struct cables *cables, bool paused);
