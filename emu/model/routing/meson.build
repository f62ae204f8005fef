# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('graph.c', 'lids.c', 'multicast.c', 'resolve.c', 'routing.c', 'unicast.c')
