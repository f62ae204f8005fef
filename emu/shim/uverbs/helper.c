// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "emu/shim/uverbs/helper.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>

#include "emu/abi/task_state.h"
#include "emu/shim/core/pages.h"
#include "emu/shim/memory/memory.h"
#include "hfi/driver/verbs/shared.h"

#define LONELINESS_CHECK_NS (200 * NS_PER_MS)

struct runner {
	struct runner *next;
	struct shim_file *file;
	struct shared_tables *tables;
	pthread_t thread;
	atomic_bool stopping;
};

/* A forked child has none of the threads, and starts afresh. */
static struct {
	_Atomic pid_t pid; /* of the process that all this is about */
	pthread_mutex_t lock; /* for the list */
	struct runner *runners;
	_Atomic int alive;
	_Atomic int busy; /* with an atomic */
	atomic_bool starter_left;
} crew;

static pthread_key_t starter_key;
static int setup_error;
/* A helper may be the one to close its file, which frees all that it works with. */
static _Thread_local __attribute__((tls_model("initial-exec"))) bool dismissed;

static void ring_bell(struct runner *runner)
{
	runner->tables->errands.bell++;
	syscall(SYS_futex, &runner->tables->errands.bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static bool run_atomic(struct runner *runner)
{
	struct errand_ring *ring = &runner->tables->errands;
	struct errand_order order;
	uint64_t serial;

	if (!errand_peek(ring, &serial, &order) || errand_is_copy(&order) ||
	    order.runner != crew.pid)
		return false;
	/* A fault would kill the program, where hardware would have used the pinned page. */
	if (!memory_freeze())
		return true;
	crew.busy++;
	if (pages_accessible((void *)(uintptr_t)order.address, sizeof(uint64_t), true))
		errand_run_atomic(ring, serial, &order);
	else
		errand_move(ring, serial, ERRAND_POSTED, ERRAND_RETURNED);
	crew.busy--;
	memory_thaw();
	shim_ring(runner->file);
	return true;
}

/* Another process may keep the context, and our regions with it. */
static void resign(struct shared_tables *tables)
{
	for (uint32_t handle = 0; handle < MIN(tables->handle_count, MAX_HANDLES); handle++) {
		struct shared_object *object = shared_find(tables, handle, OBJECT_MR);

		if (object && object->mr.runner == crew.pid)
			object->mr.runner = 0;
	}
}

/* A process ends with its last thread, and ours must not count. A leader stays as a zombie. */
static bool program_has_ended(void)
{
	struct task_state leader = task_state_read("/proc/self/stat");

	return leader.state == 'Z' && leader.threads == 1 + crew.alive;
}

/* False if there is nobody left to work for. */
static bool sleep_until_rung(struct errand_ring *ring, uint32_t rung)
{
	static const struct timespec interval = { .tv_nsec = LONELINESS_CHECK_NS };
	bool timed_out;

	ring->sleepers++;
	timed_out = syscall(SYS_futex, &ring->bell, FUTEX_WAIT, rung,
			    crew.starter_left ? &interval : NULL, NULL, 0) &&
		    errno == ETIMEDOUT;
	ring->sleepers--;
	return !timed_out || !program_has_ended();
}

/* One atomic is soon followed by another, and waking up costs more than the wait. */
static void *run(void *argument)
{
	struct runner *runner = argument;
	struct errand_ring *ring = &runner->tables->errands;
	uint64_t since = 0;
	bool lingers = false;

	for (uint32_t rung = ring->bell; !runner->stopping; rung = ring->bell) {
		if (run_atomic(runner)) {
			since = 0;
			lingers = true;
		} else if (uverbs_run_copy(runner->file->state)) {
			lingers = false;
		} else if (!(lingers = lingers && shim_spin(&since)) &&
			   !sleep_until_rung(ring, rung)) {
			break;
		}
		if (dismissed)
			break;
	}
	if (!dismissed)
		resign(runner->tables);
	crew.alive--;
	return NULL;
}

/* While a thread that started a runner lives, the program has not ended, and runners just sleep. */
static void note_starter_left(void *unused)
{
	if (crew.pid != getpid())
		return;
	pthread_mutex_lock(&crew.lock);
	crew.starter_left = true;
	for (struct runner *runner = crew.runners; runner; runner = runner->next)
		ring_bell(runner);
	pthread_mutex_unlock(&crew.lock);
}

static void reset_crew(void)
{
	crew = (__typeof__(crew)){ getpid(), PTHREAD_MUTEX_INITIALIZER };
}

static void set_up(void)
{
	reset_crew();
	setup_error = pthread_key_create(&starter_key, note_starter_left) ?:
			      pthread_atfork(NULL, NULL, reset_crew);
}

static struct runner **find_runner(const struct shim_file *file)
{
	struct runner **link = &crew.runners;

	while (*link && (*link)->file != file)
		link = &(*link)->next;
	return link;
}

/* The program's signals are for its own threads. */
static int start_thread(struct runner *runner)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_setspecific(starter_key, &crew) ?:
			pthread_create(&runner->thread, NULL, run, runner);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		return -ENOMEM;
	crew.alive++;
	pthread_setname_np(runner->thread, "softhfi");
	return 0;
}

static int add_runner(struct shim_file *file)
{
	struct runner *runner = calloc(1, sizeof(*runner));
	int error;

	if (!runner)
		return -ENOMEM;
	runner->file = file;
	runner->tables = ((struct mapping *)file->state)->tables;
	error = start_thread(runner);
	if (error)
		free(runner);
	else
		*find_runner(file) = runner;
	return error;
}

int uverbs_start_helper(struct shim_file *file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int error;

	pthread_once(&once, set_up);
	if (setup_error)
		return -ENOMEM;
	/* _Fork() runs no handlers. */
	if (crew.pid != getpid())
		reset_crew();
	pthread_mutex_lock(&crew.lock);
	error = *find_runner(file) ? 0 : add_runner(file);
	pthread_mutex_unlock(&crew.lock);
	return error;
}

void uverbs_stop_helper(struct shim_file *file)
{
	struct runner **link, *runner;

	if (!crew.pid || crew.pid != getpid())
		return;
	pthread_mutex_lock(&crew.lock);
	link = find_runner(file);
	runner = *link;
	if (runner)
		*link = runner->next;
	pthread_mutex_unlock(&crew.lock);
	if (!runner)
		return;
	runner->stopping = true;
	ring_bell(runner);
	/* This fails harmlessly in the runner itself, which as the last thread runs exit(). */
	pthread_join(runner->thread, NULL);
	dismissed = pthread_equal(runner->thread, pthread_self());
	free(runner);
}

void uverbs_settle_atomics(void)
{
	while (crew.busy && crew.pid == getpid())
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = 1 }, NULL);
}

void uverbs_offer_atomics(struct shared_tables *tables, uint32_t mr_handle)
{
	struct shared_object *object = shared_find(tables, mr_handle, OBJECT_MR);

	if (object)
		object->mr.runner = crew.pid;
}
