/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* By which a client that polls can sleep instead, and be woken. Only speed depends on it. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

struct news {
	_Atomic uint32_t count; /* a futex, which the daemon raises with whatever a poll can find */
	_Atomic uint32_t
		asleep; /* the client sets it; the daemon clears it as it wakes the client */
	_Atomic int32_t daemon_cpu, client_cpu;
	_Atomic uint32_t crowded; /* the daemon serves more than two ranks */
};
