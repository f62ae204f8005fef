// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/*
 * trace-cost RING_FILE: the cost of hfi1_rcvhdr as the daemon writes it, disabled and then
 * enabled, and the kilobytes by which the heap and the resident set grew once the ring was full.
 */
#include <err.h>
#include <malloc.h>
#include <sys/resource.h>

#include "hfi/events/rx.h"
#include "tests/bench/trace/measure.h"
#include "trace/writer.h"

#define RING_BYTES (1 << 20) /* as LTTng's */

static struct trace_ring_writer writer;
static struct trace_task task = { &writer.head, 1 };

static void measure(void)
{
	MEASURE(i, trace(&task, hfi1_rcvhdr, .dev = "0000:18:00.0", .eflags = 0, .ctxt = i & 15,
			 .etype = 2, .hlen = 28, .tlen = i & 4095, .updegr = i & 1, .etail = i));
}

static long memory_kb(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss + (long)mallinfo2().uordblks / 1024;
}

int main(int argc, char **argv)
{
	struct trace_settings *settings = trace_settings_create(NULL);
	struct trace_ring ring;

	if (argc != 2 || !settings || trace_ring_create(&ring, argv[1], RING_BYTES))
		errx(1, "usage: trace-cost NEW_FILE");
	trace_writer_init(&writer, settings, &ring);
	measure();
	trace_settings_enable(settings, "hfi1_rcvhdr", true);
	while (!ring.header->overrun)
		trace(&task, hfi1_rcvhdr, .dev = "");

	long before = memory_kb();

	measure();
	printf("%ld\n", memory_kb() - before);
	return writer.written < (uint64_t)EVENTS * ROUNDS;
}
