/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Pages for other tools: trace.dat's and trace_pipe_raw's. */
#pragma once

#include "trace/reader.h"

/* Fills a page with the reader's next records. False if there are none. */
bool trace_pack(struct trace_reader *reader, struct trace_page *page);
