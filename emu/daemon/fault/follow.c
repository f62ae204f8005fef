// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/fault/follow.h"

#include "emu/daemon/daemon.h"
#include "emu/model/udp/inquiry.h"

struct journey {
	struct request *request;
	path_handler *handler;
	bool returns;
	struct inquiry there, back;
	unsigned int open; /* of those two */
};

static void hear_path(void *owner)
{
	struct journey *journey = owner;

	if (--journey->open)
		return;
	journey->handler(journey->request, &journey->there.path,
			 journey->returns ? &journey->back.path : NULL);
	request_go_on(journey->request);
}

static void release(struct request *request)
{
	struct journey *journey = request->state;

	inquiry_destroy(&journey->there);
	inquiry_destroy(&journey->back);
}

void follow_path(struct request *request, const struct path_query *query, bool returns,
		 path_handler *handler)
{
	struct cables *cables = daemon_cables(request->daemon);
	struct journey *journey = xmalloc(sizeof(*journey));
	struct inquiry blank = { .done = hear_path, .owner = journey };
	struct path_query back = *query;

	*journey = (struct journey){ request, handler, returns, blank, blank, 1 + returns };
	request->state = journey;
	request->release = release;
	request->waits = true;
	back.from = query->to;
	back.to = query->from;
	inquiry_begin(&journey->there, cables, query);
	if (returns)
		inquiry_begin(&journey->back, cables, &back);
}
