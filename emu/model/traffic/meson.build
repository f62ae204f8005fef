# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('flows.c', 'load.c', 'packets.c', 'patterns.c', 'results.c', 'simulation.c')
