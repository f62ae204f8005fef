# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('config.c', 'counters.c', 'egress.c', 'eprom.c', 'firmware.c', 'function.c',
  'interrupts.c', 'link.c', 'pio.c', 'qsfp.c', 'receive.c', 'registers.c', 'sdma.c')
