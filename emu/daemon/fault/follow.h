/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Requests whose reply depends on a path, which other parts may have to be asked about. */
#pragma once

#include "emu/daemon/control/control.h"
#include "emu/model/fault/path.h"

/* Fills in the request's result. `back` is NULL unless the path `returns`. */
typedef void path_handler(struct request *request, const struct path *there,
			  const struct path *back);

void follow_path(struct request *request, const struct path_query *query, bool returns,
		 path_handler *handler);
