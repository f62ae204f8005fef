# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('neighbors.c', 'service.c', 'socket.c')
