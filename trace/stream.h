/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Prints a session's records, once or for as long as the fabric runs. */
#pragma once

#include "trace/text.h"

struct trace_stream {
	struct trace_session *session;
	FILE *out;
	enum trace_style style;
	bool follows; /* until the daemon is gone, or whoever reads `out` */
	bool consumes;
	bool hides_loss;
	bool dated; /* see trace_text_new() */
	bool (*wants)(const struct trace_record *record, void *context); /* optional */
	void *context;
};

/* Frees the reader. Returns false, with errno set, if writing failed. */
bool trace_stream_run(const struct trace_stream *stream, struct trace_reader *reader);
