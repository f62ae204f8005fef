/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Starting and stopping a daemon, for `up`, `down` and `run`. */
#pragma once

#include <signal.h>
#include <sys/wait.h>

#include "tools/core/command.h"

/* Blocks the signals that ask a program to end, and gives that set and the mask before. */
void hold_signals(sigset_t *held, sigset_t *before);

/* How long a process has to end after a signal, before it is killed. */
#define GRACE_SECONDS 3

/* What a shell would make of a status from wait(). */
static inline int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

/* Waits for `fd` (unless -1) to be readable, or `ms` (unless -1). Gives a held signal, or 0. */
int wait_or_signal(int fd, int ms);

/* As fork(), but the child gets `signal` when this process ends, or ends if that has happened. */
pid_t fork_dependant(int signal);

/*
 * Starts the fabric in SOFTHFI_DIR and waits until it is usable; signals must be held. A temporary
 * one ends with this process, and takes its directory along. On failure nothing is left running.
 */
int fabric_start(const struct call *call, bool temporary, pid_t *daemon);

/* Stops a daemon that this process started. Returns whether it was sound until then. */
bool fabric_stop(pid_t daemon);

/* Prints the last lines of a log that match a regular expression, and says how many match. */
int print_log_from(const char *name, off_t start, const char *expression);

/* Steps of starting that belong to other features. Each member is optional. */
struct start_hook {
	int (*check)(const struct call *call); /* the options; also for scenarios */
	int (*await)(const struct call *call); /* after it listens, until the fabric is usable */
};

int check_start_options(const struct call *call);
