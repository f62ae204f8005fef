/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The RDMA CM behind /dev/infiniband/rdma_cm, with the rules of Linux's. It does no I/O. */
#pragma once

#include "emu/abi/rdma_cm.h"
#include "emu/model/fabric/fabric.h"

struct ucma;
struct ucma_file;

/* `privileged` users may bind the ports below 1024. */
struct ucma *ucma_new(struct fabric *fabric, bool privileged);

/* Every file must be closed, and the fabric still there. */
void ucma_free(struct ucma *ucma);

/* `readable` is called when the file gets an event, and not again until a reply says `drained`. */
struct ucma_file *ucma_open(struct ucma *ucma, uint32_t host, void (*readable)(void *owner),
			    void *owner);
void ucma_close(struct ucma_file *file);

/* Gives 0 and the reply, or a negative errno. GET_EVENT never waits: it gives -EAGAIN. */
int ucma_call(struct ucma_file *file, enum ucma_op op, const void *data, size_t size,
	      struct ucma_reply *reply);

/* The kernel's name for the command, in lower case, or NULL. */
const char *ucma_command_name(const void *written, size_t size);
bool ucma_has_command(const char *name);
