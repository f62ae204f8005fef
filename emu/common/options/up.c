// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* The options of `softhfi up`, `softhfi run` and softhfid. */
#include "emu/common/options/options.h"

UP_OPTION(topology) = { .name = "topology",
			.letter = 't',
			.argument = "TOPOLOGY",
			.help = "a file, or a generator: pair, star:N, fattree:N, torus:XxY" };
UP_OPTION(sm) = { .name = "sm",
		  .argument = "MANAGER",
		  .choices = "static|opafm|opensm|none",
		  .help = "who programs the fabric (default: static, or opafm with --guest)" };
UP_OPTION(guest_memory) = { .name = "guest-memory",
			    .argument = "MB",
			    .number = true,
			    .help = "Each guest's memory (default: 1024)." };
UP_OPTION(guest_cpus) = { .name = "guest-cpus",
			  .argument = "N",
			  .number = true,
			  .help = "Each guest's processors (default: 1)." };
UP_OPTION(guest_share) = { .name = "guest-share",
			   .argument = "DIR",
			   .repeats = true,
			   .help = "Let guests read this folder too. May be repeated." };
UP_OPTION(strict) = { .name = "strict", .help = "do only what a real hfi1 does" };
UP_OPTION(slowdown) = { .name = "slowdown",
			.argument = "N",
			.number = true,
			.help = "put time on the wire, with links N times slower than real ones" };
UP_OPTION(seed) = { .name = "seed",
		    .argument = "N",
		    .number = true,
		    .help = "seed for the model's random choices" };
UP_OPTION(sm_config) = { .name = "sm-config",
			 .argument = "FILE",
			 .help = "your own opafm.xml or opensm.conf" };
UP_OPTION(sm_args) = { .name = "sm-args",
		       .argument = "ARGUMENTS",
		       .help = "more arguments for the manager, such as '-R ftree'" };

/* The process id of the `softhfi run` that made the directory. */
UP_OPTION(owner) = { .name = "owner", .argument = "PID", .number = true };

UP_OPTION(extended_lids) = {
	.name = "extended-lids",
	.help = "With --sm static, give out LIDs above 0xBFFF, so that packets are 16B.",
};
UP_OPTION(node_name_map) = {
	.name = "node-name-map",
	.argument = "FILE",
	.help = "Name nodes as this map does: a GUID and a name on each line.",
};
UP_OPTION(no_warnings) = {
	.name = "no-warnings",
	.help = "Do not warn of what loading the topology has to change.",
};
UP_OPTION(cluster) = { .name = "cluster",
		       .help = "Give each host its own name and network, and a real ib0." };
UP_OPTION(ipoib_mtu) = { .name = "ipoib-mtu",
			 .argument = "BYTES",
			 .choices = "2044|4092|8188|10236",
			 .help = "the MTU of IPoIB's broadcast group, and so of ib0 (2044)" };
UP_OPTION(tid_rdma) = { .name = "tid-rdma",
			.help = "let large RC reads and writes travel as TID RDMA" };
UP_OPTION(placement) = { .name = "placement",
			 .argument = "FILE",
			 .help = "Spread the fabric over several daemons, as FILE says." };
UP_OPTION(part) = { .name = "part",
		    .argument = "NAME",
		    .help = "The part of the placement to serve here." };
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
