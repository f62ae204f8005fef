# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('console.c', 'dispatch.c', 'port_info.c', 'tables.c', 'traps.c')
