// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "mad/core/responder.h"

__attribute__((weak)) enum mad_verdict sma_respond(struct mad_query *query)
{
	return MAD_PASS;
}

__attribute__((weak)) enum mad_verdict pma_respond(struct mad_query *query)
{
	return MAD_PASS;
}
