# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('adapter.c', 'context.c', 'egress.c', 'ioctl.c', 'mappings.c', 'pio.c',
  'receive.c', 'sdma.c', 'sdma_packets.c', 'tids.c')
