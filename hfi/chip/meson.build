# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('crc.c', 'expected.c', 'hfi.c', 'memory.c', 'packet.c',
  'packet_wire.c', 'queue.c', 'receive.c', 'send.c', 'steer.c')
