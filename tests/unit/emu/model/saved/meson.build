# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('saved.c')
