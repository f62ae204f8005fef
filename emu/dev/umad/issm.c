// SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
/* /dev/infiniband/issmN: one holder at a time, during which the port advertises IsSM. */
#include <errno.h>
#include <fcntl.h>

#include "emu/dev/umad/umad.h"

struct issm {
	struct port *port;
	struct device_call *waiting;
	bool holds;
};

/* The first open file of the same port that holds it, or that waits for it. */
static struct issm *find_rival(struct device_file *file, bool holder)
{
	const struct issm *own = file->state;

	for (struct device_file *other = NULL; (other = device_next_file(file->daemon, other));) {
		struct issm *issm = other->state;

		if (other != file && other->type == file->type && issm->port == own->port &&
		    (holder ? issm->holds : issm->waiting != NULL))
			return issm;
	}
	return NULL;
}

static void set_holding(struct issm *issm, bool holds)
{
	issm->holds = holds;
	port_set_is_sm(issm->port, holds);
}

static int open_issm(struct device_file *file)
{
	struct port *port = umad_port(file);
	struct issm *issm;

	if (!port)
		return -ENOENT;
	file->node = port->node;
	file->state = issm = xcalloc(1, sizeof(*issm));
	issm->port = port;
	return 0;
}

static int acquire(struct device_file *file, struct device_call *call)
{
	struct issm *issm = file->state;

	if (call->op != ISSM_ACQUIRE || issm->holds || issm->waiting)
		return -EINVAL;
	device_release_closed_rivals(file);
	if (!find_rival(file, true)) {
		set_holding(issm, true);
		return 0;
	}
	if (file->flags & O_NONBLOCK)
		return -EAGAIN;
	issm->waiting = call;
	return DEVICE_LATER;
}

static void release_issm(struct device_file *file)
{
	struct issm *issm = file->state, *next = issm->holds ? find_rival(file, false) : NULL;

	if (issm->holds)
		set_holding(issm, false);
	if (next) {
		set_holding(next, true);
		device_finish(next->waiting, 0);
		next->waiting = NULL;
	}
	free(issm);
}

DEVICE_TYPE(issm) = { .name = "issm", .open = open_issm, .release = release_issm, .call = acquire };
