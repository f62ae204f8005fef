/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
#pragma once

#include <sys/socket.h>

#include "trace/base/util.h"

enum {
	EXIT_USAGE = 1,
	EXIT_REFUSED = 2
};

struct settings {
	struct sockaddr_storage address;
	uint32_t count; /* 0 for no end */
	uint32_t size;
	uint32_t callbacks;
	uint32_t depth;
	uint64_t interval_ns;
	uint64_t timeout_ns;
	bool echo;
	bool quiet;
};

/* Each returns the exit status. */
int run_server(struct settings *settings);
int run_client(struct settings *settings);
