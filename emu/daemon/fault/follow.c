// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/daemon/fault/follow.h"

#include "emu/daemon/daemon.h"
#include "emu/model/udp/inquiry.h"

struct journey {
	struct request *request;
	struct path_query query;
	path_handler *handler;
	bool returns;
	struct work start;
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

static void start(struct work *work)
{
	struct journey *journey = container_of(work, struct journey, start);
	struct cables *cables = daemon_cables(journey->request->daemon);
	struct path_query back = journey->query;

	back.from = journey->query.to;
	back.to = journey->query.from;
	inquiry_begin(&journey->there, cables, &journey->query);
	if (journey->returns)
		inquiry_begin(&journey->back, cables, &back);
}

static void release(struct request *request)
{
	struct journey *journey = request->state;

	model_cancel(request->daemon->model, &journey->start);
	inquiry_destroy(&journey->there);
	inquiry_destroy(&journey->back);
}

static struct journey *journey_new(struct request *request, const struct path_query *query,
				   path_handler *handler, bool returns)
{
	struct journey *journey = xmalloc(sizeof(*journey));

	*journey = (struct journey){
		request, *query, handler, returns, .start.run = start, .open = 1 + returns
	};
	journey->there = journey->back = (struct inquiry){ .done = hear_path, .owner = journey };
	request->state = journey;
	request->release = release;
	request->waits = true;
	return journey;
}

void follow_path(struct request *request, const struct path_query *query, path_handler *handler)
{
	start(&journey_new(request, query, handler, false)->start);
	if (request->waits && daemon_is_paused(request->daemon))
		request_refuse(request, "this path leads through another part, which a paused "
					"daemon cannot ask; run 'softhfi resume'");
}

void follow_round_trip(struct request *request, const struct path_query *query,
		       path_handler *handler)
{
	struct journey *journey = journey_new(request, query, handler, true);

	if (daemon_is_paused(request->daemon))
		model_defer(request->daemon->model, &journey->start);
	else
		start(&journey->start);
}
