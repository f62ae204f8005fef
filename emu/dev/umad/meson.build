# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('agents.c', 'issm.c', 'read.c', 'umad.c', 'write.c')
