# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('options.c', 'up.c')
