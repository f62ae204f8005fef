// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * Work that clients post in shared memory. Only files that rang recently are looked at, so idle
 * ones cost nothing.
 */
#include <sys/socket.h>

#include "emu/daemon/files.h"

/* Enough to empty any queue, yet a client that never stops posting cannot hold us. */
#define DRAIN_ROUNDS 256
#define WORK_PER_FILE 256
#define VAIN_LINGERS_MAX 12
#define SIGNAL_ATTEMPTS 1000

/* Puts the byte in the socket if items are pending and it is not there yet. */
static void signal_pending(struct open_file *file)
{
	uint32_t pending = file->page->pending;

	for (int i = 0; i < SIGNAL_ATTEMPTS && pending && !(pending & PENDING_SIGNALLED); i++) {
		if (atomic_compare_exchange_strong(&file->page->pending, &pending,
						   pending | PENDING_SIGNALLED)) {
			send(file->watch.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
			return;
		}
	}
}

/* A client that is busy with the file sees the count; the byte can wait until it goes quiet. */
static void post_pending(struct open_file *file)
{
	if (file->unposted)
		file->page->pending += file->unposted * PENDING_ONE;
	file->unposted = 0;
	if (!file->active || file->page->sleepers)
		signal_pending(file);
}

/* The count's cache line is the client's most of the time, so a turn's items go in together. */
void device_add_pending(struct device_file *base)
{
	struct open_file *file = open_file_of(base);

	file->unposted++;
	if (base->daemon->devices->serving != file)
		post_pending(file);
}

uint32_t device_pending(const struct device_file *file)
{
	return open_file_of(file)->page->pending / PENDING_ONE + open_file_of(file)->unposted;
}

static void activate(struct open_file *file)
{
	file->page->watched = true;
	if (!file->active)
		TAILQ_INSERT_TAIL(&file->base.daemon->devices->active, file, active_link);
	file->active = true;
}

static void deactivate(struct open_file *file)
{
	if (file->active)
		TAILQ_REMOVE(&file->base.daemon->devices->active, file, active_link);
	file->active = false;
}

void device_wake(struct device_file *file)
{
	activate(open_file_of(file));
}

void sources_heard(struct daemon *daemon, const uint32_t *ids, int count)
{
	struct devices *devices = daemon->devices;
	struct open_file *file;

	for (int i = 0; i < count; i++)
		if ((file = file_by_id(devices, ids[i])))
			activate(file);
	if (count < 0)
		TAILQ_FOREACH(file, &devices->files, link)
			if (file->base.type && file->page->watched)
				activate(file);
}

static bool serve(struct open_file *file)
{
	struct daemon *daemon = file->base.daemon;
	bool worked;

	daemon->devices->serving = file;
	worked = file->base.type->serve && file->base.type->serve(&file->base);
	if (worked) {
		file->last_work = daemon->model->now;
		model_run(daemon->model, WORK_PER_FILE);
	}
	daemon->devices->serving = NULL;
	post_pending(file);
	return worked;
}

/* Work posted just before the client could see that we stopped watching needs a last look. */
static bool retire(struct open_file *file)
{
	deactivate(file);
	file->page->watched = false;
	atomic_thread_fence(memory_order_seq_cst);
	if (serve(file))
		activate(file);
	return !file->active;
}

static bool should_linger(struct open_file *file)
{
	const struct device_type *type = file->base.type;

	if (!file->lingering && file->lingers_to_skip) {
		file->lingers_to_skip--;
		return false;
	}
	if (file->base.daemon->model->now - file->last_work < type->linger_ns)
		return true;
	if (file->lingering && type->lingers_if_useful) {
		file->lingers_in_vain = MIN(file->lingers_in_vain + 2, VAIN_LINGERS_MAX);
		file->lingers_to_skip = BIT(file->lingers_in_vain / 2) - 2;
	}
	return false;
}

static enum sources_state visit(struct open_file *file, bool may_linger)
{
	if (serve(file)) {
		file->lingers_in_vain -= file->lingering && file->lingers_in_vain;
		file->lingering = false;
		return SOURCES_BUSY;
	}
	file->lingering = may_linger && should_linger(file);
	if (file->lingering)
		return SOURCES_LINGERING;
	return retire(file) ? SOURCES_QUIET : SOURCES_BUSY;
}

enum sources_state sources_serve(struct daemon *daemon, bool may_linger)
{
	enum sources_state state = SOURCES_QUIET;

	TAILQ_FOREACH_SAFE(file, &daemon->devices->active, active_link) {
		enum sources_state own = visit(file, may_linger);

		state = MAX(state, own);
	}
	/* The last file may have woken another. */
	return state == SOURCES_QUIET && !TAILQ_EMPTY(&daemon->devices->active) ? SOURCES_BUSY :
										  state;
}

void source_drain(struct open_file *file)
{
	for (int round = 0; round < DRAIN_ROUNDS && serve(file); round++)
		activate(file);
}

void source_remove(struct open_file *file)
{
	deactivate(file);
	timer_stop(file->base.daemon->model, &file->tick);
}

/* Ticks fall on multiples of the period, so that one wake-up serves all files. */
static void set_tick(struct open_file *file)
{
	struct model *model = file->base.daemon->model;

	timer_start(model, &file->tick, file->tick_period - model->now % file->tick_period);
}

static void tick(struct timer *timer)
{
	struct open_file *file = container_of(timer, struct open_file, tick);

	set_tick(file);
	if (!file->active && serve(file))
		activate(file);
}

void device_tick(struct device_file *base, uint64_t period_ns)
{
	struct open_file *file = open_file_of(base);

	file->tick.fire = tick;
	file->tick_period = period_ns;
	if (period_ns)
		set_tick(file);
	else
		timer_stop(base->daemon->model, &file->tick);
}
