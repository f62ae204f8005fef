# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
common_sources += files('cluster.c', 'control.c', 'ipoib.c', 'options.c', 'routing.c',
  'tid_rdma.c', 'tracing.c', 'udp.c')
