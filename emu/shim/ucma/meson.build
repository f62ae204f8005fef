# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
shim_sources += files('device.c', 'ib0.c', 'ioctl.c', 'ip.c', 'links.c', 'options.c', 'proc.c',
  'rebind.c', 'rtnetlink.c', 'sockets.c')
