/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Requests whose reply depends on a path, which other parts may have to be asked about. */
#pragma once

#include "emu/daemon/control/control.h"
#include "emu/model/fault/path.h"

/* Fills in the request's result. `back` is NULL unless it was asked for. */
typedef void path_handler(struct request *request, const struct path *there,
			  const struct path *back);

/* For a command. A paused fabric refuses it if another part would have to be asked. */
void follow_path(struct request *request, const struct path_query *query, path_handler *handler);

/* For a program. It waits while the fabric is paused, as its packets would. */
void follow_round_trip(struct request *request, const struct path_query *query,
		       path_handler *handler);
