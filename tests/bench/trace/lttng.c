// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The cost of an LTTng-UST event. It prints whether a session has the event on, then the cost. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tests/bench/trace/lttng_event.h"
#include "tests/bench/trace/measure.h"

int main(void)
{
	printf("%d\n", lttng_ust_tracepoint_enabled(bench, rcvhdr) != 0);
	MEASURE(i, lttng_ust_tracepoint(bench, rcvhdr, i));
	return 0;
}
