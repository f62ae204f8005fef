/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* Turning this process into a program on an emulated host. */
#pragma once

#include "tools/core/command.h"

#define NODE_OPTION                                                                                    \
	{                                                                                              \
		"node", 'n', "HOST",                                                                   \
			"A host name, an adapter's description or a GUID. By default, the first host." \
	}
#define HOSTNAME_OPTION                                                                 \
	{                                                                               \
		"hostname", 0, NULL,                                                    \
			"Let the program see the emulated host's name as its hostname." \
	}
#define MOUNT_OPTION                                                                                    \
	{                                                                                               \
		"mount", 0, NULL,                                                                       \
			"Also mount the host's view on /sys, in private namespaces, for programs that " \
			"no preload reaches."                                                           \
	}

/* Sets the environment in which programs run as the host that the options of `call` name. */
int enter_host(const struct call *call);

/* Undoes that, if this process runs as a host. Leaves fakeroot too. */
void leave_host(void);

/* Runs the call's program as a host. Returns only on failure. */
int exec_as_host(const struct call *call);

/* The file that execvp() would run, to free, or NULL. */
char *find_program(const char *name);

/* Warns if the dynamic linker will not load the shim into this program. */
void warn_if_unreachable(const char *name);

/* Lays a host's tree over /sys, for this process and its children. */
int mount_view(const char *tree);
