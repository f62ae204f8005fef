# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('fault.c', 'nodes.c', 'packets.c', 'path.c')
