// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The options of `up` for tracing and capture. */
#include "emu/common/options/options.h"

UP_OPTION(event) = {
	.name = "event",
	.letter = 'e',
	.argument = "EVENT",
	.repeats = true,
	.help = "Trace these events too; '!EVENT' turns them off, and 'none' all.",
};

UP_OPTION(trace_size) = {
	.name = "trace-size",
	.argument = "SIZE",
	.help = "Size of the trace ring, such as 512K or 64M (default 8M).",
};

UP_OPTION(trace_mode) = {
	.name = "trace-mode",
	.argument = "MODE",
	.choices = "overwrite|stop",
	.help = "What a full trace ring does (default overwrite).",
};

UP_OPTION(pcap) = {
	.name = "pcap",
	.argument = "FILE",
	.help = "Write every packet to a capture file, for Wireshark.",
};

UP_OPTION(erf) = {
	.name = "erf",
	.argument = "TYPE",
	.choices = "28|21",
	.help = "Record type for --pcap; Wireshark decodes RPC-over-RDMA only in 21 (default 28).",
};
