# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('bare.c', 'crc.c', 'packet.c', 'queue.c')
