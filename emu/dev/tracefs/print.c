// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* `trace` and `trace_pipe`. Printing takes long, so threads do it; they touch no model state. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "emu/dev/tracefs/tracefs.h"
#include "trace/stream.h"

#define THREADS_MAX 64

struct printing {
	struct trace_stream stream;
	struct trace_reader *reader;
};

static atomic_uint thread_count;

static void print_heading(FILE *out, const struct tracefs_node *node)
{
	struct trace_stats stats = trace_stats_of_cpu(node->session, node->cpu, node->cpu_count);

	fprintf(out,
		"# tracer: nop\n"
		"#\n"
		"# entries-in-buffer/entries-written: %" PRIu64 "/%" PRIu64 "   #P:%zu\n"
		"#\n"
		"#                                _-----=> irqs-off/BH-disabled\n"
		"#                               / _----=> need-resched\n"
		"#                              | / _---=> hardirq/softirq\n"
		"#                              || / _--=> preempt-depth\n"
		"#                              ||| / _-=> migrate-disable\n"
		"#                              |||| /     delay\n"
		"#           TASK-PID     CPU#  |||||  TIMESTAMP  FUNCTION\n"
		"#              | |         |   |||||     |         |\n",
		stats.entries, stats.entries + stats.overrun, node->session->cpu_count);
}

static void end_printing(struct printing *printing)
{
	fclose(printing->stream.out);
	trace_session_free(printing->stream.session);
	free(printing);
	thread_count--;
}

static void *print_records(void *argument)
{
	struct printing *printing = argument;

	trace_stream_run(&printing->stream, printing->reader);
	end_printing(printing);
	return NULL;
}

int tracefs_start_printing(const struct tracefs_node *node, bool *has_text)
{
	bool piped = node->file->records == RECORDS_PIPED;
	pthread_t thread;
	int ends[2];

	if (thread_count >= THREADS_MAX)
		return -EBUSY;
	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	/* What is in the pipe has left the ring, and is lost if the reader stops early. */
	if (piped)
		fcntl(ends[1], F_SETPIPE_SZ, TRACE_PAGE_SIZE);

	struct trace_session *session = tracing_open(node->tracing) ?: trace_session_new();
	struct printing *printing = xmalloc(sizeof(*printing));

	*printing = (struct printing){
		.stream = { session, must_have(fdopen(ends[1], "w")), TRACE_STYLE_FLAGS,
			    .follows = piped, .consumes = piped, .hides_loss = !piped },
		.reader = trace_reader_of_cpu(session, node->cpu, node->cpu_count),
	};
	if (!piped)
		print_heading(printing->stream.out, node);
	*has_text = !piped || trace_reader_peek(printing->reader);
	thread_count++;
	if (pthread_create(&thread, NULL, print_records, printing) == 0) {
		pthread_detach(thread);
		return ends[0];
	}
	close(ends[0]);
	trace_reader_free(printing->reader);
	end_printing(printing);
	return -ENOMEM;
}
