// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* What a guest can say to the machine: on its port, on its console and in its trace pages. */
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "tools/guest/console.h"
#include "tools/guest/ftrace/pages.h"
#include "tools/guest/relay.h"
#include "trace/trace.h"

static void greeted(struct relay *relay, const struct frame *frame)
{
	if (frame->session == RELAY_GREETING)
		relay_welcome(relay, frame);
}

FUZZ_TARGET(guest_port)
{
	struct relay relay = { .stray = greeted };
	int port[2], client[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, port) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, client) || write(port[1], data, size) < 0)
		abort();
	shutdown(port[1], SHUT_WR);
	relay.port = port[0];
	relay_add(&relay, 1, client[0]);
	while (relay_serve(&relay))
		;
	relay_reset(&relay);
	free(relay.sessions);
	close(client[1]);
	close(port[0]);
	close(port[1]);
}

/* No excerpt may hold a control character. */
FUZZ_TARGET(guest_console)
{
	struct console console = { 0 };
	char *text;
	size_t length;
	FILE *out = must_have(open_memstream(&text, &length));

	console_take(&console, (const char *)data, size);
	console_print_end(&console, out);
	fclose(out);
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)text[i] < ' ' && text[i] != '\n')
			abort();
	free(text);
}

FUZZ_TARGET(guest_trace_pages)
{
	size_t whole = ROUND_UP(size, TRACE_PAGE_SIZE), count;
	uint8_t *pages = memcpy(xcalloc(whole, 1), data, size);
	struct kernel_record *records = kernel_records(pages, whole, &count);

	for (size_t i = 0; i < count; i++) {
		size_t in_page = (records[i].data - pages) % TRACE_PAGE_SIZE;

		if (records[i].size < sizeof(struct trace_common) ||
		    records[i].size > MIN(TRACE_RECORD_MAX, TRACE_PAGE_SIZE - in_page) ||
		    (i && records[i].time < records[i - 1].time))
			abort();
	}
	free(records);
	free(pages);
}
