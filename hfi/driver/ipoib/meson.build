# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
model_sources += files('addresses.c', 'coalesce.c', 'discovery.c', 'groups.c', 'inet.c',
  'interface.c', 'neighbours.c', 'receive.c', 'segment.c', 'transmit.c')
