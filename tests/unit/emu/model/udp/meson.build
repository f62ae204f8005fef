# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('cables.c', 'flow.c', 'inquiry.c', 'mirror.c', 'placement.c')
