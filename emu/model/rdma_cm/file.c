// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* Open files, the ids that they hold, and their queues of events. */
#include "emu/model/rdma_cm/id.h"
#include "mad/sa/multicast.h"

#define MAX_LOAD (1U << 17)

static void hear_removal(struct port_listener *listener, struct port *port, enum port_event event);

struct ucma *ucma_new(struct fabric *fabric, bool privileged)
{
	struct ucma *ucma = xmalloc(sizeof(*ucma));

	*ucma = (struct ucma){ fabric, privileged, { ucma_take_request }, { hear_removal } };
	LIST_INSERT_HEAD(&fabric->model.listeners, &ucma->removals, link);
	return ucma;
}

void ucma_free(struct ucma *ucma)
{
	LIST_REMOVE(&ucma->removals, link);
	free(ucma);
}

struct ucma_file *ucma_open(struct ucma *ucma, uint32_t host, void (*readable)(void *owner),
			    void *owner)
{
	struct ucma_file *file = xmalloc(sizeof(*file));

	*file = (struct ucma_file){ ucma, host, model_random(&ucma->fabric->model),
				    .readable = readable, .owner = owner };
	TAILQ_INIT(&file->ids);
	TAILQ_INIT(&file->events);
	return file;
}

bool file_is_full(const struct ucma_file *file)
{
	return file->load >= MAX_LOAD;
}

static void enqueue(struct ucma_file *file, struct ucma_event *event)
{
	TAILQ_INSERT_TAIL(&file->events, event, link);
	file->load++;
	if (!file->signalled) {
		file->signalled = true;
		file->readable(file->owner);
	}
}

static void dequeue(struct ucma_file *file, struct ucma_event *event)
{
	TAILQ_REMOVE(&file->events, event, link);
	file->load--;
}

static void event_free(struct ucma_file *file, struct ucma_event *event)
{
	dequeue(file, event);
	event->id->events_queued--;
	free(event);
}

struct ucma_event *event_post(struct ucma_id *id, enum ucma_event_type type, int status)
{
	struct ucma_event *event = xcalloc(1, sizeof(*event));

	event->id = id;
	event->response.uid = id->uid;
	event->response.id = id->number;
	event->response.event = type;
	event->response.status = status;
	id->events_queued++;
	enqueue(id->file, event);
	return event;
}

int event_take(struct ucma_file *file, struct rdma_ucm_event_resp *response)
{
	struct ucma_event *event = TAILQ_FIRST(&file->events);

	if (!event)
		return -EAGAIN;
	*response = event->response;
	event->id->events_reported++;
	if (event->group)
		event->group->events_reported++;
	if (event->child) {
		event->child->unannounced = false;
		event->id->backlog++;
	}
	event_free(file, event);
	return 0;
}

void events_withdraw_group(struct ucma_group *group)
{
	struct ucma_file *file = group->id->file;

	TAILQ_FOREACH_SAFE(event, &file->events, link)
		if (event->group == group)
			event_free(file, event);
}

struct ucma_id *id_find(struct ucma *ucma, uint32_t number)
{
	struct ucma_id *id;

	HASH_FIND(hh, ucma->ids, &number, sizeof(number), id);
	return id;
}

uint32_t ucma_next_number(struct ucma *ucma)
{
	do
		ucma->last_number++;
	while (id_find(ucma, ucma->last_number) || group_find(ucma, ucma->last_number));
	return ucma->last_number;
}

static void join_file(struct ucma_id *id, struct ucma_file *file)
{
	id->file = file;
	file->load += 1 + id->group_count;
	TAILQ_INSERT_TAIL(&file->ids, id, file_link);
}

static void leave_file(struct ucma_id *id)
{
	id->file->load -= 1 + id->group_count;
	TAILQ_REMOVE(&id->file->ids, id, file_link);
}

struct ucma_id *id_new(struct ucma_file *file, uint16_t space, uint8_t qp_type)
{
	struct ucma_id *id = xcalloc(1, sizeof(*id));

	id->number = ucma_next_number(file->ucma);
	id->space = space;
	id->qp_type = qp_type;
	id->ack_timeout = -1;
	id->family_only = -1;
	TAILQ_INIT(&id->groups);
	join_file(id, file);
	HASH_ADD(hh, file->ucma->ids, number, sizeof(id->number), id);
	return id;
}

/* Gives up all that the id holds on the fabric and in its host's port spaces. */
static void id_close(struct ucma_id *id)
{
	struct ucma_group *group;

	TAILQ_FOREACH(group, &id->groups, link) {
		sa_leave(group->member);
		group->member = NULL;
	}
	if (id->connection)
		cm_close(id->connection);
	id->connection = NULL;
	ipoib_cancel(&id->lookup);
	sa_cancel(&id->route_query);
	id_unbind(id);
}

/* As in Linux, a listener on every adapter is not told, and goes on with the others. */
static void hear_removal(struct port_listener *listener, struct port *port, enum port_event event)
{
	struct ucma *ucma = container_of(listener, struct ucma, removals);

	if (event != PORT_EVENT_REMOVED)
		return;
	for (struct ucma_id *id = ucma->ids; id; id = id->hh.next) {
		if (id->port != port || id->state == ID_REMOVED)
			continue;
		id->state = ID_REMOVED;
		id_close(id);
		if (id->uid)
			event_post(id, EVENT_DEVICE_REMOVAL, 0);
	}
}

static void id_free(struct ucma_id *id)
{
	TAILQ_FOREACH_SAFE(group, &id->groups, link)
		group_leave(group);
	if (id->state != ID_REMOVED)
		id_close(id);
	leave_file(id);
	HASH_DEL(id->file->ucma->ids, id);
	free(id);
}

/* A listener takes with it the requests that the program has not seen. */
void id_destroy(struct ucma_id *id)
{
	TAILQ_FOREACH_SAFE(event, &id->file->events, link) {
		if (!id->events_queued)
			break;
		if (event->id != id)
			continue;
		if (event->child)
			id_free(event->child);
		event_free(id->file, event);
	}
	id_free(id);
}

void id_migrate(struct ucma_id *id, struct ucma_file *file)
{
	struct ucma_file *old = id->file;

	if (old == file)
		return;
	leave_file(id);
	join_file(id, file);
	TAILQ_FOREACH_SAFE(event, &old->events, link) {
		if (event->id != id)
			continue;
		dequeue(old, event);
		enqueue(file, event);
		if (event->child) {
			leave_file(event->child);
			join_file(event->child, file);
		}
	}
}

void ucma_close(struct ucma_file *file)
{
	TAILQ_FOREACH_SAFE(event, &file->events, link)
		event_free(file, event);
	TAILQ_FOREACH_SAFE(id, &file->ids, file_link)
		id_free(id);
	free(file);
}
