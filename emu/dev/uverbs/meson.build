# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
daemon_sources += files('channel.c', 'commands.c', 'device.c', 'file.c', 'query.c',
  'show.c', 'tid_rdma.c')
