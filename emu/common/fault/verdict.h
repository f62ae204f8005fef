/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

/* Also the exit status of `softhfi path`, where 1 and 2 mean what they always do. */
enum path_verdict {
	PATH_ARRIVES = 0,
	PATH_NOT_ACTIVE = 3,
	PATH_NO_ROUTE = 4,
	PATH_LOOP = 5,
	PATH_PKEY = 6,
	PATH_MTU = 7,
	PATH_FAULT = 8,
};
