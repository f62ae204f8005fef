// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* libsofthfi-trace: the tracing of an application, alone or as part of a fabric. */
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/control.h"
#include "trace/dat.h"
#include "trace/map.h"
#include "trace/source.h"
#include "trace/writer.h"

#define RING_BYTES_DEFAULT (1 << 20)
#define ENDED_PROGRAMS_KEPT 64

struct thread {
	struct trace_ring_writer writer;
	struct trace_task task;
	char name[16];
	bool in_use; /* the ring of a thread that has ended goes to the next new one */
	bool parents; /* after fork(): the parent still writes this shared ring */
	SLIST_ENTRY(thread) link;
};

static struct {
	pthread_mutex_t lock;
	pthread_key_t key;
	struct trace_settings *settings;
	char folder[PATH_MAX]; /* our source in a fabric's trace, or empty */
	struct trace_session *own; /* this process's rings and tasks, for trace_save() */
	SLIST_HEAD(, thread) threads;
	pid_t saver; /* the process that writes SOFTHFI_TRACE_FILE at exit */
} program = { .lock = PTHREAD_MUTEX_INITIALIZER };

static __thread const struct trace_task *self;

static void remove_old_programs(const struct trace_session *fabric)
{
	char path[PATH_MAX];

	for (size_t i = 1; i + ENDED_PROGRAMS_KEPT <= fabric->source_count; i++)
		if (!trace_map_in_use(trace_path(path, fabric->sources[i]->path, TRACE_SETTINGS)))
			trace_source_remove(fabric->sources[i]->path);
}

/* An event that the fabric's trace knows already keeps the switch and filter it has there. */
static void inherit_event(const struct trace_session *fabric, const struct trace_event *event)
{
	for (size_t i = 0; i < fabric->format_count; i++) {
		const struct trace_format *format = fabric->formats[i];

		if (trace_format_describes(format, event)) {
			program.settings->enabled[event->id] = trace_is_enabled(fabric, format);
			trace_settings_set_filter(program.settings, event->id,
						  trace_get_filter(fabric, format));
			return;
		}
	}
	program.settings->enabled[event->id] = !program.settings->all_off;
}

static void join_fabric(struct trace_session *fabric, const char *directory)
{
	char traces[PATH_MAX], name[64];

	if (trace_session_add_folder(fabric, trace_path(traces, directory, TRACE_FOLDER)))
		return;
	snprintf(name, sizeof(name), TRACE_PROGRAM_SOURCE "%lu-%d", monotonic_ns(), getpid());
	if (mkdir(trace_path(program.folder, traces, name), 0700) == 0)
		program.settings = trace_source_create(program.folder);
	if (!program.settings) {
		fprintf(stderr, "softhfi: cannot join the fabric's trace: %s\n", strerror(errno));
		program.folder[0] = '\0';
		return;
	}
	trace_copy_settings(program.settings, trace_main_settings(fabric));
	remove_old_programs(fabric);
}

static void add_late_event(const struct trace_event *event)
{
	FILE *formats = *program.folder ? trace_source_append(program.folder, TRACE_FORMATS) : NULL;

	if (formats) {
		trace_describe(formats, event);
		fclose(formats);
	}
	program.settings->enabled[event->id] = !program.settings->all_off;
}

static void lock(void)
{
	pthread_mutex_lock(&program.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&program.lock);
}

static void leave_parent(void)
{
	struct thread *thread;

	SLIST_FOREACH(thread, &program.threads, link) {
		thread->parents = *program.folder;
		thread->in_use = false;
	}
	self = NULL;
	pthread_setspecific(program.key, NULL);
	unlock();
}

static void end_thread(void *thread)
{
	lock();
	((struct thread *)thread)->in_use = false;
	self = NULL;
	unlock();
}

static void start_program(void)
{
	struct trace_session *fabric = trace_session_new();
	const char *directory = secure_getenv("SOFTHFI_DIR");

	if (directory && getenv("SOFTHFI_HOST"))
		join_fabric(fabric, directory);
	program.settings = program.settings ?: must_have(trace_settings_create(NULL));
	for (const struct trace_event *event = trace_first_event(); event; event = event->next)
		inherit_event(fabric, event);
	trace_source_publish(program.settings);
	trace_session_free(fabric);
	trace_on_register(add_late_event);
	program.own = trace_session_new();
	program.saver = getpid();
	pthread_key_create(&program.key, end_thread);
	pthread_atfork(lock, unlock, leave_parent);
}

static struct thread *new_thread(void)
{
	size_t bytes =
		trace_ring_parse_size(getenv("SOFTHFI_TRACE_SIZE") ?: "") ?: RING_BYTES_DEFAULT;
	struct thread *thread = xcalloc(1, sizeof(*thread));
	struct trace_ring ring = { 0 };
	int error =
		*program.folder ? trace_source_add_ring(program.folder, gettid(), bytes, &ring) : 0;

	if (error)
		fprintf(stderr, "softhfi: a thread is left out of the fabric's trace: %s\n",
			strerror(-error));
	if (!ring.pages)
		trace_ring_create(&ring, NULL, bytes);
	must_have(ring.pages);
	trace_writer_init(&thread->writer, program.settings, &ring);
	SLIST_INSERT_HEAD(&program.threads, thread, link);
	return thread;
}

static struct thread *idle_thread(void)
{
	struct thread *thread;

	SLIST_FOREACH(thread, &program.threads, link)
		if (!thread->in_use && !thread->parents)
			return thread;
	return new_thread();
}

static void name_thread(struct thread *thread)
{
	prctl(PR_GET_NAME, thread->name);
	thread->task = (struct trace_task){ &thread->writer.head,
					    trace_settings_pid_of(program.settings, gettid()),
					    thread->name };
	trace_session_add_task(program.own, thread->task.pid, thread->name);
	if (*program.folder)
		trace_source_name_task(program.folder, thread->task.pid, thread->name);
}

static __attribute__((noinline)) const struct trace_task *start_thread(void)
{
	int saved_errno = errno;

	lock();
	if (!program.settings)
		start_program();

	struct thread *thread = idle_thread();

	thread->in_use = true;
	name_thread(thread);
	pthread_setspecific(program.key, thread);
	unlock();
	errno = saved_errno;
	return self = &thread->task;
}

const struct trace_task *trace_self(void)
{
	return likely(self) ? self : start_thread();
}

int trace_save(const char *path)
{
	struct trace_session *session = trace_session_new();
	struct thread *thread;

	trace_self();
	lock();

	struct trace_source *source = trace_session_add_self(session, program.settings);

	SLIST_FOREACH(thread, &program.threads, link)
		trace_session_add_ring(session, source, &thread->writer.ring);
	for (size_t i = 0; i < program.own->task_count; i++)
		trace_session_add_task(session, program.own->tasks[i].pid,
				       program.own->tasks[i].name);
	unlock();

	int result = trace_dat_save(session, path, false);

	trace_session_free(session);
	errno = -result;
	return result ? -1 : 0;
}

__attribute__((destructor)) static void save_at_exit(void)
{
	const char *path = secure_getenv("SOFTHFI_TRACE_FILE");

	if (path && program.saver == getpid() && trace_save(path))
		fprintf(stderr, "softhfi: cannot write %s: %s\n", path, strerror(errno));
}
