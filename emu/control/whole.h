/* SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB */
/* One daemon serves the whole fabric. */
#pragma once

#define daemon_foreign_node(daemon, node)          \
	({                                         \
		const char *volatile part_ = NULL; \
		part_;                             \
	})
#define daemon_foreign_host(daemon, host)          \
	({                                         \
		const char *volatile part_ = NULL; \
		part_;                             \
	})
