# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('files.c', 'make.c', 'spaces.c', 'tun.c')
