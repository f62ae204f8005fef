# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('cables.c', 'follow.c', 'incident.c', 'observe.c', 'service.c')
