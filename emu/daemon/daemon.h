/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/*
 * softhfid's state, and what it offers to the services in it. Everything here is called on the
 * model thread, and so is every callback; none of them may block.
 *
 * `softhfid --ready-fd N` is how `up` starts it. Until the fabric is ready, errors go to standard
 * error and end the daemon with an enum status. Then it points its standard streams at the
 * log, writes one byte to N and closes it. SIGTERM, SIGINT and SIGHUP stop it in good order.
 */
#pragma once

#include <sys/types.h>

#include "emu/abi/control.h"
#include "emu/common/options/options.h"
#include "emu/model/fabric/fabric.h"

struct daemon {
	struct options options;
	char *dir; /* the fabric directory: absolute, ours alone, and locked */
	int dir_fd;
	struct topology *topology;
	struct trace_writer *trace_writer; /* the model thread's, set in PHASE_TRACING */
	struct fabric *fabric; /* from PHASE_FABRIC on */
	struct model *model; /* likewise */

	/* Each belongs to the service that sets it in its hook. */
	struct tracing *tracing;
	struct traffic *traffic;
	struct manager *manager;
	struct sysfs *sysfs;
	struct ucma *ucma;
	struct udp_service *udp;
	struct devices *devices;
	struct conversation *conversations;
	struct cluster *cluster; /* NULL without --cluster */

	struct loop *loop;
	struct runner *runner;
	struct doorbell_reader *doorbell;
	struct control_socket *control_socket;
};

/* Hooks start in this order, and stop in the opposite one. */
enum daemon_phase {
	PHASE_TRACING, /* the topology exists, but no model */
	PHASE_FABRIC, /* the daemon's own hook builds the fabric */
	PHASE_NODES, /* attach things to nodes; ports are in Init */
	PHASE_ROUTING, /* --sm static */
	PHASE_CABLES, /* --placement cuts the fabric, whose LIDs and routes all parts agree on */
	PHASE_SERVICES, /* sysfs, faults, scenarios, the control socket */
	PHASE_DEVICES, /* the daemon's own hook; stopping it releases every open file */
	PHASE_COUNT,
};

struct daemon_hook {
	enum daemon_phase phase;
	/* Optional. Returns 0, or what daemon_fail() returned. */
	int (*start)(struct daemon *daemon);
	/* Optional. Runs only if `start` succeeded. */
	void (*stop)(struct daemon *daemon);
};

#define DAEMON_HOOK(id) REGISTER(daemon_hooks, struct daemon_hook, id)

/* Tells the user why the daemon cannot start, and returns `status`. */
PRINTF_LIKE(2, 3) int daemon_fail(enum status status, const char *format, ...);
/* The same with a message, which it frees. Returns 0 if that is NULL. */
int daemon_fail_with(enum status status, char *message);
/* The same for an entry of the fabric directory, by errno. */
int daemon_cannot_make(const struct daemon *daemon, const char *name);

/* Adds a line with the time to the log, which is standard error in the foreground. */
PRINTF_LIKE(1, 2) void daemon_log(const char *format, ...);

/* Ends the daemon once the current callback has returned. It empties the directory but for the
 * log, and holds the flock() on `lock` until it is gone. */
void daemon_stop(struct daemon *daemon);

/*
 * With --placement, other daemons serve some nodes and hosts. Those exist here too, as shadows
 * that no packet reaches. Gives the name of the part that has one, or NULL if it is our own.
 */
const char *daemon_foreign_node(const struct daemon *daemon, uint32_t node);
const char *daemon_foreign_host(const struct daemon *daemon, uint32_t host);
struct cables *daemon_cables(const struct daemon *daemon); /* to the other parts, or NULL */

/* While paused, the model's clock stands still and no device is served. */
void daemon_pause(struct daemon *daemon, bool paused);
bool daemon_is_paused(const struct daemon *daemon);

void descriptors_raise_limit(void);

/*
 * Whether a new descriptor may be kept on a client's behalf. The last few may not, so that calls
 * and commands still get through. If not, it says so in the log, and sets errno.
 */
bool descriptor_may_stay(int fd);

/* Calls `ready` for as long as poll() would report any of `events`, an error or a hang-up. */
struct watch {
	int fd;
	short events;
	void (*ready)(struct watch *watch, short revents);
};

/* Call it again after changing `events`. */
void daemon_watch(struct daemon *daemon, struct watch *watch);

/* Must come before closing the descriptor. The callback may call it and free the watch. */
void daemon_unwatch(struct daemon *daemon, struct watch *watch);
/* Does both, and sets `fd` to -1. Harmless if it is that already. */
void daemon_close_watch(struct daemon *daemon, struct watch *watch);
