# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('stages.c', 'threads.c')
