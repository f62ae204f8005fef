# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('list.c', 'run.c', 'steady.c')
