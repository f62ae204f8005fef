# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
fuzz_sources += files('own_memory.c')
unit_sources += files('bare.c', 'crc.c', 'packet.c', 'queue.c')
