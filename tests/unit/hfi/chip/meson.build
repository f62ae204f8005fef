# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
unit_sources += files('crc.c', 'packet.c', 'rcv.c')
