/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Between the model and a saved fabric (emu/common/topo/saved/format.h). */
#pragma once

#include "emu/common/topo/saved/format.h"
#include "emu/model/fault/fault.h"

/* What the daemon's services add to the model's own state. Lines are of `struct saved`. */
struct save_extras {
	const struct saved_key *keys;
	size_t key_count;
	const char *flows; /* one a line, or NULL */
	bool traffic;
};

/* The whole file, as `page->text`. It stops early once that is too large to load. */
void saved_write(struct page *page, const struct faults *faults, const struct save_extras *extras);

/* Gives a fabric that has just been built from a saved file its ports and switches as they were. */
void saved_restore(struct fabric *fabric);
