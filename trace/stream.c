// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
#include "trace/stream.h"

#include <errno.h>
#include <poll.h>

#include "trace/map.h"
#include "trace/source.h"

/* Writers never signal, which is part of what makes them cheap. */
#define POLL_MS 20
#define RECORDS_PER_FLUSH 64

static bool daemon_runs(const struct trace_session *session)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < session->folder_count; i++)
		if (trace_map_in_use(trace_path(path, session->folders[i],
						TRACE_DAEMON_SOURCE "/" TRACE_SETTINGS)))
			return true;
	return false;
}

/* Records leave the ring only once they have been written out. */
static bool flush(const struct trace_stream *stream, struct trace_reader *reader)
{
	if (fflush(stream->out) || ferror(stream->out))
		return false;
	if (stream->consumes)
		trace_reader_consume(reader);
	return true;
}

static bool print_batch(const struct trace_stream *stream, struct trace_reader *reader,
			struct trace_text *text)
{
	size_t count = 0;

	for (const struct trace_record *next; (next = trace_reader_next(reader));) {
		struct trace_record record = *next;

		if (stream->hides_loss)
			record.lost = 0;
		if (!stream->wants || stream->wants(&record, stream->context))
			trace_text_print(text, stream->out, &record);
		else
			trace_text_skip(text, stream->out, &record);
		if (++count % RECORDS_PER_FLUSH == 0 && !flush(stream, reader))
			return false;
	}
	return flush(stream, reader);
}

static bool wait_a_little(FILE *out)
{
	struct pollfd hang_up = { .fd = fileno(out) };

	if (poll(&hang_up, 1, POLL_MS) <= 0)
		return true;
	errno = EPIPE;
	return false;
}

bool trace_stream_run(const struct trace_stream *stream, struct trace_reader *reader)
{
	struct trace_text *text = trace_text_new(stream->session, stream->style, stream->dated);
	bool good = print_batch(stream, reader, text);

	for (bool more = stream->follows; good && more;) {
		more = daemon_runs(stream->session);
		trace_reader_fill(reader);
		good = trace_reader_peek(reader) ? print_batch(stream, reader, text) :
						   wait_a_little(stream->out);
	}

	int error = errno;

	trace_text_free(text);
	trace_reader_free(reader);
	errno = error;
	return good;
}
