# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('array.c', 'crc.c', 'expected.c', 'hfi.c', 'memory.c', 'packet.c',
  'packet_wire.c', 'rcv.c')
