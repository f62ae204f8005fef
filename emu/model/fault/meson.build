# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('chip.c', 'fault.c', 'nodes.c', 'packets.c', 'path.c')
