# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files(
  'crc.c',
  'hfi.c',
  'kernel.c',
  'management.c',
  'memory.c',
  'packet.c',
  'packet_wire.c',
  'rcv.c',
)
