# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('fields.c', 'format.c', 'read.c', 'read_node.c')
