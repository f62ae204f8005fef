# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
subdir('topo')
unit_sources += files('scenario.c', 'text.c')
