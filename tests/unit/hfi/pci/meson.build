# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('board.c')
unit_sources += files('function.c', 'link.c', 'receive.c', 'send.c')
