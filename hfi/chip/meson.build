# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('crc.c', 'errands.c', 'expected.c', 'hfi.c', 'landing.c', 'packet.c',
  'packet_wire.c', 'queue.c', 'receive.c', 'send.c', 'stage.c', 'steer.c')
