# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('buffer.c', 'device.c', 'events.c', 'print.c', 'tree.c')
