/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* The value of --guest: HOST[,kernel=DIR][,module=FILE.ko][,params=TEXT][,boot=no]. */
#pragma once

#include "trace/base/util.h"

struct guest_spec {
	char *host;
	char *kernel, *module, *params; /* NULL unless given */
	bool boot; /* false for a VM of the user's own */
};

/* On failure gives false and a message to free, and leaves nothing else to free. */
bool guest_spec_parse(const char *text, struct guest_spec *spec, char **error);
void guest_spec_free(struct guest_spec *spec);

/* The vfio-user socket of an adapter, by its index in the topology. In the fabric directory. */
static inline char *guest_socket_name(uint32_t node)
{
	return xasprintf("guest-%u.vfio", node);
}
