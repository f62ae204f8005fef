# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('scenario.c', 'spec.c')
model_sources += files('fault.c', 'nodes.c', 'packets.c', 'path.c')
daemon_sources += files('cables.c', 'observe.c', 'service.c')
