/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * What the shim and the daemon say to each other about any device file.
 *
 * An open file is a stream socket connected to PROTOCOL_SOCKET, so it is shared, inherited and
 * released exactly as a file is. Towards the daemon it carries calls: one byte with a private
 * SOCK_SEQPACKET socket attached, on which the request already waits and the reply will be sent.
 * Threads and processes therefore never see each other's replies. Towards the client it holds one
 * byte while the file is readable.
 */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROTOCOL_VERSION 3
#define PROTOCOL_SOCKET "devices"

#define ENV_DIR "SOFTHFI_DIR"
#define ENV_HOST "SOFTHFI_HOST" /* the host's number */

#define CALL_MAX_DATA (96 * 1024) /* of a request or a reply */
#define CALL_MAX_FDS 4

/* Each device type numbers its own calls, below these. */
enum frame_op {
	FRAME_OPEN = 0x7fff0000, /* call_open [, /proc/self/mem] -> as FRAME_DESCRIBE */
	FRAME_DESCRIBE, /* -> call_open, file_page, doorbell: for a file inherited over exec */
	FRAME_SETTLE, /* on a new socket: file_page.id -> after its release, if it has been closed */
	FRAME_INTERCEPT, /* the name of a system call -> the errno injected into it, or 0 */
};

/* These two keep their layout in every version, so that a mismatch can be reported. */
struct call_request {
	uint32_t version;
	uint32_t op;
};

struct call_reply {
	uint32_t version;
	int32_t result; /* or a negative errno */
};

struct call_open {
	char type[16];
	char name[240]; /* what follows the type's prefix in the path */
	uint32_t host;
	int32_t flags;
	/*
	 * 0, or for a device that uses the opener's memory, the address of a spare byte. It lies
	 * where no other program has memory, so it tells the opener from what it may exec.
	 */
	uint64_t guard;
};

/* file_page.pending counts in units of PENDING_ONE. */
#define PENDING_SIGNALLED 1U /* the socket holds a byte, to be taken with the last item */
#define PENDING_ONE 2U

/* Shared between the daemon and the holders of one file. */
struct file_page {
	uint32_t id; /* for the doorbell */
	_Atomic uint32_t watched; /* the daemon will look at the file again without being rung */
	_Atomic uint32_t intercepted; /* errnos are being injected: ask before each system call */
	_Atomic uint32_t
		sleepers; /* clients that wait in the kernel, and so need the byte at once */
	_Alignas(64) _Atomic uint32_t pending;
};

#define DOORBELL_SLOTS 256

/*
 * Shared by all clients, and so only a hint: the daemon falls back on each file's own page when
 * it finds this one damaged. A client sets file_page.watched before it rings.
 */
struct doorbell {
	_Atomic uint32_t rings; /* the next ticket, and the futex on which the daemon sleeps */
	_Atomic uint64_t slots[DOORBELL_SLOTS];
};

static inline void doorbell_ring(struct doorbell *doorbell, uint32_t id)
{
	uint32_t ticket = atomic_fetch_add(&doorbell->rings, 1);

	atomic_store(&doorbell->slots[ticket % DOORBELL_SLOTS], (uint64_t)ticket << 32 | id);
	syscall(SYS_futex, &doorbell->rings, FUTEX_WAKE, 1, NULL, NULL, 0);
}
