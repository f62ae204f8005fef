# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('builder.c', 'generate.c', 'hosts.c', 'load.c', 'map.c', 'topology.c')
