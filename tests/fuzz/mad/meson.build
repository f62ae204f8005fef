# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('agents.c', 'mads.c', 'packets.c')
